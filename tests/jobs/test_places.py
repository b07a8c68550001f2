"""Listings that an earlier release placed wrongly, and the keys that it gave out."""

import pytest

from doorstep.alerts.searches import current_matches, list_searches, save_search
from doorstep.jobs.places import place_moves_stage, place_stage
from doorstep.places import new_place
from doorstep.places.stored import current_keys, place_keys, save_places
from doorstep.search.filters import Filters
from doorstep.stage import work_now
from doorstep.store import work
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.places import places
from doorstep.store.users import operator_id
from tests.support.alerting import subscribe
from tests.support.listings import make_listing, rows, store

LONDON, CHICAGO = {"city": "London", "country": "GB"}, {"city": "Chicago", "country": "US"}
# What a listing said, the chain that it was given, and the key that it should have.
MISPLACED = [
    ({"neighbourhood": "Kensington", **LONDON}, "gb/London/Kensington", "gb/london/kensington"),
    ({"neighbourhood": "Kennington", **LONDON}, "gb/London/Kensington", "gb/london/kennington"),
    ({"neighbourhood": "CHI - Uptown", **CHICAGO}, "us/Chicago/CHI", "us/chicago/uptown"),
    ({"neighbourhood": "CHI - Loop", **CHICAGO}, "us/Chicago/CHI", "us/chicago/loop"),
    ({"city": "Plagwitz", "postcode": "04229", "country": "DE"}, "de/Plagwitz", "de/leipzig/plagwitz"),
    ({"city": "München", "country": "DE"}, "de/München", "de/munchen"),
    ({"city": "Tartu", "neighbourhood": "Karlova", "country": None}, "zz/Tartu/Karlova", "ee/tartu/karlova"),
    ({"address": "1 Test St, Portland, OR 97201", "country": "US"}, "us/Portland", "us/portland-or"),
    ({"address": "2 Test St, Portland, ME 04101", "country": "US"}, "us/Portland", "us/portland"),
    ({"address": "3 Test St, Portland, ME 04101", "country": "US"}, "us/Portland", "us/portland"),
]
MOVED = {
    "us/chicago/chi": "us/chicago",
    "de/plagwitz": "de/leipzig/plagwitz",
    "zz/tartu": "ee/tartu",
    "zz/tartu/karlova": "ee/tartu/karlova",
    "de/munchen": "de/munchen",
    "us/portland": "us/portland",
}


@pytest.fixture
def upgraded(installation):
    ids = store(installation, *(make_listing(n, currency="EUR", **one[0]) for n, one in enumerate(MISPLACED)))
    with installation.db.write() as connection:
        connection.execute(places.delete())
        for listing_id, (said, chain, _) in zip(ids, MISPLACED, strict=True):
            key, *names = chain.split("/")
            for name in names:
                place = new_place(key, name)
                save_places(connection, [place], learned=True)
                key = place.key
            as_before = {"place_key": key, "places": names[::-1], "country": said["country"]}
            connection.execute(listings.update().filter_by(id=listing_id).values(as_before))
            connection.execute(properties.update().filter_by(lead_listing_id=listing_id).values(as_before))
        owner = operator_id(connection, installation.now())
        for key in MOVED:
            save_search(connection, owner, key, Filters(places=(key,)), [], now=installation.now())
    return installation, owner


async def test_listings_are_put_right_silently_and_old_keys_lead_on(upgraded):
    installation, owner = upgraded
    before = rows(installation, events)
    for _ in range(2):  # as after a stop half-way
        await installation.writing(work.enqueue, "place", [0], installation.now())
        await work_now(installation, place_stage(installation), 0)
        assert [row.place_key for row in rows(installation, listings)] == [one[2] for one in MISPLACED]
    assert {row.place_key for row in rows(installation, properties)} == {one[2] for one in MISPLACED}
    assert rows(installation, events) == before
    with installation.db.read() as connection:
        assert {old: place_keys(connection, [old])[0] for old in MOVED} == MOVED
        assert current_keys(connection, MOVED) == [*MOVED.values()]
        assert {one.name: one.filters.places[0] for one in list_searches(connection, owner)} == MOVED


async def test_a_district_that_was_saved_before_the_first_crawl_is_followed_to_where_it_nests(installation):
    with installation.db.read() as connection:
        asked = place_keys(connection, ["Winterhude"])
    owner = subscribe(installation, filters={"places": asked}).owner_id
    where = {
        "address": "Weg 4, Winterhude, Nord, Hamburg",
        "city": "Hamburg",
        "country": "DE",
    }
    store(installation, make_listing(**where))
    await work_now(installation, place_moves_stage(), 0)
    assert [row.place_key for row in rows(installation, listings)] == ["de/hamburg/nord/winterhude"]
    with installation.db.read() as connection:
        [search] = list_searches(connection, owner)
        assert len(current_matches(connection, search)) == 1
