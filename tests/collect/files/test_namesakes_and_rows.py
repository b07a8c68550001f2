"""Whose file it is when only its name says, and which row a person is sent to."""

import io

import pytest
from openpyxl import Workbook

from doorstep.model import DoorstepError
from tests.support.files import exported, import_text
from tests.support.marks import sqlite_only
from tests.support.refusals import refused_in_terminal

pytestmark = sqlite_only


@pytest.mark.parametrize(
    ("first", "later", "rivals"),
    [
        (
            "title\n1,900,Flat\n2,950,Loft",
            "title\n1,800,Flat\n2,950,Big loft",
            "title\n1,500,Room\n2,600,Barn",
        ),
        (
            "title,address\n1,900,Flat,Markt 1",
            "title,address\n1,800,Flat,Markt 1",
            "title,address\n1,500,Flat,Kade 9",
        ),
        ("city,bedrooms\n1,900,Delft,2", "city,bedrooms\n1,800,Delft,2", "city,bedrooms\n1,500,Delft,1"),
    ],
)
def test_another_agencys_file_of_the_same_name_overwrites_nothing(installation, first, later, rivals):
    import_text(installation, f"id,price,{first}", "export.csv")
    before = exported(installation, "listings"), exported(installation, "events")
    with refused_in_terminal(DoorstepError, "--source NAME"):
        import_text(installation, f"id,price,{rivals}", "export.csv")
    assert (exported(installation, "listings"), exported(installation, "events")) == before
    assert import_text(installation, f"id,price,{rivals}", "export.csv", source="rival").counts["new"]
    assert import_text(installation, f"id,price,{later}", "export.csv").counts["price_changed"] == 1


ROWS = [
    [],
    ["Our stock"],
    ["id", "title", "price", "bedrooms"],
    ["1", "A flat\nover\nthree lines", "900", "2"],
    [],
    ["2", "Loft", "950", "900"],
    ["1", "Another flat", "700", "1"],
]


def as_csv(start=""):
    return start + "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in ROWS)


def as_workbook():
    book, content = Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "make"), [("a.csv", as_csv), ("a.csv", lambda: as_csv("sep=,\r\n")), ("a.xlsx", as_workbook)]
)
def test_a_reject_has_the_number_that_a_spreadsheet_shows(installation, name, make):
    wrong, clash = import_text(installation, make(), name).first_rejects
    assert (wrong.sheet_row, clash.sheet_row) == (6, 7)
    assert "already on row 4" in clash.reason
    assert [(one["row"], one["sheet_row"]) for one in exported(installation, "rejects")] == [(2, 6), (3, 7)]
