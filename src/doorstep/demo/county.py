"""A made-up county for the demo: its roll, two files of signals, a filing and two lists."""

import csv
import io
import random
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from sqlalchemy import select

from doorstep.installation import Installation
from doorstep.records.collect.files import ANY_KIND, ROLL
from doorstep.records.collect.load import read_file
from doorstep.records.lists.saved import save_list
from doorstep.records.match.assign import match_signals
from doorstep.records.stages import land_files
from doorstep.store.schema.records import signals
from doorstep.store.users import operator_id

COUNTY = "Made-up County"
LISTS = {
    "Absentee, in foreclosure": "absentee and foreclosure within 90 days",
    "Neglected by a company": "company owner and at least 2 violations within 1 year",
}

_STREETS = {"ALDER ST": "Alder Street", "N QUARRY RD": "North Quarry Road", "5TH AVE": "Fifth Avenue"} | {
    "MILL POND DR": "Millpond Drive",
    "JUNIPER CT": "Juniper Court",
}
_FIRST_NAMES = ("ADA", "BRAM", "CORA", "DEV", "ELSA", "FINN", "GITA", "HUGO", "INES", "JON")
_SURNAMES = ("ARKWELL", "BRINDO", "CALLOWEN", "DUNMARK", "ELVERY", "FENWICKE", "GARROD", "HOLLIN", "ISLIP")
_LANDLORDS = (
    ("SAMPLE HOLDINGS LLC", "PO BOX 410", "FARAWAY TX 79999"),
    ("EXAMPLE RENTALS INC", "8 COMMERCE PLZ", "ELM GROVE OH 45999"),
)
_NOTICE = """COURT OF COMMON PLEAS, MADE-UP COUNTY
EXAMPLE SAVINGS BANK, Plaintiff, vs. SAMPLE HOLDINGS LLC, Defendant.
NOTICE OF SALE
Case No. {year} CV 90001
Filed: {filed}
This notice is made up. Under a judgment of foreclosure in the amount of $88,400.00, the sheriff will sell, at
the courthouse at 1 Court Square, Elm Grove, OH 45999, the premises known as {address}, Elm Grove, OH 45999.
"""


def load_county(installation: Installation, seed: int = 1) -> None:
    """Load the made-up county and its lists, through the same files and readers as a real one. Blocks."""
    chance, today = random.Random(seed), installation.now().date()
    houses = [(number, street) for street in _STREETS for number in range(2, 82)]
    roll = [_parcel(chance, at, *house) for at, house in enumerate(houses)]
    rented = [
        house
        for house, row in zip(houses, roll, strict=True)
        if row[2] in dict(one[:2] for one in _LANDLORDS)
    ]
    sold = [*chance.sample(rented[1:], 9), *chance.sample(houses, 20), (300, "ALDER ST"), (12, "JUNIPER CT")]
    roll.append(("R99 00001 0001", "12 JUNIPER CT", *roll[houses.index(sold[-1])][2:]))  # one for review
    cited = chance.choices(rented[:20], k=30)
    notice = _NOTICE.format(year=today.year, filed=today - timedelta(days=6), address=_written(rented[0]))
    files = {
        ROLL: (
            "roll.csv",
            _csv(("PARID", "SITUS", "OWNER", "MAIL_ADDR1", "MAIL_ADDR2", "MARKET_VALUE"), roll),
        ),
        "foreclosure": (
            "sheriff-sales.csv",
            _signals(chance, today, sold, "CV", ("ACTIVE",) * 5 + ("CANCELLED",)),
        ),
        "violation": (
            "violations.csv",
            _signals(chance, today, cited, "CE", ("OPEN", "OPEN", "OPEN", "ABATED")),
        ),
        ANY_KIND: ("notice-of-sale.txt", notice.encode()),
    }
    for holds, file in files.items():
        for file_id in land_files(
            installation, [file], county=COUNTY, holds=holds, source=COUNTY, corrections={}
        ):
            read_file(installation, file_id)
    with installation.db.write() as connection:
        match_signals(connection, installation, connection.scalars(select(signals.c.id)).all())
        for name, rule in LISTS.items():
            save_list(
                connection,
                operator_id(connection, installation.now()),
                name,
                rule,
                installation.now(),
                county=COUNTY,
            )


def _parcel(chance: random.Random, at: int, number: int, street: str) -> tuple[str, ...]:
    resident = (
        f"{chance.choice(_SURNAMES)} {chance.choice(_FIRST_NAMES)}",
        f"{number} {street}",
        "ELM GROVE OH 45999",
    )
    moved_away = (resident[0], f"{chance.randrange(100, 900)} SHORE RD", "SUNHAVEN FL 33999")
    [owner] = chance.choices([resident, moved_away, *_LANDLORDS], [70, 10, 10, 10])
    return (
        f"R10 {at // 40 + 1:05} {at % 40 + 1:04}",
        f"{number} {street}",
        *owner,
        str(chance.randrange(600, 2600) * 100),
    )


def _signals(
    chance: random.Random, today: date, houses: list[tuple[int, str]], series: str, statuses: Sequence[str]
) -> bytes:
    rows = (
        (
            f"{today.year} {series} {at + 1:05}",
            today - timedelta(days=chance.randrange(120)),
            f"{_written(house)}, Elm Grove, Ohio 45999",
            chance.choice(statuses),
            chance.randrange(30, 140) * (1000 if series == "CV" else 5),
        )
        for at, house in enumerate(houses)
    )
    return _csv(("Case", "Filed", "Address", "Status", "Amount"), rows)


def _written(house: tuple[int, str]) -> str:
    return f"{house[0]} {_STREETS[house[1]]}"


def _csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows([headers, *rows])
    return text.getvalue().encode()
