"""`search` and `searches`: find homes now, and be told of the next ones."""

import re
from datetime import time
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from doorstep.cli.destinations import as_operator, completed
from doorstep.cli.shared.console import note, say, show_table
from doorstep.cli.shared.filter_options import with_filters
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from doorstep.search.values import read_percent

if TYPE_CHECKING:
    from doorstep.alerts.searches import Search
    from doorstep.search.find import Sort

_SORTS: dict[str, "Sort"] = {"newest": "newest", "price": "cheapest", "area": "largest"}
_MOST_VALUED = 50  # on the spot; homes further down a list show the estimate that is stored

app = typer.Typer()
group = typer.Typer(help="Saved searches, which alert you to what matches.", no_args_is_help=True)
app.add_typer(group, name="searches")

_CLOCK = re.compile(r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?", re.ASCII)


@app.command()
@with_filters
def search(
    filters: Filters,
    sort: Annotated[Literal["newest", "price", "area"], typer.Option(help="Which come first.")] = "newest",
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="The most to show.")] = 50,
) -> None:
    """Show the stored homes that are on offer and match: the sure matches, then the possible ones."""
    from doorstep.alerts.messages import describe_match, place_text, price_text, size_text
    from doorstep.market.valuation import refresh_estimates
    from doorstep.search.commutes import with_travel_times
    from doorstep.search.find import count_by_certainty, find_properties
    from doorstep.search.properties import load_properties
    from doorstep.search.scope import Browse
    from doorstep.store.users import first_admin

    with open_installation() as installation:
        with installation.db.read() as connection:
            found = find_properties(connection, Browse(filters), _SORTS[sort], limit)
            counts = count_by_certainty(connection, Browse(filters), None)
        ids = [one.facts["id"] for one in found]
        refresh_estimates(installation, among=ids[:_MOST_VALUED])
        with installation.db.read() as connection:
            timed = with_travel_times(connection, [first_admin(connection)], load_properties(connection, ids))
            found = [timed[n] for n in ids]
    rows = []
    for one in found:
        message = describe_match(one, filters)
        facts = (price_text(one.facts), size_text(one.facts), place_text(one.facts))
        lines = (
            message.title[:100],
            message.comparison,
            *message.notes,
            *(link.url for link in message.links),
        )
        about = "\n".join(filter(None, lines))
        rows.append((one.facts["id"], *facts, about))
    for heading, part in (("Property", rows[: counts.sure]), ("Possible", rows[counts.sure :])):
        if part:
            show_table((heading, "Price", "Size", "Place", "Advert"), part)
    total = sum(counts)
    doubted = f": {counts.sure:,} sure, {counts.possible:,} possible" if counts.possible else ""
    note(f"{len(rows):,} of {total:,} shown{doubted}." if total else "No home on offer matches.")


@group.command()
@with_filters
def add(
    filters: Filters,
    name: Annotated[str, typer.Argument(help="A search that has this name already is replaced.")],
    notify: Annotated[
        list[str] | None,
        typer.Option(metavar="URL_OR_NUMBER", help="A destination. Repeatable. Default: all that you have."),
    ] = None,
    follow: Annotated[int | None, typer.Option(metavar="PROPERTY", help="Follow one property.")] = None,
    on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EVENTS", help="Of new, price-drop, back and removed. Default: the first three."
        ),
    ] = None,
    min_drop: Annotated[str, typer.Option(metavar="PERCENT", help="The least drop worth an alert.")] = "1%",
    digest: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="One message a day, at this time.")
    ] = None,
    quiet: Annotated[
        str | None, typer.Option(metavar="HH:MM-HH:MM", help="Hold alerts in these hours.")
    ] = None,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For all your searches. Default: this machine's.")
    ] = None,
) -> None:
    """Save a search."""
    from doorstep.alerts.coverage import is_covered
    from doorstep.alerts.destinations import add_destination, list_destinations
    from doorstep.alerts.searches import save_search, set_time_zone
    from doorstep.alerts.timing import Timing

    start, _, end = (quiet or "").replace("–", "-").partition("-")
    timing = Timing(*(read_clock(text) if text else None for text in (digest, start, end)))
    events: Any = on and [one.strip().lower().replace("-", "_") for listed in on for one in listed.split(",")]
    choices: dict[str, Any] = {
        "events": events or None,
        "min_drop": _read_percent(min_drop),
        "timing": timing,
    }
    with as_operator() as (installation, owner_id):
        ids = [int(one) for one in notify or () if one.isdecimal()]
        urls = [completed(installation, owner_id, one) for one in notify or () if not one.isdecimal()]
        with installation.db.write() as connection:
            for url in urls:
                ids += add_destination(connection, owner_id, url, installation.now(), trusted=True)
            ids = ids or [one.id for one in list_destinations(connection, owner_id)]
            if not ids:
                raise UsageError("Alerts need somewhere to go. Add --notify URL.")
            if time_zone:
                set_time_zone(connection, owner_id, time_zone, installation.now())
            saved = save_search(
                connection,
                owner_id,
                name,
                filters,
                ids,
                now=installation.now(),
                property_id=follow,
                **choices,
            )
        with installation.db.read() as connection:
            covered = is_covered(connection, saved, installation.now())
    say(f"Saved '{saved.name}'.")
    if saved.paused:
        note("warning: it is paused. `doorstep searches resume` starts it again.")
    if not covered:
        note("warning: no healthy feed covers this search. Start one with `doorstep watch URL`.")


