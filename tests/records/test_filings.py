import io
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model import DoorstepError, Reject
from doorstep.records.collect.sources import extract_again
from doorstep.records.read.filing import read_filing
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.records import ROLL, list_of, load, pdf, placed, scan, settle, stored, table

NOTICE = (
    "SUPREME COURT, COUNTY OF ELM",
    "EXAMPLE SAVINGS BANK, Plaintiff, vs. 40 QUARRY ROAD LLC, et al., Defendants.",
    "NOTICE OF SALE. Index No. 1234/2025",
    "Under a judgment of foreclosure I will sell at the Elm County Courthouse,",
    "1 Court Street, Elm, NY 10999 on March 3, 2026, premises known as 12 Alder",
    "Street, Elm, NY 10999. Approximate amount of judgment is $88,400.50.",
    "Ada Arkwell, Esq., Referee",
    "Brindo & Callowen LLP, 14 Alder Street, Elm, NY 10999, Attorneys for Plaintiff",
)


def named(text):
    return [(one.address, one.stated_parcel_id) for one in read_filing(text.encode())]


def test_a_pdf_is_read_by_its_text_layer():
    [signal] = read_filing(pdf(*NOTICE))
    assert (signal.kind, signal.case_number, signal.status) == ("foreclosure", "1234/2025", None)
    assert (signal.date, signal.amount) == (date(2026, 3, 3), Decimal("88400.50"))
    assert signal.address == "12 Alder Street, Elm, NY 10999"
    assert dict(signal.parties) == {
        "plaintiff": "EXAMPLE SAVINGS BANK",
        "defendant": "40 QUARRY ROAD LLC",
        "referee": "Ada Arkwell",
        "attorney": "Brindo & Callowen LLP",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "premises known as 1 Elm St, Oak, NY 10999 and 3 Elm St, Oak, NY 10999. "
            "Block 18 and Lots 29 & 30.",
            [
                ("1 Elm St, Oak, NY 10999; or 3 Elm St, Oak, NY 10999", "Block 18 Lot 29"),
                ("3 Elm St, Oak, NY 10999; or 1 Elm St, Oak, NY 10999", "Block 18 Lot 30"),
            ],
        ),
        (
            "Address: 1 Elm St\nAPN 111-222-33\nAddress: 3 Oak St\nAPN 444-555-66",
            [("1 Elm St", "111-222-33"), ("3 Oak St", "444-555-66")],
        ),
        (
            "premises known as 1 Elm St, Block 18 Lots 29 & 30. Premises known as 3 Oak St, Block 7 Lot 2.",
            [("1 Elm St", "Block 18 Lot 29"), ("1 Elm St", "Block 18 Lot 30"), ("3 Oak St", "Block 7 Lot 2")],
        ),
        (
            "APN 111-222-33 and 111-222-34, known as 1 Elm St. APN 444-555-66, known as 3 Oak St.",
            [("1 Elm St", "111-222-33"), ("1 Elm St", "111-222-34"), ("3 Oak St", "444-555-66")],
        ),
        (
            "Re: 3 Oak St\nAPN 111-222-33, known as 1 Elm St. APN 444-555-66, known as 3 Oak St. "
            "APN 777-888-99, known as 5 Ash St.",
            [("1 Elm St", "111-222-33"), ("3 Oak St", "444-555-66"), ("5 Ash St", "777-888-99")],
        ),
        (
            "premises known as 1 Elm St a/k/a 9 Oak Ave, Oak, NY. "
            "Block: 8661, Lot: 7 a/k/a Block: 8861, Lot: 7",
            [("1 Elm St a/k/a 9 Oak Ave, Oak, NY", "Block 8661 Lot 7")],
        ),
        (
            "Attorney address: 5 Law Plaza\nProperty Address: 77 N. Quarry Rd., Elm, Ohio 45999\n"
            "Permanent Parcel No. R72 04510 0020\nReturn to 2 Court Square",
            [("77 N. Quarry Rd., Elm, Ohio 45999", "R72 04510 0020")],
        ),
        (
            "NOTICE OF TRUSTEE'S SALE APN: 123-456-78 The street address and other common designation, "
            "if any, of the real property described above is purported to be: "
            "410 CALLE VERDE, ELM, CA 90999. "
            "Place of Sale: 400 Civic Center Plaza, Elm, CA 90998",
            [("410 CALLE VERDE, ELM, CA 90999", "123-456-78")],
        ),
        (
            "Area Office: 52 York Road\nElm, MD 21999\nAddress:31 ABELL AVE\nBlock:38A Lot:023\n"
            "Our office is located at 41 E. Quarry Street, Room 100",
            [("31 ABELL AVE", "Block 38A Lot 023")],
        ),
        (
            "Commonly known as 12 Alder Court, Elm, IL 60999. P.I.N. 14-21-101-034-0000",
            [("12 Alder Court, Elm, IL 60999", "14-21-101-034-0000")],
        ),
        (
            "premises known as Unit 4B at 12 Alder Street, Elm, NY. Block 5 Lot 1001",
            [("12 Alder Street, Unit 4B, Elm, NY", "Block 5 Lot 1001")],
        ),
        (
            "premises known as 104-47 44th Avenue, Elm, NY 11999, distant 210 feet from Lott Avenue",
            [("104-47 44th Avenue, Elm, NY 11999", None)],
        ),
        (
            "Block 5, Lot 3, Alder Woods Subdivision. Job site: 19 Heron Walk, Elm, SC 29999",
            [("19 Heron Walk, Elm, SC 29999", None)],
        ),
        (
            "ADA ARKWELL\n900 Faraway Blvd\nLocation of Violation: 3120 E Camino Verde\nTMS # 123-04-05-006",
            [("3120 E Camino Verde", "123-04-05-006")],
        ),
        (
            "The real property is purportedly located at 1450 East 3300 South, Elm, Utah 84999.",
            [("1450 East 3300 South, Elm, Utah 84999", None)],
        ),
    ],
)
def test_the_subject_property_is_told_from_other_addresses(text, expected):
    assert named(text) == expected


