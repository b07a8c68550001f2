"""What is decided once for a file, and columns that are known by their values."""

import io
import random
from datetime import date

import openpyxl
import pytest

from doorstep.extract.tables import read_table, table_options
from doorstep.model import DoorstepError, Hints, Listing
from doorstep.places import locate
from tests.support import workbooks


def table(*lines, name="dump.csv", mapping=(), **hints):
    return read_table("\n".join(lines).encode(), name, Hints(**hints), table_options(mapping=mapping))


def read(fields, *lines, **options):
    records = list(table(*lines, **options).records())
    assert all(isinstance(one, Listing) for one in records), records
    found = [tuple(getattr(one, name) for name in fields.split()) for one in records]
    return found if " " in fields else [value for (value,) in found]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["price;lat;lon", "640000;50.06;19.94", "710000;50.07;19.91"], ("PL", "PLN", "sale")),
        (["price;address", "1400;Kade 1, Utrecht", "1250;Dijk 2, Zwolle"], ("NL", "EUR", "rent")),
        (["price;address", "$2,100;Elm Street, Toronto, ON M5V 2T6"], ("CA", "CAD", "rent")),
        (["price;city", "$ 18,000;Monterrey", "$ 22,000;Zapopan"], ("MX", "MXN", "rent")),
        (["precio;ciudad", "$ 450.000.000;Bogotá"], ("CO", "COP", "sale")),
        (["price;city", "$1,900;Birmingham", "$2,300;Richmond", "$2,000;Portland"], ("US", "USD", "rent")),
        (["price;area;city", "83000;70;Cluj-Napoca", "60000;45;Timisoara"], ("RO", "EUR", "sale")),
        (["price;area;city", "2900;70;Cluj-Napoca", "1900;45;Timisoara"], ("RO", "RON", "rent")),
        (["price;k2", "900;Dortmund", "800;Bremen", "950;Dresden"], ("DE", "EUR", "rent")),
        (["price;city", "25000元;Taipei", "18000元;Kaohsiung"], ("TW", "TWD", "rent")),
        (["price;title", "£310,000;Terrace with a garden"], ("GB", "GBP", "sale")),
        (["price;title", "310000;Terrace with a garden"], (None, None, None)),
        (["price;city", "60000000;Ibadan", "45000000;Enugu"], ("NG", "NGN", None)),  # or a year's rent
    ],
)
def test_the_rows_tell_the_country_currency_and_transaction(lines, expected):
    assert set(read("country currency transaction", *lines)) == {expected}


def test_what_was_decided_is_said_with_its_reason():
    assert table("price;lat;lon", "640000;50.06;19.94", "710000;50.07;19.91").decisions == (
        "the country is PL (from the coordinates, place names)",
        "prices with no currency are in PLN",
        "homes are for sale (from the size of the prices)",
    )


def test_a_currency_option_tells_the_country():
    assert read("country", "price;district", "90000000;Ikoyi", currency="NGN") == ["NG"]


def test_options_overrule_what_the_rows_suggest():
    lines = "price;city", "640000;Gdansk"
    found = read("country currency transaction", *lines, country="DE", currency="USD", transaction="rent")
    assert found == [("DE", "USD", "rent")]


def test_a_file_of_several_countries_is_given_none():
    lines = "price;city", "300000;Rotterdam", "900000;Gdansk", "5000000;Brno"
    assert read("country currency", *lines) == [("NL", "EUR"), ("PL", "PLN"), ("CZ", "CZK")]


def test_rows_past_the_sample_may_be_abroad_or_for_sale():
    lines = "price;city", *["1200;Rotterdam"] * 200, "900000;Gdansk"
    assert read("country transaction", *lines)[-2:] == [("NL", "rent"), ("PL", "sale")]


def test_small_prices_in_a_file_of_sales_are_no_rents():
    assert read("transaction", "price;city", "350;Utrecht", name="for_sale.csv") == [None]


