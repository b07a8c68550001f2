import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.exports.formats import write_table
from doorstep.exports.table import Column, Table
from doorstep.model.cells import guarded, unguarded
from tests.support.api import NO_LIMITS, open_site
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

TEXTS = st.text(alphabet="a=+-@＝;,|\t\r\n'\" ", max_size=8)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@given(name=TEXTS, first=TEXTS, second=TEXTS)
def test_no_cell_starts_a_formula_whatever_a_spreadsheet_splits_at(separator, name, first, second):
    columns = [Column(f"n{name}"), Column("photos", "list"), Column("last")]
    row = {f"n{name}": first, "photos": [second], "last": second}
    write_table(Table("t", columns, [row, row]), "csv", file := io.BytesIO())
    lines = csv.reader(io.StringIO(file.getvalue().decode(), newline=""), delimiter=separator)
    assert [cell for line in lines for cell in line if cell.lstrip().startswith(tuple("=+-@＝"))] == []


@given(TEXTS)
def test_text_reads_back_as_it_was(text):
    assert unguarded(guarded(text)) == text


def test_plain_text_is_left_alone():
    for text in ("Flat; 60 m², 3 - 4 rooms", "https://maps.example/?at=51.5,-0.12", "O'Neill Road"):
        assert guarded(text) == text


@sqlite_only
async def test_a_downloaded_csv_tells_excel_that_it_is_utf8(make_installation):
    async with open_site(make_installation(web=NO_LIMITS)) as site:
        store(site.installation, make_listing(title="60 m²"))
        response = await Visitor(site, "member").client.get("/homes/export", params={"format": "csv"})
    assert response.content.startswith(b"\xef\xbb\xbf")
    assert [row["title"] for row in csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))] == [
        "60 m²"
    ]