@group.command("list")
def list_() -> None:
    """Show your searches."""
    from doorstep.alerts.coverage import is_covered, sources_lost
    from doorstep.alerts.destinations import owned_destinations
    from doorstep.alerts.searches import list_searches

    rows = []
    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        for one in list_searches(connection, owner_id):
            targets = [
                target.label if target.status == "active" else f"{target.label} ({target.status})"
                for target in owned_destinations(connection, owner_id, one.destination_ids)
            ]
            feed = "healthy" if is_covered(connection, one, installation.now()) else "none covers it"
            if lost := sources_lost(connection, one):
                feed += f"\nin trouble: {', '.join(lost)}"
            rows.append((one.name, _what(one), _when(one), "\n".join(targets) or "nowhere", feed))
    if rows:
        show_table(("Name", "Looks for", "Alerts", "To", "Feed"), rows)
    else:
        note("You have no searches. Save one with `doorstep searches add`.")


@group.command()
def remove(name: str) -> None:
    """Remove a search, and cancel the alerts that it has waiting."""
    from doorstep.alerts.searches import remove_search

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        remove_search(connection, owner_id, name, installation.now())
    say(f"Removed '{name}'.")


@group.command()
def pause(name: str) -> None:
    """Stop a search's alerts until it is resumed, and cancel those that it has waiting."""
    from doorstep.alerts.searches import pause_search

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        pause_search(connection, owner_id, name, installation.now())
    say(f"Paused '{name}'.")


@group.command()
def resume(name: str) -> None:
    """Start a paused search again. It tells of what is new from then on."""
    from doorstep.alerts.searches import resume_search

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        resume_search(connection, owner_id, name, installation.now())
    say(f"Resumed '{name}'.")


def read_clock(text: str) -> time:
    found = _CLOCK.fullmatch(text.strip())
    if not found:
        raise UsageError(f"Write the time '{text}' on the 24-hour clock, like 07:30.")
    return time(int(found[1]) % 24, int(found[2] or 0))


def _read_percent(text: str) -> float:
    try:
        return read_percent(text) / 100
    except ValueError:
        raise UsageError(f"Write '{text}' as a percentage, like 5%.") from None


def _what(search: "Search") -> str:
    if search.property_id is not None:
        return f"property {search.property_id}"
    lines = [
        f"{name.replace('_', ' ')}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in search.filters.to_json().items()
    ]
    return "\n".join(lines) or "any home"


def _when(search: "Search") -> str:
    drop, timing = f"price drop of {search.min_drop * 100:g}%", search.timing
    lines = [", ".join(drop if event == "price_drop" else event for event in search.events)]
    if search.paused:
        lines.insert(0, "paused")
    if timing.digest_at is not None:
        lines.append(f"daily at {timing.digest_at:%H:%M}")
    if timing.quiet_from is not None:
        lines.append(f"quiet {timing.quiet_from:%H:%M}-{timing.quiet_until:%H:%M}")
    return "\n".join(lines)
