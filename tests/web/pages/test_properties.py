import csv
import io
import json
from datetime import date, timedelta

import pytest

from doorstep.match import rulings
from doorstep.store.schema.alerts import searches
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

HOSTILE = "\"'><script>alert(1)</script><img src=x onerror=alert(1)>"
DUTCH = {"country": "NL", "city": "Amsterdam", "bedrooms": 2, "area_m2": 60}


@sqlite_only
async def test_a_portals_text_and_urls_never_become_markup(site):
    texts = dict.fromkeys(("title", "description", "agent", "address", "postcode", "energy_class"), HOSTILE)
    links = {"url": "javascript:alert(1)", "photos": ["javascript:alert(1)", f"https://p.example/{HOSTILE}"]}
    bad = texts | links | DUTCH | {"attributes": {HOSTILE: HOSTILE}, "latitude": 52.37, "longitude": 4.89}
    store(site.installation, make_listing(source=HOSTILE, **bad))
    store(site.installation, make_listing(price=1400, source=HOSTILE, **bad))
    admin, box = Visitor(site, "admin"), "south=52&north=53&west=4&east=5"
    for path in ("/homes", "/homes/1", f"/map/homes?{box}", "/searches/new?property_id=1", "/sources"):
        page = await admin.open(path)
        assert "script>alert" in page.text() or page.css_first("[name=name]").attributes["value"] == HOSTILE
        assert not page.css("script:not([src]), [onerror], [href^=javascript], [src^=javascript]"), path


@sqlite_only
async def test_a_home_shows_its_features_with_the_words_that_decided(site):
    said = {"features": {"pets": False, "lift": True}, "feature_words": {"pets": "<b>Geen</b> huisdieren"}}
    store(
        site.installation, make_listing(total_cost=1740, available_until=date(2027, 3, 31), **said, **DUTCH)
    )
    page = await Visitor(site, "member").open("/homes/1")
    shown = {one.css_first("dt").text(): one.css_first("dd").text() for one in page.css("dl > div")}
    assert (shown["Pets allowed"], shown["Lift"]) == ("No<b>Geen</b> huisdieren", "Yes")
    assert "1.740" in shown["Total a month"] and "2027" in shown["Free until"]
    assert "Garden" not in shown


@sqlite_only
@pytest.mark.parametrize(
    ("country", "currency", "price", "shown"),
    [
        ("NL", "EUR", 1850, "€ 1.850"),
        ("FR", "EUR", 1850, "1 850 €"),
        ("GB", "GBP", "92.5", "£92.50"),
        ("NG", "NGN", 45_000_000, "₦45,000,000"),
        ("AE", "AED", 95_000, "AED95,000"),
        ("IN", "INR", 12_500_000, "₹1,25,00,000"),
        (None, None, 1850, "1,850"),
        ("NL", "EUR", None, "Price not given"),
    ],
)
async def test_a_price_is_written_as_its_country_writes_it(site, country, currency, price, shown):
    store(
        site.installation, make_listing(price=price, currency=currency, country=country, transaction="sale")
    )
    member = Visitor(site, "member")
    assert await member.texts("/homes", ".price") == [shown]
    assert await member.texts("/homes/1", ".asking .price") == [shown]


async def test_marks_are_each_users_own_and_outlast_a_merge_and_its_undoing(site):
    ids = store(
        site.installation, make_listing(1, title="One"), make_listing(2, 900, title="Two", source="other")
    )
    me, other = Visitor(site, "member"), Visitor(site, "member", "other@example.com")
    await me.send("/homes/1/note", note="First")
    await me.send("/homes/2/note", note="Second")
    await me.send("/homes/2/mark", favourite="true")
    assert await me.texts("/homes?show=favourites", ".card h2") == ["Two"]
    assert await other.texts("/homes?show=favourites", ".card h2") == []
    assert await other.texts("/homes/2", "textarea") == [""]

    with site.installation.db.write() as db:
        rulings.merge(db, site.installation, ids, by="test")
    assert await me.texts("/homes/2", "textarea") == ["First Second"]
    assert len(await me.texts("/homes?show=favourites", ".card")) == 1
    with site.installation.db.write() as db:
        rulings.undo(db, site.installation)
    assert await me.texts("/homes/1", "textarea") == ["First"]
    assert await me.texts("/homes?show=favourites", ".card h2") == ["Two"]


async def test_a_hidden_home_leaves_the_list_the_map_and_the_export(site):
    pin = {"latitude": 52.37, "longitude": 4.89, "geo_precision": "exact"}
    store(
        site.installation, make_listing(1, title="Kept", **pin), make_listing(2, 4000, title="Hidden", **pin)
    )
    store(site.installation, make_listing(3, title="Gone", availability="gone"))
    me = Visitor(site, "member")
    await me.send("/homes/2/mark", hidden="true")
    assert await me.texts("/homes", ".card h2") == ["Kept"]
    assert await me.texts("/homes?show=hidden", ".card h2") == ["Hidden"]
    clusters = (await me.client.get("/map/clusters?south=52&north=53&west=4&east=5")).json()
    assert [one["property_id"] for one in clusters] == [1]
    exported = (await me.client.get("/homes/export")).content.decode("utf-8-sig")
    assert [row["title"] for row in csv.DictReader(io.StringIO(exported))] == ["Kept"]
    await me.send("/homes/2/mark", hidden="false")
    assert len(await me.texts("/homes", ".card")) == 2


