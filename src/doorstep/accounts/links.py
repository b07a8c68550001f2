"""Links that work once, each the path `/PURPOSE/TOKEN`, and the e-mails that carry them."""

import logging
import secrets
from datetime import datetime, timedelta
from email.message import EmailMessage
from email.utils import make_msgid
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from doorstep.accounts.hashes import digest
from doorstep.accounts.users import User, find_user, get_user
from doorstep.channels.contract import NotSent
from doorstep.channels.mail import new_mail, read_server
from doorstep.channels.smtp import check_server, hand_over
from doorstep.installation import Installation
from doorstep.model.errors import Conflict, NotFound
from doorstep.store.schema.accounts import one_time_links as links
from doorstep.store.users import first_admin, operator_id

log = logging.getLogger(__name__)

Purpose = Literal["setup", "enter", "verify", "reset", "telegram"]
Letter = Literal["verify", "reset"]  # the purposes that are mailed

LIFETIMES: dict[Purpose, timedelta] = {
    "setup": timedelta(days=1),
    "enter": timedelta(minutes=15),
    "verify": timedelta(days=1),
    "reset": timedelta(days=1),
    "telegram": timedelta(minutes=15),
}
_SPENT = "This link has been used, or is too old. Ask for a new one."

# Whoever asks, and from however many addresses, a mailbox is not flooded.
LEAST_GAP = timedelta(minutes=10)
_WORDING: dict[Letter, tuple[str, str]] = {
    "verify": ("Confirm your e-mail address", "To get Doorstep's alerts at this address, open this link:"),
    "reset": ("Choose a new password", "To choose a new password for Doorstep, open this link:"),
}


class Used(NamedTuple):
    user_id: int
    mailed: bool


def make_link(
    connection: Connection, purpose: Purpose, user_id: int, now: datetime, *, mailed: bool = False
) -> str:
    """Make a one-time link and return its path. It replaces the user's earlier link of this kind."""
    get_user(connection, user_id)
    token, kind = secrets.token_urlsafe(32), {"purpose": purpose, "user_id": user_id, "mailed": mailed}
    connection.execute(links.delete().filter_by(**kind))
    times = {"created_at": now, "expires_at": now + LIFETIMES[purpose]}
    connection.execute(links.insert().values(hash=digest(token), **kind, **times))
    return f"/{purpose}/{token}"


def password_link(connection: Connection, admin_id: int, user_id: int, now: datetime) -> str:
    """Make a link to reset a user's password, for an admin to hand over.

    Whoever holds it has the account, so nobody else gets the first admin's.
    """
    if user_id == first_admin(connection) != admin_id:
        raise Conflict("Only the first admin can change the first admin's password. Ask them.")
    return make_link(connection, "reset", user_id, now)


def setup_link(connection: Connection, now: datetime) -> str | None:
    """The link that makes the operator an account, until they have one."""
    operator = get_user(connection, operator_id(connection, now))
    return None if operator.email else make_link(connection, "setup", operator.id, now)


def check_link(connection: Connection, purpose: Purpose, token: str, now: datetime) -> None:
    """Raise `NotFound` unless a link is still good, without spending it.

    Mail scanners open links, so only a form's POST should spend one.
    """
    if connection.scalar(select(links.c.user_id).where(_live(purpose, token, now))) is None:
        raise NotFound(_SPENT)


def use_link(connection: Connection, purpose: Purpose, token: str, now: datetime) -> Used:
    spending = links.delete().where(_live(purpose, token, now)).returning(*links.c["user_id", "mailed"])
    if (row := connection.execute(spending).first()) is None:
        raise NotFound(_SPENT)
    return Used(*row)


def revoke_links(connection: Connection, user_id: int) -> None:
    """Delete those of a user's links that would let somebody in, which is all but `verify`."""
    connection.execute(links.delete().filter_by(user_id=user_id).where(links.c.purpose != "verify"))


def can_mail(installation: Installation) -> bool:
    return installation.settings.alerts.smtp_url is not None


async def require_mail(installation: Installation) -> None:
    """Raise `Conflict` unless the mail server is set and answers. Call it before promising a link.

    No recipient is named, so the answer doesn't tell who has an account.
    """
    if (smtp_url := installation.settings.alerts.smtp_url) is None:
        raise Conflict("This Doorstep has no mail server (alerts.smtp_url). Ask an admin for a link.")
    try:
        await check_server(read_server(smtp_url.get_secret_value())[0])
    except NotSent as error:
        log.warning("No link can be mailed. %s", error)
        raise Conflict(
            "E-mail can't be sent just now. Try again later, or ask an admin for a link."
        ) from None


async def mail_link(installation: Installation, letter: Letter, email: str, site_url: str) -> None:
    """E-mail a one-time link to the user with this address, if there is one who has not just had it.

    Run it after the response: then neither that nor its timing tells who has an account.
    """
    smtp_url = installation.settings.alerts.smtp_url
    if (
        smtp_url is None
        or (made := await installation.writing(_new_link, installation, letter, email)) is None
    ):
        return
    user, path = made
    server = read_server(smtp_url.get_secret_value())[0]
    try:
        await hand_over(server, user.name, _compose(letter, server.sender, user.name, site_url + path))
    except NotSent as error:
        log.warning("A link for user %s was not mailed. %s", user.id, error)
        unsent = links.delete().filter_by(hash=digest(path.rpartition("/")[2]))
        await installation.writing(lambda connection: connection.execute(unsent))  # so they can ask again


def _live(purpose: Purpose, token: str, now: datetime) -> ColumnElement[bool]:
    return (links.c.hash == digest(token)) & (links.c.purpose == purpose) & (links.c.expires_at > now)


def _new_link(
    connection: Connection, installation: Installation, letter: Letter, email: str
) -> tuple[User, str] | None:
    user, now = find_user(connection, email), installation.now()
    if user is None:
        return None
    mailed = select(links.c.hash).filter_by(purpose=letter, user_id=user.id, mailed=True)
    if connection.scalar(mailed.where(links.c.created_at > now - LEAST_GAP)):
        return None
    return user, make_link(connection, letter, user.id, now, mailed=True)


def _compose(letter: Letter, sender: str, recipient: str, url: str) -> EmailMessage:
    subject, invitation = _WORDING[letter]
    mail = new_mail(sender, recipient, subject, make_msgid(domain=sender.rpartition("@")[2]))
    ending = "It works once, for a day. If you did not ask for it, ignore this e-mail."
    mail.set_content(f"{invitation}\n\n{url}\n\n{ending}\n")
    return mail
