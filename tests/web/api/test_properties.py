import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.history.properties import create_properties
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.model import UsageError
from doorstep.search import maps, scope
from doorstep.search.filters import Filters
from doorstep.search.words import as_text, with_text
from doorstep.store.cursors import Position, read_cursor, write_cursor
from tests.support.api import answer, every_item, refusal
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only


def stock(installation, count):
    """Homes with ties and gaps in every value that can be sorted by. Property n is advert n."""
    chance = random.Random(1)
    listings = [
        make_listing(
            n,
            chance.choice([None, 900, 1200, 1500]),
            transaction=chance.choice(["rent", "sale", None]),
            area_m2=chance.choice([None, 40, 55.5]),
            description=chance.choice(["Quiet garden flat", "Flat with a roof garden", "Café below"]),
            latitude=52.3 + chance.random() / 10,
            longitude=4.8 + chance.random() / 10,
            geo_precision="neighbourhood" if n % 10 == 0 else "exact",
        )
        for n in range(1, count + 1)
    ]
    ids = store(installation, *listings, match=False)
    with installation.db.write() as db:
        create_properties(db, [[n] for n in ids])
    return dict(zip(ids, listings, strict=True))


async def found(client, path="/properties", **params):
    return [item["id"] for item in await every_item(client, path, **params)]


async def test_every_order_pages_through_each_home_once(site):
    properties, member = stock(site.installation, 20), site.person()
    orders = {
        "newest": lambda n: -n,
        "cheapest": lambda n: (0, properties[n].price, n) if properties[n].price else (1, 0, -n),
        "dearest": lambda n: (-(properties[n].price or 0), -n),
        "largest": lambda n: (-(properties[n].area_m2 or 0), -n),
    }
    for sort, key in orders.items():
        for path in ("/properties", "/listings"):
            assert await found(member, path, sort=sort, limit=6) == sorted(properties, key=key), (path, sort)


@pytest.mark.parametrize("limit", [1, 2, 10])
async def test_prices_are_in_order_within_each_currency(site, limit):
    member = site.person()
    prices = [(900, "USD"), (1000, "EUR"), (None, "EUR"), (1100, "USD"), (800, "EUR"), (5, None), (7, None)]
    store(
        site.installation, *(make_listing(n, price, currency=code) for n, (price, code) in enumerate(prices))
    )
    for sort, expected in (
        ("cheapest", [800, 1000, 900, 1100, 5, 7]),
        ("dearest", [1100, 900, 1000, 800, 7, 5]),
    ):
        items = await every_item(member, "/listings", sort=sort, limit=limit)
        assert [one["price"] for one in items] == [*expected, None]


@sqlite_only
async def test_an_amount_is_a_number_or_as_people_type_it(site):
    member = site.person()
    store(site.installation, make_listing(1, 1_000_000), make_listing(2, 1_300_000))
    for amount, count in (("1.250k", 1), ("1,250,000", 1), ("1300000.125", 2)):
        assert len(await found(member, "/listings", max_price=amount)) == count


@pytest.mark.parametrize("few", [2000, 0], ids=["through the index", "row by row"])
async def test_text_and_box_give_the_same_homes_either_way(site, monkeypatch, few):
    monkeypatch.setattr(scope, "FEW", few)
    properties, member = stock(site.installation, 20), site.person()
    for typed, starts in {
        "GARDEN": "QF",
        '"roof garden"': "F",
        "flat -roof": "Q",
        "cafe": "C",
        "gard": "QF",
        '"gard"': "",
        "flat - roof": "Q",
        "flat –roof": "Q",
        "flat -ro*": "Q",
        "flat -ro": "QF",
    }.items():
        expected = {n for n, one in properties.items() if one.description[0] in starts}
        assert set(await found(member, q=typed)) == set(await found(member, "/listings", q=typed)) == expected
    south = {n for n, one in properties.items() if one.latitude <= 52.35}
    assert set(await found(member, bbox="4,52,5,52.35", sort="cheapest", limit=4)) == south


@pytest.mark.parametrize("few", [2000, 0], ids=["through the index", "row by row"])
async def test_places_and_sources_give_the_same_homes_either_way(site, monkeypatch, few):
    monkeypatch.setattr(scope, "FEW", few)
    where = [("Amsterdam", "Jordaan"), ("Amsterdam", None), ("Utrecht", None), (None, None)]
    for n, (city, neighbourhood) in enumerate(where, 1):
        store(
            site.installation,
            make_listing(n, 900 * n, source=f"p{n}", country="NL", city=city, neighbourhood=neighbourhood),
        )
    member = site.person()
    assert await found(member, places="Jordaan", sort="cheapest") == [1, 2, 4]
    assert await found(member, places=["Jordaan", "Amsterdam"], strict=True, sort="cheapest") == [1, 2]
    assert await found(member, sources=["p2", "p3"], sort="cheapest") == [2, 3]


async def test_text_search_follows_edits_and_takes_any_text(site):
    member, endless = site.person(), random.Random(1).randbytes(4000).hex()
    store(site.installation, make_listing(title="Houseboat"), via="detail")
    store(site.installation, make_listing(title="Töölö penthouse", description=endless), via="detail")
    assert [await found(member, q=word) for word in ("houseboat", "toolo")] == [[], [1]]
    for typed in ('a" OR "b', "NEAR(x y)", "a*b:c", "x\x01y", "x'; --", "100%_", "\\x"):
        assert await found(member, q=typed) == []


