"""Files give the same parcels and signals in any order of loading, if their contents show which is older."""

import random
from datetime import date, timedelta
from itertools import permutations

import pytest

from doorstep.erase.apply import erase
from doorstep.erase.find import find_person
from doorstep.records.collect.sources import extract_again
from doorstep.records.collect.wording import effects
from doorstep.store.schema.records import parcels
from tests.records.test_loads import cases, owners, still_open, undo
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.records import load, settle, stored, table

SALES = "PARID,SITUS,OWNER,Sale Date,Sale Price"
KEPT = ["A01 0002", "12 ALDER ST", "BRINDO BRAM", "2001-05-01", 50000]
OLD = table(
    SALES,
    ["A01 0001", "10 ALDER ST", "ARKWELL ADA", "2010-03-01", 70000],
    KEPT,
    ["A01 0003", "14 ALDER ST", "CALLOWEN CORA", "1999-01-05", 40000],
)
NEW = table(SALES, ["A01 0001", "10 ALDER ST", "DUNMOW DOT", "2024-06-01", 90000], KEPT)
NOW = {"A01 0001": "DUNMOW DOT", "A01 0002": "BRINDO BRAM"}


def test_last_years_roll_brings_back_no_owner_parcel_or_foreclosure(installation):
    new = load(installation, NEW, "roll", "new.csv")
    load(installation, cases(0, 1))
    old = load(installation, OLD, "roll", "old.csv")
    assert (owners(installation), still_open(installation)) == (NOW, [1])
    assert f"older than load {new['id']}" in effects(old)[0]

    for source in ("old.csv", "new.csv", "old.csv"):
        with installation.db.write() as connection:
            extract_again(connection, source, installation.now())
        settle(installation)
        assert owners(installation) == NOW
    undo(installation, new)
    assert list(owners(installation).values()) == ["ARKWELL ADA", "BRINDO BRAM", "CALLOWEN CORA"]
    assert still_open(installation) == [0, 1]


@sqlite_only
@pytest.mark.parametrize(
    ("header", "cell"),
    [("Tax Year", "{}"), ("FY", "{}"), ("ROLL_YR", "{}.0"), ("Year", "{}"), ("{} Market Value", "90000")],
)
def test_a_rolls_tax_year_shows_that_it_is_older(installation, header, cell):
    for year, owner in ((2023, "DUNMOW DOT"), (2025, "DUNMOW DOT"), (2024, "ARKWELL ADA")):
        roll = table(f"PARID,OWNER,{header.format(year)}", ["A01 0001", owner, cell.format(year)])
        load(installation, roll, "roll", f"{year}.csv")
    assert owners(installation) == {"A01 0001": "DUNMOW DOT"}


@sqlite_only
def test_an_older_roll_fills_only_the_gaps_of_a_newer_one_until_it_is_undone(installation):
    load(installation, table("PARID,OWNER,Tax Year,Zq", ["A01 0001", "DUNMOW DOT", 2025, ""]), "roll")
    older = table("PARID,OWNER,Tax Year,Zq,Year Built", ["A01 0001", "ARKWELL ADA", 2024, "x", 1950])
    file = load(installation, older, "roll", "old.csv")
    [parcel] = rows(installation, parcels)
    assert (parcel.owner, parcel.year_built, parcel.other_columns) == (
        "DUNMOW DOT",
        1950,
        {"Tax Year": "2025"},
    )
    undo(installation, file)
    assert [(one.owner, one.year_built) for one in rows(installation, parcels)] == [("DUNMOW DOT", None)]


@sqlite_only
def test_an_older_roll_adds_nothing_about_an_erased_owner(installation):
    load(installation, table("PARID,OWNER,Tax Year", ["A01 0001", "ARKWELL ADA", 2025]), "roll")
    erase(installation, find_person(installation, "Ada Arkwell"))
    older = table("PARID,OWNER,Tax Year,Zq", ["A01 0001", "ARKWELL ADA", 2024, "555-0100"])
    load(installation, older, "roll", "old.csv")
    assert [(one.owner, one.other_columns) for one in rows(installation, parcels)] == [(None, None)]


@sqlite_only
@pytest.mark.parametrize("years", [(2024, 2025), (2025, 2024)])
def test_owners_and_sales_in_split_columns_follow_the_newer_roll(installation, years):
    for year in years:
        row = ["A01 0001", "ADA", {2024: "ARKWELL", 2025: "DUNMOW"}[year], year - 1, 6]
        load(installation, table("PARID,Owner First Name,Owner Last Name,SALE_YR1,SALE_MO1", row), "roll")
    [parcel] = rows(installation, parcels)
    assert (parcel.owner, parcel.last_sale_date) == ("ADA DUNMOW", date(2024, 6, 1))


