"""What a roll says of the property itself, and of its owner's name."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.records.read.both import delinquencies
from doorstep.records.read.names import one_name
from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.summary import summarise
from tests.support.records import table


def sheet_of(headers, *rows):
    numbered = ((f"A-{at}", *row) for at, row in enumerate(rows, 100))
    return open_roll(table(f"pin,{headers}", *numbered).encode(), "roll.csv", {})


def column(header, *cells):
    return list(read_parcels(sheet_of(header, *zip(cells))))


USES = {
    "house": "Single Family (Non-Mobile Home Park)|1 Family Res|SINGLFAM|SFR|Townhouse|Mobile Home|Res 1 Unit"
    "|Residential - Single Family|Single Family Residence w/ Pool|Residential 1 Family|R1 - ONE-FAMILY",
    "multi_family": "2 Family Res|Triplex|Apts 4-19 Units|MULTI-FAMILY <10 UNITS|Res 2-4 Family|THREE-FAM",
    "condo": "Residential Condo|CONDO-TNHS|Single Family Residence Condominium|Cooperative",
    "land": "Vacant Commercial|Res vac land|Residential Lot|Unimproved|Land|Vacant(Single-family)",
    "commercial": "Office Condo|Warehouse|Mobile Home Park|Mixed Use Apartments|Light Industrial|Hotel/Motel",
    "other": "Church|Public Utility|Agricultural|Condo Common Area|City Owned|Cemetery",
    None: "Residential|Miscellaneous",
}


def test_a_land_use_is_read_from_the_countys_words():
    right = {text: use for use, texts in USES.items() for text in texts.split("|")}
    read = {text: column("Land Use", "Duplex", text)[1].land_use for text in right}
    assert read == right


@pytest.mark.parametrize(("state", "use"), [("MA", "condo"), ("GA", "multi_family"), ("NM", None)])
def test_a_code_means_what_it_does_in_that_state(state, use):
    parcels = read_parcels(sheet_of("Use Code,State", (101, state), (102, state)))
    assert [one.land_use for one in parcels][1] == use


@pytest.mark.parametrize("header", ["Building Value", "Year Built", "Living Area"])
def test_any_sign_of_a_building_makes_a_bare_class_residential(header):
    parcels = read_parcels(sheet_of(f"Class,{header}", ("R", 1950), ("R", 1960)))
    assert [one.land_use for one in parcels] == ["residential"] * 2


@pytest.mark.parametrize(("state", "code"), [("NJ", 2), ("MI", 401)])
def test_a_code_for_all_homes_is_settled_by_their_number_or_else_unknown(state, code):
    sheet = sheet_of("Use Code,Living Units,State", *((code, homes, state) for homes in (1, 3, "")))
    assert [one.land_use for one in read_parcels(sheet)] == ["house", "multi_family", None]


def test_residential_is_settled_by_its_homes_and_its_building_or_else_reported():
    rows = [("Residential", *row) for row in ((1, 9000), (3, 9000), ("", 0), ("", ""), ("", 9000))]
    sheet = sheet_of("Class,Living Units,Building Value", *rows)
    uses = [one.land_use for one in read_parcels(sheet)]
    assert uses == ["house", "multi_family", "land", None, "residential"]
    assert "In row 4, its land_use is of no one kind" in summarise(sheet)["warnings"][-1]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.dates(date(1972, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%Y%m%d", "%m%d%Y", "%y%m%d", "%m%d%y", "%d-%b-%y", "%m/%d/%y", "%d/%m/%Y", "%Y.%m.%d"]),
)
def test_a_sales_date_is_read_in_its_columns_notation(day, form):
    telling = [date(1998, 12, 25), date(2021, 3, 28)]
    found = column("Sale Date", *(one.strftime(form) for one in (day, *telling)))
    assert [one.last_sale_date for one in found] == [day, *telling]


def test_days_that_programs_count_and_dates_that_stand_for_none():
    day = date(2019, 5, 6)
    counts = ((day - date(1899, 12, 30)).days, (day - date(1970, 1, 1)) // timedelta(milliseconds=1))
    found = column("Sale Date", *counts, "1900-01-01", "0", "12/31/1969", "6/7/62")
    assert [one.last_sale_date for one in found] == [day, day, None, None, None, date(1962, 6, 7)]


def test_six_digits_that_could_be_two_dates_are_reported():
    sheet = sheet_of("Sale Date", ("030405",), ("110210",))
    assert [one.last_sale_date for one in read_parcels(sheet)] == [None, None]
    assert "its last_sale_date cannot be read: '030405'" in summarise(sheet)["warnings"][-1]


@pytest.mark.parametrize(("other", "value"), [("1.250.000", 84_000), ("1250.5", 84), ("1250", None)])
def test_a_columns_other_cells_settle_a_full_stop(other, value):
    assert column("Value", "84.000", other)[0].value == value


def test_a_lots_size_is_in_square_feet_whatever_its_column_is_in():
    for cells in (("0.25", "1.125"), ("0,25", "1,125"), ("10890", "49,005"), ("0.25 ac", "49005 sq ft")):
        assert [one.lot_sqft for one in column("Lot Size", *cells)] == [10_890, 49_005]


def test_other_columns_are_kept_by_header_and_whole_numbers_lose_their_point():
    [one] = read_parcels(sheet_of("Flood Zone,Zip,Year Built,Notes", ("AE", "2134.0", "1925.000000", "")))
    assert (one.other_columns, one.postcode, one.year_built) == ({"Flood Zone": "AE"}, "02134", 1925)


@pytest.mark.parametrize(
    ("header", "cells", "amounts"),
    [
        ("AmtDelinqu", ("0.000000", "838.700000", "-12.50"), [Decimal("838.70")]),
        ("Delinquent", ("N", "Y", ""), [None]),
        ("Delq", ("0", "2021", "2019"), [None, None]),
        ("TaxYrsDeli", ("0", "5", "0"), [None]),
        ("Tax Status", ("Active", "Active, Delinquency", "Not delinquent"), [None]),
        ("Tax Status", ("Taxable", "Exempt", "T"), []),
        ("Tax Due", ("0", "838.70", "12.00"), []),
    ],
)
def test_a_roll_says_in_many_ways_that_taxes_are_overdue(header, cells, amounts):
    sheet = sheet_of(header, *zip(cells))
    assert [one.amount for one in delinquencies(sheet, list(read_parcels(sheet)))] == amounts


@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("EXAMPLE CHASE BANK", "NATIONAL ASSOC", " "),
        ("SECRETARY OF THE DEPARTMENT", "OF HOUSING", " "),
        ("SAMPLE PROPERTIES OF", "ELM LLC", " "),
        ("ALDER RENTALS", "HOLDINGS LLC", " "),
        ("ARKWELL ADA S", "TRUSTEE", " "),
        ("SAMPLE TRUST COMPANY", "CUSTODIAN FBO", " "),
        ("ARKWELL ADA S", "BRINDO BRAM", " & "),
        ("SAMPLE HOLDINGS LLC", "EXAMPLE SHOPS INC", " & "),
        ("ARKWELL, ADA", "ARKWELL FAMILY TRUST", " & "),
    ],
)
def test_a_name_that_wraps_stays_one_and_two_owners_stay_two(first, second, gap):
    [one] = read_parcels(sheet_of("Owner1,Owner2,Mail Name 1,Mail Name 2", (first, second) * 2))
    assert one.owner == one.mail_name == first + gap + second


def test_a_sign_for_and_is_written_once_and_a_repeated_line_is_dropped():
    assert one_name("ARKWELL ADA +", "BRAM") == one_name("ARKWELL ADA", "AND BRAM") == "ARKWELL ADA & BRAM"
    assert one_name("ARKWELL ADA M", "ADA M") == "ARKWELL ADA M"
