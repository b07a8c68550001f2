"""What a roll says of the property itself: its worth, use, age, size and last sale."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from statistics import median
from typing import Any

from doorstep.model.signal import PARCEL_DETAILS, DetailKind, Parcel
from doorstep.places.address.postcodes import read_town, state_code, zip_code
from doorstep.records.read.arrears import arrears_reader
from doorstep.records.read.land_use import is_worded, land_use, scheme_of
from doorstep.records.read.notation import Unfit, point_in, read_day, read_money, read_number
from doorstep.records.read.sheet import NEXT_COLUMN, Sheet, Stated, read_fields

Unread = dict[str, str]  # why each of a row's cells can't be read, by field

SQFT_IN_AN_ACRE = 43_560
_OLDEST_SALE = 1940  # whose year is written with two digits
_KINDS: dict[str, DetailKind] = {"value": "money", "land_value": "money", "building_value": "money"}
_KINDS |= {name: kind for name, kind in PARCEL_DETAILS.items() if name != "land_use"}
_SIZE = re.compile(r"(.*?)\s*(?:(ac)(?:res?)?|sf|sq\w*\W*f\w*)?\.?", re.I)


def settle_columns(sheet: Sheet, given: set[str]) -> None:
    """Keep the columns of land use that can be understood, and tell a lot's acres from its square feet."""
    columns, where = sheet.columns, _whereabouts(sheet)
    uses = [header for header in sheet.headers_of("land_use") if not is_worded(sheet.samples[header])]
    coded = [header for header in uses if scheme_of(sheet.samples[header], where) is not None]
    finest = max(coded, key=lambda header: len(set(sheet.samples[header])), default=None)
    for header in set(uses) - given - {finest}:
        del columns[header]
    if finest and "land_use_code" not in columns.values():
        columns[finest] = "land_use_code"
    for header in set(sheet.headers_of("lot_sqft")) - given:
        if _are_acres(sheet.samples[header]):
            columns[header] = "lot_acres"
            for other in sheet.headers_of("lot_acres")[1:]:
                del columns[other]


def _are_acres(texts: Sequence[str]) -> bool:
    """Whether a column of lot sizes is in acres. Few lots have under 100 square feet, or over 100 acres."""
    point, sizes = point_in(texts) or "decimals", []
    for text in filter(None, texts):
        with suppress(Unfit):
            sizes.append(float(read_number(text, "lot_sqft", point) or 0))
    stated = [size for size in sizes if size]
    return bool(stated) and median(stated) < 100


def _whereabouts(sheet: Sheet) -> str | None:
    """The county's state, or else a ZIP code. Most owners live near their property."""
    for field in ("state", "mail_state", "address", "mail_town", "mail_address", "postcode", "mail_postcode"):
        texts = (text for header in sheet.headers_of(field) for text in sheet.samples[header] if text)
        places = (state_code(text) or zip_code(text) or read_town(text).state for text in texts)
        if (found := Counter(filter(None, places))).total() > len(sheet.first_rows) / 4:
            return found.most_common(1)[0][0]
    return None


def detail_reader(sheet: Sheet) -> Callable[[Parcel, Stated], Unread]:
    """A function that adds a row's details to its parcel, and returns why any can't be read."""
    readers = {name: _reader(sheet, name, kind) for name, kind in _KINDS.items() if sheet.headers_of(name)}
    readers |= {
        "lot_acres": partial(_area, name="lot_acres", point=sheet.point("lot_acres")),
        "delinquency": arrears_reader(sheet),
    }
    scheme = scheme_of(sheet.first_cells("land_use_code"), _whereabouts(sheet))
    values_buildings = any(text.strip("0.$") for text in sheet.first_cells("building_value"))

    def add(parcel: Parcel, stated: Stated) -> Unread:
        found, unread = read_fields(stated, readers)
        for name in _KINDS.keys() & found.keys():
            setattr(parcel, name, found[name])
        parcel.lot_sqft = parcel.lot_sqft or found.get("lot_acres")
        if "last_sale_month" in stated and not parcel.last_sale_date:
            parcel.last_sale_date = _month(stated.get("last_sale_year", ""), stated["last_sale_month"])
        if not parcel.value and parcel.land_value is not None and parcel.building_value is not None:
            parcel.value = None if "value" in unread else parcel.land_value + parcel.building_value
        # A roll writes 0 for what it hasn't valued, and for a transfer that was no sale.
        parcel.value, parcel.last_sale_price = parcel.value or None, parcel.last_sale_price or None
        if "land_use" in stated or "land_use_code" in stated:
            words, code = stated.get("land_use", ""), stated.get("land_use_code", "")
            is_valued = values_buildings and parcel.building_value is not None
            has_building = parcel.building_value or parcel.year_built or parcel.building_sqft
            is_built = bool(has_building) if has_building or is_valued else None
            homes = int(count[0]) if (count := re.match(r"[0-9]{1,5}", stated.get("homes", ""))) else None
            parcel.land_use = land_use(words, code, scheme, homes=homes, is_built=is_built)
            if not parcel.land_use:
                written = (words or code).replace(NEXT_COLUMN, ", ")[:80]
                unread["land_use"] = f"its land_use is of no one kind: {written!r}"
        return unread

    return add


def _reader(sheet: Sheet, name: str, kind: DetailKind) -> Callable[[str], Any]:
    match kind:
        case "money":
            return partial(read_money, name=name, point=sheet.point(name))
        case "area":
            return partial(_area, name=name, point=sheet.point(name))
        case "year":
            return partial(_year, name=name)
        case "date":
            dates = sheet.dates(name)
            return lambda text: _past(read_day(text, name, dates), text)
        case "choice":
            return str


def _area(text: str, name: str, point: str | None = None) -> int | None:
    """Read a size, in square feet or in acres, as square feet."""
    size = _SIZE.fullmatch(text[:100]) if text[-1].isalpha() or text[-1] == "." else None
    is_acres = name == "lot_acres" or (size and size[2])
    number = read_number(size[1] if size else text, name, point or ("decimals" if is_acres else None)) or 0
    return round(number * SQFT_IN_AN_ACRE if is_acres else number) or None


def _year(text: str, name: str) -> int | None:
    if found := re.search(r"(?<!\d)(?:1[6-9]|20)\d\d(?!\d)", re.sub(r"^([12])\W(?=\d{3}$)", r"\1", text)):
        return int(found[0])
    if text.strip("0.-") and text != "9999":
        raise Unfit(f"its {name} is not a year: {text[:80]!r}")
    return None


def _past(day: date | None, text: str) -> date | None:
    """Correct a sale's date: `62` was in 1962, and the day that computers count from is unknown."""
    if day and abs((day - date(1970, 1, 1)).days) <= 1:
        return None
    is_short = day and day.year >= _OLDEST_SALE + 100 and str(day.year) not in text
    return day.replace(year=day.year - 100) if day and is_short else day


def _month(year: str, month: str) -> date | None:
    """The first day of a sale's month, as Florida's rolls give no other."""
    found = re.fullmatch(r"((?:19|20)\d\d) (0?[1-9]|1[0-2])", f"{year} {month}")
    return date(int(found[1]), int(found[2]), 1) if found else None
