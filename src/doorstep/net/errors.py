"""Why a request got no response, in our own words: aiohttp's quote URLs and proxy passwords.

A message names the host, but never a whole URL, which may be a secret.
"""

import errno
import os
import socket
from datetime import UTC, datetime

import aiohttp

from doorstep.model import DoorstepError

_NO_ROUTE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)


class FetchError(DoorstepError):
    pass


class Unreachable(FetchError):
    """The host gave no usable answer, but may later. `offline`: its name didn't resolve, or has no route."""

    def __init__(self, message: str, *, offline: bool = False, worth_retrying: bool = False) -> None:
        super().__init__(message)
        self.offline = offline
        self.worth_retrying = worth_retrying


class Disallowed(FetchError):
    """The host's robots.txt forbids the request.

    `allowed_url` is the same search, less a price or order that it forbids.
    """

    def __init__(self, message: str, allowed_url: str | None = None) -> None:
        super().__init__(message)
        self.allowed_url = allowed_url


class Challenged(Disallowed):
    """A challenge page stands in place of the host's robots.txt."""


class Refused(FetchError):
    """Doorstep itself refused a request: a private address, a non-HTTP URL, or too many redirects."""


class TooLarge(FetchError):
    pass


class Paused(FetchError):
    def __init__(self, host: str, until: datetime) -> None:
        super().__init__(
            f"Requests to {host} are paused until {until.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, "
            "as it asked for a rest or kept failing."
        )
        self.until = until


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
