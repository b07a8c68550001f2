"""`destinations`: where alerts go, and what became of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import note, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import DoorstepError, UsageError

if TYPE_CHECKING:
    from doorstep.installation import Installation

app = typer.Typer()
group = typer.Typer(help="Where alerts go, and what became of them.", no_args_is_help=True)
app.add_typer(group, name="destinations")

Number = Annotated[int, typer.Argument(help="As `destinations list` shows it.")]
Name = Annotated[str | None, typer.Option(metavar="TEXT", help="What lists and messages call it.")]
AnyNumber = Annotated[int | None, typer.Argument(help="One destination. Default: all.")]

MENDING = (
    "Alerts are kept meanwhile. `doorstep destinations test NUMBER` tries again, and "
    "`doorstep destinations edit NUMBER --url URL` changes an address."
)


@contextmanager
def as_operator() -> "Iterator[tuple[Installation, int]]":
    from doorstep.store.users import operator_id

    with open_installation() as installation:
        with installation.db.write() as connection:
            owner_id = operator_id(connection, installation.now())
        yield installation, owner_id


def completed(installation: "Installation", owner_id: int, url: str) -> str:
    import asyncio

    from doorstep.alerts.destinations import complete_url
    from doorstep.net import open_client

    async def complete() -> str:
        async with open_client(installation) as client:
            return await complete_url(installation, client, owner_id, url)

    return asyncio.run(complete())


def send_what_is_due(installation: "Installation") -> None:
    import asyncio

    from doorstep.jobs.pipeline import settle

    asyncio.run(settle(installation))


@group.command()
def add(
    url: Annotated[str, typer.Argument(help="tgram://, discord://, mailto://, https:// or any Apprise URL.")],
    notices: Annotated[bool, typer.Option("--notices", help="Also send run summaries and trouble.")] = False,
    name: Name = None,
) -> None:
    """Add a destination. For Telegram, the bot's token is enough: tgram://TOKEN."""
    from doorstep.alerts.destinations import add_destination, name_destinations, owned_destinations

    with as_operator() as (installation, owner_id):
        url = completed(installation, owner_id, url)
        with installation.db.write() as connection:
            ids = add_destination(
                connection, owner_id, url, installation.now(), trusted=True, notices=notices
            )
            name_destinations(connection, owner_id, ids, name, installation.now())
            for one in owned_destinations(connection, owner_id, ids):
                say(
                    f"Destination {one.id}: {one.label}"
                    + ("" if one.status == "active" else f" ({one.status})")
                )
    note(f"Try it with `doorstep destinations test {ids[0]}`.")


@group.command("list")
def list_() -> None:
    """Show your destinations, without their tokens."""
    from doorstep.alerts.destinations import list_destinations

    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        found = list_destinations(connection, owner_id)
    if found:
        rows = [(one.id, one.label, "yes" if one.notices else "no", one.status, one.error) for one in found]
        show_table(("Number", "Destination", "Notices", "Status", "Last error"), rows)
        if any(one.is_failing for one in found):
            note(MENDING)
    else:
        note("You have no destinations. Add one with `doorstep destinations add`.")


@group.command()
def test(number: AnyNumber = None) -> None:
    """Send a test message. If it arrives, so does what the destination has missed."""
    import asyncio

    from doorstep.alerts.destinations import list_destinations, owned_destinations
    from doorstep.alerts.sender import send_test
    from doorstep.net import open_client

    async def succeeds(installation: "Installation", owner_id: int, destination_id: int, label: str) -> bool:
        try:
            async with open_client(installation) as client:
                await send_test(installation, client, owner_id, destination_id)
        except DoorstepError as error:
            say(f"{label}: {error.worded('terminal')}")
            return False
        say(f"{label}: sent")
        return True

    with as_operator() as (installation, owner_id):
        with installation.db.read() as connection:
            chosen = list_destinations(connection, owner_id)
            if number is not None:
                chosen = owned_destinations(connection, owner_id, [number])
        if not chosen:
            raise UsageError("You have no destinations. Add one with `doorstep destinations add`.")
        results = [asyncio.run(succeeds(installation, owner_id, one.id, one.label)) for one in chosen]
        send_what_is_due(installation)
    if not all(results):
        raise typer.Exit(1)