def priced(city, per_m2):
    return "city;area;price", *(f"{city};{area};{area * per_m2:.1f}" for area in range(40, 140, 4))


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        (priced("Utrecht", 5.5), {}, (220, None)),
        (priced("Utrecht", 5.5), {"transaction": "sale"}, (220_000, "sale")),
        (priced("Utrecht", 5.5), {"name": "for_sale.csv"}, (220_000, "sale")),
        (priced("Utrecht", 5.5), {"name": "for_rent.csv"}, (220, "rent")),
        (priced("Utrecht", 21), {}, (840, "rent")),
        (priced("Leipzig", 7), {}, (280, "rent")),
        (priced("Pune", 0.9), {"transaction": "sale"}, (3_600_000, "sale")),
        (priced("Kazan", 0.2), {"transaction": "sale"}, (8_000_000, "sale")),
        (priced("Kazan", 0.2), {}, (None, None)),
        (
            ("city;area;price", *(f"Utrecht;{n};{900 - n}" for n in range(40, 70))),
            {"transaction": "sale"},
            (None, "sale"),
        ),
    ],
)
def test_the_price_per_square_metre_tells_rents_from_shortened_prices(lines, options, expected):
    assert read("price transaction", *lines, **options)[0] == expected


@pytest.mark.parametrize(
    ("written", "country", "shown"),
    [("Thane", "IN", "Thane"), ("Hà Nội", "VN", "Hà Nội"), ("gdansk", "PL", "Gdańsk")],
)
def test_a_city_keeps_the_spelling_that_it_is_properly_given(written, country, shown):
    [listing] = table("price;city", f"900;{written}", country=country).records()
    locate(listing)
    assert listing.city == shown


def test_rows_with_no_town_are_in_that_of_the_others():
    lines = "price;address", *(f"900;Kade {n}, Rotterdam" for n in range(8)), "950;Dijk 4"
    assert read("city", *lines)[-1] == "Rotterdam"
    assert read("city", *lines, *["900;Dijk 1, Utrecht"] * 3)[8] is None


@pytest.mark.parametrize(
    ("lines", "hints"),
    [
        (["price;area;unitPrice", "300;60;50000", "450;75;60000", "520;130;40000"], {}),
        (["price;price_unit;title", "300;万;a", "450;万;b", "520;万;c"], {"country": "CN"}),
        (["price;title", "300;a", "450;b", "520;c"], {"country": "CN", "transaction": "sale"}),
    ],
)
def test_prices_in_ten_thousands(lines, hints):
    assert read("price", *lines, **hints) == [3_000_000, 4_500_000, 5_200_000]


@pytest.mark.parametrize(
    ("lines", "fields", "expected"),
    [
        (["title;Maximum Price;Minimum Price", "a;900000;700000"], "price", [700_000]),
        (["title;price;per", "a;450;per week", "b;1900;per month"], "price_period", ["week", "month"]),
        (["title;Weekly Rent", "a;450"], "price price_period", [(450, "week")]),
        (["title;price", "a;-1", "b;Priceonrequest", "c;900"], "price", [None, None, 900]),
        (
            ["title;price", "a;â‚¬Â 500", "b;\ufffd 600", "c;475"],
            "price currency",
            [(n, "EUR") for n in (500, 600, 475)],
        ),
        (["price;street;approx_location", "900;Lipová;false"], "address", ["Lipová"]),
        (
            ["price;city;district", "900;Lyon;0", "950;0;Vaise"],
            "city neighbourhood",
            [("Lyon", None), (None, "Vaise")],
        ),
        (["price;city;district", "900;Houston;HOU - Montrose"], "neighbourhood", ["Montrose"]),
        (
            ["price;street;locality", "9000 Kč;Lipová;Lipová, Žabovřesky, Brno"],
            "neighbourhood city",
            [("Žabovřesky", "Brno")],
        ),
        (["Kira;Oda Sayısı", "9.000 TL;1 + 0", "12.000 TL;1 + 1"], "bedrooms", [0, 1]),
        (["price;Bedrooms", "900;3 rooms"], "bedrooms rooms", [(3, None)]),
        (
            [
                "price;size;title",
                "CHF 800;16;Rue du Lac 21 - Chambre meublée dans une colocation pour les étudiants",
            ],
            "bedrooms",
            [None],
        ),
        (["price;size", "900;22x75 sq ft", "950;8,5 × 10 m²"], "area_m2", [153.29, 85]),
        (["Giá;Diện tích", "2 tỷ 600 triệu;40", "850 triệu;30"], "price", [2_600_000_000, 850_000_000]),
        (["title;price", "a;₹1 crore 20 lakh", "b;₹45 lakh - 60 lakh"], "price", [12_000_000, 4_500_000]),
        (["전용면적;거래금액(만원)", "84;61,500"], "price", [615_000_000]),
        (["x_price;x_rooms;x_type;bedrooms;title", "900;3;flat;2;a"], "price rooms", [(900, 3)]),
        (["price;city;Nieghborhood", "900;Lyon;Vaise"], "neighbourhood", ["Vaise"]),
        (["price;title", "900;4 Mill Road, Cork"], "address", ["4 Mill Road, Cork"]),
        (["price;title", "900;2 bed flat, Mill Road"], "address", [None]),
        (["price;title", "900;2 bed flat, 64 m²", "950;3 bed house, 600 m²"], "area_m2", [64, None]),
        (["price;size", *["900;80"] * 5, "950;10,000"], "area_m2", [80] * 5 + [10_000]),
    ],
)
def test_a_column_is_judged_by_its_values(lines, fields, expected):
    assert read(fields, *lines) == expected


