"""A list's exports: batches, the do-not-mail list, and addresses that can't be delivered to."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import pytest

from doorstep.exports.formats import write_table
from doorstep.exports.lists import new_batch, open_list
from doorstep.model import UsageError
from doorstep.model.signal import OWNER_DETAILS
from doorstep.records.collect.undo import undo_load
from doorstep.records.lists.batches import batches_of, take_back
from doorstep.records.lists.do_not_mail import add_entries, entries_of, remove_entry
from doorstep.records.lists.letters import undeliverable
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, load, make_list, table

EVERY_PARCEL = "value > 1"


@pytest.fixture
def county(installation):
    load(installation, ROLL, "roll")
    return installation


def exported(installation, saved, **options):
    with open_list(installation, saved, owners=True, **options) as found:
        return [{name: row.get(name) for name in found.names} for row in found.rows]


def lots(installation, saved, **options):
    return [int(row["parcel_id"][-1]) for row in exported(installation, saved, **options)]


def file_of(installation, saved, format="csv", **options):
    with open_list(installation, saved, owners=True, **options) as found, BytesIO() as file:
        write_table(found, format, file)
        return file.getvalue()


def test_an_export_can_have_one_row_for_each_owner(county):
    company, person = exported(county, make_list(county, "absentee"), by_owner=True)
    assert (company["parcels"], company["parcel_ids"], company["value"]) == (2, "A01 0002; A01 0005", 200_000)
    mailing = [person[f"mail_{part}"] for part in ("name", "address", "town", "state", "postcode")]
    assert mailing == ["BRINDO BRAM", "3 QUARRY RD", "ELM GROVE", "OH", "45999"]


def test_what_is_new_is_exported_once_and_a_failed_export_does_not_count(county):
    load(county, table("address,amount", ("12 Alder St", 1), ("14 Alder St", 1)), "violation")
    saved = make_list(county, "violation")
    with suppress(OSError), open_list(county, saved, owners=True, only_new=True) as found:
        list(found.rows)
        raise OSError("the disk is full")
    assert lots(county, saved, only_new=True) == [2, 3]
    load(county, table("address,amount", ("10 Alder St", 1)), "violation", "new.csv")
    assert lots(county, saved) == [1, 2, 3]
    assert lots(county, saved, only_new=True) == [1]
    assert [lots(county, saved, batch=number) for number in (1, 2)] == [[2, 3], [1]]


def test_narrowing_a_rule_and_restoring_it_mails_nobody_again(county):
    assert lots(county, make_list(county, "absentee"), only_new=True) == [2, 3, 5]
    make_list(county, "out of state and value > 100k")
    assert lots(county, make_list(county, "absentee"), only_new=True) == []


def test_a_roll_that_is_undone_and_loaded_again_mails_nobody_again(installation):
    roll = load(installation, ROLL, "roll")
    saved = make_list(installation, "absentee")
    first = file_of(installation, saved, only_new=True)
    with installation.db.write() as connection:
        undo_load(connection, roll["id"], installation.now())
    assert (lots(installation, saved), file_of(installation, saved, batch=1)) == ([], first)
    load(installation, ROLL, "roll")
    assert (lots(installation, saved), lots(installation, saved, only_new=True)) == ([2, 3, 5], [])


def test_two_presses_at_once_make_one_batch(county):
    saved = make_list(county, "absentee")
    with ThreadPoolExecutor(2) as pool:
        made = list(pool.map(lambda _: new_batch(county, saved, owners=True, by_owner=True), range(2)))
    assert [(one["parcels"], one["letters"]) for one in made if one] == [(3, 2)]


def test_a_batch_stays_as_it_was_exported(county):
    saved = make_list(county, EVERY_PARCEL)
    whole, first = file_of(county, saved), file_of(county, saved, only_new=True)
    load(county, ROLL.replace("BRINDO BRAM", "DUNMORE DEV"), "roll", "later.csv")
    saved = make_list(county, "out of state")
    assert file_of(county, saved, batch=1) == first == whole
    assert file_of(county, saved, "xlsx", batch=1).startswith(b"PK")


def test_a_batch_can_be_taken_back_and_that_undone(county):
    saved = make_list(county, "absentee")
    exported(county, saved, only_new=True)
    for at, new in ((county.now(), None), (None, []), (county.now(), [2, 3, 5])):
        with county.db.write() as connection:
            take_back(connection, saved, 1, at)
        assert new is None or lots(county, saved, only_new=True) == new
    with county.db.read() as connection:
        assert [bool(one["taken_back_at"]) for one in batches_of(connection, saved)] == [False, True]


def test_an_undeliverable_row_is_counted_and_is_new_again_once_it_has_an_address(county):
    saved = make_list(county, EVERY_PARCEL)
    with open_list(county, saved, owners=True, only_new=True) as found:
        assert [row["undeliverable"] for row in found.rows] == [None, None, None, "no mailing address", None]
    assert found.tally.undeliverable == found.batch["undeliverable"] == 1
    assert lots(county, saved, only_new=True) == []
    load(county, ROLL.replace("CORA,,", "CORA,9 MILL RD,ELM GROVE OH 45999"), "roll", "later.csv")
    assert lots(county, saved, only_new=True) == [4]


@pytest.mark.parametrize(
    ("details", "fault"),
    [
        (("ADA", None, "ONE ELM PLAZA", "ELM", "OH", None), None),
        (("ADA", None, "PO BOX A", None, None, "45999"), None),
        (("ADA", None, "18 ALDER CT, ELMHAM ON L6E 1K9", None, None, None), None),
        (
            ("ADA", None, "C/O BRAM, 3 QUARRY RD, APT 4", None, None, None),
            "no ZIP code, nor a town and state",
        ),
        (("ADA", None, "ADDRESS UNKNOWN", "ELM", "OH", "45999"), "no house or box number"),
        (("ADA", None, "0 ALDER ST", "ELM", "OH", "45999"), "no house or box number"),
        (("ADA", None, "3 QUARRY RD", "ELM", None, None), "no ZIP code, nor a town and state"),
        ((None, None, "3 QUARRY RD", "ELM", "OH", "45999"), "no name"),
    ],
)
def test_what_an_envelope_needs(details, fault):
    assert undeliverable(dict(zip(OWNER_DETAILS, details, strict=True))) == fault


@sqlite_only
def test_a_do_not_mail_entry_is_read_as_people_write_it(county):
    expected = {
        "Mrs. Ada J. Arkwell": [1],
        "Arkwell, Ada": [1],
        "Bob Arkwell": [],
        "Sample Holdings, L.L.C.": [2, 5],
        "p.o. box 4, Faraway, TX 79999": [2, 5],
        "PO Box 4, Elm Grove, OH 45999": [],
        "PO Box 44": [],
        "3 Quarry Road": [3],
        "3 Quarry Ave": [],
        "16 alder street": [4],
        "a01-0005": [5],
        "Bram Brindo\t77 Old Home Ln\tElm Grove\tOH\t45999": [3],
        '"Mr Somebody","3 Quarry Rd",Elm Grove,OH,45999,': [3],
        "Mr Somebody,3 Quarry Rd,Faraway,TX,79999": [],
    }
    saved, found = make_list(county, EVERY_PARCEL), {}
    for entry in expected:
        with county.db.write() as connection:
            for old in entries_of(connection, saved["owner_id"]):
                remove_entry(connection, saved["owner_id"], old["id"])
            assert add_entries(connection, saved["owner_id"], [entry, "", f" {entry} "], county.now()) == 1
        found[entry] = sorted({1, 2, 3, 4, 5} - set(lots(county, saved)))
    assert found == expected
    with county.db.write() as connection, pytest.raises(UsageError, match="at most 300 characters"):
        add_entries(connection, saved["owner_id"], ["x" * 301], county.now())


def test_do_not_mail_applies_to_earlier_batches_and_uses_up_no_lead(county):
    saved = make_list(county, "absentee")

    def ask_for_no_post(entry):
        with county.db.write() as connection:
            add_entries(connection, saved["owner_id"], [entry], county.now())

    ask_for_no_post("Bram Brindo")
    assert lots(county, saved, only_new=True) == [2, 5]
    ask_for_no_post("18 Alder St")
    assert lots(county, saved, batch=1) == [2]
    with county.db.write() as connection:
        remove_entry(connection, saved["owner_id"], entries_of(connection, saved["owner_id"])[0]["id"])
    assert lots(county, saved, only_new=True) == [3]
