"""Exports, as the programs that people use see them."""

import csv
import sys
from datetime import datetime
from decimal import Decimal

import geopandas
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.exports.datasets import DATASETS, open_dataset
from doorstep.exports.formats import FORMATS, choose_format, is_flat, save_table
from doorstep.exports.table import Column, Table, spread
from doorstep.exports.writers import xlsx
from doorstep.model import DoorstepError, MissingExtra, UsageError
from doorstep.model.cells import guarded, unguarded
from doorstep.search.filters import Filters
from tests.support.files import exported
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.refusals import refused_in_terminal


def save(installation, path, dataset="listings"):
    format = choose_format(None, path)
    with open_dataset(installation, dataset, flat=is_flat(format)) as table:
        return save_table(table, format, path)


def test_the_command_streams_json_lines_with_removed_listings(stocked, doorstep):
    full, _, gone = doorstep.export("listings")
    assert (full["price"], full["available_from"], full["attributes"]["toilets"]) == (1234.5, "2026-04-01", 2)
    assert (gone["status"], gone["first_seen_at"], gone["title"]) == ("removed", "2026-03-02T12:00:00Z", None)


@sqlite_only
def test_the_command_filters_and_takes_the_format_from_the_name(stocked, doorstep, tmp_path):
    doorstep("export", "events", "--transaction", "sale", "--output", tmp_path / "new" / "events.CSV")
    table = pandas.read_csv(tmp_path / "new" / "events.CSV")
    assert table[["kind", "external_id"]].to_numpy().tolist() == [["listed", 3], ["removed", 3]]


def test_duplicates_are_pairs_with_their_verdicts(installation, tmp_path):
    flat = {
        "address": "Prinsengracht 12-2",
        "city": "Amsterdam",
        "country": "NL",
        "area_m2": 71,
        "bedrooms": 2,
    }
    store(installation, make_listing("1", **flat), make_listing("2", source="other", **flat))
    assert save(installation, tmp_path / "pairs.parquet", "duplicates") == 1
    [pair] = pandas.read_parquet(tmp_path / "pairs.parquet").itertuples()
    assert (pair.source_a, pair.source_b, pair.verdict, pair.decided_at) == (
        "portal",
        "other",
        "same",
        installation.now(),
    )


def test_filters_narrow_listings_and_properties_alike(stocked):
    cheap = Filters(transaction="rent", max_price=Decimal(1000))
    [listing], [property] = exported(stocked, "listings", cheap), exported(stocked, "properties", cheap)
    assert (property["property_id"], property["url"], property["price"]) == (
        listing["property_id"],
        listing["url"],
        900,
    )
    with refused_in_terminal(UsageError, "only --source"):
        exported(stocked, "runs", cheap)


@sqlite_only
@pytest.mark.parametrize("dataset", DATASETS)
def test_an_empty_dataset_is_still_a_valid_file(installation, tmp_path, dataset):
    assert [save(installation, tmp_path / f"empty.{format}", dataset) for format in FORMATS] == [0] * len(
        FORMATS
    )
    assert len(pandas.read_csv(tmp_path / "empty.csv").columns) > 3
    assert pandas.read_parquet(tmp_path / "empty.parquet").empty
    assert geopandas.read_file(tmp_path / "empty.gpkg").empty


@sqlite_only
@pytest.mark.parametrize("format", ["gpkg", "geojson", "parquet"])
def test_geopandas_finds_the_crs_the_points_and_the_types(stocked, tmp_path, format):
    save(stocked, path := tmp_path / f"homes.{format}")
    frame = (geopandas.read_parquet if format == "parquet" else geopandas.read_file)(path)
    assert frame.crs.equals("EPSG:4326", ignore_axis_order=True)
    assert (frame.geometry[0].x, frame.geometry[0].y, frame.geometry[2]) == (24.92, 60.18, None)
    kinds = {name: frame[name].dtype.kind for name in ("price", "property_id", "attributes.ceiling")}
    assert kinds == {"price": "f", "property_id": "i", "attributes.ceiling": "f"}
    assert frame["first_seen_at"][0] == pandas.Timestamp("2026-03-02T12:00Z")
    assert (frame["external_id"][0], frame["attributes.code"][0]) == ("007", "0042")


@sqlite_only
def test_formulas_stay_text_in_csv(stocked, tmp_path):
    save(stocked, tmp_path / "homes.csv")
    with (tmp_path / "homes.csv").open(encoding="utf-8", newline="") as file:
        full, awkward, _ = csv.DictReader(file)
    assert (awkward["title"][:3], awkward["address"], awkward["attributes.=name"]) == (
        "'=H",
        "'+31 Main St",
        "'@home",
    )
    assert (full["floor"], full["furnished"]) == ("-1", "false")
    assert [name for name in full if "." in name] == [
        f"attributes.{name}" for name in ("=name", "Lift", "ceiling", "code", "lift", "toilets")
    ]


@sqlite_only
def test_xlsx_cells_are_typed_and_none_is_a_formula(stocked, tmp_path):
    save(stocked, tmp_path / "homes.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "homes.xlsx")["listings"]
    assert not [cell for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    header, *rows = sheet.values
    full, awkward, _ = (dict(zip(header, row, strict=True)) for row in rows)
    assert (full["price"], full["furnished"], full["postcode"]) == (1234.5, False, "00250")
    assert full["listed_at"] == datetime.fromisoformat("2026-02-01T09:30")
    assert (awkward["title"], awkward["agent"]) == ('=HYPERLINK("https://x.example")', "<r>A & B</r>")


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [([{"a": "x" * 32_768}], "'a' in row 1 has 32,768"), ([{"a": "x"}] * 3, "at most 2 rows")],
)
def test_what_excel_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, monkeypatch, rows, complaint):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 2)
    (path := tmp_path / "homes.xlsx").write_text("last week's")
    with pytest.raises(DoorstepError, match=complaint):
        save_table(Table("homes", [Column("a")], rows), "xlsx", path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "last week's")


def test_without_the_geo_extra_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    monkeypatch.delitem(sys.modules, "doorstep.exports.writers.arrow", raising=False)
    with refused_in_terminal(MissingExtra, r"\[geo\]"):
        save_table(Table("homes", [Column("a")], []), "gpkg", tmp_path / "homes.gpkg")
    assert list(tmp_path.iterdir()) == []


def test_an_attribute_is_a_typed_column_only_if_all_its_values_agree():
    mappings = [{"floors": "2", "code": "12", "size": "1.125"}, {"floors": 3, "code": "007"}]
    rows = [{"attributes": mapping} for mapping in mappings]
    table = spread(Table("homes", [Column("attributes", "mapping")], rows), rows)
    assert [kind for _, kind in table.columns] == ["text", "integer", "text"]
    assert [[row.get(name) for name in table.names] for row in table.rows] == [
        ["12", 2, "1.125"],
        ["007", 3, None],
    ]


@given(st.text(alphabet="'=+-@ \t\ra1"))
def test_guarded_text_is_no_formula_and_comes_back(text):
    assert not guarded(text).lstrip().startswith(tuple("=+-@"))
    assert unguarded(guarded(text)) == text


def test_a_name_that_tells_no_format_is_refused(tmp_path):
    with refused_in_terminal(UsageError, "--format"):
        choose_format(None, tmp_path / "homes.xls")
