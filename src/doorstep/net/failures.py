"""The network's errors in our own words: aiohttp's quote URLs and proxy passwords."""

import errno
import os
import socket

import aiohttp

from doorstep.net.errors import Unreachable

_NO_ROUTE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)


def unreachable(error: Exception, host: str, *, proxied: bool) -> Unreachable:
    # aiohttp looks up and connects to the proxy only; the guard looks up the host itself.
    peer = f"the proxy for {host}" if proxied and isinstance(error, aiohttp.ClientConnectorError) else host
    match error:
        case aiohttp.ClientConnectorDNSError() | socket.gaierror():
            return Unreachable(f"Can't find {peer}. Check the name and the connection.", offline=True)
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "it is not valid")
            return Unreachable(f"The TLS certificate of {host} is not trusted: {cause}")
        case aiohttp.ClientSSLError():
            return Unreachable(f"Can't set up TLS with {host}. Check that it serves https.")
        case aiohttp.ClientHttpProxyError():
            return turned_away_by_proxy(host, error.status)
        case TimeoutError():
            return Unreachable(f"{host} did not answer in time.", worth_retrying=True)
        case OSError(errno=int(number)) if number in _NO_ROUTE:
            return Unreachable(f"There is no route to {peer}. Check the connection.", offline=True)
        case aiohttp.ClientConnectorError(errno=int(number)):
            return Unreachable(f"Can't connect to {peer}: {os.strerror(number)}.", worth_retrying=True)
        case aiohttp.ClientConnectorError():
            return Unreachable(f"Can't connect to {peer}.", worth_retrying=True)
    return Unreachable(f"The answer from {peer} broke off or made no sense.", worth_retrying=True)


def turned_away_by_proxy(host: str, status: int) -> Unreachable:
    advice = " Check its user name and password." if status == 407 else ""
    return Unreachable(
        f"The proxy answered {status} to a request for {host}.{advice}", worth_retrying=status >= 500
    )
