"""A request as it passes down through the layers, and the response that comes back up."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from yarl import URL


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    url: URL = field(repr=False)
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: object = field(default=None, repr=False)  # bytes, text, or a form's fields
    source: str | None = None
    urgent: bool = False
    max_bytes: int | None = None  # else the setting
    truncate: bool = False  # keep the start of a body that is too large, rather than fail
    uses_jar: bool = True  # false where the caller keeps its own cookies, or wants none


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    url: str = field(repr=False)  # the final one
    status: int
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # names are in any case
    body: bytes = field(default=b"", repr=False)
    redirects: tuple[str, ...] = ()  # the URLs that answered with a redirect, the one asked for first

    @property
    def content_type(self) -> str | None:
        """The whole header, with its charset."""
        return self._header("Content-Type")

    @property
    def etag(self) -> str | None:
        return self._header("ETag")

    @property
    def last_modified(self) -> str | None:
        return self._header("Last-Modified")

    def _header(self, name: str) -> str | None:
        """A header's value, if it is printable ASCII and so can be stored and sent back."""
        value = self.headers.get(name)
        return value if value and value.isascii() and value.isprintable() else None


Fetch = Callable[[Request], Awaitable[Response]]
