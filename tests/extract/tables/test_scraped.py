"""Files in the shapes that scrapers, pandas and agencies' systems save."""

import csv
import io
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.tables import read_table, table_options, table_page
from doorstep.extract.tables.text import clean
from doorstep.model import DoorstepError, Hints


def written(rows):
    out = io.StringIO()
    csv.writer(out).writerows([rows[0], *(row.values() for row in rows)])
    return out.getvalue().encode()


def read(*rows, country=None, transaction=None, **options):
    hints = Hints(country=country, transaction=transaction)
    return table_page(written(rows), "dump.csv", hints, table_options(**options))


def read_json(document):
    return table_page(json.dumps(document).encode(), "dump.json").listings


def values(listing, expected):
    return {name: getattr(listing, name) for name in expected}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        # What a selector found, as Python prints it.
        ({"price": r"['\n ', '€ 1.250', ' per month']"}, {"price": 1250, "price_period": "month"}),
        ({"price": "('€ 900',)", "beds": "[3]", "area": "[nan]"}, {"price": 900, "bedrooms": 3}),
        ({"address": "['Singel 1', 'Amsterdam']"}, {"address": "Singel 1, Amsterdam"}),
        ({"title": r"b'Caf\xc3\xa9'", "x": "['a', 'b']"}, {"title": "Café", "attributes": {"x": "a, b"}}),
        ({"title": "[New] loft [let]"}, {"title": "[New] loft [let]"}),
        ({"price": "2 800 złdo negocjacji"}, {"price": 2800, "currency": "PLN"}),
        ({"bathrooms": "> 10"}, {"bathrooms": None, "attributes": {"bathrooms": "> 10"}}),
        ({"Unnamed: 0": "7", "web-scraper-order": "169-1"}, {"attributes": {}}),
        ({"beds": "-1"}, {"bedrooms": None, "attributes": {"beds": "-1"}}),
        ({"beds": "Studio - 2 Beds", "size": "500 - 1,100 sq ft"}, {"bedrooms": 0, "area_m2": 46.45}),
        ({"numberOfRooms": "2", "areaInSquareMeters": "50"}, {"rooms": 2, "area_m2": 50}),
        # Paths.
        ({"latLong/latitude": "30.2", "latLong/longitude": "-97.7"}, {"latitude": 30.2, "longitude": -97.7}),
        ({"hdpData/homeInfo/homeType": "CONDO", "addressCity": "Austin"}, {"city": "Austin"}),
        ({"agent/city": "Leeds", "garage.size": "20", "beds/baths": "3/2"}, {"city": None, "area_m2": None}),
        ({"Price/Sqft": "500", "price/sqft": "500"}, {"area_m2": None}),
        ({"area": "70", "lotAreaValue": "2", "lotAreaUnit": "acres"}, {"area_m2": 70, "plot_m2": 8093.71}),
        (
            {
                "numPhotos": "2",
                "photos/0/url": "https://x.example/a.jpg",
                "photos/1/url": "https://x.example/b.jpg",
            },
            {"photos": ["https://x.example/a.jpg", "https://x.example/b.jpg"]},
        ),
        ({"link": "Flat", "link-href": "https://x.example/flat/123456"}, {"external_id": "123456"}),
        # Positions.
        ({"geometry": "POINT (4.88 52.36)"}, {"latitude": 52.36, "longitude": 4.88}),
        ({"location": "52.36, 4.88"}, {"latitude": 52.36, "address": None}),
        ({"lng_lat": "[4.88, 52.36]"}, {"latitude": 52.36}),
        ({"coordinates": "[4.88, 52.36]"}, {"latitude": None}),
        # Columns that are known by their values.
        ({"x": "3 bedroom house with a garden"}, {"title": "3 bedroom house with a garden", "bedrooms": 3}),
        ({"x": "3 bedroom house to let", "y": "2 bedroom flat to let"}, {"title": None}),
        ({"Property": "14 High Street"}, {"address": "14 High Street"}),
        ({"Agency office": "14 High Street"}, {"address": None}),
        ({"Negotiation": "rent"}, {"transaction": "rent"}),
        ({"address": "1 Oak St", "city": "Seattle", "location": "Fremont"}, {"neighbourhood": "Fremont"}),
        ({"type": "Flat for rent"}, {"transaction": "rent"}),
        ({"url": "https://x.example/for-sale/123456-rental-income"}, {"transaction": "sale"}),
        # What a title says, and what it only mentions.
        ({"title": "3 rooms, balcony, garage"}, {"property_type": None, "rooms": 3}),
        ({"title": "Garage near the station"}, {"property_type": "parking"}),
        ({"title": "5 bedroom with a room for staff"}, {"property_type": None}),
        ({"title": "Room in a 4 bed house"}, {"property_type": "room"}),
        ({"title": "1,200sqm land"}, {"plot_m2": 1200}),
        ({"title": "House on 1,200sqm"}, {"plot_m2": None, "area_m2": None}),
        # Placeholders.
        ({"price": "1", "area": "1"}, {"price": None, "attributes": {"price": "1", "area": "1"}}),
        ({"beds": "0", "baths": "0"}, {"bedrooms": None, "bathrooms": None}),
        ({"beds": "0", "type": "house"}, {"bedrooms": None}),
        ({"beds": "0", "baths": "1", "type": "flat"}, {"bedrooms": 0}),
    ],
)
def test_a_row(cells, expected):
    [listing] = read({"description": "", "price": "900"} | cells).listings
    assert values(listing, expected) == expected


