from datetime import timedelta

import pytest

from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.work import work
from doorstep.store.work import NEWS
from tests.support.listings import history, make_listing, rows, store
from tests.support.marks import sqlite_only


def remove(installation, listing_id):
    with installation.db.write() as connection:
        proofs = {listing_id: Proof("unknown", "HTTP 404")}
        return remove_listings(connection, installation, proofs, Sighting(via="check", at=installation.now()))


def pending(installation, kind):
    return rows(installation, work, work.c.kind == kind)


def test_a_listing_is_its_source_and_id_whatever_its_url_or_title(installation, clock):
    first = store(installation, make_listing(title="Flat"))
    clock.advance(hours=1)
    assert (
        store(installation, make_listing(title="Lovely flat", url="https://portal.example/lovely/1")) == first
    )
    [row] = rows(installation, listings)
    assert (row.title, row.last_seen_at - row.first_seen_at) == ("Lovely flat", timedelta(hours=1))
    assert history(installation) == [("listed", None, 1500)]


def test_seeing_a_listing_again_as_it_was_asks_for_no_work(installation):
    pinned = make_listing(latitude=52.37, longitude=4.89, city="amsterdam", country="NL")
    store(installation, pinned, via="detail", silent=True)
    store(installation, pinned, via="check", match=False)
    assert pending(installation, "match") == []


def test_a_sparse_card_erases_nothing_that_the_detail_page_gave(installation):
    store(installation, make_listing(title="Flat…"))
    details = {"description": "Bright.", "bedrooms": 0, "photos": ["a", "b"], "attributes": {"Lift": "yes"}}
    store(installation, make_listing(title="Flat on the canal", **details), via="detail")
    store(installation, make_listing(price=None, title="Flat…", photos=["thumbnail"], area_m2=50))
    [row] = rows(installation, listings)
    assert {name: row._mapping[name] for name in details} == details
    assert (row.title, row.price, row.area_m2) == ("Flat on the canal", 1500, 50)


@sqlite_only
@pytest.mark.parametrize(
    ("sightings", "expected"),
    [
        ("card 2879.2, card 2879.20", ["2879.2"]),
        ("card 1500, card 1495", ["1500", "1495"]),
        # The card includes service costs.
        ("card 1500, detail 1400, card 1500, check 1400, card 1500", ["1400"]),
        ("card 1500, detail 1400, card 1450, detail 1350, card 1450", ["1400", "1350"]),
        ("card 1500, detail 1400, check 1350, card 1500, card 1450, detail 1350", ["1400", "1350"]),
        # The card is rounded.
        ("card 45000, detail 45250, card 40000, detail 40300, card 40000", ["45250", "40300"]),
        # One of the two is served from a cache.
        ("card 1500, detail 1500, card 1400, detail 1500, check 1400", ["1500", "1400"]),
        ("card 1500, detail 1500, check 1400, card 1500, card 1400", ["1500", "1400"]),
        ("card 450/week, detail 1950, card 450/week, check 1950", ["1950"]),
        ("card 1500, check 1400", ["1500", "1400"]),
        ("card none, detail 1500, card none", ["1500"]),
        ("file 1500, file 1499, file 1500", ["1500", "1499", "1500"]),
    ],
)
def test_only_a_real_change_of_price_is_an_event(installation, clock, sightings, expected):
    for sighting in sightings.split(", "):
        via, wording = sighting.split()
        amount, _, period = wording.partition("/")
        store(
            installation,
            make_listing(price=None if amount == "none" else amount, price_period=period or "month"),
            via=via,
        )
        clock.advance(minutes=1)
    assert [str(new) for _, _, new in history(installation)] == expected
    assert [str(old) for _, old, _ in history(installation)[1:]] == expected[:-1]
    assert str(rows(installation, properties)[0].price) == expected[-1]


def test_a_card_marked_let_neither_alerts_nor_confirms(installation, clock):
    store(installation, make_listing("1"), silent=True)
    seen_live = installation.now()
    clock.advance(hours=1)
    store(
        installation,
        make_listing("1", 1200, availability="gone"),
        make_listing("2", availability="gone"),
        details_follow=True,
    )
    known, unknown = rows(installation, listings)
    assert (known.status, known.last_seen_at, known.next_check_at) == (
        "active",
        seen_live,
        installation.now(),
    )
    assert (unknown.status, unknown.last_seen_at) == ("removed", None)
    assert history(installation) == [("listed", None, 1500)]
    assert pending(installation, "alert") == pending(installation, "detail") == []


def test_an_older_sighting_fills_gaps_and_changes_nothing_else(installation):
    store(installation, make_listing(title="New"), via="file")
    store(
        installation,
        make_listing(price=1700, title="Old", floor=2),
        via="file",
        at=installation.now() - timedelta(days=9),
    )
    [row] = rows(installation, listings)
    assert (row.title, row.price, row.floor, row.last_seen_at) == ("New", 1500, 2, installation.now())


@pytest.mark.parametrize(("days_away", "new_spell"), [(10, False), (90, True)])
def test_a_listing_that_returns_is_relisted(installation, clock, days_away, new_spell):
    [listing_id] = store(installation, make_listing())
    began = installation.now()
    clock.advance(days=5)
    assert (remove(installation, listing_id), remove(installation, listing_id)) == (1, 0)
    assert rows(installation, properties)[0].status == "removed"
    clock.advance(days=days_away)
    store(installation, make_listing(price=1600))
    assert history(installation) == [
        ("listed", None, 1500),
        ("removed", 1500, None),
        ("relisted", 1500, 1600),
    ]
    [row] = rows(installation, properties)
    assert (row.status, row.on_market_since) == ("active", installation.now() if new_spell else began)


def test_a_lingering_card_revives_nothing_until_its_page_agrees(installation, clock):
    [listing_id] = store(installation, make_listing())
    remove(installation, listing_id)
    clock.advance(minutes=2)
    store(installation, make_listing(), details_follow=True)
    assert rows(installation, listings)[0].status == "removed"
    assert [(row.subject, row.priority) for row in pending(installation, "detail")] == [(listing_id, NEWS)]


def test_an_alert_waits_for_details_only_until_they_land(installation):
    store(installation, make_listing(), details_follow=True)
    assert (
        pending(installation, "alert")[0].due_at
        == installation.now() + installation.settings.schedule.detail_wait
    )
    store(installation, make_listing(bedrooms=2), via="detail")
    assert [row.due_at for row in pending(installation, "alert")] == [installation.now()]