async def test_only_a_standing_cut_is_called_one(site):
    me = Visitor(site, "member")
    for price, badges in ((2000, []), (1800, ["Cut by 10%"]), (1900, [])):
        store(
            site.installation,
            make_listing(price=price, listed_at=site.installation.now() - timedelta(days=5)),
        )
        assert await me.texts("/homes", ".card .badge") == badges


@sqlite_only
async def test_an_unknown_or_ambiguous_place_says_what_to_type(site):
    me = Visitor(site, "member")
    assert "No place is called 'Qqqq'" in (await me.open("/homes?places=Qqqq", 422)).text()
    assert "Centrum, Amsterdam" in (await me.open("/homes?places=Centrum", 422)).text()
    suggested = (await me.open("/places/suggestions?typed=jorda")).css("option")
    assert [option.attributes["value"] for option in suggested] == ["Jordaan, Amsterdam"]


@sqlite_only
async def test_a_town_that_has_no_homes_yet_is_suggested_and_can_be_searched(site):
    me = Visitor(site, "member")
    suggested = (await me.open("/places/suggestions?typed=portland")).css("option")
    assert [option.attributes["value"] for option in suggested][:2] == ["Portland, OR", "Portland, ME"]
    store(site.installation, make_listing(1, **DUTCH))
    page = await me.open("/homes?places=Portland, ME")
    assert "us/portland-me" in page.html


async def test_the_market_keeps_rents_and_sales_apart(site):
    me = Visitor(site, "member")
    assert await me.texts("/market", ".empty h2") == ["No figures yet"]
    rents = [make_listing(n, 1000 + 100 * n, **DUTCH | {"area_m2": 30 + 20 * n}) for n in range(7)]
    store(site.installation, *rents, make_listing(9, 500_000, transaction="sale", **DUTCH))
    assert (await me.texts("/market", ".stat dd"))[0].startswith("€ 1.300€")
    assert (await me.texts("/market?terms=sale-EUR", ".stat dd"))[0] == "–Too few homes to tell"
    assert await me.texts("/market?place=nl", "td a") == ["Amsterdam"]
    assert await me.texts("/market?place=nl/nowhere", ".empty h2") == ["No figures for this place"]
    assert await me.texts("/market?compare=nowhere&bedrooms=9&terms=x&span=month", "h1") == ["Amsterdam"]


async def test_an_export_has_the_order_of_the_list(site):
    sizes = {"a": (1200, 80), "b": (900, None), "c": (None, 40), "d": (1500, 60)}
    for name, (price, area) in sizes.items():
        store(site.installation, make_listing(name, price, title=name, area_m2=area))
    member = Visitor(site, "member")
    for query, order in (("sort=cheapest", "badc"), ("sort=dearest&min_area=50", "dab"), ("", "dcba")):
        exported = (await member.client.get(f"/homes/export?format=jsonl&{query}")).text.splitlines()
        assert [json.loads(line)["title"] for line in exported] == list(order)
        assert await member.texts(f"/homes?{query}", ".card h2") == list(order)


async def test_chips_write_prices_as_cards_do_where_there_is_one_currency(site):
    store(site.installation, make_listing(1, 1500, country="NL", city="Amsterdam"), make_listing(2, 3000))
    member = Visitor(site, "member")
    assert await member.texts("/homes?max_price=1500", ".card .price") == ["€ 1.500 / month"]
    assert await member.texts("/homes?max_price=1500", ".chip") == ["Up to € 1.500"]

    store(site.installation, make_listing(3, 900, country="GB", city="London", currency="GBP"))
    assert await member.texts("/homes?max_price=1500", ".chip") == ["Up to 1,500"]
    assert await member.texts("/homes?max_price=1500&places=London", ".chip") == ["London", "Up to £1,500"]


@pytest.mark.parametrize(("given", "later"), [("", "Up to 2,000"), ("Near work", "Near work")])
async def test_a_search_that_is_named_after_its_filters_follows_them(site, given, later):
    member = Visitor(site, "member")
    await member.send("/searches", name=given, max_price="1500", events="new")
    name = (await member.open("/searches/1")).css_first("[name=name]").attributes["value"] or ""
    await member.send("/searches/1", name=name, max_price="2000", events="new")
    assert [search.name for search in rows(site.installation, searches)] == [later]


@sqlite_only
async def test_a_missing_home_is_called_a_home(site):
    assert "There is no home 999." in (await Visitor(site, "member").open("/homes/999", 404)).text()
