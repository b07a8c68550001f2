from datetime import date
from decimal import Decimal

import pytest

from doorstep.store.batches import MANY_ROWS, execute_many
from doorstep.store.schema.catalog import events, listings, properties
from doorstep.store.schema.hosts import hosts
from tests.support.listings import advert, rows, store

FULL = {
    "description": 'Één "kamer"\n\\ 🏠 ' * 50,
    "photos": [f"https://photos.example/{n}.jpg" for n in range(10)],
    "attributes": {"balcony": True},
    "furnished": False,
    "available_from": date(2026, 3, 1),
    "area_m2": 41.5,
}


@pytest.mark.parametrize("count", [2, MANY_ROWS])
def test_a_large_batch_is_stored_and_changed_like_a_small_one(home, clock, count):
    def adverts(cut):
        return [advert(n, 1000.25 * (n + 1) - cut, **FULL if n == 1 else {}) for n in range(count)]

    first_seen = home.now()
    ids = store(home, *adverts(0))
    clock.advance(days=1)
    assert store(home, *adverts(100)) == ids

    bare, full, *_ = stored = rows(home, listings)
    assert [(row.id, row.price) for row in stored] == [
        (n, one.price) for n, one in zip(ids, adverts(100), strict=True)
    ]
    assert {name: getattr(full, name) for name in FULL} == FULL
    assert (bare.description, bare.photos, bare.furnished, bare.deposit) == (None, [], None, None)
    assert (full.first_seen_at, full.last_seen_at) == (first_seen, home.now())
    [its_home] = rows(home, properties, properties.c.id == full.property_id)
    assert (its_home.price, its_home.photo, its_home.revision) == (Decimal("1900.50"), FULL["photos"][0], 2)
    assert len(rows(home, events)) == 2 * count


def test_a_description_survives_a_change_to_the_words_that_it_is_packed_against(home):
    store(home, advert(title="Flat", description=FULL["description"]), advert(2, description="?!"))
    store(home, advert(title="Één kamer met balkon", address="Tulpstraat 33"))
    assert [row.description for row in rows(home, listings)] == [FULL["description"], "?!"]


@pytest.mark.parametrize("count", [2, MANY_ROWS])
def test_a_batch_of_any_size_gets_its_columns_defaults(home, count):
    with home.db.write() as connection:
        execute_many(connection, hosts.insert(), [{"name": f"{n}.example"} for n in range(count)])
    assert [row.held_until for row in rows(home, hosts)] == [0] * count
