"""Fills a catalog directly, for the web benchmark. The cities stay the same, so a larger one is denser."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection, text

from benchmarks.made_up_listings import PORTALS, WORDS
from doorstep.history.listings import source_ids
from doorstep.installation import Installation
from doorstep.places.starter import starter_places
from doorstep.store.bulk import execute_many
from doorstep.store.descriptions import packed_description
from doorstep.store.schema.history import events, listings, properties

Values = dict[str, Any]

LIVE_SHARE = 0.4
HISTORY_DAYS = 730
ALL_PLACES = starter_places("nl")
PLACES = [place for place in ALL_PLACES.values() if place.centre]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# How often each is stated, and how often it is then true.
_FEATURES = [("swap", 0.03, 1), ("temporary", 0.15, 0.7), ("pets", 0.2, 0.4), ("balcony", 0.5, 0.9)]
_BATCH = 5000


def fill(installation: Installation, size: int, seed: int = 1) -> None:
    """`size` listings with their events. A quarter of the homes have two."""
    chance, now, made, subjects = random.Random(seed), installation.now(), 0, 0
    while made < size:
        with installation.db.write() as connection:
            sources = list(source_ids(connection, PORTALS, "portal", now).values())
            rows: dict[str, list[Values]] = {"properties": [], "listings": [], "events": []}
            while made < size and len(rows["listings"]) < _BATCH:
                subjects += 1
                facts, count = _facts(chance, now, made / size), min(chance.choice((1, 1, 1, 2)), size - made)
                own = {"id": subjects, "lead_listing_id": made + 1, "listing_count": count, "revision": 1}
                rows["properties"].append(facts | own)
                for source_id in chance.sample(sources, count):
                    made += 1
                    rows["listings"].append(_listing(chance, facts, made, subjects, source_id, now))
                    rows["events"] += _events(facts, made)
            for table in (properties, listings, events):
                execute_many(connection, table.insert(), rows[table.name])
    with installation.db.write() as connection:
        catch_up_sequences(connection)


def _facts(chance: random.Random, now: datetime, progress: float) -> Values:
    place, live = chance.choice(PLACES), chance.random() < 2 * LIVE_SHARE * progress
    assert place.centre
    since = now - timedelta(days=HISTORY_DAYS * (1 - progress) + 1)
    area, rent = round(20 + chance.lognormvariate(3.8, 0.5), 1), chance.random() < 0.5
    worth = area * chance.lognormvariate(0, 0.2)
    price = (
        Decimal(25 * round(worth) if rent else 1000 * round(5 * worth)) if chance.random() < 0.97 else None
    )
    spread = 0.01 if chance.random() < 0.9 else 0  # the rest are pinned at their place's centre
    return {
        "title": " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=5)),
        "price": price,
        "comparable_price": price,
        "currency": "EUR",
        "price_period": "month" if rent else None,
        "transaction": "rent" if rent else "sale",
        "property_type": "apartment" if area < 100 else "house",
        "bedrooms": int(area // 30) if chance.random() < 0.95 else None,
        "features": {
            name: chance.random() < true for name, stated, true in _FEATURES if chance.random() < stated
        },
        "area_m2": area,
        "address": f"{chance.choice(WORDS).title()}straat {chance.randint(1, 200)}",
        "country": "NL",
        "place_key": place.key,
        "places": [place.name],
        "latitude": place.centre[0] + chance.gauss(0, spread),
        "longitude": place.centre[1] + chance.gauss(0, spread * 1.6),
        "geo_precision": "exact" if spread else "neighbourhood",
        "status": "active" if live else "removed",
        "first_seen_at": since,
        "on_market_since": since,
        "off_market_at": None if live else min(since + timedelta(days=chance.expovariate(1 / 40)), now),
    }


def _listing(
    chance: random.Random, facts: Values, number: int, property_id: int, source_id: int, now: datetime
) -> Values:
    description = " ".join(chance.choices(_sentences(), k=8))
    return facts | {
        "id": number,
        "source_id": source_id,
        "external_id": str(number),
        "property_id": property_id,
        "words": (words := f" {facts['title']} {description} {facts['address'].lower()} "),
        "packed_description": packed_description(description, words),
        "photos": [f"https://photos.example/{number}/{n}.jpg" for n in range(5)],
        "attributes": {"balcony": chance.random() < 0.3},
        "agent": f"{chance.choice(WORDS[:200]).title()} Makelaars",
        "detailed_at": facts["first_seen_at"] if chance.random() < 0.9 else None,
        "wordings": {},
        "last_seen_at": facts["off_market_at"] or now,
    }


@cache
def _sentences() -> list[str]:
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=10)) for _ in range(50_000)]


def _events(facts: Values, listing_id: int) -> list[Values]:
    shared = {"listing_id": listing_id, "silent": True, **{n: facts[n] for n in ("currency", "price_period")}}
    happened = [("listed", facts["first_seen_at"], None, facts["price"])]
    if facts["off_market_at"]:
        happened.append(("removed", facts["off_market_at"], facts["price"], None))
    return [
        shared | {"kind": kind, "at": at, "recorded_at": at, "old_price": old, "new_price": new}
        for kind, at, old, new in happened
    ]


def catch_up_sequences(connection: Connection) -> None:
    for name in ("properties", "listings") if connection.dialect.name == "postgresql" else ():
        connection.execute(
            text(f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}")
        )
