"""A seeded year of adverts for the market benchmark, written straight into a SQLite catalog.

Five cities have eight districts of ten neighbourhoods each. A fifth of the homes have two adverts.
An advert lasts 57 days on average, as in the simulator, and half of them have their price cut.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from random import Random
from typing import NamedTuple

from doorstep.installation import Installation
from doorstep.market.periods import DAY, microseconds
from doorstep.store.descriptions import packed_description

WEEK = timedelta(weeks=1)
START = datetime(2025, 1, 6, tzinfo=UTC)
END = START + 52 * WEEK

_FACTS = (
    'place_key, "transaction", price_period, property_type, bedrooms, area_m2, address, title, '
    "currency, country, places, price, status, first_seen_at, on_market_since"
)
_LISTING = f"id, source_id, external_id, property_id, last_seen_at, packed_description, words, {_FACTS}"
_TEXT = "A bright home close to shops, schools and the station. " * 6
_PACKED = packed_description(_TEXT, _TEXT)


class Listing(NamedTuple):
    id: int
    property: int
    facts: tuple
    events: list[tuple[int, str, int]]  # at, kind, cents


def made_up(size: int) -> Iterator[Listing]:
    dice, made, property = Random(1), 0, 0
    start, length = microseconds(START), microseconds(END) - microseconds(START)
    while made < size:
        property += 1
        city, district, quarter = min(int(dice.expovariate(0.6)), 4), dice.randrange(8), dice.randrange(10)
        place = f"nl/city-{city}/district-{district}/quarter-{quarter}"
        rent, bedrooms = dice.random() < 0.6, dice.choice((0, 1, 1, 2, 2, 2, 3, 3, 4, 5))
        kind = "studio" if bedrooms == 0 else "house" if dice.random() < bedrooms / 7 else "apartment"
        area = round((25 + 25 * bedrooms) * dice.lognormvariate(0, 0.2))
        address = f"Street {'ABCDEFGH'[dice.randrange(8)]}{'abcdefghij'[quarter]} {dice.randrange(1, 99)}"
        terms = ("rent", "month") if rent else ("sale", None)
        facts = (place, *terms, kind, bedrooms, area, address, f"{kind} on {address}", "EUR", "NL", "[]")
        worth = area**0.8 * (55 if rent else 14_000) * (1 + district / 10) * dice.lognormvariate(0, 0.12)
        appears = start + length * made // size
        ends = appears + int(DAY * (1 + dice.gammavariate(2, 28)))
        for _ in range(min(2 if dice.random() < 0.2 else 1, size - made)):
            made += 1
            listed, cents = appears + dice.randrange(DAY // 2), round(worth * dice.uniform(1, 1.03)) * 100
            events = [(listed, "listed", cents)]
            if dice.random() < 0.5:
                events.append((dice.randrange(listed + 1, ends), "price_changed", cents * 95 // 100))
            yield Listing(
                made, property, facts, [*events, (ends + dice.randrange(DAY), "removed", events[-1][2])]
            )


def fill(installation: Installation, size: int, after: datetime, until: datetime) -> None:
    """Bring the catalog from one moment to another. Events are stored in the order that they happen."""
    since, now = microseconds(after), microseconds(until)
    properties, listings, events = [], [], []
    for number, own in groupby(made_up(size), lambda listing: listing.property):
        seen = [(listing, [one for one in listing.events if one[0] <= now]) for listing in own]
        seen = [(listing, past) for listing, past in seen if past]
        for listing, past in seen:
            at, kind, cents = past[-1]
            status, last_seen = ("removed", at - DAY // 2) if kind == "removed" else ("active", now)
            facts = (*listing.facts, cents, status, past[0][0], past[0][0])
            if last_seen + DAY >= since:
                listings.append(
                    (listing.id, 1 + listing.id % 3, listing.id, number, last_seen, _PACKED, _TEXT, *facts)
                )
            events += [
                (at, at, listing.id, kind, None if kind == "removed" else cents, listing.facts[2])
                for at, kind, cents in past
                if at > since
            ]
        if any(past[-1][0] > since for _, past in seen):
            properties.append((number, listing.id, len(seen), sum(len(past) for _, past in seen), *facts))
    with installation.db.write() as connection:
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")

        def put(
            table: str, columns: str, rows: list[tuple], fixed: dict[str, str], renewed: str = ""
        ) -> None:
            values = ", ".join([*"?" * len(rows[0]), *fixed.values()])
            again = ", ".join(f"{name} = excluded.{name}" for name in renewed.split())
            conflict = f"ON CONFLICT (id) DO UPDATE SET {again}" if again else ""
            names = ", ".join([columns, *fixed])
            connection.exec_driver_sql(f"INSERT INTO {table} ({names}) VALUES ({values}) {conflict}", rows)

        put(
            "sources",
            "id, name",
            [(n, f"portal-{n}") for n in (1, 2, 3)],
            {"kind": "'portal'", "created_at": "0"},
            "name",
        )
        columns = f"id, lead_listing_id, listing_count, revision, {_FACTS}"
        put("properties", columns, properties, {}, "lead_listing_id listing_count revision price status")
        empty = {"photos": "'[]'", "attributes": "'{}'", "wordings": "'{}'"}
        put("listings", _LISTING, listings, empty, "last_seen_at price status")
        columns = "at, recorded_at, listing_id, kind, new_price, price_period"
        put(
            "events",
            columns,
            sorted(events, key=lambda event: event[0]),
            {"currency": "'EUR'", "silent": "0"},
        )
