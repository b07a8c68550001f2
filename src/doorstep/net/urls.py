"""URLs in the one spelling that the guard checks and the wire sends."""

import socket
from contextlib import suppress
from urllib.parse import quote, urljoin, urlsplit

from yarl import URL

from doorstep.net.errors import Refused

MAX_LENGTH = 16_000
_LEFT_ALONE = "%/?:@!$&'()*+,;=[]"


def read_url(text: str, base: URL | None = None) -> URL:
    """Parse an HTTP URL into its one spelling, or raise `Refused`.

    Escapes stay as they were written, since a signed URL depends on them.
    """
    if len(text) > MAX_LENGTH:
        raise Refused(f"A URL of more than {MAX_LENGTH:,} characters is not fetched.")
    try:
        parts = urlsplit(urljoin(str(base), text.strip()) if base else text.strip())
        if parts.scheme not in ("http", "https"):
            raise Refused("Only URLs that start with http:// or https:// are fetched.")
        origin = URL(f"{parts.scheme}://{parts.netloc}")
        if not origin.raw_host or not origin.port or "%" in origin.raw_host:
            raise ValueError
        origin.raw_host.encode("idna")  # fails for an empty or overlong label, as a look-up would
        origin = origin.with_host(_usual_spelling(origin.raw_host))
        path, query = (quote(part, _LEFT_ALONE, errors="surrogateescape") for part in parts[2:4])
        if "/." in path:
            path = URL.build(scheme="http", host="host", path=path).path
        return URL(f"{origin}{path or '/'}{'?' if query else ''}{query}", encoded=True)
    except ValueError:
        raise Refused("The URL has no valid host and port.") from None


def endpoint(url: URL) -> str:
    """The exact host and port."""
    return f"{url.host_subcomponent}:{url.port}"


def host_name(url: URL) -> str:
    """A URL's host without `www.`, with any unusual port. Budgets and messages go by this name."""
    return (url.host_port_subcomponent or "").removeprefix("www.")


def _usual_spelling(host: str) -> str:
    """Normalise a host. `2130706433`, `0x7f.1` and `0177.0.0.1` all become 127.0.0.1."""
    host = host.rstrip(".")
    with suppress(OSError):
        return socket.inet_ntoa(socket.inet_aton(host))
    return host
