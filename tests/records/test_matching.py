import pytest
from sqlalchemy import select

from doorstep.model.errors import NotFound
from doorstep.records.counties import MATCH
from doorstep.records.rulings import match_by_hand
from doorstep.store.schema.records import signal_events, signals
from doorstep.store.schema.work import work
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, load, placed, settle, stored, table

STREETS = ("N ALDER ST", "S ALDER ST", "ALDER CT", "81 ST", "82 ST")


def add(installation, *addresses, **options):
    return load(installation, table("id,address", *enumerate(addresses)), **options)


def roll_of(installation, *addresses):
    load(installation, table("parcel_id,address", *((f"P-{one}", one) for one in addresses)), "roll")


def test_on_full_streets_the_house_next_door_is_never_a_match(installation):
    houses = [f"{number} {street}" for street in STREETS for number in range(100, 140)]
    absent = houses[::7]
    owned = ((f"P-{one}", one, "45999", "ARKWELL ADA") for one in houses if one not in absent)
    load(installation, table("parcel_id,address,zip,owner", *owned), "roll")
    # The neighbours have the same ZIP code and the same owner.
    load(
        installation,
        table("address,defendant", *((f"{one.title()}, Elm, OH 45999", "Ada Arkwell") for one in houses)),
    )
    found = dict(zip(houses, (one["parcel_id"] for one in stored(installation)), strict=True))
    assert found == {one: None if one in absent else f"P-{one}" for one in houses}


@sqlite_only
@pytest.mark.parametrize(
    ("roll", "cases"),
    [
        (
            ["45 47 ALDER ST", "51 ALDER ST", "60-66 ALDER ST", "2 ALDER ST", "91 ALDER ST", "1416 ALDER ST"],
            {
                "45-47 Alder Street": "45 47 ALDER ST",
                "47 Alder Street": "45 47 ALDER ST",
                "46 Alder Street": None,
                "51-53 Alder Street": "51 ALDER ST",
                "62 Alder Street": "60-66 ALDER ST",
                "14-16 Alder Street": None,
            },
        ),
        (
            ["104-47 44 AVENUE", "14-17 44 AVENUE", "14-16 44 AVENUE", "104-51 44 ROAD"],
            {
                "10447 44th Ave": "104-47 44 AVENUE",
                "104 47 44th Ave": "104-47 44 AVENUE",
                "104-49 44th Ave": None,
                "14-18 44th Ave": None,
                "104-51 44th Ave": None,
            },
        ),
        (
            [
                "7A ALDER ST",
                "7B ALDER ST",
                "9 ALDER ST #1",
                "9 ALDER ST #2",
                "11 ALDER ST",
                "13 1/2 ALDER ST",
            ],
            {
                "7B Alder St": "7B ALDER ST",
                "7 Alder St Unit A": "7A ALDER ST",
                "7C Alder St": None,
                "9 Alder St Apt 2": "9 ALDER ST #2",
                "9 Alder St Apt 3": None,
                "9 Alder St": None,
                "11 Alder St Apt 3": "11 ALDER ST",
                "15 1/2 Alder St": None,
            },
        ),
        (
            ["5 CORONETTE AVE", "8 WESTWOOD DR", "3 HARDING ST", "4 HARDINS ST"],
            {
                "5 Corontette Avenue": "5 CORONETTE AVE",
                "8 West Wood Drive": "8 WESTWOOD DR",
                "4 Harding St": None,
            },
        ),
    ],
)
def test_numbers_ranges_units_and_slips(installation, roll, cases):
    roll_of(installation, *roll)
    add(installation, *cases)
    assert [one["parcel_id"] for one in stored(installation)] == [
        one and f"P-{one}" for one in cases.values()
    ]


def test_a_parcel_id_comes_before_the_address(installation):
    load(installation, ROLL, "roll")
    load(
        installation,
        table("apn,address", ("a01-0002", "10 Alder St"), ("A1 3", ""), ("Z9", "16 Alder St"), ("Z9", "")),
    )
    assert placed(installation) == ["A01 0002", "A01 0003", "A01 0004", "unmatched"]


def test_a_block_and_lot_is_told_from_its_twin_in_another_borough(installation):
    twins = [("3001230045", "BK", 123, 45, "1 ALDER ST"), ("4001230045", "QN", 123, 45, "2 QUARRY RD")]
    load(installation, table("BBL,Borough,Block,Lot,Address", *twins), "roll")
    load(
        installation, table("Block,Lot,Borough", ("00123", "0045", "Queens"), (123, 45, "")), name="lots.csv"
    )
    load(installation, table("bbl,amount", ("3-123-45", 1)))
    assert placed(installation) == ["4001230045", "review", "3001230045"]


def test_a_subdivisions_block_and_lot_does_not_overrule_the_address(installation):
    lots = [(53, "", "", "7 OAK AVE"), (70, 5, 3, "2 QUARRY RD"), (71, 9, 9, "12 N ALDER ST")]
    load(installation, table("pin,block,lot,address", *lots), "roll")
    load(installation, table("block,lot,address", (5, 3, "12 North Alder Street"), (5, 3, "")))
    assert placed(installation) == ["71", "70"]


