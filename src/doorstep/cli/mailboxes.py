"""The part of `doorstep sources` that is about mailboxes."""

import sys
from datetime import datetime, timedelta
from getpass import getpass
from typing import TYPE_CHECKING

from doorstep.cli.console import say
from doorstep.cli.figures import run_in_brief
from doorstep.cli.running import collecting
from doorstep.model import UsageError
from doorstep.model.duration import write_duration

if TYPE_CHECKING:
    from doorstep.catalog.mailboxes import Mailbox
    from doorstep.catalog.standing import SourceStanding


def add_mailbox(url: str, every: timedelta, *, details: bool, country: str | None) -> None:
    from doorstep.collect.mail.address import read_address
    from doorstep.jobs.mail import follow_mailbox

    address, in_url = read_address(url)
    password = in_url or _ask_password(address.user)
    if not password.isprintable():
        raise UsageError("A password can't hold control characters.")
    mailbox = collecting(
        lambda it: follow_mailbox(it.home, address, password, every, details=details, country=country)
    )
    say(f"{mailbox.name} is read as mail arrives, and never changed.")


def remove_mailbox(url: str) -> None:
    from doorstep.catalog import mailboxes
    from doorstep.collect.mail.address import read_address
    from doorstep.store.home import open_home

    name = read_address(url)[0].name
    with open_home() as home, home.db.write() as connection:
        found = [mailbox for mailbox in mailboxes.find_mailboxes(connection) if mailbox.name == name]
        if not found:
            raise UsageError(f"There is no mailbox {name}. See `doorstep sources list`.")
        mailboxes.remove_mailbox(connection, found[0])
    say(f"Removed {name}")


def mailbox_cells(mailbox: "Mailbox", source: "SourceStanding", now: datetime) -> list[str | None]:
    """A row of `sources list`. Its listings count under their portals."""
    every = write_duration(timedelta(seconds=mailbox.every_seconds))
    outcome = source.last_run.outcome if source.last_run else "waiting"
    health = (
        {"complete": "healthy", None: "healthy"}.get(outcome, outcome)
        if source.health == "idle"
        else source.health
    )
    return [source.name, health, None, "alert e-mails", every, None, run_in_brief(source.last_run, now)]


def _ask_password(user: str) -> str:
    password = getpass(f"Password of {user}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise UsageError("A mailbox needs its password: type it when asked, or pipe it in.")
    return password
