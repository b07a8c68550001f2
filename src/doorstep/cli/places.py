"""`places` and `geocode`: see and improve where listings are put."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.collection import finish_up
from doorstep.cli.shared.console import note, progress, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.installation import Installation

app = typer.Typer()
group = typer.Typer(help="See and improve the places that listings are put in.", no_args_is_help=True)
app.add_typer(group, name="places")


def _country_code(text: str | None) -> str | None:
    if text is not None and not (len(text) == 2 and text.isascii() and text.isalpha()):
        raise UsageError(f"--country takes a two-letter code, such as NG, and not '{text}'.")
    return text and text.upper()


Country = Annotated[str | None, typer.Option(metavar="XX", callback=_country_code, help="A two-letter code.")]


@group.command("list")
def list_places(
    place: Annotated[str | None, typer.Argument(help="Show every place in this one.")] = None,
    country: Country = None,
) -> None:
    """Show the places that have listings, or all those of one place or country."""
    from doorstep.places.stored import listings_by_place, stored_gazetteer, stored_place

    with open_installation() as installation, installation.db.read() as connection:
        gazetteer, counts = stored_gazetteer(connection), listings_by_place(connection)
        meant = stored_place(connection, place, country) if place else None
    if meant:
        shown = gazetteer.within(meant.key) or [meant]
    elif country:
        shown = gazetteer.within(country.lower())
    else:
        shown = [known for known in gazetteer.within() if counts[known.key]]
    if not shown:
        note("No places to show. For the starter places of a country, try: doorstep places list --country NG")
        return
    shown.sort(key=lambda known: known.key.split("/"))
    rows = (
        ("  " * (one.key.count("/") - 1) + one.name, counts[one.key], one.key, ", ".join(one.aliases[:5]))
        for one in shown
    )
    show_table(("Place", "Listings", "Key", "Aliases"), rows)


@group.command()
def unmatched(limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50) -> None:
    """Show the text that gave no place, or only a city, commonest first."""
    from doorstep.places.stored import unmatched_texts

    with open_installation() as installation, installation.db.read() as connection:
        rows = list(islice(unmatched_texts(connection), limit))
    if rows:
        show_table(("Listings", "Text", "City", "Country"), rows)
        note('To place one: doorstep places alias "NAME IN THE TEXT" PLACE')
    else:
        note("No listing has text that is unmatched.")


@group.command()
def alias(
    text: Annotated[str, typer.Argument(help="A spelling, an estate or a street, as adverts write it.")],
    place: Annotated[str, typer.Argument(help="The place that it stands for: a name or a key.")],
    country: Country = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take back an alias that you gave.")] = False,
) -> None:
    """Give a place another name, and apply it to stored listings."""
    from doorstep.alerts.searches import follow_moved_places
    from doorstep.places.edits import add_alias, remove_alias
    from doorstep.places.stored import stored_place

    with open_installation() as installation:
        with installation.db.write() as connection:
            meant = stored_place(connection, place, country)
            if remove:
                remove_alias(connection, text, meant)
            else:
                follow_moved_places(connection, add_alias(connection, text, meant))
        say(f"'{text}' {'no longer' if remove else 'now'} means {meant.key}. {_reapply(installation)}")


@group.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="GeoJSON, or a GeoNames dump. It may be zipped.")],
    country: Country = None,
    city: Annotated[str | None, typer.Option(help="The city that the GeoJSON features are in.")] = None,
    cities: Annotated[bool, typer.Option("--cities", help="Each GeoJSON feature is a city.")] = False,
    name_field: Annotated[str | None, typer.Option(help="The GeoJSON property that holds the name.")] = None,
) -> None:
    """Add places from a file, and apply them to stored listings."""
    from doorstep.alerts.searches import follow_moved_places
    from doorstep.places.edits import import_places, settled_gazetteer
    from doorstep.places.files import read_places

    if city and cities:
        raise UsageError("Give --city or --cities, not both.")
    with open_installation() as installation:
        with installation.db.read() as connection:
            gazetteer = settled_gazetteer(connection)
        found = read_places(
            file, gazetteer, country=country, city=city, are_cities=cities, name_field=name_field
        )
        with installation.db.write() as connection:
            follow_moved_places(connection, import_places(connection, found))
        bounded = sum(place.boundary is not None for place in found)
        say(
            f"Places imported: {len(found):,}, of which {bounded:,} with a boundary. {_reapply(installation)}"
        )


def _reapply(installation: "Installation") -> str:
    from doorstep.history.placement import reapply_places

    with progress("Placing listings") as report:
        changed = reapply_places(installation, report)
    finish_up(installation)
    return f"Listings changed: {changed:,}."


@app.command()
def geocode(
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many requests.")] = None,
) -> None:
    """Look up the street addresses of listings that have no coordinates. Run it again to resume."""
    import asyncio

    from doorstep.collect.geocoder import backfill
    from doorstep.net import open_client

    async def run(installation: "Installation") -> "Counter[str]":
        async with open_client(installation) as client:
            with progress("Geocoding") as report:
                return await backfill(installation, client, limit, report)

    with open_installation() as installation:
        counts = asyncio.run(run(installation))
        finish_up(installation)
    say(
        f"Located: {counts['located']:,}. Not found: {counts['missed']:,}. "
        f"No street: {counts['no street']:,}. Requests: {counts['requests']:,}. Left: {counts['left']:,}."
    )
    note("Geocoding data © OpenStreetMap contributors, under the ODbL.")
