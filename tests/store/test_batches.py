from datetime import date
from decimal import Decimal

import pytest

from doorstep.store.batches import MANY_ROWS
from doorstep.store.bulk import execute_many
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.work import hosts
from tests.support.listings import make_listing, rows, store

FULL = {
    "description": 'Één "kamer"\n\\ 🏠 ' * 50,
    "photos": [f"https://photos.example/{n}.jpg" for n in range(10)],
    "attributes": {"balcony": True},
    "furnished": False,
    "available_from": date(2026, 3, 1),
    "area_m2": 41.5,
}


@pytest.mark.parametrize("count", [2, MANY_ROWS])
def test_a_large_batch_is_stored_and_changed_like_a_small_one(installation, clock, count):
    def priced(cut):
        return [make_listing(n, 1000.25 * (n + 1) - cut, **FULL if n == 1 else {}) for n in range(count)]

    first_seen = installation.now()
    ids = store(installation, *priced(0))
    clock.advance(days=1)
    assert store(installation, *priced(100)) == ids

    bare, full, *_ = stored = rows(installation, listings)
    assert [(row.id, row.price) for row in stored] == [
        (n, one.price) for n, one in zip(ids, priced(100), strict=True)
    ]
    assert {name: getattr(full, name) for name in FULL} == FULL
    assert (bare.description, bare.photos, bare.furnished, bare.deposit) == (None, [], None, None)
    assert (full.first_seen_at, full.last_seen_at) == (first_seen, installation.now())
    [its_home] = rows(installation, properties, properties.c.id == full.property_id)
    assert (its_home.price, its_home.photo, its_home.revision) == (Decimal("1900.50"), FULL["photos"][0], 2)
    assert len(rows(installation, events)) == 2 * count


def test_a_description_survives_a_change_to_the_words_that_it_is_packed_against(installation):
    store(
        installation,
        make_listing(title="Flat", description=FULL["description"]),
        make_listing(2, description="?!"),
    )
    store(installation, make_listing(title="Één kamer met balkon", address="Tulpstraat 33"))
    assert [row.description for row in rows(installation, listings)] == [FULL["description"], "?!"]


@pytest.mark.parametrize("count", [2, MANY_ROWS])
def test_a_batch_of_any_size_gets_its_columns_defaults(installation, count):
    with installation.db.write() as connection:
        execute_many(connection, hosts.insert(), [{"name": f"{n}.example"} for n in range(count)])
    assert [row.held_until for row in rows(installation, hosts)] == [0] * count