def test_two_equally_good_parcels_go_to_review_unless_more_is_known(installation):
    twins = [(1, "5 MAIN ST", "Elm", "45001", "ARKWELL ADA"), (2, "5 MAIN ST", "Oak", "45002", "BRINDO BRAM")]
    load(installation, table("pin,address,city,zip,owner", *twins), "roll")
    sought = [
        ("5 Main St", ""),
        ("5 Main St, Oak", ""),
        ("5 Main St 45001", ""),
        ("5 Main St", "Bram Brindo"),
    ]
    load(installation, table("address,defendant", *sought))
    assert placed(installation) == ["review", "2", "1", "2"]
    undecided = stored(installation)[0]
    assert undecided["reason"] == "more than one parcel fits"
    assert [one["parcel_id"] for one in undecided["evidence"]] == ["1", "2"]
    assert stored(installation)[3]["evidence"][0]["fields"] == {
        "number": "same",
        "street": "same",
        "owner": "same",
    }


def test_a_match_has_one_event_and_loading_again_changes_nothing(installation, clock):
    load(installation, ROLL, "roll")
    file = add(installation, "12 Alder Street", "99 Alder Street")
    before = (rows(installation, signals), rows(installation, signal_events))
    clock.advance(days=1)
    load(installation, ROLL, "roll")
    add(installation, "12 Alder Street", "99 Alder Street")
    add(installation, "12 Alder Street", "99 Alder Street", name="a copy.csv")
    assert (rows(installation, signals), rows(installation, signal_events)) == before
    [event] = rows(installation, signal_events)
    assert (event.signal_id, event.document_id) == (stored(installation)[0]["signal_id"], file["document_id"])
    assert event.confidence == stored(installation)[0]["confidence"] > 0.99


def test_an_unmatched_signal_is_tried_again_when_the_roll_changes(installation):
    add(installation, "20 Alder Street", "12 Alder Street")
    assert [one["reason"] for one in stored(installation)] == ["its county has no roll yet"] * 2
    load(installation, ROLL, "roll")
    assert [one["reason"] for one in stored(installation)] == ["no parcel in the roll has this address", None]
    load(installation, ROLL.replace("18 ALDER", "20 ALDER"), "roll")
    assert placed(installation) == ["A01 0005", "A01 0002"]
    add(installation, "18 Alder Street", name="later.csv")
    assert placed(installation)[-1] == "unmatched"


def test_a_signal_is_matched_only_in_its_own_county(installation):
    load(installation, ROLL, "roll", county="Oak")
    roll_of(installation, "1 QUARRY RD")
    add(installation, "12 Alder Street")
    assert placed(installation) == ["unmatched"]


def test_a_decision_by_hand_stands(installation):
    load(installation, ROLL, "roll")
    add(installation, "the old mill", "12 Alder Street")
    mill, wrong = (one["signal_id"] for one in stored(installation))
    with installation.db.write() as connection:
        match_by_hand(connection, mill, "a01-3", installation.now(), by="ada")
        match_by_hand(connection, wrong, None, installation.now(), by="ada")
    with pytest.raises(NotFound, match="No one parcel"), installation.db.write() as connection:
        match_by_hand(connection, mill, "A01 0099", installation.now(), by="ada")
    load(installation, ROLL + "A01 0006,20 ALDER ST\n", "roll")
    assert placed(installation) == ["A01 0003", "dismissed"]
    assert [event.confidence for event in rows(installation, signal_events)][-1] == 1


def test_a_record_that_breaks_the_matcher_dies_alone(make_installation, clock):
    installation = make_installation(clock=lambda: clock.advance(milliseconds=200))
    add(installation, "10 Alder Street", "12 Alder Street", "14 Alder Street")
    broken = stored(installation)[1]["signal_id"]
    with installation.db.write() as connection:
        connection.execute(signals.update().filter_by(id=broken).values(parties=[{"no role": ""}]))
    load(installation, ROLL, "roll")
    for _ in range(6):
        clock.advance(hours=1)
        settle(installation)
    assert placed(installation) == ["A01 0001", "unmatched", "A01 0003"]
    with installation.db.read() as connection:
        assert connection.execute(select(work.c.subject, work.c.dead).filter_by(kind=MATCH)).all() == [
            (broken, True)
        ]


@sqlite_only
def test_a_place_is_not_the_street_of_the_same_name(installation):
    roll_of(installation, "115 ALDER ST S", "9 BIRCH ST", "4 HARDINS ST")
    add(installation, "115 Alder Pl", "115 Alder Ave", "4 Harding Ct", "115 Alder St", "9 Birch Ave")
    assert [one["parcel_id"] for one in stored(installation)] == [
        *[None] * 3,
        "P-115 ALDER ST S",
        "P-9 BIRCH ST",
    ]


def test_a_record_may_cite_any_id_of_its_parcel(installation):
    rows = [("31150010100", "101.-10-08.1", "70031", 4, 23, "10 ALDER ST")]
    rows += [("31150010300", "103.-15-05.0", "31150010100", 4, 24, "12 ALDER ST")]
    load(installation, table("Parcel ID,SBL,Account,Map,Lot,Situs", *rows), "roll")
    load(installation, table("Parcel ID,Value", ("31150010100", 9000)), "roll", name="values.csv")
    cited = [("101.-10-8.1", ""), ("070031", ""), ("4/24", ""), ("31150010100", ""), ("70031", "12 Alder St")]
    load(installation, table("Parcel,Address", *cited))
    assert placed(installation) == ["31150010100", "31150010100", "31150010300", "31150010100", "31150010300"]
