"""Features, the stated total and the end date, once they are stored."""

import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from doorstep.extract.tables import read_table
from doorstep.history.features import features_stage
from doorstep.history.properties import move_listings
from doorstep.installation import open_installation
from doorstep.library import Library
from doorstep.normalise import finish, locale_for
from doorstep.store.features import states
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import events, listings, properties
from tests.support.alerting import run_due
from tests.support.listings import make_listing, rows, store


def test_sql_tells_true_from_false_from_unstated(installation):
    stated = [{"pets": True, "parking": False}, {"pets": False}, {}]
    store(installation, *(make_listing(n, features=one) for n, one in enumerate(stated)))
    assert [row.features for row in rows(installation, listings)] == stated

    def ids(name, value):
        with installation.db.read() as connection:
            test = states(properties.c.features, name, value)
            return connection.scalars(select(properties.c.id).where(test).order_by("id")).all()

    assert (ids("pets", True), ids("pets", False), ids("parking", False)) == ([1], [2], [1])
    assert ids("swap", True) == []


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


def described(text, **values):
    return finish(make_listing(description=text, **values), locale_for())


def test_an_edit_takes_back_what_only_its_words_said(installation):
    store(
        installation,
        described("Furnished, with a balcony. No pets.", attributes={"Lift": "yes"}),
        via="detail",
    )
    store(installation, described("A teaser with other words."), via="card")
    assert rows(installation, listings)[0].features == {"pets": False, "balcony": True, "lift": True}
    store(installation, described("With a balcony."), via="check")
    [row] = rows(installation, listings)
    assert (row.features, row.furnished) == ({"balcony": True, "lift": True}, None)
    assert row.feature_words == {"balcony": "balcony", "lift": "Lift: yes"}


def test_a_property_has_what_any_current_listing_states(installation):
    ids = store(
        installation, make_listing(1, features={"pets": False}), make_listing(2, features={"lift": True})
    )
    with installation.db.write() as connection:
        move_listings(connection, {ids[1]: 1})
    assert rows(installation, properties)[0].features == {"pets": False, "lift": True}
    store(installation, make_listing(2, availability="gone"), via="check")
    assert rows(installation, properties)[0].features == {"pets": False}


async def test_listings_of_the_first_release_gain_features_silently(folder):
    with ZipFile(Path(__file__).parents[1] / "store/first_release/home.zip") as archive:
        archive.extractall(folder)
    with closing(sqlite3.connect(folder / "doorstep.db")) as raw, raw:
        raw.execute("UPDATE listings SET title = 'Home swap, no pets'")
    with open_installation(folder) as installation:
        before = rows(installation, events), rows(installation, deliveries)
        await run_due(installation, [features_stage()])
        for table in (listings, properties):
            found = rows(installation, table, table.c.status != "merged")
            assert found and all(
                row.features.items() >= {"swap": True, "pets": False}.items() for row in found
            )
        assert (rows(installation, events), rows(installation, deliveries)) == before


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx"])
def test_an_export_comes_back_with_its_features(installation, tmp_path, format):
    said = {"features": {"pets": False, "lift": True}, "feature_words": {"pets": "=no pets"}}
    said |= {
        "total_cost": Decimal("1640.5"),
        "available_until": date(2030, 3, 31),
        "available_from": date(2027, 1, 1),
    }
    store(installation, make_listing(**said), via="detail")
    Library(installation).export("listings", tmp_path / f"all.{format}")
    [listing] = read_table((tmp_path / f"all.{format}").read_bytes(), f"all.{format}").records()
    assert {name: getattr(listing, name) for name in said} == said
