"""What the client takes from the machine. Tests put their own here, and nothing else changes."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ssl import SSLContext

from aiohttp import ClientMiddlewareType

Resolve = Callable[[str, int], Awaitable[list[str]]]


async def system_resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


@dataclass(frozen=True, slots=True, kw_only=True)
class Transport:
    resolve: Resolve = system_resolve
    tls: SSLContext | None = None  # else the system's certificate authorities
    middlewares: tuple[ClientMiddlewareType, ...] = ()  # they see each request just before it connects
