"""Exports of listings, and of rejects, imported again."""

import io
import re
from datetime import UTC, datetime

import pytest

from doorstep.catalog.rejects import keep_rejects
from doorstep.catalog.sources import source_ids
from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import is_flat, write_table
from doorstep.model import DoorstepError, Hints, Reject
from doorstep.settings import Settings
from doorstep.store.home import open_home
from doorstep.store.schema.catalog import events, listings
from tests.support.files import exported, import_text, match_all
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only

READABLE = ["csv", "jsonl", "xlsx", "geojson"]
MAY, JUNE = datetime(2025, 5, 1, tzinfo=UTC), datetime(2025, 6, 1, tzinfo=UTC)


def export(home, dataset, format):
    with open_dataset(home, dataset, flat=is_flat(format)) as table:
        write_table(table, format, file := io.BytesIO())
    return file.getvalue()


@sqlite_only
@pytest.mark.parametrize("format", READABLE)
def test_an_export_comes_back_unchanged_in_a_new_home(stocked, tmp_path, format):
    with open_home(tmp_path / "other", settings=Settings()) as other:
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
def test_places_and_attributes_of_an_imported_table_come_back_as_they_were(home, tmp_path):
    text = 'id,price,address,Gates,Block\n1,900,"Off Banana Island, Old Ikoyi, Ikoyi, Lagos",4,007\n'
    import_text(home, text, hints=Hints(country="NG"))
    with open_home(tmp_path / "other", settings=Settings()) as other:
        import_text(other, export(home, "listings", "csv"), hints=Hints())
        assert export(other, "listings", "jsonl") == export(home, "listings", "jsonl")
        assert [(one.attributes, one.coordinates_from) for one in rows(other, listings)] == [
            ({"Gates": 4, "Block": "007"}, "place")
        ]


def test_an_edited_export_changes_what_was_edited(stocked):
    import_text(stocked, export(stocked, "listings", "csv").replace(b",900,", b",850,"), hints=Hints())
    assert history(stocked)[4:] == [("price_changed", 900, 850)]
    assert [one.status for one in rows(stocked, listings)] == ["active", "active", "removed"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_fixed_rejects_join_their_source_at_their_date_and_close(home, format):
    text = "Flat;1.250,50;2\nFlat;1.100,00;777\nLoft;-5;1\nBarn;900;888\n"
    import_text(home, text, source="north", as_of=MAY, columns="title,price,bedrooms")
    import_text(home, "id,name,rent,beds\n9,Mews,700,654\n", "south.csv")
    fixed = export(home, "rejects", format)
    for wrong, right in ((b"777", b"2"), (b"654", b"3"), (b"888", b"999")):
        fixed = re.sub(rb"\b%b\b" % wrong, right, fixed)
    counts = import_text(home, fixed, f"rejects.{format}", hints=Hints()).counts
    assert (counts["rows"], counts["read"], counts["rejects"]) == (4, 2, 2)
    stored = [
        (one["source"], one["price"], one["currency"], one["first_seen_at"])
        for one in exported(home, "listings")
    ]
    assert stored == [
        ("north", 1250.5, "EUR", MAY),
        ("north", 1100, "EUR", MAY),
        ("south", 700, "EUR", home.now()),
    ]
    assert [(one["row"], one["values"]["bedrooms"]) for one in exported(home, "rejects")] == [
        (3, "1"),
        (4, "999"),
    ]
    import_text(home, fixed, f"rejects.{format}")
    assert len(history(home)) == 3


def test_one_fix_mends_every_dump_that_had_the_row(home):
    for as_of, price in ((MAY, 900), (JUNE, 950)):
        text = f"id,price,bedrooms\n1,1500,777\n2,{price},1\n"
        import_text(home, text, source="north", as_of=as_of, complete=True)
    import_text(home, export(home, "rejects", "csv").replace(b",777,", b",2,"))
    [mended] = rows(home, listings, listings.c.external_id == "1")
    assert (mended.status, mended.first_seen_at, mended.last_seen_at) == ("active", MAY, JUNE)


def test_a_fixed_reject_of_a_crawl_joins_its_portal(home, clock):
    met = home.now()
    values = {"url": "https://portal.example/flat/1234567", "price": "€900", "bedrooms": "777"}
    with home.db.write() as connection:
        origin = {"source_id": source_ids(connection, ["portal"], "portal", met)["portal"], "run_id": None}
        keep_rejects(
            connection, [Reject(row=None, reason="no", values=values)], met, document_id=None, **origin
        )
    clock.advance(days=1)
    import_text(home, export(home, "rejects", "csv").replace(b",777,", b",2,"))
    [flat] = exported(home, "listings")
    assert (flat["source"], flat["external_id"], flat["bedrooms"], flat["last_seen_at"]) == (
        "portal",
        "1234567",
        2,
        met,
    )


def test_a_clash_of_ids_stays_open_until_its_id_is_changed(home):
    import_text(home, "id,title,price\nA1,Flat,1500\nA1,Loft,900\n")
    rejects = export(home, "rejects", "csv")
    assert import_text(home, rejects).counts["rejects"] == 1
    import_text(home, rejects.replace(b",A1,", b",A2,"))
    assert [(one.external_id, one.title) for one in rows(home, listings)] == [("A1", "Flat"), ("A2", "Loft")]
    assert exported(home, "rejects") == []


def test_a_reject_closes_when_a_later_file_has_the_row_right(home):
    import_text(home, "id,price,bedrooms\n1,1500,777\n")
    import_text(home, "id,price,bedrooms\n1,1500,2\n")
    assert exported(home, "rejects") == []


@sqlite_only
def test_rejects_of_another_home_are_refused(home):
    with pytest.raises(DoorstepError, match="Line 2: there is no reject 'abc'"):
        import_text(home, "reject_id,source,values.price\nabc,north,900\n")
