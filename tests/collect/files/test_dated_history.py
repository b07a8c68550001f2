"""Dated dumps give one history, in whatever order they are loaded."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import permutations

import pytest

from doorstep.collect.reparse import reparse
from doorstep.history.events import ALERT, HELD_ALERT
from doorstep.history.removals import Proof, mark_stale, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.model import DoorstepError, UsageError
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.work import work
from tests.support.files import exported, load_rows, match_all, refused, row
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.portal import crawl, publish
from tests.support.server import Server


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def story(installation, source="agency"):
    """Each event as (id, kind, day, old price, new price), by listing."""
    found = [
        (one["external_id"], one["kind"], (one["at"] - day(0)).days, one["old_price"], one["new_price"])
        for one in exported(installation, "events")
        if one["source"] == source
    ]
    return sorted(found, key=lambda one: (one[0], one[2]))


def state(installation, source):
    own = [one for one in exported(installation, "listings") if one["source"] == source]
    return {one["external_id"]: one | {"source": None, "property_id": None} for one in own}


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_a_series_becomes_events_at_its_dates(installation, order):
    series = [
        (0, [row("a", 1000), row("b", 2000)]),
        (7, [row("a", 950), row("b", 2000), row("c", 700)]),
        (14, [row("a", 950), row("c", 700)]),
        (60, [row("b", 2100), row("c", 700)]),
    ]
    for index in order:
        load_rows(installation, series[index][1], as_of=day(series[index][0]), complete=True, force=True)
        match_all(installation)
    assert story(installation) == [
        ("a", "listed", 0, None, 1000),
        ("a", "price_changed", 7, 1000, 950),
        ("a", "removed", 60, 950, None),
        ("b", "listed", 0, None, 2000),
        ("b", "removed", 14, 2000, None),
        ("b", "relisted", 60, 2000, 2100),
        ("c", "listed", 7, None, 700),
    ]
    subjects = {
        one.price: (one.status, one.first_seen_at, one.on_market_since)
        for one in rows(installation, properties)
    }
    assert subjects == {
        950: ("removed", day(0), day(0)),
        2100: ("active", day(0), day(60)),
        700: ("active", day(7), day(7)),
    }
    assert rows(installation, work, work.c.kind.in_((ALERT, HELD_ALERT))) == []


def random_dump(chance):
    def varied(external_id, title):
        listing = row(
            external_id,
            chance.choice([None, 1000, 1000, 1100, 1200]),
            title=title,
            availability=chance.choice([None] * 6 + ["under_offer", "gone"]),
            deposit=chance.choice([None, None, 1, 2]),
            listed_at=chance.choice([None, None, None, day(-9), day(-3)]),
            attributes=chance.choice([{}, {}, {"lift": True}, {"lift": False, "view": "sea"}]),
        )
        if listing.price and chance.random() < 0.1:
            listing = replace(listing, price=listing.price * 12, price_period="year")
        return refused(listing) if chance.random() < 0.1 else listing

    named = [
        varied(name, chance.choice([None, "Old", "New"])) for name in "abcdefgh" if chance.random() < 0.7
    ]
    alike = [varied(None, title) for title in "XYZ" for _ in range(chance.randrange(5))]
    return [*named, *alike, row("always", 1)]


def check_orders(installation, seed, dumps, orders):
    chance = random.Random(seed)
    days = sorted(chance.sample(range(0, 200, 10), dumps))
    series = [(day(number), random_dump(chance), chance.random() < 0.75) for number in days]
    in_order, *others = permutations(series)
    for n, order in enumerate([in_order, *chance.sample(others, orders - 1)]):
        for as_of, listed, complete in order:
            load_rows(installation, listed, source=f"order{n}", as_of=as_of, complete=complete, force=True)
        assert story(installation, f"order{n}") == story(installation, "order0")
        assert state(installation, f"order{n}") == state(installation, "order0")
    assert {"listed", "price_changed", "removed"} <= {one[1] for one in story(installation, "order0")}


def test_every_order_of_three_random_dumps_agrees(installation):
    check_orders(installation, seed=0, dumps=3, orders=6)


@sqlite_only
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_shuffles_of_five_random_dumps_agree(installation, seed):
    check_orders(installation, seed, dumps=5, orders=3)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_look_alike_that_leaves_fakes_no_price_change(installation, order):
    series = [[1000, 1200, 1400], [1400, 1200]]
    for n in order:
        load_rows(
            installation, [row(None, price, title="Flat") for price in series[n]], as_of=day(n), complete=True
        )
    assert [one[1:] for one in story(installation) if one[1] != "listed"] == [("removed", 1, 1000, None)]
    assert len(rows(installation, listings)) == 3


def test_a_row_without_an_id_keeps_its_identity_when_its_title_quotes_the_new_price(installation):
    load_rows(installation, [row(None, 730000, title="3 rooms, 80 m² for R$ 730.000")], as_of=day(0))
    load_rows(installation, [row(None, 699000, title="3 rooms, 80 m² for R$ 699.000")], as_of=day(7))
    assert [one[1] for one in story(installation)] == ["listed", "price_changed"]


@pytest.mark.parametrize("external_id", ["a", None])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_rejected_row_counts_as_present(installation, external_id, order):
    flat, other = row(external_id, 1000, title="Flat", bedrooms=2), row("b", 5)
    series = [[flat, other], [refused(replace(flat, bedrooms=None)), other]]
    for n in order:
        load_rows(installation, series[n], as_of=day(n), complete=True)
    assert [one.status for one in rows(installation, listings)] == ["active", "active"]


def test_removing_over_half_a_source_needs_force(installation):
    load_rows(installation, [row(name, 1000) for name in "abcd"], as_of=day(0))
    before = state(installation, "agency")
    with pytest.raises(DoorstepError, match="would remove 3 of the 4"):
        load_rows(installation, [row("a", 900)], as_of=day(7), complete=True)
    assert (state(installation, "agency"), len(rows(installation, runs))) == (before, 1)
    assert (
        load_rows(installation, [row("a", 900)], as_of=day(7), complete=True, force=True).counts["removed"]
        == 3
    )


def test_a_dump_from_the_future_is_refused(installation):
    with pytest.raises(UsageError, match="future"):
        load_rows(installation, [row("a", 1)], as_of=installation.now() + timedelta(days=2))


def test_a_later_dump_undoes_a_staleness_that_no_longer_holds(installation, clock):
    load_rows(installation, [row("a", 1000), row("b", 1000)], as_of=day(0))
    clock.time = day(50)
    with installation.db.write() as connection:
        assert mark_stale(connection, installation) == 2
    load_rows(installation, [row("a", 1000)], as_of=day(30))
    load_rows(installation, [row("b", 1100)], as_of=day(-7))
    assert [one[:3] for one in story(installation)] == [
        ("a", "listed", 0),
        ("b", "listed", -7),
        ("b", "price_changed", 0),
        ("b", "stale", 45),
    ]
    assert [one.status for one in rows(installation, listings)] == ["active", "stale"]


def test_old_dumps_extend_what_a_crawl_found_and_overrule_none_of_it(installation, clock):
    clock.time = day(100)
    [listing_id] = store(
        installation, make_listing("a", 900, source="agency", title="Now", floor=3), via="detail"
    )
    clock.time = day(110)
    with installation.db.write() as connection:
        proofs = {listing_id: Proof("let", "HTTP 410")}
        remove_listings(connection, installation, proofs, Sighting(via="check", at=installation.now()))
    announced = [one.id for one in rows(installation, events)]
    load_rows(installation, [row("a", 1000, title="Then", bedrooms=2)], as_of=day(90))
    load_rows(installation, [row("a", 1100, title="Before")], as_of=day(80))
    assert [one[1:] for one in story(installation)] == [
        ("listed", 80, None, 1100),
        ("price_changed", 90, 1100, 1000),
        ("price_changed", 100, 1000, 900),
        ("removed", 110, 900, None),
    ]
    assert [one.id for one in rows(installation, events, ~events.c.silent)] == announced
    [now] = rows(installation, listings)
    assert (now.title, now.price, now.floor, now.bedrooms, now.status) == ("Now", 900, 3, 2, "removed")
    assert rows(installation, properties)[0].first_seen_at == day(80)


async def test_an_old_dump_keeps_a_correction_and_brings_no_misread_price_back(installation, clock):
    clock.time = day(100)
    async with Server() as server:
        with misreading("search", price=Decimal(15)):
            await crawl(installation, publish(server, [1]), details=False)
    clock.time = day(102)
    reparse(installation)
    [crawled] = exported(installation, "listings")

    def after_dump(number, price):
        listing = row(crawled["external_id"], price, currency="GBP")
        load_rows(installation, [listing], crawled["source"], as_of=day(number))
        return [one[1:] for one in story(installation, crawled["source"])]

    early = [("listed", 80, None, 1600), ("price_changed", 100, 1600, 1500)]
    assert after_dump(80, 1600) == [*early, ("corrected", 102, 15, 1500)]
    assert after_dump(101, 1400) == [*early, ("price_changed", 101, 1500, 1400)]
    assert rows(installation, listings)[0].price == 1400
