"""Floor and plot areas, in square metres whatever unit they are written in."""

import re
from dataclasses import dataclass
from typing import Literal, cast

from doorstep.normalise.locales import Locale
from doorstep.normalise.numbers import NUMBER, skip, to_decimal
from doorstep.normalise.terms import flatten
from doorstep.places.countries import country_facts

AreaRole = Literal["floor", "plot", "other"]  # other: a balcony, a cellar, a garden

M2_PER = {
    "m2": 1.0,
    "ft2": 0.09290304,
    "yd2": 0.83612736,
    "acre": 4046.8564224,
    "hectare": 10_000.0,
    "are": 100.0,
    "decare": 1000.0,
    "tsubo": 3.305785,
    "marla": 20.903184,
    "kanal": 418.06368,
}
_LAND_UNITS = frozenset(["acre", "hectare", "are", "decare", "marla", "kanal"])
_CLAUSE_END = re.compile(r"[\d|•·;,]")
_OWN_VALUE = re.compile(r"[^,|·•/]{0,5}[\d:]")
_RANGE_START = re.compile(r"(?<![\d.,])(\d[\d.,]{0,8})(?: ?[-~] ?| to )$")
# A home's own area comes first: "51+8 m²", "85/52/12 m²" with its parts, "140/500 m²" with its plot.
_PART = r"\d{1,3}(?:[.,]\d\d?)?"
_MAIN_PART = re.compile(
    rf"(?<![\d.,/€$£])(?<![€$£\d] )({_PART})(?: ?\+ ?| ?/ ?{_PART} ?/ ?|(?P<pair> ?/ ?))$"
)


@dataclass(slots=True)
class Area:
    m2: float
    unit: str  # a key of `M2_PER`
    role: AreaRole | None  # None when nothing says what it is the area of
    span: tuple[int, int]


def find_areas(text: str, locale: Locale) -> list[Area]:
    flat, words, areas, free_from = flatten(text), locale.words, [], 0
    for number in NUMBER.finditer(flat):
        unit = words.units.at(flat, skip(flat, number.end(), " \t\n-+"))
        if unit is None or number.start() < free_from:
            continue
        is_land = unit.meaning in _LAND_UNITS
        value = to_decimal(number[0], locale.decimal if is_land else None)
        if not value:
            continue
        start, free = number.start(), free_from
        low = _RANGE_START.search(flat, max(free, start - 12), start)
        if low and (lower := to_decimal(low[1])) and value / (2 if lower < 200 else 6) < lower < value:
            value, start = lower, low.start()
        elif flat[max(start - 2, 0) : start].rstrip().endswith(("+", "/")):
            main = _MAIN_PART.search(flat, max(free, start - 20), start)
            if main and (whole := to_decimal(main[1])):
                is_first = 20 <= whole <= value * 5 / 2 if main["pair"] else whole > value
                value, start = (whole, main.start()) if is_first else (value, start)
        label = _CLAUSE_END.split(flat[max(free, start - 32) : start])[-1]
        hits = [hit for hit in words.area_roles.scan(label) if len(label[hit.end :].split()) <= 3]
        role, free_from = hits[-1].meaning if hits else None, unit.end
        after = skip(flat, unit.end)
        after += 3 if flat.startswith(("of ", "de ", "di "), after) else 0
        behind = words.area_roles.at(flat, after)
        # "75 m² balcony" is a flat that has one, but "with 8 m² balcony" is the balcony.
        is_its_own = behind and (behind.meaning != "other" or words.having.find(" ".join(label.split()[-1:])))
        if role is None and behind and is_its_own and not _OWN_VALUE.match(flat, behind.end):
            role, free_from = behind.meaning, behind.end
        role = role or ("plot" if is_land else None)
        m2 = round(float(value) * M2_PER[unit.meaning], 2)
        areas.append(Area(m2, unit.meaning, cast("AreaRole | None", role), (start, unit.end)))
    return areas


def read_area(text: str, locale: Locale, role: AreaRole = "floor") -> float | None:
    """The floor area, or the plot's, in m². Of `1,076 sq ft (100 m²)`, the figure given in m²."""
    areas = find_areas(text, locale)
    fitting = [area for area in areas if area.role == role]
    if not fitting and role == "floor":
        fitting = [area for area in areas if area.role is None]
    if not fitting:
        return None
    first = fitting[0].m2
    return next((area.m2 for area in areas if area.unit == "m2" and abs(area.m2 - first) < first / 50), first)


def usual_area_unit(country: str | None) -> str:
    """What an area with no unit is measured in."""
    return country_facts(country).area_unit
