"""One alert for each property and change."""

from datetime import time

import pytest

from doorstep.alerts.planner import plan_deliveries
from doorstep.alerts.searches import FOLLOWED_EVENTS, current_matches, remove_search
from doorstep.alerts.timing import Timing
from doorstep.collect.feeds import add_feed, note_shown
from doorstep.history.properties import move_listings
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import events, listings
from tests.support.alerting import NOWHERE, owed, plan, see, subscribe, take_down
from tests.support.listings import make_listing, rows


@pytest.fixture
def later(installation, clock):
    """`see`, an hour on."""

    def see_later(*members, **options):
        clock.advance(hours=1)
        return see(installation, *members, **options)

    return see_later


def plan_everything_again(installation):
    ids = [event.id for event in rows(installation, events)]
    with installation.db.write() as connection:
        return plan_deliveries(connection, installation, [*ids, 999_999])


def property_of(installation, listing_id):
    return rows(installation, listings, listings.c.id == listing_id)[0].property_id


def test_a_new_home_alerts_once_however_many_searches_and_portals(installation, later):
    subscribe(installation, name="cheap", filters={"max_price": 1600}, timing=Timing(digest_at=time(8)))
    instant = subscribe(installation, name="anything")
    first = later(make_listing(1), make_listing(2, 9000, availability="gone"))
    later(make_listing(1, source="other"), same_property_as=first)
    assert plan_everything_again(installation) == 0
    assert [(row.kind, row.search_id) for row in rows(installation, deliveries)] == [("new", instant.id)]


def test_adverts_that_arrive_together_alert_once(installation, later):
    subscribe(installation)
    first = later(make_listing(1), then_plan=False)
    see(installation, make_listing(1, 1450, source="other"), same_property_as=first, then_plan=False)
    later(make_listing(1, 1400), then_plan=False)
    plan(installation)
    assert owed(installation) == [("new", 1400)]


def test_a_home_first_seen_in_silence_is_not_new_on_a_second_portal(installation, later):
    subscribe(installation)
    first = later(make_listing(1), silent=True)
    later(make_listing(1, 1400, source="other"), same_property_as=first)
    assert plan_everything_again(installation) == 0
    assert owed(installation) == []


def test_a_cheaper_advert_is_new_to_a_search_that_it_now_suits(installation, later):
    subscribe(installation, filters={"max_price": 1450})
    first = later(make_listing(1))
    later(make_listing(1, 1400, source="other"), same_property_as=first)
    assert owed(installation) == [("new", 1400)]


def test_a_drop_into_range_alerts_however_small_and_whatever_the_events(installation, later):
    subscribe(installation, filters={"max_price": 1500}, events=["new"], min_drop=0.1)
    later(make_listing(1, 1505), silent=True)
    later(make_listing(1, 1500))
    later(make_listing(1, 1000))
    assert [(row.kind, row.old_price, row.price) for row in rows(installation, deliveries)] == [
        ("price_drop", 1505, 1500)
    ]


def test_one_drop_on_three_portals_is_one_alert_and_a_second_drop_is_another(installation, later):
    subscribe(installation)
    first = later(make_listing(1, source="a"))
    later(make_listing(1, source="b"), make_listing(1, source="c"), same_property_as=first)
    for source, price in (("a", 1400), ("b", 1400), ("c", 1399), ("b", 1300), ("a", 1300), ("c", 1600)):
        later(make_listing(1, price, source=source))
    assert plan_everything_again(installation) == 0
    assert owed(installation) == [("new", 1500), ("price_drop", 1400), ("price_drop", 1300)]


def test_small_drops_add_up_to_the_threshold(installation, later):
    subscribe(installation, min_drop=0.1)
    for price in (1000, 960, 920, 900, 880):
        later(make_listing(1, price))
    assert [(row.old_price, row.price) for row in rows(installation, deliveries)] == [
        (None, 1000),
        (1000, 900),
    ]


def test_a_price_that_swings_is_told_once(installation, later):
    subscribe(installation, events=["price_drop"])
    for price in (1500, 1400, 1500, 1400):
        later(make_listing(1, price))
    assert owed(installation) == [("price_drop", 1400)]


def test_a_change_of_currency_is_no_drop(installation, later):
    subscribe(installation)
    later(make_listing(1, 1500))
    later(make_listing(1, 1200, currency="GBP"))
    assert owed(installation) == [("new", 1500)]


def test_removed_means_that_the_last_listing_has_gone(installation, later, clock):
    subscribe(installation, events=["removed"])
    first = later(make_listing(1))
    second = later(make_listing(1, source="b"), same_property_as=first)
    third = later(make_listing(1, source="c"), same_property_as=first)
    take_down(installation, first)
    assert owed(installation) == []
    take_down(installation, second, third)
    assert plan_everything_again(installation) == 0
    assert owed(installation) == [("removed", 1500)]


