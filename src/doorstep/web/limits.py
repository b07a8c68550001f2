"""Rate limits by tier."""

from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Literal

from fastapi import HTTPException, Request
from limits import parse

from doorstep.settings import Settings
from doorstep.web.counting import Counter

Tier = Literal["sign_in", "anonymous", "signed_in"]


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
    """A household has a whole IPv6 /64, so that counts as one address."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
