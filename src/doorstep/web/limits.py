"""Rate limits by tier."""

import math
import time
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Literal

from fastapi import HTTPException, Request
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from doorstep.settings.web import WebSettings

Tier = Literal["sign_in", "anonymous", "signed_in"]


class Limiter:
    def __init__(self, settings: WebSettings) -> None:
        self._counter = SlidingWindowCounterRateLimiter(MemoryStorage())
        self._rates = {
            "sign_in": parse(settings.sign_in_limit),
            "anonymous": parse(settings.anonymous_limit),
            "signed_in": parse(settings.signed_in_limit),
        }

    def spend(self, tier: Tier, who: str) -> None:
        rate = self._rates[tier]
        if not self._counter.hit(rate, tier, who):
            wait = max(1, math.ceil(self._counter.get_window_stats(rate, tier, who).reset_time - time.time()))
            raise HTTPException(429, f"Too many requests. Try again in {wait} s.", {"Retry-After": str(wait)})


def address_of(request: Request) -> str:
    """A household has a whole IPv6 /64, so that counts as one address."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
