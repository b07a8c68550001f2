import csv
import io
import json
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.tables import read_table, table_options, table_page
from doorstep.model import DoorstepError, Hints, Listing, UsageError
from doorstep.model.cells import guarded
from doorstep.model.listing import split_content_id
from doorstep.model.plain import plain_listing
from tests.support.refusals import refused_in_terminal


def page(text, hints=Hints(), name="dump.csv", **options):
    return table_page(text.encode(), name, hints, table_options(**options))


def column(text, field, hints=Hints(), **options):
    return [getattr(listing, field) for listing in page(text, hints, **options).listings]


def mapping(text):
    return {column.header: column.field for column in read_table(text.encode(), "dump.csv").columns}


def test_reads_a_table_in_its_own_language():
    text = "Angebote März\n\nTITEL;Kaltmiete;Wohnfläche;Zimmer;Heizung\n"
    text += 'Altbau;"<b>1.250,50&nbsp;€</b>";62,5;2,5;Gas\n'
    (listing,) = page(text, Hints(country="DE")).listings
    assert replace(listing, external_id=None) == Listing(
        source="dump",
        title="Altbau",
        price=Decimal("1250.50"),
        currency="EUR",
        price_period="month",
        transaction="rent",
        rooms=2.5,
        area_m2=62.5,
        country="DE",
        attributes={"Heizung": "Gas"},
        row=1,
    )


def test_values_correct_and_complete_the_headers():
    text = "Area,Type,x,y,Old price,z\nYaba,For rent,₦2.5m,85 sqm,₦3m,https://homes.example/flat/1\n"
    assert mapping(text) == {
        "Area": "neighbourhood",
        "Type": "transaction",
        "x": "price",
        "y": "area_m2",
        "Old price": None,
        "z": "url",
    }


@pytest.mark.parametrize(
    ("header", "cell", "field", "value"),
    [
        ("Price (Lakhs)", "39.07", "price", 3_907_000),
        ("Price (Lakhs)", "1.2 Cr", "price", 12_000_000),
        ("price_in_millions", "1.250", "price", 1_250_000),
        ("Rent p/m", "900", "price", 900),
        ("price", "1.225e+006", "price", 1_225_000),
        ("predicted_price", "900", "price", None),
        ("total_sqft", "1000 - 1200", "area_m2", 92.9),
        ("area", "2 acres", "plot_m2", 8093.71),
        ("size", "2 BHK", "bedrooms", 2),
        ("n_bathrooms", "2", "bathrooms", 2),
        ("city", "\x1b[32mTo\u0308o\u0308lo\u0308\x1b[0m", "city", "Töölö"),
        ("url", "/flat/1234567-markt", "external_id", "1234567"),
    ],
)
def test_cells_as_scrapers_write_them(header, cell, field, value):
    assert column(f"title,{header}\nx,{cell}\n", field) == [value]


def test_a_row_of_units_belongs_to_the_header_and_a_note_is_no_listing():
    found = page("id,title,price,area\n-,,GBP,sq ft\n1,Flat,900,1000\nExported on Monday\n")
    assert [(one.row, one.currency, one.area_m2) for one in found.listings] == [(1, "GBP", 92.9)]
    assert [reject.row for reject in found.rejects] == [2]


def test_a_url_that_all_rows_share_is_not_their_identity():
    ids = column("url,price\n" + "https://homes.example/search/delft,900\n" * 6, "external_id")
    assert len(set(ids)) == 6


def test_the_transaction_chooses_between_two_price_columns():
    text = "sale price,rent\n200000,900\n"
    assert column(text, "price", Hints(transaction="rent")) == [900]
    assert column(text, "price", Hints(transaction="sale")) == [200_000]


def test_map_overrides_the_mapping():
    text = "title,price,ask,note\nFlat,1,900,x\n"
    (listing,) = page(text, mapping=["ASK=price", "note=ignore"]).listings
    assert (listing.price, listing.attributes) == (900, {"price": "1"})
    with pytest.raises(UsageError, match="The columns are: title, price, ask, note"):
        page(text, mapping=["cost=price"])
    with pytest.raises(UsageError, match="HEADER=FIELD"):
        page(text, mapping=["ask=cost"])


def test_a_file_with_no_header_names_the_option():
    with refused_in_terminal(DoorstepError, "--columns"):
        page("12,Flat,900 €,50 m²\n13,House,1900 €,150 m²\n")


def test_a_column_has_one_decimal_mark():
    assert column("title;area\na;85.125\nb;62.5\n", "area_m2") == [85.12, 62.5]
    assert column("title;area\na;85.125\nb;62,5\n", "area_m2") == [85125, 62.5]
    assert column("title;price\na;1.250\nb;900\n", "price") == [1250, 900]


def test_an_ambiguous_number_names_its_line_and_the_option():
    text = "title;plot size\na;900\n\nb;12.500\n"
    with refused_in_terminal(DoorstepError, r"Row 4: '12\.500' in column 'plot size'.*--decimal"):
        page(text)
    assert column(text, "plot_m2", decimal=",") == [900, 12500]


def test_a_column_has_one_date_order():
    text = "title,available from\na,03/04/2025\n"
    assert column(f"{text}b,03/25/2025\n", "available_from")[0] == date(2025, 3, 4)
    assert column(f"{text}b,25/03/2025\n", "available_from")[0] == date(2025, 4, 3)
    assert column(text, "available_from", date_order="mdy") == [date(2025, 3, 4)]
    with refused_in_terminal(DoorstepError, r"Row 2: '03/04/2025'.*--date-order"):
        page(text)


