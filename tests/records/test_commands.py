import csv
import io
import json

from tests.support.marks import sqlite_only
from tests.support.records import ROLL, load, pdf, table
from tests.support.server import server_in_thread

NOTICE = pdf("NOTICE OF PENDENCY", "Case No. 26-100", "Owner: =SAMPLE", "Property address: 12 Alder Street")


@sqlite_only
def test_from_a_roll_and_a_folder_to_a_mailing_list(doorstep, tmp_path):
    (tmp_path / "roll.csv").write_text(ROLL.replace("SAMPLE", "=SAMPLE"))
    (folder := tmp_path / "inbox").mkdir()
    (folder / "notice.pdf").write_bytes(NOTICE)
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4")
    (folder / "liens.csv").write_text(table("kind,address", ("lien", "the old mill"), ("lien", "")))
    assert "5 parcels (5 new)" in doorstep("records", "roll", tmp_path / "roll.csv", "--county", "Elm").stdout

    added = doorstep("records", "add", folder, "--county", "elm", status=1)
    assert "broken.pdf: This PDF cannot be read" in added.stderr
    assert "row 2: it names no property" in added.stdout
    assert "Signals in Elm: 1 matched, 1 unmatched." in added.stdout
    assert "the old mill" in doorstep("records", "unmatched").stdout
    doorstep("records", "match", 1, "a01-0003")

    assert "has 2 properties" in doorstep("lists", "add", "leads", "absentee and signal").stdout
    first, _ = csv.DictReader(io.StringIO(doorstep("lists", "export", "leads", "--new").stdout))
    assert (first["mail_name"], first["why"]) == (
        "'=SAMPLE HOLDINGS LLC",
        "absentee owner; lis pendens 26-100",
    )
    assert first["documents"].startswith("notice.pdf")
    events = [(one["kind"], one["parcel_id"], one["document"]) for one in doorstep.export("events")]
    assert events == [
        ("signal_matched", "A01 0002", "notice.pdf"),
        ("signal_matched", "A01 0003", "liens.csv"),
    ]


def test_signals_are_exported_to_the_contract(doorstep, installation):
    load(installation, ROLL, "roll")
    load(installation, NOTICE, "signals", "notice.pdf")
    [signal] = doorstep.export("signals")
    expected = {
        **dict.fromkeys(("external_id", "status", "date", "amount", "stated_parcel_id")),
        "kind": "lis_pendens",
        "county": "Elm",
        "address": "12 Alder Street",
        "parties": [{"role": "owner", "name": "=SAMPLE"}],
        "case_number": "26-100",
        "parcel_id": "A01 0002",
        "document": "notice.pdf",
    }
    assert {name: signal[name] for name in expected} == expected
    assert signal["confidence"] > 0.99


@sqlite_only
def test_parse_shows_a_filing(doorstep, tmp_path):
    (tmp_path / "notice.pdf").write_bytes(NOTICE)
    page = json.loads(doorstep("parse", tmp_path / "notice.pdf", "--filing").stdout)
    assert (page["kind"], [one["address"] for one in page["signals"]]) == ("filing", ["12 Alder Street"])


@sqlite_only
def test_a_source_is_scheduled_and_collected_on_demand(doorstep):
    with server_in_thread() as server:
        doorstep("records", "schedule", "auditor", server.on("/roll.csv", ROLL), "--county", "Elm", "--roll")
        assert "5 parcels (5 new)" in doorstep("records", "collect", "auditor", "--delay", 0).stdout
    assert "5 parcels (5 unchanged)" in doorstep("records", "extract", "auditor").stdout


def test_a_mailing_is_written_again_taken_back_and_kept_from_those_who_asked(doorstep, tmp_path):
    (tmp_path / "roll.csv").write_text(ROLL)
    (tmp_path / "asked.csv").write_text("\ufeffBram Brindo,3 Quarry Rd\r\n", "utf-8")
    doorstep("records", "roll", tmp_path / "roll.csv", "--county", "Elm")
    assert "No parcel has a known year built." in doorstep("lists", "add", "all", "year built < 1950").stdout
    doorstep("lists", "add", "all", "value > 1")
    doorstep("lists", "do-not-mail", "add", "--file", tmp_path / "asked.csv")
    first = doorstep("lists", "export", "all", "--new", "--by-owner")
    assert "1 can't be delivered" in first.stderr and "Left out 1 property" in first.stderr
    assert "CALLOWEN" in first.stdout and "BRINDO" not in first.stdout
    doorstep("lists", "take-back", "all", "1")
    assert doorstep("lists", "export", "all", "--batch", "1").stdout == first.stdout
    assert "Stored as batch 2" in doorstep("lists", "export", "all", "--new").stderr
