"""Gives street-level coordinates to listings that have none. Alerts never wait for it."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz
from sqlalchemy import ColumnElement, Connection, exists, func, select

from doorstep.catalog.places import PLACE_ROWS, Pin, place_again
from doorstep.catalog.stored import Row, lock_catalog
from doorstep.collect.geocoder import Candidate, Geocoder, open_geocoder
from doorstep.model import UsageError
from doorstep.net import Client, FetchError
from doorstep.places.place import kilometres
from doorstep.places.streets import street_in
from doorstep.places.wording import words
from doorstep.store.batches import upsert
from doorstep.store.home import Home
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.places import geocoder_answers, geocoder_misses

log = logging.getLogger(__name__)

REACH_KM = {"neighbourhood": 8, "city": 40}  # from the centre of the listing's place
SAME_STREET = 75  # per cent; "Admiralty Rd" is Admiralty Road
_PAGE = 200


async def geocode_pending(home: Home, client: Client, requests: int = 4) -> Counter[str]:
    """For the scheduler: a few requests, for the newest active listings, if the geocoder is on."""
    counts: Counter[str] = Counter()
    if home.settings.geocoder.service:
        try:
            await _geocode(home, client, counts, requests, listings.c.status == "active")
        except FetchError as error:
            log.debug("Geocoding will go on later. %s", error)
    return counts


async def backfill(
    home: Home,
    client: Client,
    requests: int | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Counter[str]:
    """Every listing, newest first. Each answer is saved as it comes, so a stopped run loses nothing."""
    if not home.settings.geocoder.service:
        raise UsageError(
            'The geocoder is off. To turn it on, set service = "nominatim" or "photon" under [geocoder] in '
            "doorstep.toml. Read https://operations.osmfoundation.org/policies/nominatim/ first."
        )
    counts: Counter[str] = Counter()
    total = await home.reading(_count_pending, home)

    def progress() -> None:
        report(counts.total() - counts["requests"], total)

    await _geocode(home, client, counts, requests, progress=progress)
    counts["left"] = await home.reading(_count_pending, home)
    return counts


async def _geocode(
    home: Home,
    client: Client,
    counts: Counter[str],
    requests: int | None,
    *conditions: ColumnElement[bool],
    progress: Callable[[], None] = lambda: None,
) -> None:
    """Counts listings as `located`, `missed` or `no street`, and the `requests` made."""
    query = PLACE_ROWS.where(*_pending(home), *conditions).order_by(listings.c.id.desc()).limit(_PAGE)
    async with open_geocoder(home, client) as geocoder:
        while rows := await home.reading(lambda connection: connection.execute(query).mappings().all()):
            streets = {row["id"]: _street(row) for row in rows}
            if streetless := [row for row in rows if not streets[row["id"]]]:
                await home.writing(_note_misses, home, streetless)
                counts["no street"] += len(streetless)
            for row in rows:
                if not (street := streets[row["id"]]):
                    continue
                if counts["requests"] == requests:
                    return
                pin = _best(await _candidates(home, geocoder, street, row, counts), street, row)
                await (home.writing(_pin, home, row, pin) if pin else home.writing(_note_misses, home, [row]))
                counts["located" if pin else "missed"] += 1
                progress()


def _pending(home: Home) -> list[ColumnElement[bool]]:
    missed = exists().where(
        geocoder_misses.c.listing_id == listings.c.id,
        geocoder_misses.c.address == listings.c.address,
        geocoder_misses.c.endpoint == home.settings.geocoder.endpoint,
    )
    return [
        listings.c.address.is_not(None),
        func.coalesce(listings.c.coordinates_from, "place") == "place",
        ~missed,
    ]


def _count_pending(connection: Connection, home: Home) -> int:
    return connection.scalar(select(func.count()).select_from(listings).where(*_pending(home))) or 0


def _street(row: Row) -> str | None:
    """A street with no town could be anywhere, and "Wuse 2" only looks like a house."""
    street = street_in(row["address"]) if row["city"] or row["postcode"] else None
    return None if street is None or words(street) in map(words, row["places"]) else street


async def _candidates(
    home: Home, geocoder: Geocoder, street: str, row: Row, counts: Counter[str]
) -> list[Candidate]:
    """Only the street and the town leave this machine."""
    query = f"{street}, {(row['city'] or row['postcode'])[:100]}"
    key = {"endpoint": home.settings.geocoder.endpoint, "query": f"{query.lower()}|{row['country'] or ''}"}
    remembered = select(geocoder_answers.c.candidates).filter_by(**key)
    if (known := await home.reading(lambda connection: connection.scalar(remembered))) is not None:
        return [Candidate(*values) for values in known]
    candidates = await geocoder.streets(query, row["country"])
    counts["requests"] += 1
    answer = key | {"candidates": [list(candidate) for candidate in candidates], "asked_at": home.now()}
    await home.writing(
        lambda connection: connection.execute(
            upsert(connection, geocoder_answers).on_conflict_do_nothing(), answer
        )
    )
    return candidates


def _best(candidates: list[Candidate], street: str, row: Row) -> Pin | None:
    """A geocoder would rather give some street than none, so its name and whereabouts are checked."""
    name = "".join(word for word in words(street) if not word.isdigit())
    for latitude, longitude, found, house_number in candidates:
        if fuzz.ratio(name, "".join(word for word in words(found) if not word.isdigit())) < SAME_STREET:
            continue
        centre = row["latitude"], row["longitude"]
        if centre[0] is None or kilometres(centre, (latitude, longitude)) <= REACH_KM[row["geo_precision"]]:
            return latitude, longitude, "exact" if house_number in street.split() else "street"
    return None


def _pin(connection: Connection, home: Home, asked: Row, pin: Pin) -> None:
    """Unless the portal gave coordinates or another address while the geocoder was thinking."""
    lock_catalog(connection)
    unchanged = PLACE_ROWS.where(listings.c.id == asked["id"], listings.c.address == asked["address"])
    rows = connection.execute(unchanged.where(*_pending(home))).mappings().all()
    place_again(home, connection, rows, geocoded={asked["id"]: pin})


def _note_misses(connection: Connection, home: Home, rows: Sequence[Row]) -> None:
    insert = upsert(connection, geocoder_misses)
    changes = {"address": insert.excluded.address, "endpoint": insert.excluded.endpoint}
    endpoint = home.settings.geocoder.endpoint
    connection.execute(
        insert.on_conflict_do_update(index_elements=["listing_id"], set_=changes),
        [{"listing_id": row["id"], "address": row["address"], "endpoint": endpoint} for row in rows],
    )