def test_only_impossible_or_unreadable_values_reject_a_row():
    rows = [
        "a,900,2",
        "b,Price on request,n/a",
        "c,350/sqm,not stated",
        "d,-5,1",
        "e,9x9,1",
        "f,900,800",
        "Total,1795,",
    ]
    found = page("id,price,bedrooms\n" + "\n".join(rows))
    assert [(listing.row, listing.price) for listing in found.listings] == [(1, 900), (2, None), (3, None)]
    assert [reject.row for reject in found.rejects] == [4, 5, 6, 7]
    reject = found.rejects[1]
    assert (reject.source, reject.external_id) == ("dump", "e")
    assert reject.values == {"id": "e", "price": "9x9", "bedrooms": "1"}
    assert reject.reason == "price cannot be read as price: '9x9'"


def test_rows_with_no_id_get_one_that_survives_a_price_change():
    before = column("title,price\nFlat for € 900,900\nHouse,5\nHouse,6\n", "external_id")
    after = column("title,price\nHouse,7\nFlat for € 850,850\n", "external_id")
    assert after == [before[1], before[0]]
    key, _ = split_content_id(before[1])
    assert [split_content_id(name) for name in before[1:]] == [(key, 1), (key, 2)]
    assert split_content_id("ab-1") is None


def test_the_source_is_the_option_else_the_column_else_the_name():
    text = "source,price\nportal,1\n,2\n"
    assert column(text, "source") == ["portal", "dump"]
    assert column(text, "source", source="mine") == ["mine", "mine"]


def test_geojson_and_nested_keys():
    properties = {
        "price": {"value": 1.125, "currency": "KWD"},
        "size": {"value": 1000, "unit": "sqft"},
        "agent": {"city": "X"},
    }
    feature = {
        "type": "Feature",
        "id": 7,
        "geometry": {"type": "Point", "coordinates": [47.9, 29.3]},
        "properties": properties,
    }
    (listing,) = page(json.dumps({"type": "FeatureCollection", "features": [feature]})).listings
    assert (listing.external_id, listing.latitude, listing.longitude) == ("7", 29.3, 47.9)
    assert (listing.price, listing.currency, listing.area_m2) == (Decimal("1.125"), "KWD", 92.9)
    assert (listing.city, listing.attributes) == (None, {"agent.city": "X"})


def test_a_broken_json_line_is_one_reject():
    found = page('{"price": 1}\n{"price": \n{"price": 3}\n', name="dump.jsonl")
    assert ([listing.row for listing in found.listings], [reject.row for reject in found.rejects]) == (
        [1, 3],
        [2],
    )


EXPORTED = Listing(
    source="homes.example",
    external_id="007",
    title="=3 bedroom <b>house</b>",
    description="n/a\n'two'  lines",
    price=Decimal("1.125"),
    currency="KWD",
    country="US",
    area_m2=85.125,
    floor=-1,
    furnished=False,
    places=["A, B", "C"],
    photos=["https://homes.example/1,2.jpg"],
    available_from=date(2025, 3, 4),
    listed_at=datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC),
    features={"pets": False, "lift": True},
    feature_words={"lift": "Lift"},
    attributes={"Lift": True, "price": 3, "Note": "-x"},
    row=1,
)


def test_a_json_export_reads_back_unchanged():
    record = plain_listing(EXPORTED) | {"property_id": 4, "status": "active"}
    assert page(json.dumps(record), name="out.jsonl").listings == [EXPORTED]


def test_a_csv_export_reads_back_unchanged():
    record = plain_listing(EXPORTED)
    record |= {f"attributes.{name}": value for name, value in record.pop("attributes").items()}
    cells = [
        guarded(value) if isinstance(value, str) else "" if value is None else json.dumps(value)
        for value in record.values()
    ]
    out = io.StringIO()
    csv.writer(out).writerows([record, cells])
    assert page(out.getvalue()).listings == [EXPORTED]


HEADERS = ["title", "price", "area", "bedrooms", "listed", "lat", "photos", "url", "floor"]
CELLS = st.lists(st.sampled_from([*"0159.,-/€e<[\"' ", "m²", "2025", "9" * 30, "http://"]), max_size=6).map(
    "".join
)


@settings(max_examples=60)
@given(st.lists(st.lists(CELLS, min_size=8, max_size=8), max_size=6))
def test_every_row_becomes_one_listing_or_one_reject(rows):
    out = io.StringIO()
    csv.writer(out).writerows([HEADERS, *(["Flat", *row] for row in rows)])
    forced = [f"{header}={field}" for header, field in [("area", "area_m2"), ("lat", "latitude")]]
    found = page(out.getvalue(), decimal=".", date_order="dmy", mapping=forced)
    assert sorted(record.row for record in [*found.listings, *found.rejects]) == list(range(1, len(rows) + 1))


@settings(max_examples=60)
@given(st.binary(max_size=60) | st.text('[]{}":,1a\n', max_size=30).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(content):
    try:
        assert table_page(content, "dump").kind == "table"
    except DoorstepError as error:
        assert str(error).endswith(".")
