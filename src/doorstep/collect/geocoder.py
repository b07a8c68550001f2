"""Asks Nominatim or Photon. geopy words the requests; the guarded client and a host budget carry them."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import orjson
from geopy.adapters import BaseAsyncAdapter
from geopy.exc import GeopyError
from geopy.geocoders import Nominatim, Photon

from doorstep.model import DoorstepError
from doorstep.net import Client, Unreachable
from doorstep.net.budget import Budget
from doorstep.net.client import USER_AGENT
from doorstep.net.retry import is_overloaded, retry_after
from doorstep.net.urls import host_name, read_url
from doorstep.store.home import Home

CANDIDATES = 5  # a city may have several streets of one name
REST_WHEN_OVERLOADED = 600  # seconds
REST_WHEN_REFUSED = 24 * 3600


class Candidate(NamedTuple):
    latitude: float
    longitude: float
    street: str
    house_number: str | None


class Geocoder:
    def __init__(self, home: Home, client: Client, budget: Budget) -> None:
        settings = home.settings.geocoder
        scheme, domain = settings.endpoint.split("://")
        adapter = _Adapter(home, client, budget)
        service = Nominatim if settings.service == "nominatim" else Photon
        self._geopy = service(
            scheme=scheme, domain=domain, user_agent=USER_AGENT, adapter_factory=lambda **_: adapter
        )

    async def streets(self, query: str, country: str | None) -> list[Candidate]:
        """Answers that are only a town or a district are left out: the gazetteer does as well."""
        is_nominatim = isinstance(self._geopy, Nominatim)
        options = {"addressdetails": True, "country_codes": country} if is_nominatim else {}
        try:
            found = await self._geopy.geocode(query, exactly_one=False, limit=CANDIDATES, **options)
            read = [(_from_nominatim if is_nominatim else _from_photon)(one, country) for one in found or ()]
        except (GeopyError, AttributeError, LookupError, TypeError, ValueError):
            raise DoorstepError(
                "The geocoder's answer can't be read. Check its service and url settings."
            ) from None
        return [candidate for candidate in read if candidate]


@asynccontextmanager
async def open_geocoder(home: Home, client: Client) -> AsyncIterator[Geocoder]:
    settings = home.settings.geocoder
    host = host_name(read_url(settings.endpoint))
    budget = Budget(home, host, secrets.token_hex(8), settings.least_gap.total_seconds())
    try:
        yield Geocoder(home, client, budget)
    finally:
        await budget.close()


def _from_nominatim(location: Any, country: str | None) -> Candidate | None:
    address = location.raw.get("address", {})
    return _candidate(location, address.get("road"), address.get("house_number"))


def _from_photon(location: Any, country: str | None) -> Candidate | None:
    found = location.raw["properties"]
    if country and found.get("countrycode", country).upper() != country:
        return None
    street = found.get("name") if found.get("type") == "street" else found.get("street")
    return _candidate(location, street, found.get("housenumber"))


def _candidate(location: Any, street: str | None, house_number: str | None) -> Candidate | None:
    if not street:
        return None
    return Candidate(location.latitude, location.longitude, str(street), house_number and str(house_number))


class _Adapter(BaseAsyncAdapter):  # type: ignore[misc]
    """An API is not crawled, so its robots.txt does not apply; its usage policy does."""

    def __init__(self, home: Home, client: Client, budget: Budget) -> None:
        self._now, self._client, self._budget = home.now, client, budget

    async def get_json(self, url: str, **_: object) -> Any:
        return orjson.loads(await self.get_text(url))

    async def get_text(self, url: str, **_: object) -> str:
        async with self._budget.slot():
            response = await self._client.send("GET", url, trusted=True)
            if response.status == 403:
                raise self._budget.pause(REST_WHEN_REFUSED)
            if is_overloaded(response):
                raise self._budget.pause(max(retry_after(response, self._now()), REST_WHEN_OVERLOADED))
        if response.status != 200:
            raise Unreachable(f"The geocoder answered with status {response.status}. Check its url setting.")
        return response.body.decode()
