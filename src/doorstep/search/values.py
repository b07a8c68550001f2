"""The kinds of value that a filter takes: what is valid, and how each is typed, written and shown."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field, StrictBool, TypeAdapter

from doorstep.model.commute import LONGEST
from doorstep.model.listing import Feature, PropertyType

MOST_CORNERS = 200
MOST_ITEMS = 50
# Facts with a column of their own, which an attribute filter reaches by name.
NUMERIC_FACTS = ("bathrooms", "floor", "plot_m2", "year_built")
WORDED_FACTS = ("availability", "bills_included", "country", "energy_class")
# Features that an advert has only if it says so. Of the others, silence leaves a doubt.
RESTRICTIONS = ("swap", "wanted", "temporary", "students_only", "seniors_only", "permit_required")

_ATTRIBUTE = re.compile(r"([^<>=]+?)\s*(?:(=|>=|<=)\s*([^<>=]+))?")
_COMMUTE = re.compile(r"(?:([^=]*)=)?\s*([0-9]{1,4})\s*(?:m|mins?|minutes?)?", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d{1,12}(\.\d+)?", re.ASCII)
_SCALED = re.compile(r"(-?)(.*?) *([^\W\d]*)\.?")  # 1.2 million
_COUNTED = re.compile(r"\+? *(?:beds?|(?:bed)?rooms?)?\+?$")
_M2 = re.compile(r"(?:m ?\^?2?|qm|mq|sq\.? ?m|kvm|м2?|(?:square )?met(?:re|er)s?)\.?$")
_FT2 = re.compile(r"(?:ft2|sq\.? ?f(?:ee)?t|sf|square feet)\.?$")
_M2_IN_A_FT2 = Decimal("0.09290304")
_LISTED = re.compile(r"[,;](?!\d)|(?<!\d)[,;]")  # not the comma of 1,5
_FEATURE_LABELS = {
    "swap": "Swap",
    "wanted": "Wanted advert",
    "temporary": "Temporary let",
    "permit_required": "Permit required",
    "pets": "Pets allowed",
    "sharers": "Sharers allowed",
}
_LONGEST_NUMBER = 100
_SIZE = Field(ge=0, lt=10**14)

Point = tuple[float, float]  # latitude, longitude
_Latitude = Annotated[float, Field(ge=-90, le=90)]
_Longitude = Annotated[float, Field(ge=-180, le=180)]


class Circle(NamedTuple):
    latitude: float
    longitude: float
    km: float


class AttributeTest(NamedTuple):
    name: str
    operator: str | None  # =, >= or <=; None asks only that the home has it
    values: tuple[str, ...]  # any one will do


class CommuteLimit(NamedTuple):
    name: str  # of a saved place; empty for all of them
    minutes: int

    def __str__(self) -> str:
        return f"{self.name}={self.minutes}" if self.name else str(self.minutes)


@dataclass(frozen=True)
class Value:
    item: Any  # a type for pydantic
    metavar: str
    example: str  # completes "Write it as ..."
    read: Callable[[str], Any] = str  # raises ValueError
    write: Callable[[Any], str] = str  # what `read` reads back
    show: Callable[[Any], str] = str  # in a chip
    control: Literal["text", "number", "date", "choice", "check", "map"] = "text"
    choices: tuple[Any, ...] = ()
    many: bool = False  # a tuple of items, of which `read` may give several

    @property
    def type(self) -> Any:
        return Annotated[tuple[self.item, ...], Field(max_length=MOST_ITEMS)] if self.many else self.item  # type: ignore[name-defined]

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.type)


def read_amount(text: str) -> Decimal:
    """Read an amount as typed: `1500`, `€ 1.500`, `1,500 EUR`, `1.500,50`, `1500,-`, `450k` or `45 lakh`."""
    from babel.numbers import is_currency  # too slow to load for `--help`

    from doorstep.normalise.locales import locale_for

    def unless_currency(word: re.Match[str]) -> str:
        is_word = word[1] in ("euro", "euros", "kr", "rs", "zł", "kč") or is_currency(word[1].upper())
        return "" if is_word else word[0]

    plain = re.sub(r"^[a-z]{1,2}\$", "", _plain(text))  # R$, US$
    bare = "".join(letter for letter in plain if unicodedata.category(letter) != "Sc")
    bare = re.sub(r"([^\W\d]{2,})\.?", unless_currency, bare).strip()
    words = locale_for("en").words.multipliers.written
    scales = {word: int(scale) for word, scale in words.items() if word != "mil"}  # a thousand, in Spanish
    return _read_number(re.sub(r"[.,:/][-–—=]+$", "", bare), scales)


def _read_area(text: str) -> Decimal:
    """Read an area as typed, and return it in m²: `60`, `60 m²`, `60m` or `650 sq ft`."""
    plain = _plain(text).removesuffix("+").strip()
    if _FT2.search(plain):
        return round(_read_number(_FT2.sub("", plain), {}) * _M2_IN_A_FT2, 1)
    return _read_number(_M2.sub("", plain).strip().removesuffix("+"), {"k": 1000})


def _read_count(text: str) -> Decimal:
    return _read_number(_COUNTED.sub("", _plain(text)), {})


def _plain(text: str) -> str:
    if len(text) > _LONGEST_NUMBER:
        raise ValueError(text)
    return unicodedata.normalize("NFKC", text).lower().translate(str.maketrans("−_’", "- '")).strip()


def _read_number(text: str, scales: dict[str, int]) -> Decimal:
    from doorstep.normalise.numbers import NUMBER, to_decimal  # too slow to load for `--help`

    found = _SCALED.fullmatch(text.strip())
    if not found or not NUMBER.fullmatch(digits := found[2]) or (found[3] and found[3] not in scales):
        raise ValueError(text)
    scale = scales.get(found[3], 1)
    # 1.250m and 1,250m are a million and a quarter, and so are 1.250k and 1,250k.
    if (amount := to_decimal(digits, digits[-4:-3] if scale > 1000 else None)) is None:
        raise ValueError(text)
    return (-scale if found[1] else scale) * amount


def read_percent(text: str) -> float:
    return float(text.strip().removesuffix("%").replace(",", ".").replace("−", "-"))


def read_attribute(text: str) -> AttributeTest:
    found = _ATTRIBUTE.fullmatch(text.strip())
    if not found:
        raise ValueError(f"write '{text}' like balcony, energy_class=A or year_built>=2000")
    name, operator = found[1], found[2]
    name = name.lower() if name.lower() in NUMERIC_FACTS + WORDED_FACTS else name
    values = tuple(value.strip() for value in found[3].split("|")) if operator else ()
    if name in NUMERIC_FACTS and not (len(values) == 1 and _NUMBER.fullmatch(values[0])):
        raise ValueError(f"compare {name} with one number, as in {name}>=2")
    if name not in NUMERIC_FACTS and operator not in (None, "="):
        raise ValueError(f">= and <= apply only to {', '.join(NUMERIC_FACTS)}")
    return AttributeTest(name, operator, values)


def _attribute(text: str) -> str:
    read_attribute(text)
    return text


def read_commute_limit(text: str) -> CommuteLimit:
    found = _COMMUTE.fullmatch(text.strip())
    if not found or not 0 < int(found[2]) <= LONGEST:
        raise ValueError(f"write '{text}' as a saved place and 1 to {LONGEST} minutes, like work=30")
    return CommuteLimit(" ".join((found[1] or "").split()), int(found[2]))


def _commute_limit(text: str) -> str:
    return str(read_commute_limit(text))


def _show_commute_limit(text: str) -> str:
    return "{1} min of {0}".format(*read_commute_limit(text))


def _name(text: str) -> str:
    if "\0" in text or not any(map(str.isalnum, text)):
        raise ValueError(f"{text!r} is not a word or a name")
    return text


def _write_number(number: Decimal | float) -> str:
    text = f"{Decimal(str(number)).normalize():f}"
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text  # 1.125 would read as 1,125


def _show_number(number: Decimal | float) -> str:
    return f"{number:,.1f}".removesuffix(".0")


def _read_numbers(text: str) -> list[float]:
    return [float(number) for number in re.split(r"[\s,;_]+", text)]


def _read_corners(text: str) -> list[Point]:
    numbers = _read_numbers(text)
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _read_types(text: str) -> list[str]:
    names = (name.strip() for name in text.lower().split(","))
    return [one for name in names for one in (("apartment", "house") if name == "home" else (name,))]


def _read_list(text: str) -> list[str]:
    return [one.strip() for one in _LISTED.split(text) if one.strip()] or [text]


def _read_features(text: str) -> list[str]:
    return [re.sub("[- ]", "_", name) for name in _read_list(text.lower())]


def feature_label(name: str) -> str:
    return _FEATURE_LABELS.get(name, name.replace("_", " ").capitalize())


def choice(literal: Any) -> Value:
    names = get_args(literal)
    return Value(literal, "|".join(names), " or ".join(names), str.lower, control="choice", choices=names)


def yes_or_no(yes: str, no: str) -> Value:
    """A kind of value that is true or false, and is shown with these words."""
    return replace(SWITCH, show=lambda on: yes if on else no, control="choice", choices=(True, False))


def names(metavar: str, item: Any = None) -> Value:
    return Value(item or _Name, metavar, "text", lambda text: [text], many=True)


_Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]

AMOUNT = Value(
    Annotated[Decimal, _SIZE],
    "AMOUNT",
    "a number, like 1500, 1,500 or 450k",
    read_amount,
    _write_number,
    _show_number,
    "number",
)
NUMBER = replace(AMOUNT, item=Annotated[float, _SIZE], metavar="N", example="a number", read=_read_count)
AREA = replace(NUMBER, example="a number of m², like 60", read=_read_area)
COUNT = replace(NUMBER, item=Annotated[int, _SIZE])
PERCENT = replace(
    NUMBER,
    item=Annotated[float, Field(ge=-100, le=1000)],
    metavar="PERCENT",
    example="a percentage, like 5 or -10",
    read=read_percent,
)
DATE = Value(date, "DATE", "year-month-day, like 2027-03-01", date.fromisoformat, control="date")
CURRENCY = Value(Annotated[str, Field(pattern="^[A-Z]{3}$")], "XXX", "a code, like EUR", str.upper)
SWITCH = Value(
    StrictBool,
    "",
    "yes or no",
    lambda text: bool(("no", "yes").index(text)),
    lambda on: "yes" if on else "no",
    control="check",
)
TYPES = replace(choice(PropertyType), metavar="TYPE", read=_read_types, show=str.capitalize, many=True)
FEATURES = replace(choice(Feature), metavar="NAME", read=_read_features, show=feature_label, many=True)
WORDS = replace(names("WORDS"), read=_read_list, write=lambda phrase: _LISTED.sub(" ", phrase))
ATTRIBUTES = names("TEST", Annotated[_Name, AfterValidator(_attribute)])
COMMUTES = replace(
    names("PLACE=MINUTES", Annotated[_Name, AfterValidator(_commute_limit)]), show=_show_commute_limit
)
CIRCLE = Value(
    Annotated[
        tuple[_Latitude, _Longitude, Annotated[float, Field(gt=0, le=1000)]], AfterValidator(Circle._make)
    ],
    "LAT,LON",
    "latitude,longitude,km, like 52.37,4.89,3",
    _read_numbers,
    lambda circle: ",".join(map(str, circle)),
    lambda circle: _show_number(circle.km),
    "map",
)
POLYGON = Value(
    Annotated[tuple[tuple[_Latitude, _Longitude], ...], Field(min_length=3, max_length=MOST_CORNERS)],
    "'LAT,LON ...'",
    "latitude,longitude for each corner, like 52,4;53,4;53,5",
    _read_corners,
    lambda corners: "_".join(f"{latitude},{longitude}" for latitude, longitude in corners),
    control="map",
)
