"""Features, the stated total and the end date, once they are stored."""

from datetime import date

from sqlalchemy import select

from doorstep.store.features import states_any
from doorstep.store.schema.history import listings, properties
from tests.support.listings import make_listing, rows, store


def test_sql_tells_true_from_false_from_unstated(installation):
    stated = [{"pets": True, "parking": False}, {"pets": False}, {}]
    store(installation, *(make_listing(n, features=one) for n, one in enumerate(stated)))
    assert [row.features for row in rows(installation, listings)] == stated

    def ids(names, value):
        with installation.db.read() as connection:
            test = states_any(properties.c.features, names, value)
            return connection.scalars(select(properties.c.id).where(test).order_by("id")).all()

    assert (ids(["pets"], True), ids(["pets"], False), ids(["pets", "parking"], False)) == ([1], [2], [1, 2])
    assert ids(["swap"], True) == []


def test_a_later_card_keeps_what_the_page_said(installation):
    said = {
        "features": {"pets": False, "lift": True},
        "total_cost": 1240,
        "available_until": date(2027, 3, 31),
    }
    store(installation, make_listing(**said), via="detail")
    store(installation, make_listing(features={"pets": True, "swap": True}), via="card")
    for table in (listings, properties):
        [row] = rows(installation, table)
        assert row.features == {"swap": True, "pets": False, "lift": True}
        assert (row.total_cost, row.available_until) == (1240, date(2027, 3, 31))
