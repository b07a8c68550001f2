"""One column's cells into listing fields."""

import json
import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple, cast

from doorstep import normalise
from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.magnitudes import scale_in
from doorstep.extract.tables.notation import AREAS, DATES, MONEY, TWO_WAY_NUMBER
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.text import clean, with_signs_mended
from doorstep.model.text import squeeze
from doorstep.normalise import Locale
from doorstep.normalise.dates import NUMERIC_DATE, DateOrder
from doorstep.normalise.prices import find_prices_or_number
from doorstep.places.address.postcodes import with_leading_zeros

_DEGREES = r"(-?\d{1,3}\.\d+)"
_WKT = re.compile(rf"POINT ?Z? ?\({_DEGREES} {_DEGREES}[^)]*\)", re.IGNORECASE)
_PAIR = re.compile(rf"{_DEGREES} ?[,; ] ?{_DEGREES}")
_NAMES_A_POSITION = re.compile(r"lat.*lo?ng?|lo?ng?.*lat|coord|geo|gps|location|position|wkt", re.IGNORECASE)
_LONGITUDE_FIRST = re.compile(r"lo?ng?.*lat", re.IGNORECASE)

_MEASURES = (*MONEY, *AREAS, "bedrooms", "rooms", "bathrooms")
# A value that cannot be read in these spoils the row. In any other column it is kept as an attribute.
_STRICT = ("price", *AREAS, "bedrooms", "rooms", "bathrooms", "latitude", "longitude")
_MOSTLY_DISTINCT = ("external_id", "url", "description", "photos", "places", "latitude", "longitude")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE][+-]?0?\d{1,2}")
_NEGATIVE = re.compile(r"[^\w\s.,-]{0,3}[-−][^\w\s]?\d|\([^\w\s]?[\d.,]+\)$")
_BARE_RANGE = re.compile(r"(\d[\d.,]{2,12}) ?[-–] ?\d[\d.,]{2,12}")
_RANGE = re.compile(r"(studio|\d[\d.,]{0,12}) ?[-–] ?\d[\d.,]{0,12}(?= ?[^\W\d]|$)", re.IGNORECASE)
_SIDES = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:[.,]\d\d?)?)'? ?[x×*] ?(\d{1,3}(?:[.,]\d\d?)?)(?![\d.,]?\d)'?", re.I
)
_GLUED = re.compile(r"\d[\d\s.,]*(?:zł|Kč|lei|лв|грн)(?=\w)")  # two elements' texts, run together
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_URL = re.compile(r'https?://[^\s"]+')
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)


def holds_positions(header: str, cells: list[str]) -> bool:
    """Whether a column's cells, as written, are pairs of coordinates.

    A list may have either order, GeoJSON's or a map's, so it counts only if its header says which.
    """
    if not cells or not _NAMES_A_POSITION.search(header):
        return False
    brackets = "()[]" if "lat" in header.lower() else "()"
    return sum(bool(read_position(cell.strip(), header, brackets)) for cell in cells) > len(cells) * 0.7


def read_position(text: str, header: str, brackets: str = "()[]") -> dict[str, float]:
    if found := _WKT.fullmatch(text):
        return {"latitude": float(found[2]), "longitude": float(found[1])}
    if found := _PAIR.fullmatch(text.strip(brackets).replace('"', "")):
        first, second = float(found[1]), float(found[2])
        latitude, longitude = (second, first) if _LONGITUDE_FIRST.search(header) else (first, second)
        return {"latitude": latitude, "longitude": longitude}
    return {}


class CellFields(NamedTuple):
    values: dict[str, Any]
    leftover: str = ""  # text that gave no field, to be kept as an attribute
    problem: str | None = None


_EMPTY = CellFields({})


