"""A load can be previewed, corrected, succeeded by a later file and undone."""

from datetime import date, timedelta

import pytest

from doorstep.records.collect.undo import undo_load
from doorstep.records.rulings import match_by_hand
from doorstep.store.schema.records import file_contents, parcels, record_files
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, list_of, load, placed, settle, stored, table

HEADER, *PARCELS = ROLL.splitlines(keepends=True)
ODD = table("Zq,Address,Xq", *([f"V{n}", "12 Alder St", f"2024-03-0{n}"] for n in (1, 2, 3)))
MAPPED = {"zq": "external_id", "xq": "date"}


def undo(installation, file):
    with installation.db.write() as connection:
        undo_load(connection, file["id"], installation.now())
    settle(installation)


def cases(*numbers, status="open"):
    day = date(2024, 1, 1)
    found = ([f"C-{n}", f"{10 + 2 * n} Alder St", day + timedelta(n), status] for n in numbers)
    return table("Case Number,Address,Date,Status", *found)


def still_open(installation):
    return sorted(int(one["case_number"][2:]) for one in stored(installation) if not one["closed"])


def owners(installation):
    return {one.parcel_id: one.owner for one in rows(installation, parcels, ~parcels.c.retired)}


def test_a_correction_replaces_what_the_file_gave_and_keeps_a_match_by_hand(installation):
    load(installation, ROLL, "roll")
    load(installation, ODD, "violation", corrections={"xq": "ignore", "zq": "ignore"})
    with installation.db.write() as connection:
        match_by_hand(
            connection, stored(installation)[0]["signal_id"], "A01 0001", installation.now(), by="ada"
        )
    load(installation, ODD, "violation", corrections=MAPPED)
    assert [one["date"].day for one in stored(installation)] == [1, 2, 3]
    assert placed(installation) == ["A01 0001", "A01 0002", "A01 0002"]


@sqlite_only
def test_a_correction_also_replaces_what_last_months_file_gave(installation):
    load(installation, ODD, "violation", "january.csv")
    february = ODD.replace("V1,", "V4,14 Alder St,2024-04-01\r\nV1,")
    load(installation, february, "violation", "february.csv")
    load(installation, february, "violation", "february.csv", corrections=MAPPED)
    assert sorted(one["external_id"] for one in stored(installation)) == ["V1", "V2", "V3", "V4"]


@sqlite_only
def test_a_file_loaded_as_another_kind_replaces_its_first_load(installation):
    load(installation, cases(0, 1), "lien", "cases.csv")
    load(installation, cases(0, 1), "violation", "cases.csv")
    assert [one["kind"] for one in stored(installation)] == ["violation"] * 2


def test_correcting_a_roll_takes_away_wrong_ids_and_wrong_fields(installation):
    roll = table("PARID,Zq,SITUS,OWNER", ["11111", "A01 0001", "10 ALDER ST", "A CLERK"])
    load(installation, roll, "roll")
    load(installation, roll, "roll", corrections={"owner": "ignore"})
    assert owners(installation) == {"11111": None}
    load(installation, roll, "roll", corrections={"zq": "parcel_id"})
    assert owners(installation) == {"A01 0001": None}


@pytest.mark.parametrize("is_of_an_earlier_release", [False, True])
def test_undoing_a_load_leaves_what_the_other_files_say(installation, is_of_an_earlier_release):
    load(installation, ROLL, "roll")
    january = load(installation, cases(0, 1, 2), name="january.csv")
    february = load(installation, cases(1, 2, 3).replace("01-02,open", "01-02,paid"), name="february.csv")
    assert still_open(installation) == [2, 3]
    if is_of_an_earlier_release:
        with installation.db.write() as connection:
            connection.execute(file_contents.delete())
            connection.execute(record_files.update().values(report=None))
        undo(installation, january)
        assert still_open(installation) == [2, 3]
        return
    undo(installation, february)
    assert (still_open(installation), len(list_of(installation, "foreclosure"))) == ([0, 1, 2], 3)
    load(installation, cases(1, 2, 3), name="february.csv")
    undo(installation, january)
    assert (still_open(installation), len(stored(installation))) == ([1, 2, 3], 3)


