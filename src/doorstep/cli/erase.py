"""`doorstep erase`: take a person or an advert out for good."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import note, progress, say, show_table
from doorstep.cli.shared.installation import open_installation

if TYPE_CHECKING:
    from doorstep.erase.find import Erasure
    from doorstep.installation import Installation
    from doorstep.store.copy import Report

app = typer.Typer()
erase = typer.Typer(help="Erase a person or an advert, and keep them out from now on.", no_args_is_help=True)
app.add_typer(erase, name="erase")

Yes = Annotated[bool, typer.Option("--yes", help="Erase. Without it, only show what would go.")]
Name = Annotated[list[str], typer.Argument(help="The whole name, in any order of its words.")]

MOST_SHOWN = 20


@erase.command()
def advertiser(name: Name, yes: Yes = False) -> None:
    """Delete an agent's or a landlord's adverts, and their name wherever else it is."""
    owner(name, yes)


@erase.command()
def owner(name: Name, yes: Yes = False) -> None:
    """Take an owner's name and mailing address off their parcels, and the name wherever else it is."""
    from doorstep.erase.find import find_person

    _run(find_person, " ".join(name), yes)


@erase.command()
def listing(
    advert: Annotated[str, typer.Argument(help="Its URL, SOURCE:ID, or its number.")], yes: Yes = False
) -> None:
    """Delete one advert, its history, and the pages and files that hold it."""
    from doorstep.erase.find import find_listing

    _run(find_listing, advert, yes)


@erase.command()
def lift(number: Annotated[int, typer.Argument(min=1, max=2**53, help="As the erasure printed it.")]) -> None:
    """Let later crawls and loads store what an erasure keeps out."""
    from doorstep.store.erasures import lift_erasure

    with open_installation() as installation, installation.db.write() as connection:
        lift_erasure(connection, number)
    say(f"Erasure {number} is lifted. What it erased comes back only if it is collected again.")


def _run(find: "Callable[[Installation, str, Report], Erasure]", wanted: str, yes: bool) -> None:
    from doorstep.erase import apply

    with open_installation() as installation:
        with progress("Searching") as report:
            found = find(installation, wanted, report)
        _show(found)
        if not yes:
            note("Nothing was changed. To erase all of this, which can't be undone, add --yes.")
            return
        number = apply.erase(installation, found)
    say(f"Erased, and kept out from now on (erasure {number}).")
    note("Backups, exports and messages that were made before now still hold it.")


def _show(found: "Erasure") -> None:
    if found.spellings:  # all of them: a namesake must not go unseen
        show_table(["Name", "Times"], found.spellings.most_common())
    adverts = [
        (f"{row['source']}:{row['external_id']}", row["title"] or row["address"]) for row in found.listings
    ]
    if adverts:
        show_table(["Advert", "Title"], adverts[:MOST_SHOWN])
    if found.documents:
        show_table(
            ["Stored page or file"], [[url] for url in sorted(set(found.documents.values()))[:MOST_SHOWN]]
        )
    say(f"Adverts to delete, with their history and the notes on their homes: {len(adverts):,}")
    if found.name:
        counts = found.counts
        say(f"Other adverts that lose the name: {len(found.mentions):,}")
        say(f"Parcels that lose an owner's details: {counts.pop('parcels', 0):,}")
        say(f"Public records that lose a party: {counts.pop('signals', 0):,}")
        del counts["listings"]
        say(f"Other rows that hold the name: {counts.total():,}")
    say(f"Stored pages and files to erase: {len(found.documents):,}")
    if found.runs:
        say(f"Imports and reparses that can then no longer be undone: {len(found.runs):,}")
    if found.left:
        left = ", ".join(f"{table.replace('_', ' ')} ({count})" for table, count in found.left.items())
        note(f"warning: the name stays in what users have set up, until they change it: {left}.")
