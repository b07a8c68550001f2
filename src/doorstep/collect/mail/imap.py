"""One read-only session with an IMAP folder, at `imaps://user@host/Folder`.

No error repeats the URL, which may hold a password.
"""

import asyncio
import errno
import logging
import re
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from doorstep.extract.mail.message import LARGEST
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Unreachable
from doorstep.net.guard import literal

_URL = re.compile(
    r"(?P<scheme>imaps?)://(?P<user>[^:]+?)(?::(?P<password>.*))?"
    r"@(?P<host>[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<folder>[^@]*))?",
    re.IGNORECASE,
)
# The codes of RFC 5530 for a failure that is not the user's, and the words of servers that give none.
_PASSING = re.compile(
    r"\[(?:UNAVAILABLE|INUSE|LIMIT|SERVERBUG|THROTTLED)\]|temporar|try again|too many (?:\w+ )?connections",
    re.IGNORECASE,
)
_MICROSOFT = re.compile(r"(?:^|\.)(?:outlook|office365|office|hotmail|live)\.com$")
_PORTS = {"imaps": 993, "imap": 143}

T = TypeVar("T")

TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class MailboxUrl:
    scheme: str
    user: str
    host: str
    port: int
    folder: str

    @property
    def name(self) -> str:
        """The mailbox's URL in its one spelling, without a password, so that it is safe to show."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{quote(self.user, safe='@+')}@{host}{port}/{quote(self.folder)}"


def is_mailbox(target: str) -> bool:
    return target.strip().lower().startswith(("imap:", "imaps:"))


def read_mailbox_url(url: str) -> tuple[MailboxUrl, str | None]:
    """The mailbox, and the password if the URL has one. Either may hold `@` as it is."""
    found = _URL.fullmatch(url.strip())
    if found is None or not 0 < int(found["port"] or 1) < 65536:
        raise UsageError(
            "Write a mailbox as imaps://USER@HOST/FOLDER, like imaps://me@example.com@imap.example.com/Homes."
        )
    scheme, user, folder = (
        found["scheme"].lower(),
        unquote(found["user"]),
        unquote(found["folder"] or "").strip("/"),
    )
    if not f"{user}{folder}".isprintable():
        raise UsageError("A mailbox's user and folder can't hold control characters.")
    host, port = found["host"].strip("[]").lower(), int(found["port"] or _PORTS[scheme])
    folder = "INBOX" if folder.upper() in ("", "INBOX") else folder
    return MailboxUrl(scheme, user, host, port, folder), unquote(found["password"]) if found[
        "password"
    ] else None


def mailbox_at(server: str, user: str, folder: str) -> MailboxUrl:
    """A mailbox's URL from a form's fields. The server may have a port, and `imap://` for STARTTLS."""
    scheme, _, host = server.strip().rpartition("://")
    if not (user.strip() and re.fullmatch(r"[\w.:\[\]-]+", host := host.rstrip("/"))):
        raise UsageError("Give the user, and the server's name, such as imap.gmail.com.")
    return read_mailbox_url(
        f"{scheme or 'imaps'}://{quote(user.strip(), safe='')}@{host}/{quote(folder.strip())}"
    )[0]


# At DEBUG it logs the whole conversation, with the login and everybody's mail.
logging.getLogger("imapclient").setLevel(logging.WARNING)


class MailboxRefused(DoorstepError):
    """The mailbox can't be read as it is set up, so trying again soon won't help."""


@dataclass(frozen=True)
class Mail:
    content: bytes
    received_at: datetime


class Folder:
    """A read-only session with one IMAP folder. The library blocks, so each has a thread of its own."""

    def __init__(self, address: MailboxUrl, password: str) -> None:
        self._address, self._password = address, password
        self._thread = ThreadPoolExecutor(1, "imap")
        self._client: Any = None
        self.uid_validity = 0
        self.can_idle = False

    async def open(self) -> None:
        await self._call(self._open)

    async def uids_after(self, last: int, since: date) -> list[int]:
        found = await self._call(lambda: self._client.search(["UID", f"{last + 1}:*", "SINCE", since]))
        return sorted(uid for uid in found if uid > last)  # `*` is the last message, even one before `last`

    async def fetch(self, uid: int) -> Mail | None:
        """Fetch a message, leaving it unread. None if it has been deleted, or is too large to be an alert."""
        about = (await self._call(lambda: self._client.fetch(uid, ["RFC822.SIZE", "INTERNALDATE"]))).get(
            uid, {}
        )
        if about.get(b"RFC822.SIZE", LARGEST + 1) > LARGEST:
            return None
        body = (
            (await self._call(lambda: self._client.fetch(uid, ["BODY.PEEK[]"]))).get(uid, {}).get(b"BODY[]")
        )
        return Mail(body, about[b"INTERNALDATE"].astimezone(UTC)) if body else None

    async def wait(self, seconds: float) -> None:
        """Wait until the server has news of the folder, for at most this long."""

        def idle() -> None:
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()

        await self._call(idle)

    def close(self) -> None:
        """Close the connection at once. Shutting the socket also wakes a thread that waits on it."""
        if self._client:
            with suppress(OSError):
                self._client.socket().shutdown(socket.SHUT_RDWR)
        self._thread.submit(lambda: self._client and self._client.shutdown())
        self._thread.shutdown(wait=False)

    def _open(self) -> None:
        address, tls = self._address, ssl.create_default_context()
        if _MICROSOFT.search(address.host):
            raise MailboxRefused(
                "Outlook takes no app passwords, and Doorstep has no other way to sign in. "
                "Have Outlook forward the alerts to another mailbox, and add that one."
            )
        if not self._password.isprintable():
            raise UsageError("A password can't hold control characters.")
        is_tls = address.scheme == "imaps"
        self._client = client = IMAPClient(
            address.host, address.port, ssl=is_tls, ssl_context=tls, timeout=TIMEOUT_SECONDS
        )
        client.normalise_times = False
        if not (is_tls or _is_this_machine(address.host)):
            if not client.has_capability("STARTTLS"):
                raise MailboxRefused(
                    f"{address.host} offers no encryption, so the password was not sent. Try imaps://."
                )
            client.starttls(tls)
        # LOGIN carries ASCII only.
        log_in = client.login if f"{address.user}{self._password}".isascii() else client.plain_login
        log_in(address.user, self._password)
        try:
            self.uid_validity = client.select_folder(address.folder, readonly=True)[b"UIDVALIDITY"]
        except IMAPClientAbortError:
            raise
        except IMAPClientError as error:
            if _is_passing(error):
                raise
            names = ", ".join(sorted(name for _, _, name in client.list_folders())[:20])
            raise MailboxRefused(
                f"{address.host} has no folder '{address.folder}'. It has: {names}."
            ) from None
        self.can_idle = client.has_capability("IDLE")

    async def _call(self, step: Callable[[], T]) -> T:
        """Run one step of the IMAP session in its thread, and turn its failures into our own errors.

        A server's own words are never passed on, as they may quote the password.
        """
        host = self._address.host
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, step)
        except LoginError as error:
            if _is_passing(error):
                raise Unreachable(f"{host} can't sign anybody in just now. Try again later.") from None
            advice = "Many providers need an app password for IMAP."
            raise MailboxRefused(f"{host} refused the user or the password. {advice}") from None
        except ssl.SSLCertVerificationError as error:
            raise MailboxRefused(
                f"The certificate of {host} is not trusted: {error.verify_message}. Check the server's name."
            ) from None
        except OSError as error:
            offline = isinstance(error, socket.gaierror) or error.errno == errno.ENETUNREACH
            reason = error.strerror or "no answer"
            raise Unreachable(
                f"{host} can't be reached ({reason}). Check its name and port.", offline=offline
            ) from None
        except (IMAPClientError, ValueError, LookupError):
            raise Unreachable(
                f"{host} closed the connection, or its answer made no sense. Check its name and port."
            ) from None


@asynccontextmanager
async def open_folder(address: MailboxUrl, password: str) -> AsyncIterator[Folder]:
    folder = Folder(address, password)
    try:
        await folder.open()
        yield folder
    finally:
        folder.close()


def _is_passing(error: Exception) -> bool:
    """Whether a failure is temporary. The library calls even a dropped connection a refused sign-in."""
    return isinstance(error.__context__, IMAPClientAbortError) or bool(_PASSING.search(str(error)))


def _is_this_machine(host: str) -> bool:
    address = literal(host)
    return address.is_loopback if address else host == "localhost"
