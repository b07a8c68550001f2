"""Street-level coordinates from Nominatim or Photon, for listings that have none. Alerts never wait for it.

geopy words the requests; the guarded client and a host budget carry them.
"""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import orjson
from geopy.adapters import BaseAsyncAdapter
from geopy.exc import GeopyError
from geopy.geocoders import Nominatim, Photon
from rapidfuzz import fuzz
from sqlalchemy import ColumnElement, Connection, exists, func, select

from doorstep.history.placement import PLACE_ROWS, Pin, PlaceRow, place_again
from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Client, FetchError, Unreachable
from doorstep.net.budget import Budget
from doorstep.net.client import USER_AGENT
from doorstep.net.retry import is_overloaded, retry_after
from doorstep.net.urls import host_name, read_url
from doorstep.places.address.parser import street_in
from doorstep.places.place import kilometres
from doorstep.places.words import words
from doorstep.store.batches import upsert
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.history import listings
from doorstep.store.schema.places import geocoder_answers, geocoder_misses

CANDIDATES = 5  # a city may have several streets of one name
REST_WHEN_OVERLOADED = 600  # seconds
REST_WHEN_REFUSED = 24 * 3600

log = logging.getLogger(__name__)

REACH_KM = {"neighbourhood": 8, "city": 40}  # from the centre of the listing's place
SAME_STREET = 75  # per cent; "Admiralty Rd" is Admiralty Road
_PAGE = 200


class Candidate(NamedTuple):
    latitude: float
    longitude: float
    street: str
    house_number: str | None


class Geocoder:
    def __init__(self, installation: Installation, client: Client, budget: Budget) -> None:
        settings = installation.settings.geocoder
        scheme, domain = settings.endpoint.split("://")
        adapter = _Adapter(installation, client, budget)
        service = Nominatim if settings.service == "nominatim" else Photon
        self._geopy = service(
            scheme=scheme, domain=domain, user_agent=USER_AGENT, adapter_factory=lambda **_: adapter
        )

    async def streets(self, query: str, country: str | None) -> list[Candidate]:
        """Ask the service for the streets that fit a query.

        Answers that are only a town or a district are left out: the gazetteer does as well.
        """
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
async def open_geocoder(installation: Installation, client: Client) -> AsyncIterator[Geocoder]:
    settings = installation.settings.geocoder
    host = host_name(read_url(settings.endpoint))
    budget = Budget(installation, host, settings.least_gap.total_seconds())
    try:
        yield Geocoder(installation, client, budget)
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
    """Sends geopy's requests through the guarded client, within the host's budget.

    An API is not crawled, so its robots.txt does not apply; its usage policy does.
    """

    def __init__(self, installation: Installation, client: Client, budget: Budget) -> None:
        self._now, self._client, self._budget = installation.now, client, budget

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


async def geocode_pending(installation: Installation, client: Client, requests: int = 4) -> Counter[str]:
    """Geocode a few of the newest active listings, if the geocoder is on. The scheduler calls this."""
    counts: Counter[str] = Counter()
    if installation.settings.geocoder.service:
        try:
            await _geocode(installation, client, counts, requests, listings.c.status == "active")
        except FetchError as error:
            log.debug("Geocoding will go on later. %s", error)
    return counts


