"""Where a mailbox is: `imaps://user@host/Folder`. No error repeats the URL, which may hold a password."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from doorstep.model import UsageError

_URL = re.compile(
    r"(?P<scheme>imaps?)://(?P<user>[^:]+?)(?::(?P<password>.*))?"
    r"@(?P<host>[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<folder>[^@]*))?",
    re.IGNORECASE,
)
_PORTS = {"imaps": 993, "imap": 143}


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str
    host: str
    port: int
    folder: str

    @property
    def name(self) -> str:
        """Its one spelling, which is safe to show."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{quote(self.user, safe='@+')}@{host}{port}/{quote(self.folder)}"


def is_mailbox(target: str) -> bool:
    return target.strip().lower().startswith(("imap:", "imaps:"))


def read_address(url: str) -> tuple[Address, str | None]:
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
    return Address(scheme, user, host, port, folder), unquote(found["password"]) if found[
        "password"
    ] else None
