import random
from datetime import date
from decimal import Decimal

import pytest
from sqlalchemy import select

from doorstep.store.batches import MANY_ROWS, put_rows
from doorstep.store.bulk import among, execute_many
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.match import match_blocks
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


def test_any_text_and_number_comes_back_as_it_was_written_and_is_found_by_it(installation):
    chance = random.Random(7)
    pieces = [
        '"',
        "'",
        "\\",
        "\\u0000",
        "\\x00",
        "%s",
        "%(given)s",
        "?",
        ":a",
        "{",
        ",",
        "NULL",
        "1",
        " ",
        "\n",
        "é",
        "🏠",
    ]
    texts = sorted({"".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(700)})
    written = {text: chance.uniform(-1, 1) * 10 ** chance.randint(-30, 30) for text in texts}
    blocks = {key: chance.randbytes(n) for n, key in enumerate((-(2**63), 0, 2**53 + 1, 2**63 - 1))}
    with installation.db.write() as connection:
        execute_many(connection, hosts.insert(), [{"name": t, "held_until": n} for t, n in written.items()])
        put_rows(connection, match_blocks, [{"key": key, "entries": one} for key, one in blocks.items()])

        def found(key, value, wanted):
            return dict(
                connection.execute(select(key, value).where(among(key, "keys")), {"keys": wanted}).all()
            )

        assert found(hosts.c.name, hosts.c.held_until, texts[::2]) == {t: written[t] for t in texts[::2]}
        assert found(hosts.c.name, hosts.c.held_until, []) == {}
        assert found(*match_blocks.c["key", "entries"], blocks) == blocks
