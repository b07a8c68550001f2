import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model.signal import Parcel, Signal
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import read_ending, zip_code
from doorstep.records.match.evidence import is_absentee, is_company, same_house
from doorstep.records.match.index import door_keys
from doorstep.records.match.parcel_ids import id_keys, same_id

PIECES = "12|07|1/2|-|/|,|#|a|n|st|ave|unit|aka|and|(|)|²|٣|İ| |\n"


def doors(text):
    return [
        " ".join(
            filter(None, ("-".join(door.numbers), door.suffix, *door.street, door.unit and f"#{door.unit}"))
        )
        for door in read_doors(text)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12 North Rock Hill Avenue, Elm, Ohio  45999", ["12 n rockhill ave"]),
        ("12 Alder Dr East", ["12 e alder dr"]),
        ("12 Main St West Haven CT 06516", ["12 main st"]),
        ("12 Juniper Ct 45999", ["12 juniper ct"]),
        ("12 West St", ["12 w st"]),
        ("12 Court Street", ["12 ct st"]),
        ("12 Saint Johns Place", ["12 stjohns pl"]),
        ("12 E St Johns Pl", ["12 e stjohns pl"]),
        ("12 Fifth Ave.", ["12 5 ave"]),
        ("12 5 AVENUE", ["12 5 ave"]),
        ("400 East 7Oth Street Unit 505", ["400 e 70 st #505"]),
        ("220W 148TH STREET, 3D, Elm", ["220 w 148 st #3d"]),
        ("60 38 80th Avenue", ["60-38 80 ave"]),
        ("105-32 Avenue K, Elm", ["105-32 avek"]),
        ("45 47 ST PAUL AVE", ["45-47 stpaul ave"]),
        ("35 1/2 Alder St", ["35 1/2 alder st"]),
        ("35 A Alder St", ["35 a alder st"]),
        ("15783 State Route 725", ["15783 route725 hwy"]),
        ("15783 ST RT 725", ["15783 route725 hwy"]),
        ("12 County Road 25A", ["12 route25a rd"]),
        ("12 CR 25A", ["12 route25a rd"]),
        ("12 N US 41", ["12 n route41 hwy"]),
        ("123 South 400 East, Elm, UT 84999", ["123 s 400e"]),
        ("W156 N11500 Quarry Rd", ["11500 w156n quarry rd"]),
        ("12 Via La Paz", ["12 vialnpaz"]),
        ("12 Old St Charles Rd", ["12 oldstcharles rd"]),
        ("12 Twenty-First Street", ["12 21 st"]),
        ("12 N 05TH ST", ["12 n 5 st"]),
        ("12 Fox Run Elm OH 45999", ["12 foxrun"]),
        ("12 Fox Run 8", ["12 foxrun #8"]),
        ("12 Dr. Martin Luther King Jr. Blvd", ["12 mlk blvd"]),
        ("100 N.W. 5th Avenue", ["100 nw 5 ave"]),
        ("100 K Street, N.E., Elm, DC 20999", ["100 ne k st"]),
        ("12 Alder St Bldg 2 Unit 5", ["12 alder st #5"]),
        ("12½ Alder St", ["12 1/2 alder st"]),
        ("One Alder Plaza", ["1 alder plz"]),
        ("Apt 4B, 12 Alder St", ["12 alder st #4b"]),
        ("12 Little John Cirlce", ["12 littlejohn cir"]),
        ("No # Liberty Avenue", ["liberty ave"]),
        ("EAST 13 STREET", ["e 13 st"]),
        ("9 Alder St a/k/a 3 Quarry Rd", ["9 alder st", "3 quarry rd"]),
        ("9 Alder St and 3 Quarry Rd", ["9 alder st", "3 quarry rd"]),
        ("21 aka 23 Alder St", ["23 alder st", "21 alder st"]),
        ("premises known as 9 Alder St", ["9 alder st"]),
    ],
)
def test_an_address_is_read_into_its_parts(text, expected):
    assert doors(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DALLAS TX 75265 2526", ("DALLAS", "TX", "75265")),
        ("1 Elm St, Elm, New York", ("1 Elm St, Elm", "NY", None)),
        ("PO BOX 65004", ("PO BOX 65004", None, None)),
        ("12 Washington", ("12 Washington", None, None)),
    ],
)
def test_the_state_and_zip_code_come_off_the_end(text, expected):
    assert read_ending(text) == expected


def test_a_zip_code_gets_back_the_zero_that_a_spreadsheet_took():
    assert [zip_code(text) for text in ("2134", "02134-0001", "21340001", "0", "N/A")] == [
        *["02134"] * 3,
        None,
        None,
    ]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES.split("|"))))
def test_any_text_is_read_and_keyed_without_error(words):
    for text in ("".join(words), " ".join(words)):
        assert all(door.street.name and door_keys(door) for door in read_doors(text))


@pytest.mark.parametrize("stated", ["a01-00101-0008", "A01001010008", "A1 101 8", "A01 00101 0008.000"])
def test_a_parcel_id_is_found_in_any_spelling(stated):
    assert id_keys(stated) & id_keys("A01 00101 0008")
    assert same_id(stated, "A01 00101 0008")


def test_the_same_digits_in_other_groups_are_another_parcel():
    assert not same_id("1-23-4", "12-3-4")


@pytest.mark.parametrize(
    ("mail", "absentee"),
    [
        ("12 North Alder Street", False),
        ("C/O A FRIEND, 12 ALDER ST", False),
        ("14 N ALDER ST", True),
        ("12 S ALDER ST", True),
        ("P O BOX 12", True),
        ("12 OLD ALDER CREEK RD", None),
        ("ADDRESS WITHHELD", None),
        (None, None),
    ],
)
def test_absentee_compares_normalised_addresses(mail, absentee):
    parcel = Parcel(parcel_id="1", address="12 N ALDER ST", mail_address=mail)
    assert is_absentee(parcel, read_doors(parcel.address)) is absentee


@pytest.mark.parametrize(("town", "absentee"), [("ELM", False), ("OAK", True)])
def test_the_same_address_in_the_next_town_is_absentee(town, absentee):
    here = {"address": "12 MAIN ST", "town": "Elm", "postcode": "45999"}
    parcel = Parcel(parcel_id="1", **here, mail_address="12 MAIN ST", mail_town=town, mail_postcode="45998")
    assert is_absentee(parcel, read_doors(parcel.address)) is absentee


@pytest.mark.parametrize("pair", ["12 Eastview Dr|12 WESTVIEW DR", "12 E 10400 S|12 E 10400 N"])
def test_the_other_side_of_town_is_no_slip(pair):
    [ours], [theirs] = map(read_doors, pair.split("|"))
    assert not same_house(ours, theirs)


def test_a_company_is_told_from_a_person():
    names = ("ELM L.L.C.", "FIRST SAVINGS BANK", "BANKS ADA", "ARKWELL ADA CO-TR", None)
    assert list(map(is_company, names)) == [True, True, False, False, None]
    assert all(map(is_company, ("HUD SEC OF", "FANNIE MAE", "ELM HOMES", "BOARD OF EDUCATION")))
    assert not any(map(is_company, ("CHURCH ADA", "HUDSON BRAM", "ARKWELL FAMILY TRUST", "ESTATE OF ADA")))


@pytest.mark.parametrize(
    ("status", "closes"),
    [
        ("cancelled", True),
        ("paid in full", True),
        ("unpaid", False),
        ("not paid", False),
        ("partial release", False),
    ],
)
def test_a_status_says_whether_a_record_has_ended(status, closes):
    assert Signal(kind="lien", status=status).closes is closes
