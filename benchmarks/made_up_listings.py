"""A seeded market of adverts in which the duplicates are known, for the matching benchmark."""

import random
from collections.abc import Iterator
from typing import Any

FileRow = dict[str, Any]  # an import file's row; `home` says which home it shows

COLUMNS = (
    *("source", "external_id", "title", "description", "price", "currency", "transaction", "property_type"),
    *("rooms", "area_m2", "floor", "address", "city", "country", "latitude", "longitude", "agent"),
)
PORTALS = [f"portal-{letter}" for letter in "abcde"]
CITIES = 20  # however many adverts there are, so a larger market is a denser one


def _words(count: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
    return ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(count)]


WORDS, STREETS, AGENTS = _words(3000, 1), _words(20_000, 2), _words(2000, 3)
CITY_NAMES = [name.title() for name in _words(CITIES, 4)]
BOILERPLATE = {agent: " ".join(random.Random(agent).choices(WORDS, k=25)) for agent in AGENTS}


def market(listings: int, seed: int = 1) -> list[FileRow]:
    """Buildings of 1 to 60 flats. A third of the homes are on several portals. The order is shuffled."""
    chance, made = random.Random(seed), list[FileRow]()
    while len(made) < listings:
        building = _building(chance)
        for _ in range(min(60, int(chance.paretovariate(1.1)))):
            made += _listings(chance, _flat(chance, building, len(made)))
    del made[listings:]
    chance.shuffle(made)
    return made


def tower(flats: int, seed: int = 1) -> list[FileRow]:
    """One building of three layouts, with one agent and one text. Only floor and price tell flats apart."""
    chance = random.Random(seed)
    building = _building(chance) | {"transaction": "sale"}
    made = []
    for n in range(flats):
        flat = _flat(chance, building, n) | {
            "title": "New flat",
            "description": BOILERPLATE[building["agent"]],
        }
        area, floor = chance.choice((52.4, 54.1, 55.0)), chance.randint(1, 80)
        price = round(area * (4000 + 15 * floor + chance.randint(0, 200)), -3)
        flat |= {"rooms": 2, "area_m2": area, "floor": floor, "price": int(price)}
        made.append(flat | {"source": chance.choice(PORTALS), "external_id": str(n)})
    return made


def repost(chance: random.Random, listing: FileRow, source: str) -> FileRow:
    """As another portal shows it: reworded, sometimes repriced, and with some facts left out."""
    copy = listing | {"source": source, "external_id": f"{chance.getrandbits(48):x}"}
    copy["title"] = f"{chance.choice(('Stunning', 'Bright', 'New'))} {listing['title']}"
    if chance.random() < 0.2:
        copy["price"] = int(listing["price"] * chance.uniform(0.96, 1))
    if chance.random() < 0.5:
        copy["area_m2"] = round(listing["area_m2"])
    for names, share in ((["description"], 0.3), (["floor"], 0.5), (["latitude", "longitude"], 0.7)):
        if chance.random() < share:
            copy |= dict.fromkeys(names)
    return copy


def _building(chance: random.Random) -> FileRow:
    city = min(int(chance.expovariate(0.25)), CITIES - 1)
    return {
        "address": f"{chance.choice(STREETS).title()}straat {chance.randint(1, 200)}",
        "city": CITY_NAMES[city],
        "country": "NL",
        "latitude": round(51.4 + city * 0.1 + chance.gauss(0, 0.03), 5),
        "longitude": round(5.5 + chance.gauss(0, 0.05), 5),
        "agent": chance.choice(AGENTS),
        "transaction": chance.choice(("rent", "sale")),
        "currency": "EUR",
        "property_type": "apartment",
    }


def _flat(chance: random.Random, building: FileRow, property: int) -> FileRow:
    area = round(20 + chance.lognormvariate(3.8, 0.5), 1)
    worth = area * chance.lognormvariate(0, 0.2)
    return building | {
        "home": property,
        "title": " ".join(chance.choices(WORDS, k=4)),
        "description": " ".join([*chance.choices(WORDS, k=50), BOILERPLATE[building["agent"]]]),
        "price": 25 * round(worth) if building["transaction"] == "rent" else 1000 * round(5 * worth),
        "rooms": 1 + int(area // 28),
        "area_m2": area,
        "floor": chance.randint(0, 8),
    }


def _listings(chance: random.Random, flat: FileRow) -> Iterator[FileRow]:
    portals = chance.sample(PORTALS, chance.choices((1, 2, 3), (67, 25, 8))[0])
    return (repost(chance, flat, portal) for portal in portals)
