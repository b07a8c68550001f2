"""An HTTP and CONNECT proxy that is never an open one: it takes a password, and leads only to portals."""

import asyncio
import logging
import re
import secrets
from asyncio import StreamReader, StreamWriter
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from time import monotonic

from sqlalchemy import Connection, select
from yarl import URL

from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Refused
from doorstep.net.guard import Resolve, public_addresses, system_resolve
from doorstep.net.urls import endpoint, read_url
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.collect import feeds

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n\0]*)", re.ASCII)
_FOR_ONE_HOP = ("connection", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade", "expect")

log = logging.getLogger(__name__)

USER = "doorstep"
PORTS = (80, 443)
HEAD_SECONDS = 10
CONNECT_SECONDS = 10
ANSWER_SECONDS = 120
IDLE_SECONDS = 120
FRESH_SECONDS = 60  # of the feeds' hosts
MAX_REQUEST_BODY = 1_000_000

Dial = Callable[[str, int], Awaitable[tuple[StreamReader, StreamWriter]]]


class Portals:
    """The hosts that the proxy allows: the feeds' and those the operator named, with or without `www.`"""

    def __init__(self, installation: Installation, named: Iterable[str]) -> None:
        self._installation = installation
        self._named = set(map(_named_host, named))
        self._of_feeds: set[str] | None = None
        self._fresh_until = 0.0

    async def hosts(self) -> set[str]:
        # Read on demand, so that an idle tunnel lets a serverless database sleep.
        if self._of_feeds is None or monotonic() >= self._fresh_until:
            self._fresh_until = monotonic() + FRESH_SECONDS
            try:
                self._of_feeds = await self._installation.reading(_feed_hosts)
            except DatabaseUnavailable as error:
                if self._of_feeds is None:
                    raise
                log.warning("Keeping the portals that are known. %s", error)
        return self._named | self._of_feeds

    async def include(self, host: str) -> bool:
        return host.removeprefix("www.") in await self.hosts()


def _feed_hosts(connection: Connection) -> set[str]:
    hosts = set()
    for url in connection.scalars(select(feeds.c.url)):
        with suppress(Refused):
            hosts.add(_host(url))
    return hosts


def _named_host(text: str) -> str:
    with suppress(Refused):
        url = text if "://" in text else f"https://{text}"
        if read_url(url).port in PORTS and re.fullmatch(r"[\w.:-]+", _host(url)):
            return _host(url)
    raise UsageError(f"--allow takes one host, such as photos.example.com, on port 80 or 443; not '{text}'.")


def _host(url: str) -> str:
    return (read_url(url).raw_host or "").removeprefix("www.")


class Rejected(Exception):
    """A request that the proxy refuses or can't pass on, with the HTTP answer for its client."""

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
        """The head as bytes, with `Connection: close`, as a second request would pass unchecked."""
        lines = [f"{name}: {value}" for name, value in self.headers if name.lower() not in _FOR_ONE_HOP]
        return "\r\n".join([self.first_line, *lines, "Connection: close", "", ""]).encode("latin-1")


async def read_head(reader: asyncio.StreamReader) -> Head:
    """Read an HTTP message's first line and headers. Raises ValueError if they are malformed or too long."""
    try:
        first_line, *lines = (await reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").split("\r\n")
    except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        raise ValueError from None
    headers = [(found[1], found[2]) for found in map(_HEADER.fullmatch, lines) if found]
    if len(headers) < len(lines):
        raise ValueError
    return Head(first_line, headers)


async def copy(reader: StreamReader, writer: StreamWriter, moved: Callable[[], None] = lambda: None) -> None:
    while chunk := await reader.read(65_536):
        moved()
        writer.write(chunk)
        await writer.drain()


async def splice(*directions: tuple[StreamReader, StreamWriter]) -> None:
    """Copies in each direction, until one ends or all have been idle for too long."""
    loop = asyncio.get_running_loop()
    async with asyncio.timeout(IDLE_SECONDS) as idle:

        def moved() -> None:
            if not idle.expired():
                idle.reschedule(loop.time() + IDLE_SECONDS)

        copies = [asyncio.create_task(copy(reader, writer, moved)) for reader, writer in directions]
        try:
            await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in copies:
                each.cancel()
            await asyncio.gather(*copies, return_exceptions=True)


class Proxy:
    """The proxy server, with a new password. Tests stand in for the internet at `resolve` and `dial`."""

    def __init__(
        self, portals: Portals, *, resolve: Resolve = system_resolve, dial: Dial = asyncio.open_connection
    ) -> None:
        self.password = secrets.token_hex(16)
        self._portals, self._resolve, self._dial = portals, resolve, dial
        self._connections: set[asyncio.Task[None]] = set()

    def url(self, address: str) -> str:
        """The proxy's URL, with its password, for a client that reaches it at this host and port."""
        return f"http://{USER}:{self.password}@{address}"

    @asynccontextmanager
    async def listening(self, port: int) -> AsyncIterator[int]:
        """Listen on loopback for the length of the block. Yields the port, as 0 asks for any free one."""
        try:
            server = await asyncio.start_server(self._accept, "127.0.0.1", port)
        except OSError:
            raise DoorstepError(
                f"Can't listen on port {port}, which may be in use. Pick one with --port."
            ) from None
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
            for connection in self._connections:
                connection.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):  # either side hung up, or went silent
            try:
                await self._carry(reader, writer)
            except Rejected as rejection:
                # Strangers knock on a published port all day; only the operator's own requests are news.
                is_news = rejection.status in (HTTPStatus.FORBIDDEN, HTTPStatus.BAD_GATEWAY)
                log.log(logging.WARNING if is_news else logging.DEBUG, "%s", rejection)
                writer.write(rejection.answer())

    async def _carry(self, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            head = await asyncio.wait_for(read_head(reader), HEAD_SECONDS)
            self._check_password(head)
            method, url = _target(head)
        except (ValueError, Refused):
            raise Rejected(HTTPStatus.BAD_REQUEST, "That is not a proxy request.") from None
        portal_reader, portal_writer = await self._connect(url)
        with closing(portal_writer):
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                await splice((reader, portal_writer), (portal_reader, writer))
                return
            async with asyncio.timeout(ANSWER_SECONDS):
                body = await reader.readexactly(_body_length(head))
                portal_writer.write(_for_portal(head, method, url) + body)
                try:
                    answer = await read_head(portal_reader)
                except ValueError:
                    raise Rejected(
                        HTTPStatus.BAD_GATEWAY, f"{url.raw_host} did not answer in HTTP."
                    ) from None
                writer.write(answer.as_last_message())
                await copy(portal_reader, writer)

    def _check_password(self, head: Head) -> None:
        expected = b64encode(f"{USER}:{self.password}".encode())
        scheme, _, given = "".join(head.values("proxy-authorization")).partition(" ")
        if scheme.lower() != "basic" or not secrets.compare_digest(given.encode(), expected):
            raise Rejected(HTTPStatus.PROXY_AUTHENTICATION_REQUIRED, "The password is missing or wrong.")

    async def _connect(self, url: URL) -> tuple[StreamReader, StreamWriter]:
        host, port = url.raw_host or "", url.port or 0
        if port not in PORTS:
            raise Rejected(
                HTTPStatus.FORBIDDEN, f"Refused {endpoint(url)}: only ports 80 and 443 are carried."
            )
        if not await self._portals.include(host):
            raise Rejected(HTTPStatus.FORBIDDEN, f"Refused {host}, which is no feed's host. See --allow.")
        try:
            addresses = await public_addresses(host, port, self._resolve)
        except Refused:
            raise Rejected(HTTPStatus.FORBIDDEN, f"Refused {host}, which is a private address.") from None
        except OSError:
            raise Rejected(HTTPStatus.BAD_GATEWAY, f"Can't find {host}.") from None
        for address in addresses:
            with suppress(OSError):
                return await asyncio.wait_for(self._dial(address, port), CONNECT_SECONDS)
        raise Rejected(HTTPStatus.BAD_GATEWAY, f"Can't connect to {host}.")


def _target(head: Head) -> tuple[str, URL]:
    if found := re.fullmatch(r"CONNECT ([^\s/@?#]+:\d+) HTTP/1\.[01]", head.first_line):
        return "CONNECT", read_url(f"https://{found[1]}")
    if found := re.fullmatch(r"(GET|HEAD|POST|OPTIONS) (http://\S+) HTTP/1\.[01]", head.first_line):
        return found[1], read_url(found[2])
    raise ValueError


def _body_length(head: Head) -> int:
    length = ",".join(head.values("content-length")) or "0"
    if head.values("transfer-encoding") or not re.fullmatch(r"[0-9]{1,9}", length):
        raise Rejected(HTTPStatus.LENGTH_REQUIRED, "A body needs one Content-Length.")
    if int(length) > MAX_REQUEST_BODY:
        raise Rejected(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A body has at most {MAX_REQUEST_BODY:,} bytes.")
    return int(length)


def _for_portal(head: Head, method: str, url: URL) -> bytes:
    # The Host is the one that was checked, or a shared server could be asked for any of its sites.
    others = [(name, value) for name, value in head.headers if name.lower() != "host"]
    headers = [("Host", url.host_port_subcomponent or ""), *others]
    return Head(f"{method} {url.raw_path_qs} HTTP/1.1", headers).as_last_message()