@pytest.mark.parametrize(
    "words",
    [
        "I will offer for sale on Friday, the 7th day of March, 2025",
        "The Trustee will on 3/7/2025 sell it",
        "Dated this 7th day of March, 2025",
        "NOTICE OF VIOLATION\nMarch 7, 2025",
    ],
)
def test_a_date_is_read_as_lawyers_write_it(words):
    [signal] = read_filing(f"{words}\nProperty address: 12 Alder St".encode())
    assert signal.date == date(2025, 3, 7)


def test_a_release_goes_under_the_number_of_the_lien_that_it_ends():
    [signal] = read_filing(
        b"Instrument # 2025-0009876\nSATISFACTION AND RELEASE OF MECHANIC'S LIEN\n"
        b"The lien recorded as Document No. 2025-0000123 is paid.\n"
        b"Permanent Real Estate Index Number(s): 14-21-101-034-0000"
    )
    assert (signal.status, signal.case_number) == ("released", "2025-0000123")
    assert signal.stated_parcel_id == "14-21-101-034-0000"


TWO_LISTS = (
    "NOTICE OF SALE. Premises known as 1 Elm St, Oak, NY 10999 and 3 Ash St, Fir, NY 12888. "
    "Block 18 and Lots 29 & 30."
)


@sqlite_only
@pytest.mark.parametrize(
    ("lots", "expected"),
    [
        pytest.param((30, 29), ["R-29", "R-30"], id="in the other order"),
        pytest.param((30,), ["review", "R-30"], id="one is not in the roll"),
        pytest.param((70, 71), ["review", "review"], id="neither is"),
    ],
)
def test_lots_that_are_listed_apart_from_their_addresses_take_no_other_lots_place(
    installation, lots, expected
):
    found = (
        [f"R-{lot}", 18, lot, address] for lot, address in zip(lots, ["1 ELM ST", "3 ASH ST"], strict=False)
    )
    load(installation, table("Parcel ID,Block,Lot,Situs", *found), "roll")
    load(installation, TWO_LISTS, name="notice.txt")
    assert placed(installation) == expected
    leads = list_of(installation, "foreclosure").values()
    assert {(row["town"], row["postcode"]) for row in leads} <= {(None, None)}


