"""The e-mails that verify an address and reset a password. They go through the alerts' mail server."""

import logging
from datetime import timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from typing import Literal

import aiosmtplib
from sqlalchemy import Connection

from doorstep.accounts.links import mailed_since, make_link
from doorstep.accounts.users import User, find_user
from doorstep.channels.mail import hand_over
from doorstep.channels.mail_url import read_server
from doorstep.model.refusals import Conflict
from doorstep.store.home import Home

log = logging.getLogger(__name__)

Letter = Literal["verify", "reset"]

# Whoever asks, and from however many addresses, a mailbox is not flooded.
LEAST_GAP = timedelta(minutes=10)
_WORDING: dict[Letter, tuple[str, str]] = {
    "verify": ("Confirm your e-mail address", "To get Doorstep's alerts at this address, open this link:"),
    "reset": ("Choose a new password", "To choose a new password for Doorstep, open this link:"),
}


def can_mail(home: Home) -> bool:
    return home.settings.alerts.smtp_url is not None


def require_mail(home: Home) -> None:
    if not can_mail(home):
        raise Conflict("This Doorstep has no mail server (alerts.smtp_url). Ask an admin for a link.")


async def mail_link(home: Home, letter: Letter, email: str, site_url: str) -> None:
    """Run it after the response: then neither that nor its timing tells who has an account."""
    smtp_url = home.settings.alerts.smtp_url
    if smtp_url is None or (made := await home.writing(_new_link, home, letter, email)) is None:
        return
    user, path = made
    server = read_server(smtp_url.get_secret_value())[0]
    try:
        await hand_over(server, user.name, _compose(letter, server.sender, user.name, site_url + path))
    except (aiosmtplib.SMTPException, OSError) as error:
        log.warning("The mail server did not take a link for user %s (%s).", user.id, type(error).__name__)


def _new_link(connection: Connection, home: Home, letter: Letter, email: str) -> tuple[User, str] | None:
    user, now = find_user(connection, email), home.now()
    if user is None or mailed_since(connection, letter, user.id, now - LEAST_GAP):
        return None
    return user, make_link(connection, letter, user.id, now, mailed=True)


def _compose(letter: Letter, sender: str, recipient: str, url: str) -> EmailMessage:
    mail = EmailMessage(SMTP)
    mail["Subject"], invitation = _WORDING[letter]
    mail["From"] = Address("Doorstep", *sender.rsplit("@", 1))
    mail["To"] = Address("", *recipient.rsplit("@", 1))
    mail["Date"] = formatdate(usegmt=True)
    mail["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2])
    mail["Auto-Submitted"] = "auto-generated"
    ending = "It works once, for a day. If you did not ask for it, ignore this e-mail."
    mail.set_content(f"{invitation}\n\n{url}\n\n{ending}\n")
    return mail
