from datetime import timedelta

import pytest

from doorstep.alerts.destinations import add_destination
from doorstep.exports.lists import open_list
from doorstep.records.lists.saved import find_lists
from doorstep.store.users import operator_id
from tests.support.listings import make_listing, store
from tests.support.records import ROLL, list_of, load, make_list, settle, table
from tests.support.server import server_in_thread


@pytest.fixture
def county(installation):
    def days_ago(days):
        return (installation.now() - timedelta(days=days)).date()

    load(installation, ROLL, "roll")
    sales = [
        ("F1", "10 Alder St", days_ago(5), "active"),
        ("F2", "12 Alder St", days_ago(80), "active"),
        ("F3", "14 Alder St", days_ago(100), "active"),
        ("F4", "16 Alder St", days_ago(5), "active"),
        ("F5", "18 Alder St", days_ago(5), "cancelled"),
        ("F6", "20 Alder St", days_ago(5), "active"),
    ]
    load(installation, table("case,address,date,status", *sales), name="sales.csv")
    load(
        installation,
        table("address,amount", ("12 Alder St", 50), ("12 Alder St", 900), ("14 Alder St", 70)),
        "violation",
    )
    return installation


def lots(installation, rule=None):
    return [int(parcel_id[-1]) for parcel_id in list_of(installation, rule)]


def test_rules_choose_parcels(county):
    expected = {
        "absentee": [2, 3, 5],
        "not absentee": [1],  # the fourth has no mailing address, so nothing is known
        "absentee and foreclosure within 90 days": [2],
        "absentee and foreclosure within 3 months including closed": [2, 5],
        "Out-of-state AND NOT foreclosure": [5],
        "company owner or value >= $200,000": [2, 3, 5],
        "value < 100k and (company_owner or foreclosure)": [4, 5],
        "not (absentee or violation)": [1],
        "at least 2 violations": [2],
        "violation over 60 and no violation over 100": [3],
        "at least 2 signals": [2, 3],
        'town = "Elm Grove" and zip = 45999': [1],
    }
    assert {rule: lots(county, rule) for rule in expected} == expected


def test_a_row_says_why_it_is_there_and_points_to_its_documents(county):
    rows = list_of(county, "(absentee and foreclosure within 90 days) or (value < 95000 and not violation)")
    assert rows["A01 0002"]["why"] == ["absentee owner", "foreclosure F2 of 2025-12-12"]
    assert [document["name"] for document in rows["A01 0002"]["documents"]] == ["sales.csv"]
    assert (rows["A01 0005"]["why"], rows["A01 0005"]["documents"]) == (
        ["value < 95,000", "no open violation"],
        [],
    )


def test_a_parcel_leaves_as_its_signal_ages(county, clock):
    assert lots(county, "foreclosure within 90 days") == [2, 1, 4]
    clock.advance(days=11)
    settle(county)
    assert lots(county) == [1, 4]


def test_listings_link_to_parcels_in_their_own_town(county, clock):
    def listed(name, address, price=90_000):
        return make_listing(
            name, price, address=address, country="US", currency="USD", transaction="sale", price_period=None
        )

    here, there = ", Elm Grove, OH 45999", ", Faraway, TX 79999"
    store(county, listed("a", f"12 Alder Street{here}"), listed("b", f"14 Alder Street{there}"))
    clock.advance(days=40)
    store(county, listed("a", f"12 Alder Street{here}", 80_000), listed("c", f"16 Alder Street{here}"))
    settle(county)
    expected = {"listed": [2, 4], "price cut": [2], "days on market > 30": [2], "days on market <= 30": [4]}
    assert {rule: lots(county, rule) for rule in expected} == expected


def test_a_destination_is_told_once_of_a_property_that_joins(county):
    with server_in_thread() as server:
        url = server.on("/hook", "ok")
        with county.db.write() as connection:
            ids = add_destination(
                connection, operator_id(connection, county.now()), url, county.now(), trusted=True
            )
        make_list(county, "absentee and violation", destination_ids=ids)
        for _ in range(2):
            load(
                county,
                table("case,address", ("V9", "18 Alder St"), ("V8", "10 Alder St")),
                "violation",
                "new.csv",
            )
        [text] = [request.json["text"] for request in server.received]
    assert "1 property joined mine" in text
    assert "18 ALDER ST (Elm, parcel A01 0005): absentee owner; violation V9" in text
    assert "SAMPLE" not in text


