"""`commutes`: the places that you travel to."""

from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.destinations import as_operator
from doorstep.cli.searches import read_clock
from doorstep.cli.shared.console import note, show_table, when
from doorstep.model import DoorstepError, UsageError
from doorstep.model.commute import Mode

if TYPE_CHECKING:
    from doorstep.commute.saved import Commute
    from doorstep.installation import Installation
    from doorstep.net import Client

app = typer.Typer()
group = typer.Typer(help="Places that you travel to, for --max-commute.", no_args_is_help=True)
app.add_typer(group, name="commutes")

Name = Annotated[str, typer.Argument(help="Such as work.")]


@group.command()
def add(
    name: Name,
    at: Annotated[
        str, typer.Option(metavar="LAT,LON", help="Where it is. With the geocoder on, also an address.")
    ],
    by: Annotated[Mode, typer.Option(help="How you travel.")],
    arrive: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="When you must be there, by transit. Default: 09:00.")
    ] = None,
) -> None:
    """Save a place, or replace the one of that name, and ask the router for the times to it."""
    import asyncio

    from doorstep.commute.position import find_position
    from doorstep.commute.saved import save_commute
    from doorstep.net import open_client

    if arrive and by != "transit":
        raise UsageError("--arrive goes with --by transit.")
    arrive_by = read_clock(arrive) if arrive else None

    async def save(installation: "Installation", owner_id: int) -> None:
        async with open_client(installation) as client:
            point = await find_position(installation, client, at)
            saved = await installation.writing(
                save_commute, installation, owner_id, name, point, by, arrive_by
            )
            if not saved.routed_at:
                await _route(installation, client, saved)
            note(f"Saved. Filter on it with --max-commute '{saved.name}=30'.")

    with as_operator() as (installation, owner_id):
        asyncio.run(save(installation, owner_id))


@group.command("list")
def list_() -> None:
    """Show your places."""
    from doorstep.commute.saved import list_commutes

    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        rows = [
            (
                one.name,
                f"{one.latitude}, {one.longitude}",
                one.way,
                when(one.routed_at, installation.now()),
                one.error,
            )
            for one in list_commutes(connection, owner_id)
        ]
    if rows:
        show_table(("Place", "Position", "Travel", "Routed", "Trouble"), rows)
    else:
        note("You have no places. Add one with `doorstep commutes add`.")


@group.command()
def refresh(name: Name) -> None:
    """Ask the router again now. `serve` and `watch` do so once a month."""
    import asyncio

    from doorstep.commute.saved import own_commute
    from doorstep.net import open_client

    async def ask(installation: "Installation", owner_id: int) -> None:
        async with open_client(installation) as client:
            await _route(installation, client, await installation.reading(own_commute, owner_id, name))

    with as_operator() as (installation, owner_id):
        asyncio.run(ask(installation, owner_id))
    note("Its times are up to date.")


@group.command()
def remove(name: Name) -> None:
    """Remove a place that no search goes by."""
    from doorstep.commute.saved import remove_commute

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        remove_commute(connection, owner_id, name)
    note("Removed.")


async def _route(installation: "Installation", client: "Client", commute: "Commute") -> None:
    from doorstep.commute.saved import own_commute
    from doorstep.commute.stage import commute_stage
    from doorstep.stage import work_now

    await work_now(installation, commute_stage(installation, client), commute.id)
    if error := (await installation.reading(own_commute, commute.owner_id, commute.id)).error:
        raise DoorstepError(f"'{commute.name}' is saved, but has no new times. {error}")