def test_a_repost_is_back_on_the_market_and_a_new_spell_is_new(installation, later, clock):
    subscribe(installation, events=FOLLOWED_EVENTS)
    first = later(make_listing(1))
    take_down(installation, first)
    repost = later(make_listing(2), same_property_as=first)
    later(make_listing(1))
    take_down(installation, first, repost)
    clock.advance(days=90)
    later(make_listing(1))
    assert plan_everything_again(installation) == 0
    assert [kind for kind, _ in owed(installation)] == ["new", "removed", "back", "removed", "new"]


def test_a_home_that_returns_cheaper_is_a_drop_to_a_search_that_ignores_returns(installation, later):
    subscribe(installation, events=["new", "price_drop"])
    take_down(installation, later(make_listing(1)))
    take_down(installation, later(make_listing(1)))
    later(make_listing(1, 1300))
    assert owed(installation) == [("new", 1500), ("price_drop", 1300)]


def test_a_card_marked_as_let_never_alerts(installation, later):
    subscribe(installation)
    later(make_listing(1), then_plan=False)
    later(make_listing(1, 1200, availability="gone"))
    assert owed(installation) == []


def test_what_was_told_survives_a_merge(installation, later):
    subscribe(installation)
    first, second = later(make_listing(1)), later(make_listing(1, source="b"))
    later(make_listing(1, 1400, source="b"))
    survivor = property_of(installation, first)
    with installation.db.write() as connection:
        move_listings(connection, {second: survivor})
    later(make_listing(1, 1400))
    assert plan_everything_again(installation) == 0
    assert owed(installation) == [("new", 1500), ("new", 1500), ("price_drop", 1400)]


def test_details_reach_a_strict_search_and_repeat_nothing(installation, later):
    loose = subscribe(installation, NOWHERE + "1", name="loose", filters={"min_bedrooms": 2})
    strict = subscribe(
        installation, NOWHERE + "2", name="strict", filters={"min_bedrooms": 2, "strict": True}
    )
    later(make_listing(1))
    later(make_listing(1, bedrooms=2), via="detail")
    told = [(row.search_id, row.unknown) for row in rows(installation, deliveries)]
    assert told == [(loose.id, ["bedrooms"]), (strict.id, [])]


def test_a_search_is_not_told_of_what_came_before_it(installation, later, clock):
    subscribe(installation, name="other", filters={"max_price": 1})
    later(make_listing(1))
    clock.advance(minutes=1)
    subscribe(installation)
    assert plan_everything_again(installation) == 0


def test_a_watch_hears_only_of_homes_in_its_feeds(installation, later):
    with installation.db.write() as connection:
        delft, lagos = (
            add_feed(connection, f"https://{n}.example/", n, installation.now(), trusted=False) for n in "dl"
        )

    def shown(feed, *members, **options):
        listing_id = later(*members, then_plan=False, **options)
        with installation.db.write() as connection:
            note_shown(connection, installation, feed, [listing_id], installation.now())
        plan(installation)
        return listing_id

    search = subscribe(installation, feed_ids=[delft.id])
    elsewhere = shown(lagos, make_listing(1, 900))
    shown(lagos, make_listing(3, 700))
    shown(delft, make_listing(2, 1500))
    assert owed(installation) == [("new", 1500)]
    shown(delft, make_listing(1, 900, source="b"), same_property_as=elsewhere)
    assert owed(installation) == [("new", 1500), ("new", 900)]
    with installation.db.read() as connection:
        assert [one.facts[0] for one in current_matches(connection, search)] == [
            "€1,500 a month",
            "€900 a month",
        ]


def test_a_followed_property_is_followed_through_a_merge(installation, later):
    followed, twin = later(make_listing(1)), later(make_listing(1, source="b"))
    later(make_listing(2))
    subscribe(installation, property_id=property_of(installation, followed))
    survivor = property_of(installation, twin)
    with installation.db.write() as connection:
        move_listings(connection, {followed: survivor})
    later(make_listing(1, 1400, source="b"), make_listing(2, 1000), make_listing(3))
    take_down(installation, followed, twin)
    assert [kind for kind, _ in owed(installation)] == ["price_drop", "removed"]


def test_changes_to_searches_in_another_process_take_effect(installation, make_installation, clock, later):
    elsewhere = make_installation(clock=clock)
    search = subscribe(elsewhere, filters={"max_price": 1000})
    later(make_listing(1, 1500))
    assert subscribe(elsewhere, NOWHERE + "2", filters={"min_price": 1200}).id == search.id
    later(make_listing(2, 900), make_listing(3, 1600))
    with elsewhere.db.write() as connection:
        remove_search(connection, search.owner_id, "mine", installation.now())
    later(make_listing(4, 1700))
    assert [(row.price, row.destination_id) for row in rows(installation, deliveries)] == [(1600, 2)]
