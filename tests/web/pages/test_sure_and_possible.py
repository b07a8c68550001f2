"""The list, its count, the map, the API and the exports agree on what is sure and what is possible."""

import csv
import io
from decimal import Decimal

import pytest

from doorstep.exports.datasets import open_dataset
from doorstep.history.placement import reapply_places
from doorstep.history.properties import create_properties
from doorstep.market import update_market
from doorstep.market.valuation import refresh_estimates
from doorstep.search import scope
from doorstep.search.filters import Filters
from doorstep.store.schema.history import listings
from doorstep.store.schema.market import estimates
from tests.support.alerting import see
from tests.support.api import answer, every_item
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

JORDAAN = {"country": "NL", "city": "Amsterdam", "neighbourhood": "Jordaan", "bedrooms": 2, "area_m2": 70}
HOMES = [
    {"price": 1700},
    {"price": 1200, "bedrooms": None},
    {"price": 1500},
    {"price": None, "neighbourhood": None},
    {"price": 1000, "bedrooms": None, "rooms": 1},
    {"price": 9000, "currency": "USD"},
    {"price": 1100, "city": "Groningen", "neighbourhood": None},
    {"price": 600, "features": {"swap": True}},
    {"price": 1600, "area_m2": None},
]
ASKED = {"places": "Jordaan", "max_price": "1800,-", "min_bedrooms": "2", "min_area": "60 m²"}
CHEAPEST_FIRST = [(3, []), (1, []), (2, ["bedrooms"]), (9, ["area"]), (4, ["neighbourhood", "price"])]


def apart(installation, adverts):
    """Advert n is property n."""
    ids = store(installation, *adverts, match=False, via="file", silent=True)
    with installation.db.write() as connection:
        create_properties(connection, [[n] for n in ids])


def stock(installation):
    apart(
        installation, [make_listing(n, title=f"Home {n}", **JORDAAN | one) for n, one in enumerate(HOMES, 1)]
    )


@pytest.mark.parametrize("limit", [1, 2, 3, 24])
async def test_the_api_lists_sure_matches_and_then_possible_ones(site, limit):
    stock(site.installation)
    member = site.person()
    for path in ("/properties", "/listings"):
        items = await every_item(member, path, **ASKED, sort="cheapest", limit=limit)
        assert [(one["id"], one["unknown"]) for one in items] == CHEAPEST_FIRST
    assert answer(await member.get("/properties/count", params=ASKED)) == {"sure": 2, "possible": 3}


@sqlite_only
async def test_the_page_its_map_and_its_export_agree(site):
    stock(site.installation)
    member, query = Visitor(site, "member"), "&".join(f"{name}={value}" for name, value in ASKED.items())
    assert await member.texts(f"/homes?{query}", ".results h1") == ["2 homes and 3 possible"]
    page = await member.open(f"/homes?{query}&sort=cheapest")
    assert [one.text(strip=True) for one in page.css(".cards h2")] == [
        *("Home 3", "Home 1", "Possible matches", "Home 2", "Home 9", "Home 4")
    ]
    said = [f"Not known: {', '.join(unknown)}" for _, unknown in CHEAPEST_FIRST if unknown]
    assert [one.text() for one in page.css(".not-known")] == said
    box = "south=52&north=54&west=4&east=7"
    assert sorted(await member.texts(f"/map/homes?{query}&{box}", ".not-known")) == sorted(said)
    pins = (await member.client.get(f"/map/clusters?{query}&{box}")).json()
    assert (sum(pin["homes"] for pin in pins), sum(pin["possible"] for pin in pins)) == (5, 3)
    exported = (await member.client.get(f"/homes/export?{query}&sort=cheapest")).content.decode("utf-8-sig")
    listed = [
        (row["property_id"], "bedrooms" in row["unknown"]) for row in csv.DictReader(io.StringIO(exported))
    ]
    assert listed == [("3", False), ("1", False), ("2", True), ("9", False), ("4", False)]


@sqlite_only
async def test_the_possible_matches_have_one_heading_across_pages(site):
    apart(site.installation, [make_listing(n, bedrooms=2 if n < 24 else None) for n in range(50)])
    member, address, headings = Visitor(site, "member"), "/homes?min_bedrooms=2", []
    while address:
        page = await member.open(address)
        headings.append(len(page.css(".possible-matches")))
        address = (more := page.css_first(".more")) and more.attributes["href"]
    assert headings == [0, 1, 0]


def test_an_export_says_what_is_not_known_and_has_swaps_unless_it_is_a_search(installation):
    stock(installation)

    def exported(name, **filters):
        with open_dataset(installation, name, Filters(**filters), flat=False) as table:
            return [(row["external_id"], row.get("unknown")) for row in table.rows]

    for name in ("listings", "properties"):
        assert exported(name, max_price=1050) == [("5", []), ("4", ["price"])]
        assert exported(name, features=("swap",)) == [("8", None)]
        assert len(exported(name)) == len(exported(name, sources=("portal",))) == len(HOMES)


async def test_a_home_on_a_shunned_source_stays_if_another_has_it(site):
    first = see(site.installation, make_listing(1, source="paywalled"))
    see(site.installation, make_listing(2, source="open"), same_property_as=first)
    see(site.installation, make_listing(3, source="paywalled"))
    assert [
        one["id"] for one in await every_item(site.person(), "/properties", without_sources="paywalled")
    ] == [1]


@pytest.mark.parametrize("few", [2000, 0], ids=["through the index", "row by row"])
async def test_the_search_box_finds_what_a_card_shows(site, monkeypatch, few):
    monkeypatch.setattr(scope, "FEW", few)
    canal = {
        "address": "Prinsengracht 12",
        "postcode": "1015 DK",
        "description": "Warmwasserbereitungsanlage",
    }
    other = {"country": "NL", "city": "Utrecht", "postcode": "3511AB", "property_type": "studio"}
    apart(site.installation, [make_listing(1, **JORDAAN | canal), make_listing(2, **other)])
    member = site.person()
    for expected, texts in {
        1: ("Jordaan", "amsterdam jordaan", "Prinsen", "1015", "1015DK", '"Warmwasserbereitungsanlage"'),
        2: ("3511 AB", "3511ab", "Studio", "utr"),
    }.items():
        for typed in texts:
            assert [one["id"] for one in await every_item(member, "/properties", q=typed)] == [expected], (
                typed
            )


@sqlite_only
async def test_placing_a_listing_again_renews_its_words_and_keeps_its_description(site):
    installation, text = site.installation, "Een licht huis aan de gracht. " * 5
    apart(installation, [make_listing(1, description=text, **JORDAAN)])
    [stored] = rows(installation, listings)
    with installation.db.write() as connection:  # as an earlier release left it
        connection.execute(listings.update().values(words=stored.words.partition("|")[2]))
    reapply_places(installation)
    assert [one["description"] for one in await every_item(site.person(), "/listings", q="jordaan")] == [text]


@pytest.mark.parametrize("kind", ["swap", "wanted"])
async def test_swaps_and_wanted_adverts_move_no_statistic_and_no_estimate(site, kind):
    installation = site.installation
    offers = [make_listing(n, 2000, **JORDAAN) for n in range(25)]
    others = [make_listing(f"x{n}", 400, features={kind: True}, **JORDAAN) for n in range(40)]
    apart(installation, offers + others)
    update_market(installation)
    refresh_estimates(installation)
    [*_, week] = answer(await site.person().get("/market", params={"place": "nl/amsterdam"}))
    assert (week["active"], week["p25"]) == (25, 2000)
    assert {row.estimate for row in rows(installation, estimates)} == {Decimal(2000)}