async def backfill(
    installation: Installation,
    client: Client,
    requests: int | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Counter[str]:
    """Geocode every listing that needs it, newest first, and return the counts.

    Each answer is saved as it comes, so a stopped run loses nothing.
    """
    if not installation.settings.geocoder.service:
        raise UsageError(
            'The geocoder is off. To turn it on, set service = "nominatim" or "photon" under [geocoder] in '
            "doorstep.toml. Read https://operations.osmfoundation.org/policies/nominatim/ first."
        )
    counts: Counter[str] = Counter()
    total = await installation.reading(_count_pending, installation)

    def progress() -> None:
        report(counts.total() - counts["requests"], total)

    await _geocode(installation, client, counts, requests, progress=progress)
    counts["left"] = await installation.reading(_count_pending, installation)
    return counts


async def _geocode(
    installation: Installation,
    client: Client,
    counts: Counter[str],
    requests: int | None,
    *conditions: ColumnElement[bool],
    progress: Callable[[], None] = lambda: None,
) -> None:
    """Geocode pending listings, making at most `requests` requests.

    Adds to `counts` the listings `located`, `missed` or with `no street`, and the `requests` made.
    """
    query = PLACE_ROWS.where(*_pending(installation), *conditions).order_by(listings.c.id.desc()).limit(_PAGE)
    async with open_geocoder(installation, client) as geocoder:
        while rows := await installation.reading(fetch, PlaceRow, query):
            streets = {row["id"]: _street(row) for row in rows}
            if streetless := [row for row in rows if not streets[row["id"]]]:
                await installation.writing(_note_misses, installation, streetless)
                counts["no street"] += len(streetless)
            for row in rows:
                if not (street := streets[row["id"]]):
                    continue
                if counts["requests"] == requests:
                    return
                pin = _best(await _candidates(installation, geocoder, street, row, counts), street, row)
                await (
                    installation.writing(_pin, installation, row, pin)
                    if pin
                    else installation.writing(_note_misses, installation, [row])
                )
                counts["located" if pin else "missed"] += 1
                progress()


def _pending(installation: Installation) -> list[ColumnElement[bool]]:
    missed = exists().where(
        geocoder_misses.c.listing_id == listings.c.id,
        geocoder_misses.c.address == listings.c.address,
        geocoder_misses.c.endpoint == installation.settings.geocoder.endpoint,
    )
    return [
        listings.c.address.is_not(None),
        func.coalesce(listings.c.coordinates_from, "place") == "place",
        ~missed,
    ]


def _count_pending(connection: Connection, installation: Installation) -> int:
    return connection.scalar(select(func.count()).select_from(listings).where(*_pending(installation))) or 0


def _street(row: PlaceRow) -> str | None:
    """The street to look up for a listing, or None if it has none worth asking for.

    A street with no town could be anywhere, and "Wuse 2" only looks like a house.
    """
    street = (
        street_in(row["address"], row["country"])
        if row["address"] and (row["city"] or row["postcode"])
        else None
    )
    return None if street is None or words(street) in map(words, row["places"]) else street


async def _candidates(
    installation: Installation, geocoder: Geocoder, street: str, row: PlaceRow, counts: Counter[str]
) -> list[Candidate]:
    """The geocoder's candidates for a street, from its stored answers or by a request.

    Only the street and the town leave this machine.
    """
    query = f"{street}, {(row['city'] or row['postcode'] or '')[:100]}"
    key = {
        "endpoint": installation.settings.geocoder.endpoint,
        "query": f"{query.lower()}|{row['country'] or ''}",
    }
    remembered = select(geocoder_answers.c.candidates).filter_by(**key)
    if (known := await installation.reading(lambda connection: connection.scalar(remembered))) is not None:
        return [Candidate(*values) for values in known]
    candidates = await geocoder.streets(query, row["country"])
    counts["requests"] += 1
    answer = key | {
        "candidates": [list(candidate) for candidate in candidates],
        "asked_at": installation.now(),
    }
    await installation.writing(
        lambda db: db.execute(upsert(db, geocoder_answers).on_conflict_do_nothing(), answer)
    )
    return candidates


def _best(candidates: list[Candidate], street: str, row: PlaceRow) -> Pin | None:
    """The position of the candidate that is the street asked for, if one is.

    A geocoder would rather give some street than none, so its name and whereabouts are checked.
    """
    name = "".join(word for word in words(street) if not word.isdigit())
    for latitude, longitude, found, house_number in candidates:
        if fuzz.ratio(name, "".join(word for word in words(found) if not word.isdigit())) < SAME_STREET:
            continue
        north, east, centre_of = row["latitude"], row["longitude"], row["geo_precision"] or "city"
        if (
            north is None
            or east is None
            or kilometres((north, east), (latitude, longitude)) <= REACH_KM[centre_of]
        ):
            return latitude, longitude, "exact" if house_number in street.split() else "street"
    return None


def _pin(connection: Connection, installation: Installation, asked: PlaceRow, pin: Pin) -> None:
    """Store a listing's new position, unless it has gained coordinates or another address meanwhile."""
    lock_catalog(connection)
    unchanged = PLACE_ROWS.where(listings.c.id == asked["id"], listings.c.address == asked["address"])
    rows = fetch(connection, PlaceRow, unchanged.where(*_pending(installation)))
    place_again(connection, installation, rows, geocoded={asked["id"]: pin})


def _note_misses(connection: Connection, installation: Installation, rows: Sequence[PlaceRow]) -> None:
    insert = upsert(connection, geocoder_misses)
    changes = {"address": insert.excluded.address, "endpoint": insert.excluded.endpoint}
    endpoint = installation.settings.geocoder.endpoint
    connection.execute(
        insert.on_conflict_do_update(index_elements=["listing_id"], set_=changes),
        [{"listing_id": row["id"], "address": row["address"], "endpoint": endpoint} for row in rows],
    )
