from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

from doorstep.demo.market import Market

NOW = datetime(2026, 6, 1, tzinfo=UTC)
DAY = timedelta(days=1)


def test_a_moment_is_the_same_however_it_is_reached():
    stepped = Market(seed=7, size=60)
    for days in range(40, 0, -1):
        stepped.live(NOW - days * DAY)
    assert stepped.live(NOW) == Market(seed=7, size=60).live(NOW)
    assert stepped.live(NOW) != Market(seed=8, size=60).live(NOW)


def test_it_has_about_the_size_asked_for_with_one_to_three_adverts_a_home():
    listings = Market(size=1000).live(NOW)
    assert 880 < len(listings) < 1120
    assert len({listing.id for listing in listings}) == len(listings)
    assert set(Counter(listing.property.id for listing in listings).values()) == {1, 2, 3}


def test_adverts_are_cut_go_under_offer_end_in_every_way_and_return():
    listings = list(Market().listings_between(NOW - 90 * DAY, NOW))
    assert {listing.outcome for listing in listings} == {"let", "sold", "withdrawn"}
    assert any(listing.price_at(listing.ends) < listing.price_at(listing.starts) for listing in listings)
    assert any(listing.availability_at(NOW) == "under_offer" for listing in listings)
    assert max(Counter(listing.id for listing in listings).values()) == 2


def test_rents_follow_place_size_and_time():
    market, rents = Market(size=1500), defaultdict(list)
    for moment in (NOW, NOW + 1500 * DAY):
        for _, listing in market.listings(moment):
            if listing.transaction == "rent":
                for group in (listing.neighbourhood, listing.bedrooms, None):
                    rents[moment == NOW, group].append(listing.price)
    assert median(rents[True, "Jordaan"]) > median(rents[True, "Osdorp"])
    assert median(rents[True, 3]) > median(rents[True, 1])
    assert median(rents[False, None]) > median(rents[True, None])


def test_changes_leave_the_past_alone():
    market = Market(size=0)
    listing = market.add("keyring", NOW, price=1500, bedrooms=3)
    market.reprice(listing, NOW + DAY, 1400)
    market.remove(listing, NOW + 2 * DAY)
    seen = [
        [(each.price, each.bedrooms) for _, each in market.listings(NOW + n * DAY)] for n in (-1, 0, 1, 2)
    ]
    assert seen == [[], [(1500, 3)], [(1400, 3)], []]
