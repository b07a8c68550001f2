import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.tables import is_table, json_rows, read_cells
from doorstep.model import DoorstepError, UsageError

HEADERS = ["owner", "street", "value"]
ROWS = [
    ["Müller, Jörg", "Große Straße 1", "1,5"],
    ["Françoise", "Rue de l'Église; 2", "2,5"],
    ["Bo", "Åsvägen 3", "7"],
]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def read(content, name="roll.csv", **options):
    cells = read_cells(content.encode() if isinstance(content, str) else content, name, **options)
    return cells.headers, [row.cells for row in cells.rows()]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_separator_and_encoding_gives_the_same_cells(separator, encoding):
    rows = [["County roll"], [], HEADERS, ROWS[0], ["", "", ""], *ROWS[1:]]
    assert read(as_csv(rows, delimiter=separator).encode(encoding)) == (HEADERS, ROWS)


def test_an_accent_far_into_a_file_decides_its_encoding():
    rows = [HEADERS, *[["Smith", "Main Street 1", "5"]] * 15_000, *ROWS]
    assert read(as_csv(rows).encode("cp1252"))[1][-3:] == ROWS


def test_excels_separator_line_is_obeyed():
    assert read("sep=;\n" + as_csv([HEADERS, *ROWS], delimiter=";")) == (HEADERS, ROWS)


def test_a_stray_quote_spoils_only_its_own_row():
    cells = read_cells(b'a,b,c\nx,1,2\n"open,3,4\ny,5,6\nz,"7",8\nw,1,2,3\n', "f.csv")
    assert [(row.line, bool(row.problem)) for row in cells.rows()] == [
        (2, False),
        (3, True),
        (4, False),
        (5, False),
        (6, True),
    ]


def test_columns_name_a_file_with_no_header():
    assert read(as_csv(ROWS), columns=HEADERS) == (HEADERS, ROWS)
    with pytest.raises(UsageError, match="2 columns are named, but the file has 3"):
        read(as_csv(ROWS), columns=HEADERS[:2])


def test_blank_and_repeated_headers_get_names_of_their_own():
    assert read(",a,a,b\n1,2,3,4\n")[0] == ["column 1", "a", "a (3)", "b"]


def test_sheets_with_the_same_header_are_one_table():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    for row in ROWS:
        sheet = book.create_sheet()
        sheet.append(HEADERS)
        sheet.append(row)
    book.save(out)
    assert read(out.getvalue(), "roll.xlsx") == (HEADERS, ROWS)


RECORDS = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]


@pytest.mark.parametrize(
    "document",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps([HEADERS, *ROWS]),
        json.dumps({"columns": HEADERS, "index": [0, 1, 2], "data": ROWS}),
        json.dumps({"links": [{"rel": "self"}], "data": {"count": 12345, "items": RECORDS}}),
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps({name: dict(enumerate(row[at] for row in ROWS)) for at, name in enumerate(HEADERS)}),
        json.dumps({f"key{at}": record for at, record in enumerate(RECORDS)}),
    ],
)
def test_every_shape_of_json_gives_the_same_cells(document):
    assert read(document, "roll.json") == (HEADERS, ROWS)


def test_json_is_read_across_blocks(monkeypatch):
    monkeypatch.setattr(json_rows, "BLOCK", 7)
    assert read(json.dumps({"total": 1234567.125, "items": RECORDS}), "roll.json") == (HEADERS, ROWS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[{"a": 1},\n{"a": ', "Line 2: this is not valid JSON"),
        (b"PK\x03\x04junk", "cannot be read"),
        (b"[" * 99_999, "nested"),
    ],
)
def test_a_broken_file_gets_a_message(content, message):
    with pytest.raises(DoorstepError, match=message):
        read(content)


def test_pages_are_not_tables():
    assert is_table("dump.txt", b"a;b;c\n1;2;3")
    assert is_table("dump", b"PK\x03\x04")
    assert not is_table("page", b"\xef\xbb\xbf <!doctype html>a,b,c")


CELL = st.text("ab1 ,;\"'\né", min_size=1, max_size=8).map(lambda text: f"x{text}")


@settings(max_examples=40)
@given(st.lists(st.lists(CELL, min_size=3, max_size=3), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_written_rows_read_back(rows, separator):
    assert read(as_csv([HEADERS, *rows], delimiter=separator)) == (HEADERS, rows)
