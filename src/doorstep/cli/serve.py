"""`doorstep serve`, and `doorstep users` for when nobody can sign in."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from doorstep.cli.console import note, say, show_table
from doorstep.cli.running import Delay, collecting
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.collect.landing import Collector
    from doorstep.store.home import Home

HOST, PORT = "127.0.0.1", 8000

app = typer.Typer()
users = typer.Typer(help="The dashboard's accounts.", no_args_is_help=True)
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
    from doorstep.web import serving

    async def run(collector: "Collector") -> None:
        home = collector.home

        def greet(url: str) -> None:
            with home.db.write() as connection:
                setup = setup_link(connection, home.now())
            say(f"Doorstep is at {url}")
            if setup:
                say(f"Open this link to make the admin's account. It works once:\n{_link(home, setup, url)}")

        await serving.serve(collector, host, port, greet)

    with suppress(KeyboardInterrupt):
        collecting(run, delay=delay)
    note("Stopped.")


@users.command("list")
def list_users() -> None:
    """Show every account."""
    from doorstep.accounts import users
    from doorstep.store.home import open_home

    with open_home() as home, home.db.read() as connection:
        found = users.list_users(connection)
    rows = [(one.id, one.email or "(not set up)", one.role, "yes" if one.verified else "no") for one in found]
    show_table(("id", "e-mail", "role", "verified"), rows)


@users.command()
def add(
    email: Email, role: Annotated[Literal["member", "reviewer", "admin"], typer.Option()] = "member"
) -> None:
    """Make an account, and print the link through which its owner chooses a password."""
    from doorstep.accounts.links import make_link
    from doorstep.accounts.users import add_user
    from doorstep.store.home import open_home

    with open_home() as home, home.db.write() as connection:
        path = make_link(connection, "reset", add_user(connection, email, role, home.now()).id, home.now())
    say(_link(home, path))


@users.command()
def reset(email: Email) -> None:
    """Print a link that sets a new password. It works once, for a day."""
    from doorstep.accounts.links import make_link
    from doorstep.accounts.users import find_user
    from doorstep.store.home import open_home

    with open_home() as home, home.db.write() as connection:
        if (user := find_user(connection, email)) is None:
            raise UsageError(f"{email} has no account. See `doorstep users list`.")
        path = make_link(connection, "reset", user.id, home.now())
    say(_link(home, path))


def _link(home: "Home", path: str, own_url: str = f"http://{HOST}:{PORT}") -> str:
    return (home.settings.alerts.public_url or own_url).rstrip("/") + path