def cell_reader(
    column: Column, locale: Locale, notation: str | None, unit: str | None = None, price_scale: int = 1
) -> Callable[[str], CellFields]:
    """A function that reads one column's cells into listing fields.

    `unit` is that of the table's areas, where neither they nor their header state one.
    """
    field, header = column.field, column.header
    label = f"{header} ({unit})" if unit and field in AREAS else header
    scale = scale_in(header, locale) if field in MONEY else 1
    scale *= price_scale if field == "price" else 1

    if scale > 1:
        notation = notation or locale.decimal  # in millions, 1.250 is one and a quarter

    def read(cell: str) -> CellFields:
        text = cell if field == "places" else clean(cell, ", " if field in (None, "address") else " ")
        if not text:
            return _EMPTY
        if field is None:
            return CellFields({}, str(text))
        if field in MONEY and type(text) is not Exact:
            text = with_signs_mended(text)
        if field in _MEASURES and text in ("-1", "-1.0"):  # a scraper's "not found"
            return CellFields({}, str(text))
        if field in _MEASURES and _NEGATIVE.match(text):
            if column.by_values:
                return CellFields({}, str(text))
            return CellFields({}, problem=f"{header} cannot be negative: {text!r}")
        if field == "external_id" and _SCIENTIFIC.fullmatch(text) and "+" in text:
            return CellFields({}, problem=f"{header} was rounded by a spreadsheet: {text!r}")
        if field == "url" and text.startswith("/") and not text.startswith("//"):
            return CellFields(
                {"external_id": normalise.external_id_of(text)}, text
            )  # no host, but still an id
        if values := _values(field, text, locale, label, notation):
            if scale > 1 and scale_in(text, locale) == 1:
                values[field] *= scale
            return CellFields(values)
        if not column.by_values and _is_unreadable(field, text, locale):
            return CellFields({}, problem=f"{header} cannot be read as {field}: {text[:80]!r}")
        return CellFields({}, str(text))

    return read if field in _MOSTLY_DISTINCT else lru_cache(maxsize=4096, typed=True)(read)


def _values(field: str, text: str, locale: Locale, header: str, notation: str | None) -> dict[str, Any]:
    if field in DATES:
        read = normalise.read_datetime if field == "listed_at" else normalise.read_date
        moment = read(as_date(text), locale, cast(DateOrder | None, notation))
        return {field: moment} if moment else {}
    if field == "position":
        return read_position(text, header)
    if field in _MEASURES:
        if field not in MONEY and (span := _RANGE.match(text)):  # its lower end, as a price's is
            text = span[1] + text[span.end() :] if span[1][0].isdigit() else span[1]
        if field in AREAS and (sides := _SIDES.search(text)):
            area = prod(float(side.replace(",", ".")) for side in sides.groups())
            text = f"{text[: sides.start()]}{area:.2f}{text[sides.end() :]}"
        values = normalise.read_field(field, _as_number(text, notation), locale, header)
        if not values and field == "price" and (glued := _GLUED.match(text)):
            return normalise.read_field(field, _as_number(glued[0], notation), locale, header)
        return values
    if field == "places" and text.startswith('["'):
        return normalise.read_field(field, _as_list(text), locale)
    if field == "photos" and text.startswith("[{"):
        return normalise.read_field(field, _URL.findall(text), locale)
    if field == "url" and not normalise.is_web_url(text):
        return {field: f"https://{text}"} if text.startswith("www.") else {}
    if field in ("external_id", "postcode") and text.endswith(".0") and text[:-2].isdigit():
        text = text[:-2]  # pandas turns whole numbers with gaps into floats
    if field == "postcode":
        text = with_leading_zeros(text, locale.country)
    return normalise.read_field(field, str(text), locale, header)


def _as_number(text: str, decimal: str | None) -> str | Decimal:
    if type(text) is Exact and text[0].isdigit():
        return Decimal(text)
    if _SCIENTIFIC.fullmatch(text):
        return Decimal(text.replace(",", "."))
    if bare_range := _BARE_RANGE.fullmatch(text):
        text = bare_range[1]
    if decimal is None:
        return text
    # A fourth decimal, or no mark at all, leaves one way to read it.
    return TWO_WAY_NUMBER.sub(lambda n: f"{n[0]}0" if n[2] == decimal else n[1] + n[3], text)


def as_date(text: str) -> str:
    if re.fullmatch(r"[2-6]\d{4}(?:\.\d+)?", text):
        return (_SPREADSHEET_DAY_ZERO + timedelta(days=int(text[:5]))).isoformat()
    return f"{text[:4]}-{text[4:6]}-{text[6:]}" if re.fullmatch(r"(?:19|20)\d{6}", text) else text


def _as_list(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _is_unreadable(field: str, text: str, locale: Locale) -> bool:
    """Whether a cell that gave no value is a problem.

    It is none if it only lacks a value: `Price on request`, `0`, a price per m², `not stated`.
    """
    if field in DATES:
        return bool(NUMERIC_DATE.match(text) or _ISO_DATE.match(text)) and not text.startswith("0000")
    if (
        field not in _STRICT
        or (field not in MONEY and text[0] in "<>")
        or normalise.is_on_request(text, locale)
        or normalise.read_number(text, locale) == 0
    ):
        return False
    if field == "price":
        is_run_together = any(
            len(phrase) > 7 and phrase in squeeze(text)
            for phrase in map(squeeze, locale.words.on_request.written)
        )
        return not (is_run_together or find_prices_or_number(text, locale) or locale.words.badges.exact(text))
    return any(map(str.isdecimal, text)) and not normalise.find_counts(text, locale)