async def test_removed_homes_are_found_by_their_words_too(site):
    stock(site.installation, 20)
    member = site.person()
    first, *rest = await found(member, q="garden")
    with site.installation.db.write() as db:
        sighting = Sighting(via="check", at=site.installation.now())
        remove_listings(db, site.installation, {first: Proof("let", "HTTP 410")}, sighting)
    for path in ("/properties", "/listings"):
        for status, expected in {"active": rest, "removed": [first], "any": [first, *rest]}.items():
            assert await found(member, path, q="garden", status=status) == expected


async def test_a_page_is_not_shifted_by_newcomers(site, clock):
    stock(site.installation, 4)
    member = site.person()
    first = answer(await member.get("/properties", params={"limit": 2}))
    clock.advance(hours=1)
    store(site.installation, make_listing("late"))
    assert await found(member, cursor=first["next_cursor"]) == [2, 1]
    refusal(await member.get("/properties", params={"cursor": first["next_cursor"], "sort": "largest"}), 422)


async def test_nearby_is_ordered_by_true_distance(site):
    spots = [(52.0, 5.0 + n / 200) for n in (3, 0, 9, 1, 1, 40)]
    store(
        site.installation,
        *(make_listing(n, area_m2=20 * 2**n, latitude=y, longitude=x) for n, (y, x) in enumerate(spots)),
    )
    near = await every_item(site.person(), "/properties/nearby", latitude=52, longitude=5, km=5, limit=2)
    assert [one["distance_km"] for one in near] == [0, 0.342, 0.342, 1.027, 3.081]
    assert len({one["id"] for one in near}) == 5


async def test_the_map_counts_every_home_and_samples_a_crowd(site, monkeypatch):
    stock(site.installation, 256)
    member, view = site.person(), {"bbox": "4.8,52.3,4.9,52.4", "across": 4}
    exact = answer(await member.get("/properties/map", params=view))
    assert (exact["homes"], exact["estimated"]) == (256, False)
    assert len(exact["clusters"]) <= 2 * 5 * 5
    assert sum(one["homes"] for one in exact["clusters"] if one["approximate"]) == 25
    assert all((one["homes"] == 1) == (one["property_id"] is not None) for one in exact["clusters"])
    monkeypatch.setattr(scope, "FEW", 10)
    monkeypatch.setattr(maps, "SAMPLE", 64)
    sampled = answer(await member.get("/properties/map", params=view))
    assert (sampled["homes"], sampled["estimated"]) == (256, True)
    assert not any(one["property_id"] for one in sampled["clusters"])


async def test_a_home_has_one_history_across_its_adverts(site, clock):
    installation, member, reviewer = site.installation, site.person(), site.person("reviewer")
    [first] = store(installation, make_listing(1, 1500, title="<script>"))
    clock.advance(days=10)
    store(installation, make_listing(1, 1400), make_listing(2, 1450, source="other"))
    decision = {"listing_a": 1, "listing_b": 2, "verdict": "same"}
    decided = answer(await reviewer.post("/review/decisions", json=decision), 201)
    shown = answer(await member.get("/properties/2"))
    assert (shown["id"], shown["price"], shown["days_on_market"], len(shown["listings"])) == (1, 1400, 10, 2)
    kinds = [event["kind"] for event in answer(await member.get("/properties/2/history"))]
    assert kinds == ["listed", "price_changed", "listed"]
    answer(await reviewer.delete(f"/review/decisions/{decided['id']}"), 204)
    with installation.db.write() as db:
        remove_listings(
            db, installation, {first: Proof("let", "410")}, Sighting(via="check", at=installation.now())
        )
    assert [await found(member, status=status) for status in ("active", "removed", "any")] == [
        [2],
        [1],
        [2, 1],
    ]
    events = await every_item(member, "/events", source="portal", kinds=["removed", "listed"], limit=1)
    assert [event["kind"] for event in events] == ["removed", "listed"]


@sqlite_only
async def test_an_unchanged_answer_is_not_sent_again(site):
    member = site.person()
    known = {"If-None-Match": (await member.get("/properties")).headers["ETag"]}
    assert answer(await member.get("/properties", headers=known), 304) is None
    refusal(await site.anonymous.get("/properties", headers=known), 401)
    store(site.installation, make_listing())
    assert len(answer(await member.get("/properties", headers=known))["items"]) == 1


@sqlite_only
async def test_a_mistaken_query_is_refused_and_not_ignored(site):
    member = site.person()
    for query in (
        *("max_prise=1", "limit=0", "max_price=nan", "min_price=2&max_price=1", "places=Xyzzyq", "q=%00"),
        *("near=91,0,1", "near=0,181,1", "polygon=1,1;2,2", "bbox=5,52,4,53", "cursor=x"),
    ):
        refusal(await member.get(f"/properties?{query}"), 422)
    refusal(await member.get("/properties/nearby?latitude=91&longitude=0"), 422)
    refusal(await member.get("/properties/1?fields=price"), 422)
    refusal(await member.post("/searches", json={"name": "x", "filters": {"max_prise": 1}}), 422)


@given(st.text(max_size=40))
def test_any_text_is_a_cursor_or_a_clear_error(text):
    try:
        assert read_cursor("newest", text) is None
    except UsageError as error:
        assert "cursor" in str(error)


@given(st.none() | st.integers(-(2**62), 2**62) | st.floats(-1e15, 1e15), st.integers(1, 2**62))
def test_a_cursor_comes_back_as_it_was(value, row_id):
    assert read_cursor("id", write_cursor("id", Position(value, row_id))) == (value, row_id)


@given(st.text('abc -–"“”*', max_size=30))
def test_a_search_box_loses_no_letter(typed):
    filters = with_text(Filters(), typed)
    assert set(filter(str.isalpha, "".join(filters.words + filters.without_words))) == set(
        filter(str.isalpha, typed)
    )
    assert with_text(Filters(), as_text(filters.words)).words == filters.words
