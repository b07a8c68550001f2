"""`doorstep lists`: saved rules over parcels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import Output, check_output, note, say, show_table, write_output
from doorstep.cli.shared.installation import open_installation
from doorstep.exports.formats import choose_format
from doorstep.exports.table import Format

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from doorstep.exports.lists import ListTable
    from doorstep.installation import Installation
    from doorstep.records.lists.saved import SavedList

app = typer.Typer()
group = typer.Typer(
    help="Keep lists of properties, by rules over their public records.", no_args_is_help=True
)
app.add_typer(group, name="lists")
do_not_mail = typer.Typer(help="Keep names, addresses and parcels out of every export.", no_args_is_help=True)
group.add_typer(do_not_mail, name="do-not-mail")

LARGEST_DO_NOT_MAIL_FILE = 10_000_000

Name = Annotated[str, typer.Argument(metavar="NAME")]
Limit = Annotated[int, typer.Option(min=1, max=10_000)]


@group.command()
def add(
    name: Name,
    rule: Annotated[str, typer.Argument(metavar="RULE", help="'absentee and foreclosure within 90 days'")],
    county: Annotated[str | None, typer.Option(metavar="NAME", help="Default: every county.")] = None,
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Where to say that a property has joined.")
    ] = None,
) -> None:
    """Save a list. One of the same name is replaced."""
    import asyncio

    from doorstep.alerts.destinations import add_destination
    from doorstep.records.lists.rules import read_rule
    from doorstep.records.lists.saved import save_list

    read_rule(rule)
    with _up_to_date() as (installation, owner_id):
        urls = asyncio.run(_completed(installation, owner_id, notify or []))
        with installation.db.write() as connection:
            now = installation.now()
            ids = [
                one for url in urls for one in add_destination(connection, owner_id, url, now, trusted=True)
            ]
            saved = save_list(connection, owner_id, name, rule, now, county=county, destination_ids=ids)
    _say_size(saved, say)


@group.command()
def show(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: name every list.")] = None,
    limit: Limit = 50,
) -> None:
    """Show a list's properties, and why each is on it. The most kinds of signal come first."""
    from doorstep.records.lists.rows import list_page
    from doorstep.records.lists.saved import list_named, lists_of

    with _up_to_date() as (installation, owner_id), installation.db.read() as connection:
        if name is None:
            if lists := lists_of(connection, owner_id):
                shown = ("name", "size", "county", "rule")
                show_table(shown, ([saved.get(key) for key in shown] for saved in lists))
                for saved in lists:
                    for gap in saved["gaps"]:
                        note(f"{saved['name']}: {gap}")
            else:
                say("There are no lists. Add one with: doorstep lists add NAME RULE")
            return
        saved = list_named(connection, owner_id, name)
        rows = list_page(connection, saved, installation.now(), owners=True, limit=limit).items
    if not rows:
        _say_size(saved, say)
        return
    cells = (
        (
            *(row[key] for key in ("parcel_id", "address", "owner", "kinds_of_signal")),
            "\n".join([*row["why"], *(["DO NOT MAIL"] if row["do_not_mail"] else [])]),
            "\n".join(document["name"] for document in row["documents"]),
        )
        for row in rows
    )
    show_table(
        ("parcel", "address", "owner", "kinds", "why", "documents"), cells, title=f"{name}: {saved['rule']}"
    )
    note(" ".join([f"{len(rows):,} of {_counted(saved['size'])}.", *saved["gaps"]]))


@group.command()
def export(
    name: Name,
    format: Annotated[
        Format | None, typer.Option(help="Default: what --output's suffix says, else csv.")
    ] = None,
    output: Output = None,
    by_owner: Annotated[bool, typer.Option("--by-owner", help="One row for each owner.")] = False,
    new: Annotated[
        bool, typer.Option("--new", help="Only what no batch holds. It is stored as one.")
    ] = False,
    batch: Annotated[int | None, typer.Option(min=1, metavar="N", help="Write this batch again.")] = None,
) -> None:
    """Write a list, with its mailing fields."""
    from doorstep.exports.lists import open_list
    from doorstep.records.lists.saved import list_named

    format = choose_format(format, output) if format or output else "csv"
    check_output(format, output)
    with _up_to_date() as (installation, owner_id):
        with installation.db.read() as connection:
            saved = list_named(connection, owner_id, name)
        with open_list(
            installation, saved, owners=True, by_owner=by_owner, only_new=new, batch=batch
        ) as table:
            write_output(table, format, output)
    _say_how_it_went(saved, table, new=new)


@group.command()
def batches(name: Name) -> None:
    """Show the batches that --new has exported."""
    from doorstep.records.lists.batches import batches_of
    from doorstep.records.lists.saved import list_named

    with _as_operator() as (connection, owner_id, _):
        found = batches_of(connection, list_named(connection, owner_id, name))
    if not found:
        say(f"{name} has no batches. Make one with: doorstep lists export NAME --new")
        return
    cells = (
        (
            one["number"],
            one["made_at"].date(),
            *(one["parcels"], one["letters"], one["undeliverable"], one["rule"]),
            one["taken_back_at"] and one["taken_back_at"].date(),
        )
        for one in found
    )
    show_table(("batch", "date", "properties", "rows", "undeliverable", "rule", "taken back"), cells)