@sqlite_only
def test_lots_in_one_town_get_that_town_from_their_filing(installation):
    load(installation, table("Parcel ID,Block,Lot,Situs", ["R-29", 18, 29, "3 ASH ST"]), "roll")
    load(installation, TWO_LISTS.replace("Fir, NY 12888", "Oak, NY 10999"), name="notice.txt")
    [lead] = list_of(installation, "foreclosure").values()
    assert (lead["address"], lead["town"], lead["postcode"]) == ("3 ASH ST", "OAK", "10999")


@settings(max_examples=40)
@given(st.integers(2, 12), st.integers(2, 12))
def test_a_lot_from_a_bare_list_never_gets_one_address_as_its_own(houses, lots):
    addresses = [f"{2 * n + 1} Elm St" for n in range(houses)]
    numbers = ", ".join(str(20 + n) for n in range(lots))
    found = named(f"Premises known as {' and '.join(addresses)}. Block 18, Lots {numbers}.")
    of_lots = [address for address, lot in found if lot]
    assert len(of_lots) == lots
    assert all(one is None or sorted(one.split("; or ")) == sorted(addresses) for one in of_lots)


def test_a_filing_that_names_only_the_court_is_a_reject():
    [reject] = read_filing(b"A hearing will be held at the courthouse, 1 Court Street, Elm, NY 10999.")
    assert "names no property" in reject.reason


@pytest.mark.parametrize(
    ("title", "kind", "status"),
    [
        ("NOTICE OF PENDENCY", "lis_pendens", None),
        ("RELEASE OF LIEN", "lien", "released"),
        ("Notice of Cancellation of Lis Pendens", "lis_pendens", "cancelled"),
        ("CLAIM OF LIEN\nYou may obtain a\nrelease of this lien by paying the sum in full", "lien", None),
    ],
)
def test_the_title_gives_the_kind_and_whether_it_ends_something(title, kind, status):
    [signal] = read_filing(f"{title}\nProperty address: 12 Alder St".encode())
    assert (signal.kind, signal.status) == (kind, status)


def test_a_damaged_pdf_is_a_clear_error():
    with pytest.raises(DoorstepError, match="cannot be read"):
        read_filing(b"%PDF-1.4 and then nothing")


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([*" ".join(NOTICE).split(), "Block", "Lot", "7", "\n", "a/k/a", "APN"]), min_size=1
    )
)
def test_any_jumble_gives_signals_that_name_a_property_or_rejects(words):
    found = read_filing(" ".join(["Filing", *words]).encode())
    assert found
    assert all(isinstance(one, Reject) or one.address or one.stated_parcel_id for one in found)


@sqlite_only
def test_a_scan_waits_for_tesseract_and_is_then_read(installation, monkeypatch, tmp_path):
    program("tesseract")
    load(installation, ROLL, "roll")
    with monkeypatch.context() as without:
        without.setenv("PATH", str(tmp_path))
        file = load(installation, scan(*NOTICE), "signals", "scan.pdf")
    assert "needs Tesseract" in file["waiting"]
    assert stored(installation) == []
    with installation.db.write() as connection:
        assert extract_again(connection, None, installation.now()) == [file["id"]]
    settle(installation)
    assert placed(installation) == ["A01 0002"]


@pytest.mark.parametrize("form", ["PDF", "TIFF"])
def test_every_page_of_a_scan_is_read_and_too_many_are_refused(form):
    import pypdfium2
    from PIL import Image

    def after_blanks(count):
        blanks = [Image.new("L", (40, 40), 255) for _ in range(count)]
        blanks[0].save(
            file := io.BytesIO(), form, save_all=True, append_images=[*blanks[1:], last], resolution=144
        )
        return file.getvalue()

    program("tesseract")
    with pypdfium2.PdfDocument(pdf(*NOTICE)) as document:
        last = document[0].render(scale=2, grayscale=True).to_pil().copy()
    assert [one.address for one in read_filing(after_blanks(10))] == [read_filing(pdf(*NOTICE))[0].address]
    with pytest.raises(DoorstepError, match="has 201 pages"):
        read_filing(after_blanks(200))
