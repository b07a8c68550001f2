"""One request and its response: guarded, capped in size and time, and nothing more."""

import asyncio
import socket
from dataclasses import dataclass
from ssl import SSLContext

import aiohttp
from aiohttp import ClientMiddlewareType
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from doorstep.net.errors import Refused, TooLarge, turned_away_by_proxy, unreachable
from doorstep.net.guard import Resolve, literal, public_addresses, system_resolve
from doorstep.net.messages import Request, Response
from doorstep.net.urls import host_name
from doorstep.settings.sections import NetworkSettings

_LONGEST_HEADER = 65_536  # real content security policies pass aiohttp's own limit


@dataclass(frozen=True, slots=True, kw_only=True)
class Transport:
    """What the client takes from the machine. Tests put their own here, and nothing else changes."""

    resolve: Resolve = system_resolve
    tls: SSLContext | None = None  # else the system's certificate authorities
    middlewares: tuple[ClientMiddlewareType, ...] = ()  # they see each request just before it connects


class _Resolver(AbstractResolver):
    """Looks hosts up for aiohttp, and refuses private addresses if it is guarded.

    aiohttp connects to exactly what this returns, which leaves no gap for DNS rebinding.
    """

    def __init__(self, resolve: Resolve, *, guarded: bool) -> None:
        self._resolve, self._guarded = resolve, guarded

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = public_addresses(host, port, self._resolve) if self._guarded else self._resolve(host, port)
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)
            for address in await found
        ]

    async def close(self) -> None:
        pass


class Wire:
    def __init__(self, settings: NetworkSettings, transport: Transport) -> None:
        self._settings, self._transport = settings, transport
        self._jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # unsafe: a host may be an address
        self._sessions: dict[tuple[bool, bool], aiohttp.ClientSession] = {}

    async def exchange(self, request: Request, *, proxy: URL | None, exempt: bool) -> Response:
        url, name = request.url, host_name(request.url)
        host = url.raw_host or ""
        try:
            async with asyncio.timeout(self._settings.timeout):
                if not exempt and (proxy or literal(host)):  # neither reaches the guarded resolver
                    await public_addresses(host, url.port or 0, self._transport.resolve)
                session = self._session(guarded=not (exempt or proxy), uses_jar=request.uses_jar)
                async with session.request(
                    request.method,
                    url,
                    headers=request.headers,
                    data=request.body,
                    proxy=proxy,
                    allow_redirects=False,
                ) as reply:
                    if proxy and url.scheme == "http" and _is_from_proxy(reply):
                        raise turned_away_by_proxy(name, reply.status)
                    body = await _read_body(reply, request, request.max_bytes or self._settings.max_bytes)
        except aiohttp.InvalidURL:
            raise Refused("The URL has no valid host and port.") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise unreachable(error, name, proxied=proxy is not None) from None
        except ValueError:  # its text would quote the header, which may be a token
            raise Refused(f"The request to {name} has a header or user name that HTTP can't carry.") from None
        return Response(url=str(url), status=reply.status, headers=reply.headers, body=body)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, *, guarded: bool, uses_jar: bool) -> aiohttp.ClientSession:
        """The session for this kind of request, made on first use.

        They are kept apart, so that a guarded request never inherits an exempt one's connection or look-up.
        """
        if (guarded, uses_jar) not in self._sessions:
            resolver = _Resolver(self._transport.resolve, guarded=guarded)
            self._sessions[guarded, uses_jar] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, ssl=self._transport.tls or True, limit=0),
                cookie_jar=self._jar if uses_jar else aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                middlewares=self._transport.middlewares,
                max_field_size=_LONGEST_HEADER,
            )
        return self._sessions[guarded, uses_jar]


def _is_from_proxy(reply: aiohttp.ClientResponse) -> bool:
    return reply.status == 407 or "error=" in reply.headers.get("Proxy-Status", "")


async def _read_body(reply: aiohttp.ClientResponse, request: Request, limit: int) -> bytes:
    """Read a body of up to `limit` bytes. A longer one raises `TooLarge`, or is cut if the request asks.

    aiohttp decompresses only as fast as we read, so the limit holds for a compression bomb too.
    """
    has_body = reply.status not in (204, 304) and request.method != "HEAD"
    if request.truncate or not has_body or (reply.content_length or 0) <= limit:
        chunks, size = [], 0
        while size <= limit and (chunk := await reply.content.readany()):
            chunks.append(chunk)
            size += len(chunk)
        if size <= limit or request.truncate:
            return b"".join(chunks)[:limit]
    raise TooLarge(f"The answer from {host_name(request.url)} is larger than the limit of {limit:,} bytes.")
