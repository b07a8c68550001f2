"""Five made-up properties, in the layouts of many offices and their software.

A layout in `offices` is a title and a line of `HEADER=cell | ...`. A cell is a template over one property, or
`a;b;c` for a text for each. What a layout states must be read, and what it doesn't must stay unknown.
"""

import csv
import io
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.signals import open_signals, read_signals

USES = ("house", "multi_family", "condo", "land", "commercial")
SITES = [(12, "N", "ALDER", "ST"), (340, "", "BIRCH", "AVE"), (7, "", "CEDAR", "CT")]
SITES += [(1500, "W", "DOGWOOD", "RD"), (88, "", "MARKET", "ST")]
OWNERS = ["ARKWELL ADA", "SAMPLE HOLDINGS LLC", "BRINDO BRAM J", "CALLOWEN FAMILY TRUST", "EXAMPLE SHOPS INC"]
AWAY = {1: ("4 QUARRY RD", "FAR HILL", "AK", "99599"), 4: ("PO BOX 9", "YONDER", "ME", "04999")}
PARCEL = ["address", "town", "postcode", "owner", "mail_address", "mail_town", "mail_state", "mail_postcode"]
PARCEL += [
    "value",
    "land_use",
    "year_built",
    "last_sale_date",
    "last_sale_price",
    "building_sqft",
    "lot_sqft",
]
STATED_BY = {"number": "address", "sold": "last_sale_date", "acres": "lot_sqft", "day": "date"}


def made_up(at, state):
    number, direction, name, kind = SITES[at]
    street = f"{direction} {name} {kind}".strip()
    postcode = "12999" if state == "NY" else "45999"
    mail = AWAY.get(at, (f"{number} {street}", "ELM", state, postcode))
    sold, day, is_built = date(1995 + 6 * at, 3 + at, 14 + at), date(2025, 3 + at, 14 + at), at != 3
    one = {"n": at + 1, "id": f"12-034-0{at}5", "account": f"70{at}31{at}", "owner": OWNERS[at]}
    one |= {"number": number, "direction": direction, "name": name, "type": kind, "street": street}
    one |= {"address": f"{number} {street}", "town": "ELM", "postcode": postcode, "land_use": USES[at]}
    one |= dict(zip(("mail_address", "mail_town", "mail_state", "mail_postcode"), mail, strict=True))
    one |= {"land": 30_000 + at * 100, "building": 150_000 * is_built, "assessed": 20_000 + at * 70}
    one |= {"value": one["land"] + one["building"], "year_built": (1925 + 17 * at) * is_built}
    one |= {
        "building_sqft": (1200 + at * 150) * is_built,
        "acres": (at + 1) / 4,
        "lot_sqft": (at + 1) * 10890,
    }
    one |= {"sold": sold, "last_sale_date": sold, "last_sale_price": 91_000 + at * 500}
    one |= {"day": day, "date": day, "amount": Decimal("1840.25") + 311 * at}
    for key in ("sold", "day"):
        one[f"{key}_ms"] = int(datetime(*one[key].timetuple()[:3], tzinfo=UTC).timestamp()) * 1000
    return one


def layouts(name):
    blocks = (Path(__file__).parent / "offices" / name).read_text().strip().split("\n\n")
    return [pytest.param(*block.split("\n"), id=block.partition("\n")[0]) for block in blocks]


def filled_in(title, layout):
    """The file, its properties, and the fields that it states."""
    made = [made_up(at, title[-3:-1] if title.endswith(")") else "OH") for at in range(len(SITES))]
    headers, cells = zip(*(column.split("=", 1) for column in layout.split(" | ")), strict=True)
    choices = [cell.removeprefix("use:").split(";") for cell in cells]
    rows = [[its[at % len(its)].format(**one) for its in choices] for at, one in enumerate(made)]
    csv.writer(text := io.StringIO()).writerows([headers, *rows])
    names = {name.removesuffix("_ms") for name in re.findall(r"{(\w+)", layout)}
    stated = {STATED_BY.get(name, name) for name in names} | ({"land_use"} if "=use:" in layout else set())
    if {"land", "building"} <= stated:
        stated.add("value")
    return text.getvalue().encode(), made, stated


def roll_fields(title, layout):
    """Each field of each parcel: its name, what was read, and what is right."""
    content, made, stated = filled_in(title, layout)
    uses = layout.partition("=use:")[2].split(";")
    for parcel, one in zip(read_parcels(open_roll(content, "roll.csv", {})), made, strict=True):
        yield "parcel_id", parcel.parcel_id, one["id"]
        for name in PARCEL:
            right = (one[name] or None) if name in stated else None
            if name == "land_use" and right and uses[one["n"] - 1] == uses[0]:  # one code is for both
                right = "residential" if uses[0] == "401" else "house"  # Michigan's says only "residential"
            yield name, getattr(parcel, name), right


def record_fields(title, layout):
    content, made, stated = filled_in(title, layout)
    for signal, one in zip(
        read_signals(open_signals(content, "a.csv", {}, "lien"), "lien"), made, strict=True
    ):
        yield "id", signal.stated_parcel_id, one["id"] if "id" in stated else None
        yield "address", signal.address and signal.address.partition(",")[0], one["address"]
        for name in ("date", "amount"):
            yield name, getattr(signal, name), one[name] if name in stated else None


@pytest.mark.parametrize(("title", "layout"), layouts("rolls.txt"))
def test_an_assessors_roll_is_read_unaided(title, layout):
    assert [one for one in roll_fields(title, layout) if one[1] != one[2]] == []


@pytest.mark.parametrize(("title", "layout"), layouts("records.txt"))
def test_an_offices_records_are_read_unaided(title, layout):
    assert [one for one in record_fields(title, layout) if one[1] != one[2]] == []
