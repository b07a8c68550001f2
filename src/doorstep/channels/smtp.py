"""Talking to a mail server, and telling a mailbox that is gone from a fault in the server's set-up."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from email.message import EmailMessage
from typing import NamedTuple

import aiosmtplib

from doorstep.channels.contract import NotSent, Undeliverable

GREETING_SECONDS = 12  # within the time that a sender is given, so that the cause can be named

_TLS_FROM_THE_START = ("465", "2465")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_QUOTED_ADDRESS = re.compile(r"\S+@\S+")
# RFC 3463's codes for a bad recipient, and the words of servers that give a vaguer code or none.
_NO_MAILBOX = re.compile(
    r"^5\.1\.(1|2|3|6|10)\b"
    r"|\b(no such|unknown|invalid|unroute?able) (local )?(user|mailbox|recipient|address)"
    r"|\b(user|mailbox|recipient|account)\b.{0,30}"
    r"(unknown|not found|does not exist|doesn't exist|disabled|inactive)"
)
# Servers put these off until the recipient is named, and then use the same 550.
_CAUSES = {
    r"sender|\bfrom\b.{0,3}address|^5\.1\.[78]\b": "It refuses the sender's address.",
    r"quota|limit|too many|mailbox (is )?full": "A quota is used up.",
    r"relay(?! recipient table)|authenticat": "It passes on no mail for this login, or without one.",
    r"^5\.7\.": "That is a matter of its policy.",
}


class Server(NamedTuple):
    host: str
    port: str
    security: str  # ssl, starttls, insecure, or offered: STARTTLS if the server has it
    user: str
    password: str
    sender: str


async def hand_over(server: Server, recipient: str, mail: EmailMessage) -> None:
    """Send an e-mail. Raises `Undeliverable` if the recipient has no mailbox, and otherwise `NotSent`."""
    async with _session(server) as session:
        await session.sendmail(server.sender, [recipient], mail.as_bytes())


async def check_server(server: Server) -> None:
    """Raises `NotSent` unless the server answers, and takes the login and the sender. Nothing is sent."""
    async with _session(server) as session:
        await session.mail(server.sender)


@asynccontextmanager
async def _session(server: Server) -> AsyncIterator[aiosmtplib.SMTP]:
    security = server.security
    if server.port in _TLS_FROM_THE_START and security != "insecure":
        security = "ssl"
    start_tls: bool | None = security == "starttls"
    if security == "offered" and server.host not in _THIS_MACHINE:
        start_tls = True if server.password else None  # a password never crosses a network in the clear
    session = aiosmtplib.SMTP(
        hostname=server.host, port=int(server.port), use_tls=security == "ssl", start_tls=start_tls
    )
    try:
        with closing(session):
            await session.connect(timeout=GREETING_SECONDS)
            if server.password:
                await session.login(server.user, server.password)
            yield session
            with suppress(aiosmtplib.SMTPException, OSError):  # the message has been taken
                await session.quit(timeout=1)
    except aiosmtplib.SMTPRecipientsRefused as error:
        raise _refusal(error.recipients[0]) from None
    except aiosmtplib.SMTPAuthenticationError as error:
        raise NotSent(
            f"The mail server refused the user name or password ({error.code}). "
            "Check both in the server's URL."
        ) from None
    except aiosmtplib.SMTPResponseException as error:
        raise _refusal(error) from None
    except aiosmtplib.SMTPConnectTimeoutError:
        advice = "" if security == "ssl" else " If that port has TLS from the start, add mode=ssl to the URL."
        raise NotSent(f"The mail server says nothing on port {server.port}.{advice}") from None
    except (aiosmtplib.SMTPException, OSError):
        raise NotSent("Can't talk to the mail server. Check its name, port and certificate.") from None


def _refusal(reply: aiosmtplib.SMTPResponseException) -> NotSent:
    """The error for a server's refusal: `Undeliverable` only if the mailbox surely doesn't exist.

    In doubt it is tried again: to disable a good address costs more than to retry a bad one.
    """
    words = " ".join(_QUOTED_ADDRESS.sub("", reply.message).lower().split())
    cause = next((cause for signs, cause in _CAUSES.items() if re.search(signs, words)), "")
    is_final = isinstance(reply, aiosmtplib.SMTPRecipientRefused) and reply.code >= 500
    if is_final and not cause and _NO_MAILBOX.search(words):
        return Undeliverable(f"The mail server knows no such mailbox ({reply.code}). Check the address.")
    return NotSent(f"The mail server answered {reply.code}. {cause}".strip())
