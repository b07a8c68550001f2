"""One alert for each property and change."""

from datetime import time

import pytest

from doorstep.alerts.planning import plan_deliveries
from doorstep.alerts.searches import FOLLOWED_EVENTS, current_matches, remove_search
from doorstep.alerts.timing import Timing
from doorstep.catalog.feeds import add_feed, note_shown
from doorstep.catalog.properties import move_listings
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.catalog import events, listings
from tests.support.alerting import NOWHERE, owed, plan, see, subscribe, take_down
from tests.support.listings import advert, rows


@pytest.fixture
def later(home, clock):
    """`see`, an hour on."""

    def see_later(*adverts, **options):
        clock.advance(hours=1)
        return see(home, *adverts, **options)

    return see_later


def plan_everything_again(home):
    ids = [event.id for event in rows(home, events)]
    with home.db.write() as connection:
        return plan_deliveries(home, connection, [*ids, 999_999])


def property_of(home, listing_id):
    return rows(home, listings, listings.c.id == listing_id)[0].property_id


def test_a_new_home_alerts_once_however_many_searches_and_portals(home, later):
    subscribe(home, name="cheap", filters={"max_price": 1600}, timing=Timing(digest_at=time(8)))
    instant = subscribe(home, name="anything")
    first = later(advert(1), advert(2, 9000, availability="gone"))
    later(advert(1, source="other"), same_home_as=first)
    assert plan_everything_again(home) == 0
    assert [(row.kind, row.search_id) for row in rows(home, deliveries)] == [("new", instant.id)]


def test_adverts_that_arrive_together_alert_once(home, later):
    subscribe(home)
    first = later(advert(1), then_plan=False)
    see(home, advert(1, 1450, source="other"), same_home_as=first, then_plan=False)
    later(advert(1, 1400), then_plan=False)
    plan(home)
    assert owed(home) == [("new", 1400)]


def test_a_home_first_seen_in_silence_is_not_new_on_a_second_portal(home, later):
    subscribe(home)
    first = later(advert(1), silent=True)
    later(advert(1, 1400, source="other"), same_home_as=first)
    assert plan_everything_again(home) == 0
    assert owed(home) == []


def test_a_cheaper_advert_is_new_to_a_search_that_it_now_suits(home, later):
    subscribe(home, filters={"max_price": 1450})
    first = later(advert(1))
    later(advert(1, 1400, source="other"), same_home_as=first)
    assert owed(home) == [("new", 1400)]


def test_a_drop_into_range_alerts_however_small_and_whatever_the_events(home, later):
    subscribe(home, filters={"max_price": 1500}, events=["new"], min_drop=0.1)
    later(advert(1, 1505), silent=True)
    later(advert(1, 1500))
    later(advert(1, 1000))
    assert [(row.kind, row.old_price, row.price) for row in rows(home, deliveries)] == [
        ("price_drop", 1505, 1500)
    ]


def test_one_drop_on_three_portals_is_one_alert_and_a_second_drop_is_another(home, later):
    subscribe(home)
    first = later(advert(1, source="a"))
    later(advert(1, source="b"), advert(1, source="c"), same_home_as=first)
    for source, price in (("a", 1400), ("b", 1400), ("c", 1399), ("b", 1300), ("a", 1300), ("c", 1600)):
        later(advert(1, price, source=source))
    assert plan_everything_again(home) == 0
    assert owed(home) == [("new", 1500), ("price_drop", 1400), ("price_drop", 1300)]


def test_small_drops_add_up_to_the_threshold(home, later):
    subscribe(home, min_drop=0.1)
    for price in (1000, 960, 920, 900, 880):
        later(advert(1, price))
    assert [(row.old_price, row.price) for row in rows(home, deliveries)] == [(None, 1000), (1000, 900)]


def test_a_price_that_swings_is_told_once(home, later):
    subscribe(home, events=["price_drop"])
    for price in (1500, 1400, 1500, 1400):
        later(advert(1, price))
    assert owed(home) == [("price_drop", 1400)]


def test_a_change_of_currency_is_no_drop(home, later):
    subscribe(home)
    later(advert(1, 1500))
    later(advert(1, 1200, currency="GBP"))
    assert owed(home) == [("new", 1500)]


def test_removed_means_that_the_last_listing_has_gone(home, later, clock):
    subscribe(home, events=["removed"])
    first = later(advert(1))
    second = later(advert(1, source="b"), same_home_as=first)
    third = later(advert(1, source="c"), same_home_as=first)
    take_down(home, first)
    assert owed(home) == []
    take_down(home, second, third)
    assert plan_everything_again(home) == 0
    assert owed(home) == [("removed", 1500)]