def test_a_later_roll_retires_a_parcel_and_undoing_it_restores_all(installation):
    first = load(installation, ROLL, "roll")
    load(installation, cases(0, 1))
    before = owners(installation)
    later = HEADER + "".join(PARCELS[1:]).replace("BRINDO BRAM", "DUNMOW DOT") + "A01 0009,20 ALDER ST\n"
    second = load(installation, later, "roll")
    assert "A01 0001" not in list_of(installation, "value > 0")
    assert placed(installation) == ["unmatched", "A01 0002"]
    undo(installation, second)
    assert (owners(installation), placed(installation)) == (before, ["A01 0001", "A01 0002"])
    undo(installation, first)
    assert (owners(installation), placed(installation)) == ({}, ["unmatched"] * 2)
    assert load(installation, ROLL, "roll")["counts"]["new"] == 5
    assert (owners(installation), placed(installation)) == (before, ["A01 0001", "A01 0002"])


@sqlite_only
@pytest.mark.parametrize(
    ("later", "complete", "closed"),
    [
        pytest.param([n for n in range(41) if n not in (0, 7)], None, [0, 7], id="the next edition"),
        pytest.param(range(40, 45), None, [], id="only what is new"),
        pytest.param([3, 4, 40], None, [], id="a few updates"),
        pytest.param(range(12, 52), None, [], id="the last forty days"),
        pytest.param(range(28), None, [], id="a download that broke off"),
        pytest.param(range(3), True, range(3, 40), id="said to be complete"),
        pytest.param(range(1, 40), False, [], id="said to be a part"),
    ],
)
def test_only_a_complete_later_file_closes_what_it_lacks(installation, later, complete, closed):
    load(installation, cases(*range(40)), "violation", "january.csv")
    load(installation, cases(*later), "violation", "february.csv", complete=complete)
    assert sorted(set(range(40)) - set(still_open(installation))) == list(closed)


@sqlite_only
def test_a_record_stays_closed_until_a_later_file_has_it_again(installation):
    load(installation, cases(0, 1, 2), name="january.csv")
    load(installation, cases(1, 2), name="february.csv")
    load(installation, cases(0, 1, 2), name="january.csv")
    assert still_open(installation) == [1, 2]
    load(installation, cases(1, 2), name="february.csv", complete=False)
    assert still_open(installation) == [0, 1, 2]
    load(installation, cases(1, 2), name="february.csv", complete=True)
    load(installation, cases(0, 1, 2), name="march.csv")
    assert still_open(installation) == [0, 1, 2]


@sqlite_only
def test_neither_a_part_of_a_roll_nor_a_rejected_row_retires_a_parcel(installation):
    load(installation, ROLL, "roll")
    load(installation, HEADER + "".join(PARCELS[:2]), "roll", "one-town.csv")
    broken = load(installation, ROLL.replace("14 ALDER ST,", "14 ALDER ST,X,Y,Z,"), "roll")
    assert (broken["counts"]["rejects"], len(owners(installation))) == (1, 5)


@sqlite_only
def test_a_debt_that_has_grown_is_one_open_signal(installation):
    for name, debts in (("january.csv", (100, 200, 300)), ("february.csv", (110, 220))):
        debtors = ([f"{10 + 2 * n} Alder St", debt] for n, debt in enumerate(debts))
        load(installation, table("Address,Amount Due", *debtors), "tax_delinquency", name)
    assert [one["amount"] for one in stored(installation) if not one["closed"]] == [110, 220]


def test_a_sale_closes_a_record(installation):
    sales = [("2024-06-01", 90000), ("2020-06-01", 90000), ("2024-06-01", 1), ("", "")]
    roll = ([f"A01 000{n}", f"{10 + 2 * n} ALDER ST", *sale] for n, sale in enumerate(sales))
    load(installation, table("PARID,SITUS,Sale Date,Sale Price", *roll), "roll")
    load(
        installation,
        cases(0, 1, 2, 3).replace("01-04,open", "01-04,Sold").replace("01-02,open", "01-02,Not sold"),
    )
    assert [one["status"] for one in stored(installation) if one["closed"]] == ["sold since", "sold"]


