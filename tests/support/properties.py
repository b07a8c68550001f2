"""Made-up adverts for matching, and how they ended up grouped."""

import random
from collections import defaultdict

from doorstep.store.schema.history import listings
from tests.support.listings import make_listing, rows

FACTS = {"city": "Delft", "country": "NL", "property_type": "apartment", "area_m2": 62.0, "rooms": 3.0}


def flat(source, external_id="1", **values):
    """Two of these have nothing in common but their figures and their city."""
    return make_listing(external_id, source=source, **FACTS | values)


def prose(seed, words=60):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeiklmnorstu", k=6)) for _ in range(words))


def property_ids(installation):
    """In the order that the listings were first stored."""
    return [row.property_id for row in rows(installation, listings)]


def grouped(installation):
    """The listing ids of each property."""
    groups = defaultdict(list)
    for row in rows(installation, listings):
        groups[row.property_id].append(row.id)
    return sorted(groups.values())
