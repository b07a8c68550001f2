"""E-mail destinations: an address alone, or Apprise's `mailto://` URL with its own server."""

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from doorstep.channels.contract import Address
from doorstep.model import UsageError

_ADDRESS = re.compile(r"[\w.!#$&'*+=^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_ONLY_ADDRESSES = re.compile(r"(?:mailto:(?://(?=.*@.*\.))?)?([^:/?]+)", re.IGNORECASE)
_ADVICE = "Write an e-mail destination as you@example.com or mailtos://user:password@example.com?to=ADDRESS."


class Server(NamedTuple):
    host: str
    port: str
    security: str  # ssl, starttls, insecure, or offered: STARTTLS if the server has it
    user: str
    password: str
    sender: str


def is_bare_address(text: str) -> bool:
    return "@" in text and bool(_ONLY_ADDRESSES.fullmatch(text))


def addresses(url: str) -> list[Address]:
    """One for each recipient, so that each is retried, disabled and unsubscribed alone."""
    if bare := _ONLY_ADDRESSES.fullmatch(url):
        recipients, query = [part.strip() for part in unquote(bare[1]).split(",")], ""
    else:
        server, recipients = read_server(url)
        query = f"?{urlencode(server._asdict())}"
    if not recipients or not all(map(_ADDRESS.fullmatch, recipients)):
        raise UsageError(_ADVICE)
    spelt = (f"{name}@{domain.lower()}" for name, domain in (one.split("@") for one in recipients))
    return [Address("email", f"mailto:{one}{query}", one) for one in spelt]


def read_stored(url: str) -> tuple[str, Server | None]:
    """The recipient and the server of a URL that `addresses` made."""
    recipient, _, query = url.removeprefix("mailto:").partition("?")
    return recipient, Server(**dict(parse_qsl(query, keep_blank_values=True))) if query else None


def read_server(url: str) -> tuple[Server, list[str]]:
    """Apprise reads the URL, as it knows the big providers' servers and how they spell a login."""
    from apprise.exception import AppriseException
    from apprise.plugins import email

    plugin: Any = email.NotifyEmail
    try:
        options = plugin.parse_url(url)
        mail = plugin(**options)
    except (AppriseException, TypeError, ValueError):
        raise UsageError(_ADVICE) from None
    if options.get("pgp_mode") not in (None, "no"):
        raise UsageError("Doorstep doesn't encrypt e-mail with PGP. Take that option out of the URL.")
    security = mail.secure_mode
    if security == "insecure" and not options.get("secure_mode"):
        security = "ssl" if mail.port == 465 else "offered"
    user, password = (mail.user, mail.password) if mail.user and mail.password else ("", "")
    recipients = [*(address for _, address in mail.targets), *sorted(mail.cc | mail.bcc)]
    return Server(mail.smtp_host, str(mail.port), security, user, password, mail.from_addr[1]), recipients
