"""The address guard: what a page, a redirect or a web user names must be on the public internet."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from doorstep.net.errors import Refused

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Private ranges that some versions of Python call global. The last is Azure's platform address.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))


Resolve = Callable[[str, int], Awaitable[list[str]]]


async def system_resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def literal(host: str) -> IPv4Address | IPv6Address | None:
    if ":" not in host and not host[-1:].isdigit():  # spares most names two exceptions
        return None
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if carried := address.ipv4_mapped or address.sixtofour:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return (
        address.is_global and not address.is_multicast and not any(address in each for each in _ALSO_PRIVATE)
    )


async def public_addresses(host: str, port: int, resolve: Resolve) -> list[str]:
    """Resolve a host to its addresses, and raise `Refused` unless all are public.

    Connect to one of these, and not to the name: a second look-up may be answered differently.
    """
    addresses = [host] if literal(host) else await resolve(host, port)
    if not all(is_public(ip_address(address)) for address in addresses):
        pair = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        raise Refused(
            f"{pair} is a private address, which only the operator can allow (network.allow_private)."
        )
    return addresses
