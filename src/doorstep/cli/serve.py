"""The commands that run a server or a cluster, and `doorstep users` for when nobody can sign in."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from doorstep.cli.shared.collection import Delay, collecting
from doorstep.cli.shared.console import note, progress, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError
from doorstep.paths import installation_folder

if TYPE_CHECKING:
    from doorstep.collect.collector import Collector
    from doorstep.installation import Installation


HOST, PORT = "127.0.0.1", 8000

app = typer.Typer()
users = typer.Typer(help="The dashboard's accounts.", no_args_is_help=True)

_QUEUES = (
    "Only these, with commas between them: collect, extract, match, upkeep, a channel such as telegram, "
    "or alerts for every channel. Default: all."
)

app.add_typer(users, name="users")

Email = Annotated[str, typer.Argument(metavar="EMAIL")]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all of them.")] = HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = PORT,
    delay: Delay = None,
) -> None:
    """Run the dashboard, the API, the schedule and the workers until stopped."""
    from doorstep.accounts.links import setup_link
    from doorstep.web import server

    async def run(collector: "Collector") -> None:
        installation = collector.installation

        def greet(url: str) -> None:
            with installation.db.write() as connection:
                setup = setup_link(connection, installation.now())
            say(f"Doorstep is at {url}")
            if setup:
                link = _link(installation, setup, url)
                say(f"Open this link to make the admin's account. It works once:\n{link}")

        await server.serve(collector, host, port, greet)

    with suppress(KeyboardInterrupt):
        collecting(run, delay=delay)
    note("Stopped.")


@users.command("list")
def list_users() -> None:
    """Show every account."""
    from doorstep.accounts import users

    with open_installation() as installation, installation.db.read() as connection:
        found = users.list_users(connection)
    rows = [(one.id, one.email or "(not set up)", one.role, "yes" if one.verified else "no") for one in found]
    show_table(("id", "e-mail", "role", "verified"), rows)


@users.command()
def add(
    email: Email,
    role: Annotated[Literal["member", "contributor", "reviewer", "admin"], typer.Option()] = "member",
) -> None:
    """Make an account, and print the link through which its owner chooses a password."""
    from doorstep.accounts.links import make_link
    from doorstep.accounts.users import add_user

    with open_installation() as installation, installation.db.write() as connection:
        path = make_link(
            connection, "reset", add_user(connection, email, role, installation.now()).id, installation.now()
        )
    say(_link(installation, path))


@users.command()
def reset(email: Email) -> None:
    """Print a link that sets a new password. It works once, for a day."""
    from doorstep.accounts.links import make_link
    from doorstep.accounts.users import find_user

    with open_installation() as installation, installation.db.write() as connection:
        if (user := find_user(connection, email)) is None:
            raise UsageError(f"{email} has no account. See `doorstep users list`.")
        path = make_link(connection, "reset", user.id, installation.now())
    say(_link(installation, path))


def _link(installation: "Installation", path: str, own_url: str = f"http://{HOST}:{PORT}") -> str:
    return (installation.settings.alerts.public_url or own_url).rstrip("/") + path


@app.command()
def worker(queues: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_QUEUES)] = None) -> None:
    """Do a cluster's work until stopped. Needs PostgreSQL and a broker."""
    from doorstep.jobs.cluster.broker import Broker
    from doorstep.jobs.cluster.queues import choose_queues
    from doorstep.jobs.cluster.worker import work_queues
    from doorstep.settings import load_settings

    chosen, settings = choose_queues(queues or []), load_settings(installation_folder())
    Broker(settings)  # refuses before a SQLite installation is made
    if not (settings.raw_url or "").startswith("s3://"):
        note("warning: the raw store is a folder, which every process must share. See DOORSTEP_RAW_URL.")
    with suppress(KeyboardInterrupt):
        collecting(lambda it: work_queues(it, chosen, lambda: say(f"Working on: {', '.join(chosen)}")))
    note("Stopped.")


@app.command("migrate-to")
def migrate_to(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty PostgreSQL database.")],
    raw: Annotated[
        str | None, typer.Option(metavar="s3://BUCKET/PREFIX", help="Copy the raw store too, to here.")
    ] = None,
) -> None:
    """Copy this SQLite home to PostgreSQL and S3, and verify the copy. The original stays as it is."""
    from doorstep.ops.move import move_installation

    with progress("Copying") as report:
        moved = move_installation(installation_folder(), url, raw, report)
    documents = f" and {moved.documents:,} documents" if raw else ""
    say(f"Copied and verified {moved.rows:,} rows{documents}.")
    if moved.lost:
        note(f"warning: documents left out as missing or damaged in the raw store: {moved.lost:,}")
    # Not variables: a service or a cron line that lacked them would go on with the old data.
    say(f"To use the copy, put this at the top of {installation_folder() / 'doorstep.toml'}:")
    say(f'  database_url = "{moved.shown_url}"')
    say(f'  raw_url = "{raw}"' if raw else "The raw store stays where it is.")
    if ":***@" in moved.shown_url:
        say("Write the password in place of ***.")