def test_the_most_kinds_of_signal_come_first(county):
    load(county, table("address,amount", ("14 Alder St", 1), ("18 Alder St", 1)), "lien")
    rows = list_of(county, "signal")
    assert [(int(one[-1]), row["kinds_of_signal"]) for one, row in rows.items()] == [
        (3, 3), (2, 2), (1, 1), (4, 1), (5, 1),  # two violations are one kind, and a cancelled sale is none
    ]  # fmt: skip
    load(county, table("address,amount", ("18 Alder St", 1)), "probate")
    assert lots(county) == [3, 2, 5, 1, 4]
    assert lots(county, "kinds of signal < 2") == [1, 4]
    [row] = list_of(county, "at least 3 kinds of signal").values()
    assert (row["why"], len(row["documents"])) == (["foreclosure + lien + violation"], 3)


def test_rules_test_the_property_and_any_other_column(installation):
    roll = """PARID,SITUS,OWNER,LAND_USE,YR_BUILT,SALE_DATE,SALE_PRICE,LIVING_AREA,LOT_SQFT,Flood.Zone,Fee Due
A01 0001,10 Alder St,ARKWELL ADA,Single family,1925,2006-03-02,45000,1200,10890,AE,"$1,200.50"
A01 0002,12 Alder St,ELM GROVE CITY OF,Duplex,1999,2006-03-03,250000,2400,108900,X 50%,90
A01 0003,14 Alder St,BRINDO BRAM,Vacant land,,,,,435600,,see note
"""
    load(installation, roll, "roll")
    assert installation.now().date().isoformat() == "2026-03-02"
    expected = {
        "land_use = house or land use = multi-family": [1, 2],
        "not land use = land and year_built < 1950": [1],
        "years owned >= 20": [1],
        "years owned < 20": [2],
        "last sale date > 2006-03-02 and last_sale_price > 100k": [2],
        "building size <= 1,200 sqft": [1],
        "lot size > 2 acres": [2, 3],
        "not public body": [1, 3],
        'column "flood.zone" = ae': [1],
        'not column "Flood.Zone" contains "%"': [1],
        'column "Fee Due" > 100': [1],
        'not column "Fee Due" > 100': [2],
    }
    assert {rule: lots(installation, rule) for rule in expected} == expected
    assert list_of(installation, "year built < 1950")["A01 0001"]["why"] == ["year built < 1950"]


def test_a_home_of_no_stated_kind_is_residential_and_may_be_a_house(installation):
    roll = """PARID,SITUS,LAND_USE,BUILDING_VALUE
A01 0001,10 Alder St,Single family,90000
A01 0002,12 Alder St,Residential,80000
A01 0003,14 Alder St,Warehouse,70000
"""
    load(installation, roll, "roll")
    expected = {"land use = residential": [1, 2], "land use = house": [1], "not land use = house": [3]}
    expected["not land use = commercial"] = [1, 2]
    assert {rule: lots(installation, rule) for rule in expected} == expected
    with open_list(installation, make_list(installation, "land use = residential"), owners=True) as exported:
        assert [row["land_use"] for row in exported.rows] == ["house", None]


def test_a_filing_gives_the_town_and_zip_code_that_the_roll_lacks(county):
    filings = [("12 Alder St, Oak Hill, OH 45406", 1), ("10 Alder St, Oak Hill, OH 45999", 1)]
    load(county, table("address,amount", *filings), "lien")
    [row] = list_of(county, 'absentee and zip = 45406 and town = "Oak Hill"').values()
    assert (row["parcel_id"], row["town"], row["postcode"]) == ("A01 0002", "OAK HILL", "45406")
    assert list_of(county, "lien")["A01 0001"]["town"] == "ELM GROVE"


def test_a_rule_that_the_data_cannot_answer_says_so(county):
    expected = {
        "foreclosure": [],
        "foreclosure and company owner and value < 100k": [
            "1 more would belong, but a sale, a release or a later file has closed its records. "
            "'including closed' counts those too."
        ],
        "year built < 1950 and probate": [
            "No parcel has a known year built.",
            "No probate record is on a parcel yet.",
        ],
        "foreclosure over 5000": ["No foreclosure record states its amount."],
        "violation within 1 year": ["No violation record states its date."],
        "signal over 10": ["The amount is missing from 5 of 8 records."],
        "absentee": ["1 more might belong, but it has no mailing address to compare with the site's."],
        "absentee and violation": [],
        "violation and zip = 45999": ["2 more might belong, but they have no ZIP code."],
        "town = Elmgrov": [
            "No parcel is known to have the town 'elmgrov'.",
            "4 more might belong, but they have no town.",
        ],
        "listed": ["No advert is linked to a parcel yet."],
        "column zoning = r1": ["No parcel has a column 'zoning'. The other columns are: none."],
    }
    assert {rule: make_list(county, rule)["gaps"] for rule in expected} == expected


def test_a_gap_closes_when_its_records_arrive(county):
    assert make_list(county, "probate")["gaps"]
    load(county, table("address,amount", ("10 Alder St", 1)), "probate")
    with county.db.read() as connection:
        assert [(one["size"], one["gaps"]) for one in find_lists(connection)] == [(1, [])]
