"""`doorstep lists`: saved rules over parcels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import Output, check_output, note, say, show_table, write_output
from doorstep.cli.shared.installation import open_installation
from doorstep.exports.formats import choose_format
from doorstep.exports.table import Format

if TYPE_CHECKING:
    from doorstep.installation import Installation

app = typer.Typer()
group = typer.Typer(
    help="Keep lists of properties, by rules over their public records.", no_args_is_help=True
)
app.add_typer(group, name="lists")

Name = Annotated[str, typer.Argument(metavar="NAME")]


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
    say(f"{saved['name']} has {_counted(saved['size'])}.")


@group.command()
def show(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: name every list.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50,
) -> None:
    """Show a list's properties, and why each is on it."""
    from doorstep.records.lists.rows import list_rows
    from doorstep.records.lists.saved import list_named, lists_of

    with _up_to_date() as (installation, owner_id), installation.db.read() as connection:
        if name is None:
            if lists := lists_of(connection, owner_id):
                shown = ("name", "size", "county", "rule")
                show_table(shown, ([saved.get(key) for key in shown] for saved in lists))
            else:
                say("There are no lists. Add one with: doorstep lists add NAME RULE")
            return
        saved = list_named(connection, owner_id, name)
        rows = list_rows(connection, saved, installation.now(), owners=True, limit=limit)
    cells = (
        (
            *(row[key] for key in ("parcel_id", "address", "owner")),
            "\n".join(row["why"]),
            "\n".join(document["name"] for document in row["documents"]),
        )
        for row in rows
    )
    show_table(("parcel", "address", "owner", "why", "documents"), cells, title=f"{name}: {saved['rule']}")
    note(f"{len(rows):,} of {_counted(saved['size'])}.")


@group.command()
def export(
    name: Name,
    format: Annotated[
        Format | None, typer.Option(help="Default: what --output's suffix says, else csv.")
    ] = None,
    output: Output = None,
    by_owner: Annotated[bool, typer.Option("--by-owner", help="One row for each owner.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Only what no earlier --new export held.")] = False,
) -> None:
    """Write a list, with its mailing fields."""
    from doorstep.exports.lists import open_list
    from doorstep.records.lists.saved import list_named

    format = choose_format(format, output) if format or output else "csv"
    check_output(format, output)
    with _up_to_date() as (installation, owner_id):
        with installation.db.read() as connection:
            saved = list_named(connection, owner_id, name)
        with open_list(installation, saved, owners=True, by_owner=by_owner, only_new=new) as table:
            write_output(table, format, output)


@group.command()
def remove(name: Name) -> None:
    """Forget a list."""
    from doorstep.records.lists.saved import list_named, remove_list
    from doorstep.store.users import operator_id

    with open_installation() as installation, installation.db.write() as connection:
        owner_id = operator_id(connection, installation.now())
        remove_list(connection, owner_id, list_named(connection, owner_id, name)["id"])
    say(f"Removed {name}.")


@contextmanager
def _up_to_date() -> Iterator[tuple["Installation", int]]:
    """The installation, with its lists refreshed and their alerts sent, and the operator's id."""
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
