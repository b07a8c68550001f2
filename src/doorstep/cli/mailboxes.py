"""Mailboxes, as `doorstep sources` and `doorstep watch` take them."""

import sys
from datetime import datetime, timedelta
from getpass import getpass
from typing import TYPE_CHECKING

from doorstep.cli.shared.collection import collecting
from doorstep.cli.shared.console import run_in_brief, say
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError
from doorstep.model.duration import write_duration

if TYPE_CHECKING:
    from doorstep.collect.health import SourceHealth
    from doorstep.collect.mail.mailboxes import Mailbox


def add_mailbox(
    url: str, every: timedelta, *, details: bool, country: str | None, keep_password: bool = False
) -> "Mailbox":
    """Follow a mailbox, asking for its password if the URL has none.

    With `keep_password`, a mailbox that is known is returned as it is, and nothing is asked.
    """
    from doorstep.collect.mail.imap import read_mailbox_url
    from doorstep.collect.mail.mailboxes import find_mailboxes
    from doorstep.jobs.mail import follow_mailbox

    address, password = read_mailbox_url(url)
    if keep_password and not password:
        with open_installation() as installation, installation.db.read() as connection:
            for known in find_mailboxes(connection):
                if known.name == address.name:
                    return known
    given = password or _ask_password(address.user)
    return collecting(
        lambda it: follow_mailbox(it.installation, address, given, every, details=details, country=country)
    )


def remove_mailbox(url: str) -> None:
    from doorstep.collect.mail.imap import read_mailbox_url
    from doorstep.jobs.mail import drop_mailbox

    name = read_mailbox_url(url)[0].name
    with open_installation() as installation, installation.db.write() as connection:
        drop_mailbox(connection, name, installation.now())
    say(f"Removed {name}")


def mailbox_cells(mailbox: "Mailbox", source: "SourceHealth", now: datetime) -> list[str | None]:
    """A mailbox's row in `sources list`. Its listings count under their portals."""
    every = write_duration(timedelta(seconds=mailbox.every_seconds))
    return [
        source.name,
        source.health,
        None,
        "alert e-mails",
        every,
        None,
        run_in_brief(source.last_run, now),
    ]


def _ask_password(user: str) -> str:
    password = getpass(f"Password of {user}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise UsageError("A mailbox needs its password: type it when asked, or pipe it in.")
    return password
