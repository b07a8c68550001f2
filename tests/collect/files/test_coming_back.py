"""Exports of listings, and of rejects, imported again."""

import io
import re
from datetime import UTC, datetime

import pytest

from doorstep.collect.rejects import keep_rejects
from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import is_flat, write_table
from doorstep.history.listings import source_ids
from doorstep.installation import open_installation
from doorstep.model import DoorstepError, Hints, Reject
from doorstep.settings import Settings
from doorstep.store.schema.history import events, listings
from tests.support.files import exported, import_text, match_all
from tests.support.listings import history, make_listing, rows, store
from tests.support.marks import sqlite_only

READABLE = ["csv", "jsonl", "xlsx", "geojson"]
MAY, JUNE = datetime(2025, 5, 1, tzinfo=UTC), datetime(2025, 6, 1, tzinfo=UTC)


def export(installation, dataset, format):
    with open_dataset(installation, dataset, flat=is_flat(format)) as table:
        write_table(table, format, file := io.BytesIO())
    return file.getvalue()


@sqlite_only
@pytest.mark.parametrize("format", READABLE)
def test_an_export_comes_back_unchanged_in_a_new_home(stocked, tmp_path, format):
    with open_installation(tmp_path / "other", settings=Settings()) as other:
        import_text(other, export(stocked, "listings", format), f"homes.{format}", hints=Hints())
        match_all(other)
        assert (
            export(other, "listings", "csv").splitlines() == export(stocked, "listings", "csv").splitlines()
        )
        assert history(other) == history(stocked)


@pytest.mark.parametrize("format", READABLE)
def test_an_export_changes_nothing_in_its_own_home(stocked, clock, format):
    before = rows(stocked, listings), rows(stocked, events)
    clock.advance(days=1)
    loaded = import_text(stocked, export(stocked, "listings", format), f"homes.{format}", hints=Hints())
    assert loaded.counts["unchanged"] == 3
    assert (rows(stocked, listings), rows(stocked, events)) == before


@sqlite_only
def test_places_and_attributes_of_an_imported_table_come_back_as_they_were(installation, tmp_path):
    text = 'id,price,address,Gates,Block\n1,900,"Off Banana Island, Old Ikoyi, Ikoyi, Lagos",4,007\n'
    import_text(installation, text, hints=Hints(country="NG"))
    with open_installation(tmp_path / "other", settings=Settings()) as other:
        import_text(other, export(installation, "listings", "csv"), hints=Hints())
        assert export(other, "listings", "jsonl") == export(installation, "listings", "jsonl")
        assert [(one.attributes, one.coordinates_from) for one in rows(other, listings)] == [
            ({"Gates": 4, "Block": "007"}, "place")
        ]


def test_an_edited_export_changes_what_was_edited(stocked):
    import_text(stocked, export(stocked, "listings", "csv").replace(b",900,", b",850,"), hints=Hints())
    assert history(stocked)[4:] == [("price_changed", 900, 850)]
    assert [one.status for one in rows(stocked, listings)] == ["active", "active", "removed"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_fixed_rejects_join_their_source_at_their_date_and_close(installation, format):
    text = "Flat;1.250,50;2\nFlat;1.100,00;777\nLoft;-5;1\nBarn;900;888\n"
    import_text(installation, text, source="north", as_of=MAY, columns="title,price,bedrooms")
    import_text(installation, "id,name,rent,beds\n9,Mews,700,654\n", "south.csv")
    fixed = export(installation, "rejects", format)
    for wrong, right in ((b"777", b"2"), (b"654", b"3"), (b"888", b"999")):
        fixed = re.sub(rb"\b%b\b" % wrong, right, fixed)
    counts = import_text(installation, fixed, f"rejects.{format}", hints=Hints()).counts
    assert (counts["rows"], counts["read"], counts["rejects"]) == (4, 2, 2)
    stored = [
        (one["source"], one["price"], one["currency"], one["first_seen_at"])
        for one in exported(installation, "listings")
    ]
    assert stored == [
        ("north", 1250.5, "EUR", MAY),
        ("north", 1100, "EUR", MAY),
        ("south", 700, "EUR", installation.now()),
    ]
    assert [(one["row"], one["values"]["bedrooms"]) for one in exported(installation, "rejects")] == [
        (3, "1"),
        (4, "999"),
    ]
    import_text(installation, fixed, f"rejects.{format}")
    assert len(history(installation)) == 3


def test_one_fix_mends_every_dump_that_had_the_row(installation):
    for as_of, price in ((MAY, 900), (JUNE, 950)):
        text = f"id,price,bedrooms\n1,1500,777\n2,{price},1\n"
        import_text(installation, text, source="north", as_of=as_of, complete=True)
    import_text(installation, export(installation, "rejects", "csv").replace(b",777,", b",2,"))
    [mended] = rows(installation, listings, listings.c.external_id == "1")
    assert (mended.status, mended.first_seen_at, mended.last_seen_at) == ("active", MAY, JUNE)


def test_a_fixed_reject_of_a_crawl_joins_its_portal(installation, clock):
    met = installation.now()
    values = {"url": "https://portal.example/flat/1234567", "price": "€900", "bedrooms": "777"}
    with installation.db.write() as connection:
        origin = {"source_id": source_ids(connection, ["portal"], "portal", met)["portal"], "run_id": None}
        keep_rejects(
            connection, [Reject(row=None, reason="no", values=values)], met, document_id=None, **origin
        )
    clock.advance(days=1)
    import_text(installation, export(installation, "rejects", "csv").replace(b",777,", b",2,"))
    [flat] = exported(installation, "listings")
    assert (flat["source"], flat["external_id"], flat["bedrooms"], flat["last_seen_at"]) == (
        "portal",
        "1234567",
        2,
        met,
    )


def test_a_clash_of_ids_stays_open_until_its_id_is_changed(installation):
    import_text(installation, "id,title,price\nA1,Flat,1500\nA1,Loft,900\n")
    rejects = export(installation, "rejects", "csv")
    assert import_text(installation, rejects).counts["rejects"] == 1
    import_text(installation, rejects.replace(b",A1,", b",A2,"))
    assert [(one.external_id, one.title) for one in rows(installation, listings)] == [
        ("A1", "Flat"),
        ("A2", "Loft"),
    ]
    assert exported(installation, "rejects") == []


def test_a_reject_closes_when_a_later_file_has_the_row_right(installation):
    import_text(installation, "id,price,bedrooms\n1,1500,777\n")
    import_text(installation, "id,price,bedrooms\n1,1500,2\n")
    assert exported(installation, "rejects") == []


@sqlite_only
def test_rejects_of_another_home_are_refused(installation):
    with pytest.raises(DoorstepError, match="Row 2: there is no reject 'abc'"):
        import_text(installation, "reject_id,source,values.price\nabc,north,900\n")


@sqlite_only
@pytest.mark.parametrize("format", READABLE)
def test_a_home_with_no_page_of_its_own_still_has_none(installation, tmp_path, format):
    store(installation, make_listing("1", has_page=False), make_listing("2", 900))
    with open_installation(tmp_path / "other", settings=Settings()) as other:
        import_text(other, export(installation, "listings", format), f"homes.{format}", hints=Hints())
        assert [row.has_page for row in rows(other, listings)] == [False, True]