@pytest.mark.parametrize(
    ("country", "cells", "address"),
    [
        ("NL", {"straat": "Singel", "huisnummer": "12.0", "toevoeging": "A"}, "Singel 12A"),
        ("NL", {"straat": "Singel", "huisnummer": "12", "toevoeging": "3"}, "Singel 12-3"),
        ("DE", {"Straße": "Lindenstraße 7", "Hausnr.": "7"}, "Lindenstraße 7"),
        ("DE", {"Straße": "Lindenstraße", "Hausnr.": "0"}, "Lindenstraße"),
        ("GB", {"No": "14", "Street": "High Street", "Flat no": "2"}, "14 High Street, unit 2"),
        ("GB", {"No": "1", "Street": "High Street"}, "High Street"),  # it numbers the rows
        ("GB", {"Address 1": "Oak House", "Address 2": "Mill Lane"}, "Oak House, Mill Lane"),
        ("GB", {"Address": "Mill Lane", "Unit": "m2"}, "Mill Lane"),
        ("BR", {"endereco": "Rua Olinto, 10", "suite": "2"}, "Rua Olinto, 10"),  # bedrooms with a bathroom
        ("US", {"street": "1962661.0"}, None),
    ],
)
def test_an_address_is_joined_from_its_columns(country, cells, address):
    assert read({"price": "900"} | cells, country=country).listings[0].address == address


def test_a_column_of_flags_is_no_part_of_the_address():
    rows = [{"address": f"{n} Mill Lane", "apt": n % 2, "road": "paved"} for n in range(1, 12)]
    assert read(*rows).listings[0].address == "1 Mill Lane"


def test_a_postcode_gets_its_leading_zero_back():
    row = {"price": "900", "zip": "4109.0"}
    assert [read(row, country=code).listings[0].postcode for code in ("DE", "AU")] == ["04109", "4109"]


def test_the_search_page_is_not_the_listing():
    rows = [
        {"Page_URL": "https://x.example/sale/leeds", "Title_URL": f"https://x.example/home/{n}"}
        for n in (123456, 123457)
    ]
    assert [one.external_id for one in read(*rows).listings] == ["123456", "123457"]


@pytest.mark.parametrize(
    ("country", "area", "m2"), [(None, 1000, 92.9), (None, 93, 93), ("US", 93, 93), ("DE", 1000, 1000)]
)
def test_areas_with_no_unit_are_judged_by_their_bedrooms(country, area, m2):
    [listing] = read({"size": area, "beds": 2, "plot": area}, country=country).listings
    assert (listing.area_m2, listing.plot_m2) == (m2, m2)


def test_a_price_that_is_another_column_over_the_area_is_not_the_price():
    row = {"Amount": "42 Lac", "Price": "8400", "Carpet Area": "500 sqft"}
    assert read(row, country="IN").listings[0].price == 4_200_000
    assert read(row | {"Amount": "9000"}, country="IN").listings[0].price == 8400


def test_prices_that_lack_their_scale_are_not_read(caplog):
    rows = [{"title": "Flat", "price": 39.5 + n} for n in range(20)]
    assert read(*rows, country="IN").listings[0].price is None
    assert "'price (thousands)'" in caplog.text
    assert read(*rows, country="IN", mapping=["price=price"]).listings[0].price == Decimal("39.5")
    assert read(*rows, country="IN", columns="title,price (lakhs)").listings[0].price == 3_950_000


def test_figures_that_no_advert_means_are_rejected():
    flat = {"type": "flat", "price": "€ 900", "area": "50"}
    found = read(
        flat | {"price": "€ 99999999999"}, flat | {"area": "60000"}, flat | {"price": "Rp 99999999999"}
    )
    assert [one.reason for one in found.rejects] == [
        "price cannot be 99999999999 EUR",
        "area_m2 cannot be 60000 for one apartment",
    ]