@sqlite_only
def test_a_roll_whose_dates_are_mapped_later_takes_its_place_then(installation):
    load(installation, NEW, "roll", "new.csv")
    for corrections in ({"zq": "ignore"}, {"zq": "last_sale_date"}):
        load(installation, OLD.replace("Sale Date", "Zq"), "roll", "old.csv", corrections=corrections)
    assert owners(installation)["A01 0001"] == "DUNMOW DOT"


@sqlite_only
def test_a_part_of_a_roll_with_only_early_sales_is_still_the_newer(installation):
    load(installation, NEW, "roll")
    load(installation, table(SALES, [*KEPT[:2], "BRINDO BEA", *KEPT[3:]]), "roll", "part.csv")
    assert owners(installation)["A01 0002"] == "BRINDO BEA"


@sqlite_only
def test_last_years_roll_reopens_no_tax_debt(installation):
    for year, debts in ((2025, (0, 900)), (2024, (500, 400))):
        found = ([f"A01 000{n}", f"{n} ALDER ST", year, debt] for n, debt in enumerate(debts, 1))
        load(installation, table("PARID,SITUS,Tax Year,Delinquent Taxes", *found), "roll", f"{year}.csv")
    assert [(one["parcel_id"], one["amount"]) for one in stored(installation) if not one["closed"]] == [
        ("A01 0002", 900)
    ]


@pytest.mark.parametrize("complete", [None, True])
def test_an_older_sale_list_closes_and_reopens_nothing(installation, complete):
    newer = cases(1, 2, 3, 4).replace("01-02,open", "01-02,cancelled")
    load(installation, newer, name="new.csv", complete=complete)
    load(installation, cases(0, 1, 2, 3), name="old.csv", complete=complete)
    assert still_open(installation) == [2, 3, 4]


@sqlite_only
def test_last_years_tax_list_brings_back_no_debt_or_owner(installation):
    for year, owner, debt in ((2025, "DUNMOW DOT", 110), (2024, "ARKWELL ADA", 100)):
        debts = table("Address,Owner,Tax Year,Amount Due", ["10 Alder St", owner, year, debt])
        load(installation, debts, "tax_delinquency", f"{year}.csv")
    assert [one["amount"] for one in stored(installation) if not one["closed"]] == [110]
    assert owners(installation) == {"10 ALDER ST": "DUNMOW DOT"}


@sqlite_only
def test_an_update_on_old_cases_is_newer_than_the_list_that_has_them(installation):
    load(installation, cases(*range(20)), "violation", "all.csv")
    load(installation, cases(20, 21), "violation", "week.csv")
    load(installation, cases(0, 1, status="paid"), "violation", "paid.csv")
    assert still_open(installation) == list(range(2, 22))


@sqlite_only
def test_what_a_url_gives_later_is_newer_whatever_its_dates(installation):
    for numbers in ((0, 1, 2, 3, 4), (0, 1, 2)):
        load(installation, cases(*numbers), name="https://county.example/sales.csv")
    assert still_open(installation) == [0, 1, 2]


def editions(seed):
    """Three years of a made-up county: each year's roll, and its list of sales."""
    chance, homes, sales = random.Random(seed), {}, {}
    for year in (2022, 2023, 2024):
        first = date(year, 1, 1)
        for n in range(40 + year - 2022):
            if n not in homes or chance.random() < 0.15:
                day = first + timedelta(chance.randrange(300) - 4000 * (year == 2022))
                homes[n] = [f"A01 {n + 1:04}", f"{n + 1} ALDER ST", f"OWNER {year}X{n}", day, 90000]
        sales = {
            n: [*one[:3], chance.choice([one[3], one[3], "cancelled"])]
            for n, one in sales.items()
            if chance.random() < 0.85
        }
        for n in range(year * 100, year * 100 + (20 if year == 2022 else 5)):
            sales[n] = [
                f"C-{n}",
                f"{chance.randint(1, 40)} Alder St",
                first + timedelta(chance.randrange(300)),
                "open",
            ]
        roll = table(SALES, *(one for n, one in homes.items() if n >= year - 2022))
        yield roll, table("Case Number,Address,Sale Date,Status", *sales.values())


@sqlite_only
@pytest.mark.parametrize("seed", [1, 2])
def test_every_order_of_loading_gives_what_the_right_order_gives(installation, seed):
    years, results = list(editions(seed)), []
    for order in permutations(range(3)):
        county = str(order)
        for n in order:
            file = load(installation, years[n][0], "roll", f"roll {n} {county}.csv", county)
            load(installation, years[n][1], name=f"sales {n} {county}.csv", county=county)
        homes = rows(installation, parcels, parcels.c.county_id == file["county_id"])
        found = (one for one in stored(installation) if one["county"] == county)
        results.append(
            (
                {one.parcel_id: (one.owner, one.last_sale_date, one.retired) for one in homes},
                {one["case_number"]: one["status"] for one in found},
            )
        )
    assert {"open", "cancelled", "no longer listed"} <= set(results[0][1].values())
    for result in results[1:]:
        assert result == results[0]