@group.command()
def edit(
    number: Number,
    name: Name = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Its new address.")] = None,
    notices: Annotated[bool | None, typer.Option(help="Also send run summaries and trouble.")] = None,
) -> None:
    """Rename a destination or change its address. It keeps its searches, and what waits for it."""
    from doorstep.alerts.destinations import change_destination

    if name is None and url is None and notices is None:
        raise UsageError("Say what to change: --name, --url, --notices or --no-notices.")
    with as_operator() as (installation, owner_id):
        url = url and completed(installation, owner_id, url)
        with installation.db.write() as connection:
            changed = change_destination(
                connection,
                owner_id,
                number,
                installation.now(),
                name=name,
                url=url,
                notices=notices,
                trusted=True,
            )
        say(f"Destination {number}: {changed.label}")
        if url:
            send_what_is_due(installation)


@group.command()
def pause(number: Number) -> None:
    """Hold a destination's alerts until it is resumed."""
    from doorstep.alerts.destinations import pause_destination

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        pause_destination(connection, owner_id, number)
    say(f"Paused destination {number}. Its alerts wait until `doorstep destinations resume {number}`.")


@group.command()
def resume(number: Number) -> None:
    """Start a paused destination again, and send what has waited and is still true."""
    from doorstep.alerts.destinations import resume_destination

    with as_operator() as (installation, owner_id):
        with installation.db.write() as connection:
            resume_destination(connection, owner_id, number, installation.now())
        send_what_is_due(installation)
    say(f"Resumed destination {number}.")


@group.command()
def remove(number: Number) -> None:
    """Remove a destination, with its history."""
    from doorstep.alerts.destinations import remove_destination

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        remove_destination(connection, owner_id, number, installation.now())
    say(f"Removed destination {number}.")


@group.command()
def secret(number: Number) -> None:
    """Print the key that a webhook's requests are signed with."""
    from doorstep.alerts.destinations import signing_secret

    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        say(signing_secret(connection, owner_id, number))


@group.command()
def history(
    number: AnyNumber = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only those that were given up on.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="The most to show.")] = 50,
) -> None:
    """Show the latest deliveries, and why any of them waits."""
    from doorstep.alerts.deliveries import WAITS, delivery_page
    from doorstep.alerts.destinations import owned_destinations
    from doorstep.channels.message import clip

    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        owned_destinations(connection, owner_id, [] if number is None else [number])
        found = delivery_page(
            connection,
            owner_id,
            installation.now(),
            destination_id=number,
            status="failed" if failed else None,
            limit=limit,
        )
    rows = []
    for one in found.items:
        when, what = f"{one.created_at.astimezone():%Y-%m-%d %H:%M}", one.kind.replace("_", " ")
        until = f": {one.waits_until.astimezone():%Y-%m-%d %H:%M}" if one.waits_until else ""
        why = " ".join(filter(None, (one.error, one.waits_for and f"{WAITS[one.waits_for]}{until}.")))
        rows.append((when, one.destination, what, clip(one.about or "", 60), one.status, one.attempts, why))
    if rows:
        show_table(("When", "To", "Alert", "About", "Status", "Tries", "Why"), rows)
    else:
        note("There are no such deliveries.")


@group.command()
def retry(number: AnyNumber = None) -> None:
    """Send failed deliveries again, and enable a destination that was disabled."""
    from doorstep.alerts.deliveries import retry_deliveries

    with as_operator() as (installation, owner_id):
        with installation.db.write() as connection:
            count = retry_deliveries(connection, owner_id, installation.now(), destination_id=number)
        send_what_is_due(installation)
    say(f"Deliveries tried again: {count:,}. `doorstep destinations history` shows how they went.")