def test_rents_and_sale_prices_may_have_a_column_each():
    found = read({"id": 1, "Price": 250000, "Rent pcm": ""}, {"id": 2, "Price": 0, "Rent pcm": 900}).listings
    assert [(one.price, one.transaction) for one in found] == [(250000, "sale"), (900, "rent")]


def test_a_transaction_column_chooses_between_two_prices_of_one_row():
    assert read({"rent": 600, "total price": 650000, "transaction": "sale"}).listings[0].price == 650000


def test_what_all_rows_share_is_no_reference():
    assert read(*({"price": 900 + n, "mls": "SDCA"} for n in range(6))).listings[0].reference is None


def test_among_rents_a_price_on_request_is_a_rent():
    found = read({"id": 1, "price": "€ 900 per month"}, {"id": 2, "price": "Price on request"})
    assert [one.transaction for one in found.listings] == ["rent", "rent"]


def test_a_city_makes_neighbourhoods_of_a_few_repeated_names():
    rows = [{"location": name, "price": 900} for name in ("Krzyki", "Fabryczna") * 2]
    [placed, *_] = read(*rows, city="Wrocław").listings
    assert (placed.neighbourhood, placed.city) == ("Krzyki", "Wrocław")
    assert read(*rows).listings[0].neighbourhood is None


HOME = {"id": "77", "title": "House", "price": 450000, "bedrooms": 3}
DETAILS = {
    "priceHistory": [{"id": n, "price": 470000, "date": "2024-01-01"} for n in range(4)],
    "photos": [{"url": "https://x.example/a.jpg", "title": "Front"}],
}


@pytest.mark.parametrize("document", [HOME, HOME | DETAILS, {"77": HOME | DETAILS}, {"data": HOME | DETAILS}])
def test_one_listing_is_not_mistaken_for_a_table_of_its_details(document):
    assert [(one.external_id, one.price) for one in read_json(document)] == [("77", 450000)]


def test_a_search_is_not_mistaken_for_one_listing():
    document = {"title": "Search", "url": "https://x.example", "city": "Leeds", "results": [HOME, HOME]}
    assert [one.price for one in read_json(document)] == [450000, 450000]


@pytest.mark.parametrize(
    "document",
    [
        [{"_id": n, "_source": HOME} for n in range(3)],
        [{"page": 1, "results": [HOME, HOME]}, {"page": 2, "results": []}, {"page": 3, "results": [HOME]}],
        {"model": {"entries": [{"entry": [{"realEstate": HOME}] * 3}]}},
    ],
)
def test_listings_are_found_inside_envelopes_and_pages_of_results(document):
    assert [(one.title, one.price) for one in read_json(document)] == [("House", 450000)] * 3


def test_json_lists_of_one_value_and_of_labelled_facts():
    facts = [{"key": "m", "name": "Size", "value": {"label": "48 m²"}}, {"label": "Lift", "value": "yes"}]
    [listing] = read_json([{"price": [1.125], "currency": "KWD", "rooms": ["2"], "params": facts}])
    assert (listing.price, listing.rooms, listing.area_m2) == (Decimal("1.125"), 2, 48)
    assert listing.attributes == {"params.Lift": "yes"}


@pytest.mark.parametrize("kind", ["Feature", "FEATURE"])
def test_a_feature_is_known_by_its_shape_and_its_point_may_have_exponents(kind):
    text = '{"type": "?", "geometry": {"coordinates": [-4.9E0, 5.2e+01]}, "properties": {"price": 9}}'
    text = text.replace("?", kind)
    found = table_page(f"{text},\n{text},\n".encode(), "dump.json").listings
    assert [(one.price, one.latitude, one.longitude) for one in found] == [(9, 52, -4.9)] * 2


def test_json_under_a_comment_names_the_cause():
    with pytest.raises(DoorstepError, match="no comment"):
        table_page(b'// exported today\n{"id": 1, "price": 900}\n', "dump.jsonl")


def test_every_column_is_shown_with_its_field():
    table = read_table(written([{"": 0, "price": 900, "Lat/Long": "51.2, -0.5"}]), "dump.csv")
    assert [column.field for column in table.columns] == ["ignore", "price", "position"]


@settings(max_examples=60)
@given(st.lists(st.text("ab \\'\"é,", min_size=1, max_size=6).map(lambda text: f"x{text}x"), max_size=4))
def test_a_printed_list_reads_as_its_items(items):
    assert clean(repr(items), ", ") == clean(json.dumps(items), ", ") == ", ".join(items)
