"""Rate limits by tier. They are counted in the broker if that is Redis, so that every server shares them."""

import logging
import math
import time
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Literal

from fastapi import HTTPException, Request
from limits import RateLimitItem, parse
from limits.errors import ConfigurationError, StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from doorstep.model import MissingExtra
from doorstep.settings import Settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 0.5  # every request of this server waits meanwhile
ALONE_SECONDS = 10  # after a failure, before Redis is tried again

Tier = Literal["sign_in", "anonymous", "signed_in"]


class Counter:
    def __init__(self, settings: Settings) -> None:
        url = settings.broker_url.get_secret_value().strip() if settings.broker_url else ""
        self._own = SlidingWindowCounterRateLimiter(MemoryStorage())
        self._shared = _in_redis(url) if url.startswith(("redis://", "rediss://")) else None
        self._alone_until = 0.0

    def hit(self, rate: RateLimitItem, *key: str) -> int:
        """Counts a request. If it is one too many, returns the seconds to wait."""
        if self._shared and time.monotonic() >= self._alone_until:
            try:
                return _hit(self._shared, rate, key)
            except StorageError:
                log.warning("Redis is not available, so this server counts requests by itself for now.")
                self._alone_until = time.monotonic() + ALONE_SECONDS
        return _hit(self._own, rate, key)


def _in_redis(url: str) -> SlidingWindowCounterRateLimiter:
    try:
        storage = RedisStorage(
            url,
            key_prefix="doorstep.limits",
            wrap_exceptions=True,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
        )
    except ConfigurationError:
        raise MissingExtra("cluster", "A broker") from None
    return SlidingWindowCounterRateLimiter(storage)


def _hit(counter: SlidingWindowCounterRateLimiter, rate: RateLimitItem, key: tuple[str, ...]) -> int:
    if counter.hit(rate, *key):
        return 0
    return max(1, math.ceil(counter.get_window_stats(rate, *key).reset_time - time.time()))


class Limiter:
    def __init__(self, settings: Settings) -> None:
        self._counter = Counter(settings)
        self._rates = {
            "sign_in": parse(settings.web.sign_in_limit),
            "anonymous": parse(settings.web.anonymous_limit),
            "signed_in": parse(settings.web.signed_in_limit),
        }

    def spend(self, tier: Tier, who: str) -> None:
        if wait := self._counter.hit(self._rates[tier], tier, who):
            raise HTTPException(429, f"Too many requests. Try again in {wait} s.", {"Retry-After": str(wait)})


def address_of(request: Request) -> str:
    """The client's address for rate limits. A household has a whole IPv6 /64, so that counts as one."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
