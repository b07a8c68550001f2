"""The head of an HTTP message, which is all of it that a proxy reads."""

import asyncio
import re
from dataclasses import dataclass
from http import HTTPStatus

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n\0]*)", re.ASCII)
_FOR_ONE_HOP = ("connection", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade", "expect")


class Rejected(Exception):
    """What the client is answered instead."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def answer(self) -> bytes:
        body = f"{self}\n".encode()
        headers = [("Content-Type", "text/plain; charset=utf-8"), ("Content-Length", str(len(body)))]
        if self.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            headers.append(("Proxy-Authenticate", 'Basic realm="tunnel"'))
        # RFC 9209. Without it, a client would take this answer for the portal's own.
        error = "destination_unavailable" if self.status >= 500 else "http_request_denied"
        headers.append(("Proxy-Status", f"doorstep; error={error}"))
        return Head(f"HTTP/1.1 {self.status.value} {self.status.phrase}", headers).as_last_message() + body


@dataclass(frozen=True, slots=True)
class Head:
    first_line: str
    headers: list[tuple[str, str]]

    def values(self, name: str) -> list[str]:
        return [value.strip() for each, value in self.headers if each.lower() == name]

    def as_last_message(self) -> bytes:
        """One request a connection: a second one would pass unchecked."""
        lines = [f"{name}: {value}" for name, value in self.headers if name.lower() not in _FOR_ONE_HOP]
        return "\r\n".join([self.first_line, *lines, "Connection: close", "", ""]).encode("latin-1")


async def read_head(reader: asyncio.StreamReader) -> Head:
    """Raises ValueError for what is not a head, or is longer than the reader's limit."""
    try:
        first_line, *lines = (await reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").split("\r\n")
    except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        raise ValueError from None
    headers = [(found[1], found[2]) for found in map(_HEADER.fullmatch, lines) if found]
    if len(headers) < len(lines):
        raise ValueError
    return Head(first_line, headers)