@sqlite_only
def test_a_deed_with_no_price_ends_a_foreclosure_and_not_a_probate(installation):
    load(
        installation,
        table("PARID,SITUS,Sale Date,Sale Price", ["A01 0001", "10 ALDER ST", "2024-06-01", 0]),
        "roll",
    )
    load(installation, cases(0), "foreclosure")
    load(installation, cases(0).replace("C-", "P-"), "probate")
    assert [one["closed"] for one in stored(installation)] == [True, False]


@pytest.mark.parametrize("ids", [["R-0001", "R-0002"], []])
def test_a_tax_list_gives_leads_until_a_roll_takes_its_place(installation, ids):
    debtors = [
        ["10 Alder St", "ARKWELL ADA", "PO BOX 9, FARAWAY TX 79999", 7000],
        ["77 Far Rd", "DUNMOW DOT", "", 900],
    ]
    header = "Property Address,Owner,Mailing Address,Amount Due" + (",Parcel" if ids else "")
    load(
        installation,
        table(header, *(row + ids[n : n + 1] for n, row in enumerate(debtors))),
        "tax_delinquency",
    )
    [lead] = list_of(installation, "tax_delinquency over 5000").values()
    assert (lead["owner"], lead["mail_town"]) == ("ARKWELL ADA", "FARAWAY")
    load(installation, ROLL, "roll")
    assert list(list_of(installation, "tax_delinquency over 5000")) == ["A01 0001"]
    assert (len(list_of(installation, "tax_delinquency")), len(owners(installation))) == (2, 6)


@sqlite_only
def test_a_tax_list_stands_in_for_a_roll_that_is_undone_but_empty_columns_do_not(installation):
    roll = load(installation, ROLL, "roll")
    load(installation, table("Address,Owner", ["77 Far Rd", "DUNMOW DOT"]), "tax_delinquency")
    load(installation, table("Address,Owner,Mailing Address", ["5 Near Rd", "", ""]), "violation")
    assert placed(installation) == ["unmatched"] * 2
    undo(installation, roll)
    assert placed(installation) == ["77 FAR RD", "unmatched"]


@sqlite_only
def test_undoing_a_roll_takes_its_fields_from_the_parcels_of_a_later_one(installation):
    first = load(installation, ROLL, "roll")
    load(installation, table("PARID,MARKET_VALUE", ["A01 0001", 5]), "roll", "values.csv")
    undo(installation, first)
    assert owners(installation) == {"A01 0001": None}


@sqlite_only
@pytest.mark.parametrize(
    ("header", "owing", "clear", "amount"),
    [
        ("Delinquent Taxes", "$5,200.50", "0.00", 5200.5),
        ("Delinquent Taxes", "５２００．５０", "0", 5200.5),
        ("TAX_DELQ", "Y", "N", None),
        ("Delinquent Year", "2021", "", None),
    ],
)
def test_a_rolls_column_of_unpaid_taxes_gives_signals(installation, header, owing, clear, amount):
    def roll(*cells):
        found = ([f"A01 000{n}", f"{n} ALDER ST", 900, cell] for n, cell in enumerate(cells, 1))
        load(installation, table(f"PARID,SITUS,Tax Due,{header}", *found), "roll")
        return list(list_of(installation, "tax_delinquency"))

    assert roll(owing, clear) == ["A01 0001"]
    assert [one["amount"] for one in stored(installation)] == [amount]
    assert roll(clear, owing) == ["A01 0002"]


@sqlite_only
def test_the_commands_preview_load_and_undo(doorstep, installation, tmp_path):
    (file := tmp_path / "cases.csv").write_text(table("Address,Zq", ["12 Alder St", "weeds"]))
    adding = ("records", "add", file, "--county", "Elm", "--kind", "violation")
    for more in (["--preview"], []):
        assert stored(installation) == []
        shown = doorstep(*adding, *more)
        assert all(
            words in shown.stdout + shown.stderr
            for words in ("12 Alder St", "Not used: Zq", "No row has a date")
        )
    assert "Removed: 1 signal" in doorstep("records", "undo", 1).stdout
    assert stored(installation) == []
    assert "Undone" in doorstep("records", "loads").stdout
