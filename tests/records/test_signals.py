from datetime import date
from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model.signal import Party, Signal
from doorstep.records.read.notation import read_money
from doorstep.records.read.signals import open_signals, read_signals
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, load, placed, stored, table


def read(text, kind="lien"):
    return list(read_signals(open_signals(text.encode(), "signals.csv", {}, kind), kind))


def test_a_row_meets_the_contract():
    row = (
        "S1",
        "10/05/2012",
        "2009 CV 1",
        "1 Elm St",
        "A BANK vs. ARKWELL, ADA et al",
        "ACTIVE",
        "$  84,000.50",
    )
    assert read(table("signal_id,Sale Date,Case,Address,case_name,Status,Amount Due", row)) == [
        Signal(
            kind="lien",
            external_id="S1",
            status="active",
            date=date(2012, 10, 5),
            amount=Decimal("84000.50"),
            address="1 Elm St",
            parties=[Party("plaintiff", "A BANK"), Party("defendant", "ARKWELL, ADA")],
            case_number="2009 CV 1",
            row=1,
        )
    ]


def test_a_row_that_does_not_is_a_reject_and_spoils_no_other():
    rows = [("", "", "5", "lien"), ("1 Elm St", "soon", "", "lien"), ("1 Elm St", "", "lots", "lien")]
    rows += [("1 Elm St", "", "", "rumour"), ("1 Elm St", "12-JUN-12", "", "Lis Pendens")]
    *others, good = read(table("address,date,amount,kind", *rows), kind=None)
    rejects = [one for one in others if not isinstance(one, Signal)]
    causes = ("names no property", "date cannot be read", "not a sum of money", "no kind 'rumour'")
    assert all(cause in reject.reason for cause, reject in zip(causes, rejects, strict=True))
    assert (good.kind, good.date, good.row) == ("lis_pendens", date(2012, 6, 12), 5)


def test_columns_that_only_sound_right_are_left_alone():
    headers = "ViolationID,House Number,Street Name,Violation,Fine,Mailing Address,City,Zip"
    first, *_ = read(
        table(headers, *[(900, 12, "Alder St", "Weeds", "yes", "PO Box 4", "Faraway", 79999)] * 3)
    )
    assert first == Signal(kind="lien", external_id="900", address="12 Alder St", row=1)


def test_dates_that_a_spreadsheet_turned_day_first_are_read_so():
    found = read(table("address,date", ("1 Elm St", "03/04/2025"), ("1 Elm St", "25/04/2025")))
    assert [one.date for one in found] == [date(2025, 4, 3), date(2025, 4, 25)]


@settings(max_examples=50)
@given(st.decimals(0, 10**9, places=2), st.sampled_from(["{:,}", "$ {:,}", "{:015}", "{}"]), st.booleans())
def test_money_is_read_however_it_is_written(amount, form, in_europe):
    text = form.format(amount).translate(str.maketrans(".,", ",.") if in_europe else {})
    assert read_money(text, "amount") == amount


def test_an_amount_that_could_be_read_two_ways_is_unknown_and_reported():
    kept, unclear, exponent, wide = read(
        table("address,amount", *(("1 Elm St", one) for one in ("84.000", "1e+05", "１２")))
    )
    assert "could have decimals or thousands" in unclear.reason
    assert (kept.amount, exponent.amount, wide.amount) == (None, 100_000, 12)


def test_a_later_file_updates_a_signal_and_an_older_one_does_not_undo_it(installation):
    load(installation, ROLL, "roll")
    june, july = (
        table("id,address,status", (1, "10 Alder St", status)) for status in ("Active", "Cancelled")
    )
    for name, content in (("june.csv", june), ("july.csv", july), ("june.csv", june)):
        load(installation, content, name=name)
    assert [(one["status"], one["closed"], one["document"]) for one in stored(installation)] == [
        ("cancelled", True, "july.csv")
    ]


def test_an_id_that_is_used_again_loses_nothing_and_an_address_can_be_corrected(installation):
    load(installation, ROLL, "roll")
    for case, address in (("A", "10 Alder St"), ("B", "12 Alder St"), ("A", "14 Alder St")):
        load(installation, table("id,case,address", (1, case, address)), name="monthly.csv")
    assert placed(installation) == ["A01 0003", "A01 0002"]


def test_rows_with_no_id_stay_apart_unless_they_are_the_same(installation):
    rows = [("C1", "10 Alder St", amount) for amount in (5, 6, 6)]
    for _ in range(2):
        assert load(installation, table("case,address,amount", *rows))["counts"]["repeated"] == 1
    assert [one["amount"] for one in stored(installation)] == [5, 6]


@sqlite_only
@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_a_release_closes_the_earlier_signals_of_its_case_in_any_order(installation, order):
    liens = [("L-1", "10 Alder St", "2025-01-01"), ("L-1", "12 Alder St", "2025-01-01")]
    liens += [("L-1", "10 Alder St", "2025-09-01"), ("L-2", "14 Alder St", "2025-01-01")]
    releases = [("l 1", "10 Alder Street", "2025-06-01", "RELEASE"), ("L-2", "", "", "Satisfaction")]
    files = [
        (ROLL, "roll", "roll.csv"),
        (table("case,address,date", *liens), "lien", "liens.csv"),
        (table("case,address,date,doc type", *releases), "lien", "releases.csv"),
    ]
    for at in order:
        load(installation, *files[at])
    found = [one["status"] for one in stored(installation) if one["document"] == "liens.csv"]
    assert found == ["release", None, None, "satisfaction"]