def test_a_bare_date_is_when_the_advert_appeared_unless_all_share_it():
    days = read("listed_at", "price;date", "900;22-10-2024", "950;26-09-2024")
    assert [one.date() for one in days] == [date(2024, 10, 22), date(2024, 9, 26)]
    assert read("listed_at", "price;date", "900;22-10-2024", "950;22-10-2024") == [None, None]


def test_an_area_under_an_unknown_header_rises_with_rooms_and_price():
    chance = random.Random(1)
    homes = [(beds, 25 * beds + chance.randrange(10, 30)) for beds in [1, 2, 3, 4] * 5]
    lines = [f"{area * 14};{beds};{chance.randrange(20, 90)};{area}" for beds, area in homes]
    assert read("area_m2", "price;bedrooms;qa;qb", *lines, country="ES") == [area for _, area in homes]
    kept = read("area_m2", "price;bedrooms;qa;qb", *lines, country="ES", mapping=["qb=attributes"])
    assert set(kept) == {None}


def test_a_row_number_gives_way_to_the_url():
    lines = (f"{n};900;https://portal.example/{7000 + n}" for n in (1, 2, 3))
    assert read("external_id", "id;price;url", *lines) == ["7001", "7002", "7003"]


def test_what_is_decided_for_a_file_changes_no_id():
    header, row = "price;title;city", "210000;Kerrostalo 2h + kk;Espoo"
    alone = read("external_id rooms", header, row)[0]
    abroad = read("external_id rooms", header, row, "1;a;Rotterdam", "2;b;Gdansk")[0]
    assert (alone[1], abroad[1]) == (2, None)
    assert alone[0] == abroad[0]


def test_a_workbook_with_a_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active.append(["title", "price"])
    book.active["CQ1048576"] = "x"
    book.save(file := io.BytesIO())
    with pytest.raises(DoorstepError, match="column CQ and row 1,048,576"):
        read_table(file.getvalue(), "flats.xlsx")


@pytest.mark.parametrize(
    ("write", "far"),
    [(workbooks.ods, (1_048_575, 90)), (workbooks.xlsb, (1_048_575, 90)), (workbooks.xls, (65_535, 1000))],
)
def test_a_far_cell_is_refused_in_every_format(write, far):
    cells = {(0, 0): "title", (0, 1): "price", (1, 0): "Flat", (1, 1): "900"}
    assert [one.price for one in read_table(write(cells), "flats").records()] == [900]
    with pytest.raises(DoorstepError, match="far outside"):
        read_table(write(cells | {far: "x"}), "flats")