@group.command("take-back")
def take_back(
    name: Name,
    batch: Annotated[int, typer.Argument(min=1, metavar="BATCH")],
    undo: Annotated[bool, typer.Option("--undo", help="Count it as exported after all.")] = False,
) -> None:
    """Make a batch's properties new again, as when its letters were never sent."""
    from doorstep.records.lists.batches import take_back
    from doorstep.records.lists.saved import list_named

    with _as_operator() as (connection, owner_id, now):
        found = take_back(connection, list_named(connection, owner_id, name), batch, None if undo else now)
    say(f"Batch {batch} {'counts as exported' if undo else 'is taken back'}: {_counted(found['parcels'])}.")


@group.command()
def find(text: Annotated[str, typer.Argument(metavar="TEXT")], limit: Limit = 50) -> None:
    """Find parcels by id, address, street or owner."""
    from doorstep.records.lists.parcel_search import search_parcels

    with open_installation() as installation, installation.db.read() as connection:
        rows = search_parcels(connection, text, owners=True, limit=limit)
    if not rows:
        say("No parcel has that id, address, street or owner.")
        return
    shown = ("county", "parcel_id", "address", "owner", "kinds_of_signal")
    show_table(
        ("county", "parcel", "address", "owner", "kinds"), ([row[key] for key in shown] for row in rows)
    )


@group.command()
def remove(name: Name) -> None:
    """Forget a list, and its batches."""
    from doorstep.records.lists.saved import list_named, remove_list

    with _as_operator() as (connection, owner_id, _):
        remove_list(connection, owner_id, list_named(connection, owner_id, name)["id"])
    say(f"Removed {name}.")


@do_not_mail.command("add")
def add_entries(
    entries: Annotated[
        list[str] | None, typer.Argument(metavar="[ENTRY]...", help="A name, an address or a parcel id.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="Text or CSV, with an entry on each line.")] = None,
) -> None:
    """Add entries."""
    from doorstep.files import read_text
    from doorstep.records.lists.do_not_mail import add_entries

    lines = [*(entries or ()), *(read_text(file, LARGEST_DO_NOT_MAIL_FILE).splitlines() if file else ())]
    with _as_operator() as (connection, owner_id, now):
        added = add_entries(connection, owner_id, lines, now)
    say(f"Added {added:,} to the do-not-mail list.")


@do_not_mail.command("show")
def show_entries() -> None:
    """Show the entries."""
    from doorstep.records.lists.do_not_mail import entries_of

    with _as_operator() as (connection, owner_id, _):
        found = entries_of(connection, owner_id)
    if not found:
        say("The do-not-mail list is empty.")
        return
    show_table(("id", "entry", "added"), ((one["id"], one["entry"], one["added_at"].date()) for one in found))


@do_not_mail.command("remove")
def remove_entry(entry_id: Annotated[int, typer.Argument(min=1, max=2**31, metavar="ID")]) -> None:
    """Remove an entry."""
    from doorstep.records.lists.do_not_mail import remove_entry

    with _as_operator() as (connection, owner_id, _):
        remove_entry(connection, owner_id, entry_id)
    say(f"Removed entry {entry_id}.")


def _say_size(saved: "SavedList", tell: Callable[[str], None]) -> None:
    if saved["gaps"] and not saved["size"]:
        tell(f"The records can't answer {saved['name']} yet.")
    else:
        tell(f"{saved['name']} has {_counted(saved['size'])}.")
    for gap in saved["gaps"]:
        tell(gap)


def _say_how_it_went(saved: "SavedList", table: "ListTable", *, new: bool) -> None:
    if new and table.batch:
        note(f"Stored as batch {table.batch['number']}, which --batch {table.batch['number']} writes again.")
    elif not table.batch and not saved["size"]:
        _say_size(saved, note)
    elif new:
        note("Nothing is new. To write an earlier batch again, see: doorstep lists batches NAME")
    if lost := table.tally.undeliverable:
        note(f"{lost:,} can't be delivered; the column 'undeliverable' says why.")
    if withheld := table.tally.do_not_mail:
        note(f"Left out {_counted(withheld)} on the do-not-mail list.")


@contextmanager
def _as_operator() -> Iterator[tuple["Connection", int, datetime]]:
    from doorstep.store.users import operator_id

    with open_installation() as installation, installation.db.write() as connection:
        now = installation.now()
        yield connection, operator_id(connection, now), now


@contextmanager
def _up_to_date() -> Iterator[tuple["Installation", int]]:
    """Yield the installation and the operator's id, once its lists are refreshed and their alerts sent."""
    import asyncio

    from doorstep.jobs.once import settle_records
    from doorstep.store.users import operator_id

    with open_installation() as installation:
        asyncio.run(settle_records(installation))
        with installation.db.write() as connection:
            owner_id = operator_id(connection, installation.now())
        yield installation, owner_id


async def _completed(installation: "Installation", owner_id: int, urls: list[str]) -> list[str]:
    from doorstep.alerts.destinations import complete_url
    from doorstep.net import open_client

    async with open_client(installation) as client:
        return [await complete_url(installation, client, owner_id, url) for url in urls]


def _counted(size: int) -> str:
    return f"{size:,} {'property' if size == 1 else 'properties'}"
