"""Headers as assessors shorten them, and cells that overrule a header."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model import Reject
from doorstep.records.read.columns import ROLL, SIGNALS, map_columns
from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.signals import open_signals, read_signals
from tests.support.records import load, stored, table


def roll(headers, *rows, **corrections):
    return list(read_parcels(open_roll(table(headers, *rows).encode(), "roll.csv", corrections)))


def records(text):
    return list(read_signals(open_signals(text.encode(), "liens.csv", {}, "lien"), "lien"))


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("ow_name", "owner"),
        ("total_mark", "value"),
        ("TOTASSDVAL", "value"),
        ("AppraisedV", "value"),
        ("Value Land Market 2024", "land_value"),
        ("cama prcl locn", "address"),
        ("City_Mailing", "mail_town"),
        ("MAILING_ZI", "mail_postcode"),
        *((one, None) for one in ("County Name", "Total Tax", "OWN_CO", "Exempt Land", "Atty City")),
    ],
)
def test_a_header_is_read_as_abbreviated_words(header, field):
    assert map_columns({header: ()}, ROLL, {}).get(header) == field


@settings(max_examples=40, derandomize=True)
@given(
    st.permutations(["total", "market", "value"]), st.integers(3, 6), st.sampled_from("_ ."), st.booleans()
)
def test_words_are_read_in_any_order_and_at_any_length(words, length, gap, is_upper):
    header = gap.join(word[:length] for word in words)
    assert [*map_columns({header.upper() if is_upper else header: ()}, ROLL, {}).values()] == ["value"]


def test_a_records_date_and_amount_have_many_names():
    samples = dict.fromkeys(("Date Sold", "Balance Amount", "scraped_date"), ())
    assert map_columns(samples, SIGNALS, {}) == {"Date Sold": "date", "Balance Amount": "amount"}


def test_a_filled_column_beats_an_empty_one_and_a_value_beats_a_code():
    rows = [(f"A100{n}", 0, 1, 5000 + n) for n in range(3)]
    assert [one.value for one in roll("pin,Market Value,Assessment,AssessedVa", *rows)] == [5000, 5001, 5002]


def test_a_parcel_id_is_no_suit_number_and_no_row_number():
    [signal] = records("Parcel Number,APN\nK2020-01001,12-345-67\n")
    [parcel] = roll("PIN,Account", (1, "R00123"))
    assert (signal.stated_parcel_id, parcel.parcel_id) == ("12-345-67", "R00123")


def test_an_id_that_is_split_over_columns_is_joined():
    found = roll("Map,Parcel,Sub,Owner", (1, 7, "", "ADA"), (2, 7, "", "BRAM"), (2, 7, "A", "CORA"))
    assert [one.parcel_id for one in found] == ["1-7", "2-7", "2-7-A"]


def test_addresses_that_scatter_are_the_owners():
    homes = [("ELM", "OH", 45999)] * 3 + [("FAR", "TX", 79999), ("YON", "NY", 10999)]
    rows = [(f"A{n}", f"{n + 1} ALDER ST", "4 QUARRY RD", *home) for n, home in enumerate(homes)]
    last = roll("pin,Location,Address,City,State,Zip", *rows)[-1]
    assert (last.address, last.town, last.postcode) == ("5 ALDER ST", None, None)
    assert (last.mail_address, last.mail_town, last.mail_postcode) == ("4 QUARRY RD", "YON", "10999")


def test_two_mailing_addresses_are_not_joined():
    [one] = roll(
        "pin,Owner Address,Billing Address", (1, "1 ELM ST ELM, OH 45999", "4 QUARRY RD FAR, TX 79999")
    )
    assert (one.mail_address, one.mail_town, one.mail_state) == ("4 QUARRY RD", "FAR", "TX")


def test_correcting_one_line_of_a_mailing_address_keeps_the_others():
    [one] = roll("pin,OwnerAddress,OwnerRest", (1, "4 QUARRY RD", "FAR, TX 79999-"), ownerrest="mail_address")
    assert (one.mail_address, one.mail_town, one.mail_postcode) == ("4 QUARRY RD", "FAR", "79999")


def test_complete_parts_beat_an_incomplete_whole():
    [one] = roll(
        "pin,Situs,House No,Pre Dir,Street Name,Street Type", (1, "12 ALDER", 12, "N", "ALDER", "ST")
    )
    assert one.address == "12 N ALDER ST"


@pytest.mark.parametrize(
    ("written", "postcode", "read"),
    [
        ("12 ALDER ST Elm Grove 45999", "", ("12 ALDER ST", "Elm Grove", "45999")),
        ("12 ALDER ST, ELM, OH 45999", "", ("12 ALDER ST", "ELM", "45999")),
        ("12 COUNTY ROAD 12345", "", ("12 COUNTY ROAD 12345", None, None)),
        ("12 ALDER ST S & BIRCH ST", "45999", ("12 ALDER ST S & BIRCH ST", None, "45999")),
        ("12 ALDER ST E TO BIRCH BLVD E", "45999", ("12 ALDER ST E TO BIRCH BLVD E", None, "45999")),
    ],
)
def test_a_town_and_zip_code_inside_an_address_are_read(written, postcode, read):
    [one] = roll("pin,Situs,Zip", (1, written, postcode))
    assert (one.address, one.town, one.postcode) == read


def test_a_note_past_the_last_column_is_passed_over_but_moved_cells_are_not():
    lines = ("address,amount", "1 Elm St,5", "2 Elm St,6,check this", "3 Elm St,1,500", "4 Elm St, Apt 2,7")
    _, noted, *moved = records("\n".join([*lines, *(f"{n} Oak St,5" for n in range(1, 9))]))[:4]
    assert (noted.address, noted.amount) == ("2 Elm St", 6)
    assert [type(one) for one in moved] == [Reject, Reject]


def test_rows_that_differ_in_an_unused_column_are_different_records(installation):
    content = table("address,Tax Yr", *(("10 Alder St", year) for year in (2023, 2024, 2024, 2025)))
    for _ in range(2):
        assert load(installation, content)["counts"]["repeated"] == 1
    assert len(stored(installation)) == 3


@pytest.mark.parametrize("later", ["", "9,12 Alder St,3/6/2025\n"], ids=["same file", "later file"])
def test_a_record_that_is_read_with_more_columns_is_not_doubled(installation, later):
    content = "Ref,address,When\n7,10 Alder St,3/4/2025\n8,10 Alder St,3/5/2025\n"
    load(installation, content)
    first = stored(installation)[0]["signal_id"]
    load(installation, content + later, corrections={"ref": "external_id", "when": "date"})
    found = {one["signal_id"]: str(one["date"]) for one in stored(installation)}
    assert found[first] == str(date(2025, 3, 4))
    assert len(found) == 2 + bool(later)


def test_a_row_with_an_unreadable_date_is_kept_and_reported_until_it_is_mended(installation):
    counts = load(installation, "address,date\n10 Alder St,4-Mxr-25\n")["counts"]
    assert (counts["rows"], counts["new"], counts["rejects"]) == (1, 1, 1)
    load(installation, "address,date\n10 Alder St,4-Mar-25\n")
    assert [str(one["date"]) for one in stored(installation)] == ["2025-03-04"]


def test_an_abbreviated_site_address_beats_a_plain_address():
    [one] = roll("pid,address1,city,prcl locn", (1, "4 QUARRY RD", "FAR", "12 ALDER ST"))
    assert (one.address, one.mail_address, one.mail_town) == ("12 ALDER ST", "4 QUARRY RD", "FAR")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("4 QUARRY RD APT 2 FAR HILL TX 79999", ("4 QUARRY RD APT 2", "FAR HILL")),
        ("4 BROADWAY\r\nFAR HILL, TX 79999-1234", ("4 BROADWAY", "FAR HILL")),
        ("P O BOX 4 FAR HILL, TX 79999", ("P O BOX 4", "FAR HILL")),
        ("C/O A FIRM 4 QUARRY RD STE 200 FAR HILL, TX 79999", ("C/O A FIRM 4 QUARRY RD STE 200", "FAR HILL")),
        ("4 QUARRY RD NW FAR HILL TX 79999", ("4 QUARRY RD NW", "FAR HILL")),
        ("4 HIGHWAY 12 FAR HILL TX 79999", ("4 HIGHWAY 12", "FAR HILL")),
        ("ADA, 4 QUARRY RD, FAR HILL, TX 79999", ("4 QUARRY RD", "FAR HILL")),
    ],
)
def test_a_mailing_address_in_one_cell_is_taken_apart(written, read):
    [one] = roll("pin,Owner,Mailing Address", (1, "ADA", written))
    assert (one.mail_address, one.mail_town, one.mail_state, one.mail_postcode) == (*read, "TX", "79999")


def test_numbered_lines_and_the_zip_code_after_them_are_the_owners():
    rows = [("A1", 484, "ALDER ST S", "", "60 FAR LN", "YON NY", 13999, 1234)]
    rows += [("A2", 311, "BIRCH ST E", "C/O BRAM", "4 QUARRY RD", "FAR OK", 74999, "")]
    _, one = roll("TAX_ID,StNum,StName,Add1,Add2,Add3,ZIP,ZIP2", *rows)
    assert (one.address, one.postcode) == ("311 BIRCH ST E", None)
    assert (one.mail_address, one.mail_town, one.mail_postcode) == ("C/O BRAM, 4 QUARRY RD", "FAR", "74999")


def test_a_line_that_the_first_rows_leave_empty_is_still_read():
    rows = [(f"A{n}", "1 ELM ST", "4 QUARRY RD", "APT 2" * (n == 450), "FAR TX 79999") for n in range(451)]
    assert roll("pin,Situs,PADDR1,PADDR2,PADDR3", *rows)[-1].mail_address == "4 QUARRY RD, APT 2"


def test_a_column_that_never_varies_is_no_owner_and_no_sale():
    one, *_ = roll(
        "pin,Name,FILE_DATE,Situs", *((f"A{n}", "Elm", "2016/01/20", "0 NO ADDRESS") for n in range(30))
    )
    assert (one.owner, one.last_sale_date, one.address) == (None, None, None)


def test_a_flag_or_a_date_of_closing_closes_a_record():
    rows = ("1 Elm St,False,", "2 Elm St,True,", "3 Elm St,False,3/4/2025")
    assert [one.closes for one in records("\n".join(["address,paid_in_full,Date Closed", *rows]))] == [
        0,
        1,
        1,
    ]


CELLS = (
    "",
    "0",
    "12",
    "4 QUARRY RD",
    "TX",
    "79999",
    "FAR TX 79999",
    "1/2/2025",
    "Y",
    "²",
    "1e999",
    "C/O ,",
    "-",
)
HEADERS = """pin|Map|Lot|Block|Account|Owner|Owner2|Address|Address2|City|State|Zip|Mail Address|Mail Unit
|Street|No.|Situs|Value|Use|Class|Units|Built|Sale Date|Sale Month|Acres|Lot Size|Delinquent|Date|Amount
|Paid|x|é"""


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(HEADERS.replace("\n", "").split("|")), min_size=1, unique=True), st.randoms())
def test_any_mix_of_columns_and_cells_gives_an_answer_for_each_row(headers, random):
    rows = [(f"A-{n}00", *random.choices(CELLS, k=len(headers))) for n in range(3)]
    content = table(",".join(["APN", *headers]), *rows).encode()
    assert len(list(read_parcels(open_roll(content, "roll.csv", {})))) == 3
    assert {one.row for one in records(content.decode())} == {1, 2, 3}


def test_a_unit_is_added_once_and_is_no_town():
    rows = [("12 ALDER ST #4", 4), ("12 ALDER ST UNIT 4", "#4"), ("4 ALDER ST", 4), ("12 ALDER ST UPPER", 0)]
    found = roll("pin,Situs,Unit,Zip", *((at, *row, 45999) for at, row in enumerate(rows, 1)))
    assert [one.address for one in found] == [rows[0][0], rows[1][0], "4 ALDER ST #4", rows[3][0]]
    assert {one.town for one in found} == {None}


def test_a_rounded_id_loses_a_record_only_if_nothing_else_names_its_property():
    kept, told, lost = records("parcel,address,status,date\n1.23E+11,1 Elm St,Sold,4-Mxr-25\n1.24E+11,,,\n")
    assert (kept.address, kept.stated_parcel_id, kept.closes) == ("1 Elm St", None, True)
    assert "rounded by a spreadsheet" in told.reason
    assert (lost.row, lost.reason[:25]) == (2, "its parcel_id was rounded")