def test_a_repost_is_back_on_the_market_and_a_new_spell_is_new(home, later, clock):
    subscribe(home, events=FOLLOWED_EVENTS)
    first = later(advert(1))
    take_down(home, first)
    repost = later(advert(2), same_home_as=first)
    later(advert(1))
    take_down(home, first, repost)
    clock.advance(days=90)
    later(advert(1))
    assert plan_everything_again(home) == 0
    assert [kind for kind, _ in owed(home)] == ["new", "removed", "back", "removed", "new"]


def test_a_home_that_returns_cheaper_is_a_drop_to_a_search_that_ignores_returns(home, later):
    subscribe(home, events=["new", "price_drop"])
    take_down(home, later(advert(1)))
    take_down(home, later(advert(1)))
    later(advert(1, 1300))
    assert owed(home) == [("new", 1500), ("price_drop", 1300)]


def test_a_card_marked_as_let_never_alerts(home, later):
    subscribe(home)
    later(advert(1), then_plan=False)
    later(advert(1, 1200, availability="gone"))
    assert owed(home) == []


def test_what_was_told_survives_a_merge(home, later):
    subscribe(home)
    first, second = later(advert(1)), later(advert(1, source="b"))
    later(advert(1, 1400, source="b"))
    survivor = property_of(home, first)
    with home.db.write() as connection:
        move_listings(connection, {second: survivor})
    later(advert(1, 1400))
    assert plan_everything_again(home) == 0
    assert owed(home) == [("new", 1500), ("new", 1500), ("price_drop", 1400)]


def test_details_reach_a_strict_search_and_repeat_nothing(home, later):
    loose = subscribe(home, NOWHERE + "1", name="loose", filters={"min_bedrooms": 2})
    strict = subscribe(home, NOWHERE + "2", name="strict", filters={"min_bedrooms": 2, "strict": True})
    later(advert(1))
    later(advert(1, bedrooms=2), via="detail")
    told = [(row.search_id, row.unknown) for row in rows(home, deliveries)]
    assert told == [(loose.id, ["bedrooms"]), (strict.id, [])]


def test_a_search_is_not_told_of_what_came_before_it(home, later, clock):
    subscribe(home, name="other", filters={"max_price": 1})
    later(advert(1))
    clock.advance(minutes=1)
    subscribe(home)
    assert plan_everything_again(home) == 0


def test_a_watch_hears_only_of_homes_in_its_feeds(home, later):
    with home.db.write() as connection:
        delft, lagos = (
            add_feed(connection, f"https://{n}.example/", n, home.now(), trusted=False) for n in "dl"
        )

    def shown(feed, *adverts, **options):
        listing_id = later(*adverts, then_plan=False, **options)
        with home.db.write() as connection:
            note_shown(home, connection, feed, [listing_id], home.now())
        plan(home)
        return listing_id

    search = subscribe(home, feed_ids=[delft.id])
    elsewhere = shown(lagos, advert(1, 900))
    shown(lagos, advert(3, 700))
    shown(delft, advert(2, 1500))
    assert owed(home) == [("new", 1500)]
    shown(delft, advert(1, 900, source="b"), same_home_as=elsewhere)
    assert owed(home) == [("new", 1500), ("new", 900)]
    with home.db.read() as connection:
        assert [one.facts[0] for one in current_matches(connection, search)] == [
            "€1,500 a month",
            "€900 a month",
        ]


def test_a_followed_property_is_followed_through_a_merge(home, later):
    followed, twin = later(advert(1)), later(advert(1, source="b"))
    later(advert(2))
    subscribe(home, property_id=property_of(home, followed))
    survivor = property_of(home, twin)
    with home.db.write() as connection:
        move_listings(connection, {followed: survivor})
    later(advert(1, 1400, source="b"), advert(2, 1000), advert(3))
    take_down(home, followed, twin)
    assert [kind for kind, _ in owed(home)] == ["price_drop", "removed"]


def test_changes_to_searches_in_another_process_take_effect(home, make_home, clock, later):
    elsewhere = make_home(clock=clock)
    search = subscribe(elsewhere, filters={"max_price": 1000})
    later(advert(1, 1500))
    assert subscribe(elsewhere, NOWHERE + "2", filters={"min_price": 1200}).id == search.id
    later(advert(2, 900), advert(3, 1600))
    with elsewhere.db.write() as connection:
        remove_search(connection, search.owner_id, "mine")
    later(advert(4, 1700))
    assert [(row.price, row.destination_id) for row in rows(home, deliveries)] == [(1600, 2)]
