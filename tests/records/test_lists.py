from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.alerts.destinations import add_destination
from doorstep.exports.lists import open_list
from doorstep.model import UsageError
from doorstep.records.lists.conditions import holds
from doorstep.records.lists.rules import read_rule
from doorstep.store.users import operator_id
from tests.support.clock import Clock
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
    assert lots(county, "foreclosure within 90 days") == [1, 2, 4]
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


def exported(installation, saved, **options):
    with open_list(installation, saved, **{"owners": True} | options) as found:
        return [{name: row.get(name) for name in found.names} for row in found.rows]


def test_an_export_can_have_one_row_for_each_owner(county):
    company, person = exported(county, make_list(county, "absentee"), by_owner=True)
    assert (company["parcels"], company["parcel_ids"], company["value"]) == (2, "A01 0002; A01 0005", 200_000)
    mailing = [person[f"mail_{part}"] for part in ("name", "address", "town", "state", "postcode")]
    assert mailing == ["BRINDO BRAM", "3 QUARRY RD", "ELM GROVE", "OH", "45999"]


def test_what_is_new_is_exported_once_and_a_failed_export_does_not_count(county):
    saved = make_list(county, "violation")
    with suppress(OSError), open_list(county, saved, owners=True, only_new=True) as found:
        list(found.rows)
        raise OSError("the disk is full")
    assert len(exported(county, saved, only_new=True)) == 2
    load(county, table("address,amount", ("10 Alder St", 1)), "violation", "new.csv")
    assert [row["parcel_id"] for row in exported(county, saved, only_new=True)] == ["A01 0001"]
    assert len(exported(county, saved)) == 3


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("", "nothing more where it needs one of absentee"),
        ("absentee foreclosure", "'foreclosure' where it needs 'and' or 'or'"),
        ("(absentee", "where it needs '\\)'"),
        ("value > lots", "'lots' where it needs a number"),
        ("lien within 3 moons", "'moons' where it needs 'day'"),
        ("(" * 50, "nested 20 deep"),
    ],
)
def test_a_bad_rule_says_what_is_wrong(rule, message):
    with pytest.raises(UsageError, match=message):
        read_rule(rule)


WORDS = "and|or|not|(|)|absentee|lien|within|999999|years|value|>|=|zip|at least|days on market|'|over|9m"


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=6))
def test_any_words_are_a_rule_or_a_usage_error(words):
    with suppress(UsageError):
        assert "parcels" in str(holds(read_rule(" ".join(words)), Clock()()))
