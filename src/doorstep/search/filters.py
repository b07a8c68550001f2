"""What a search asks of a home. The same value drives alerts, search, export and the API."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple, get_args

from doorstep.model.errors import UsageError
from doorstep.model.listing import Period, PropertyType, Transaction
from doorstep.model.plain import plain

Point = tuple[float, float]  # latitude, longitude

MOST_CORNERS = 200
MOST_ITEMS = 50
LONGEST_ITEM = 200
LARGEST_AMOUNT = 10**14
# Facts with a column of their own, which an attribute filter reaches by name.
NUMERIC_FACTS = ("bathrooms", "floor", "plot_m2", "year_built")
WORDED_FACTS = ("availability", "bills_included", "country", "energy_class")

_RANGES = ("price", "price_per_m2", "bedrooms", "rooms", "area")
_LISTS = ("property_types", "attributes", "places", "sources", "words", "without_words")
_ATTRIBUTE = re.compile(r"([^<>=]+?)\s*(?:(=|>=|<=)\s*([^<>=]+))?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NUMBER = re.compile(r"-?\d{1,12}(\.\d+)?", re.ASCII)


class Circle(NamedTuple):
    latitude: float
    longitude: float
    km: float


class AttributeTest(NamedTuple):
    name: str
    operator: str | None  # =, >= or <=; None asks only that the home has it
    values: tuple[str, ...]  # any one will do


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """A home whose value is unknown passes that filter, unless `strict`."""

    transaction: Transaction | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    min_price_per_m2: Decimal | None = None
    max_price_per_m2: Decimal | None = None
    max_monthly_cost: Decimal | None = None  # rent and service charge together
    min_over_estimate: float | None = None  # in percent: -10 is a price 10% under the estimate
    max_over_estimate: float | None = None
    currency: str | None = None  # without it, amounts are in the currency of each home's country
    period: Period | None = None  # without it, rents are over the usual period of each home's country
    min_bedrooms: int | None = None
    max_bedrooms: int | None = None
    min_rooms: float | None = None
    max_rooms: float | None = None
    min_area: float | None = None
    max_area: float | None = None
    property_types: tuple[PropertyType, ...] = ()
    furnished: bool | None = None
    available_from: date | None = None
    available_by: date | None = None
    attributes: tuple[str, ...] = ()  # such as `balcony`, `energy_class=A|B` or `year_built>=2000`
    places: tuple[str, ...] = ()  # keys; any one will do
    near: Circle | None = None
    polygon: tuple[Point, ...] = ()
    sources: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # every word or phrase is required
    without_words: tuple[str, ...] = ()
    strict: bool = False

    def __post_init__(self) -> None:
        if self.period or self.max_monthly_cost is not None:
            _require(self.transaction != "sale", "A rent period or a monthly cost doesn't apply to a sale.")
            object.__setattr__(self, "transaction", "rent")
        _check_ranges(self)
        _check_choices(self)
        _check_geometry(self)

    @property
    def asks_for_estimates(self) -> bool:
        return self.min_over_estimate is not None or self.max_over_estimate is not None

    def to_json(self) -> dict[str, Any]:
        """Only the filters that are set."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: _plain(value) for field, value in values if value != field.default}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Filters":
        values = {}
        for name, value in data.items():
            _require(name in _READERS, f"There is no filter called '{name}'.")
            try:
                if value is not None:
                    values[name] = _READERS[name](value)
            except (TypeError, ValueError, ArithmeticError):
                raise UsageError(f"The value of the filter '{name}' is not of the right kind.") from None
        return cls(**values)


def read_attribute(text: str) -> AttributeTest:
    found = _ATTRIBUTE.fullmatch(text.strip())
    if not found:
        raise UsageError(f"Write the attribute '{text}' like balcony, energy_class=A or year_built>=2000.")
    name, operator = found[1], found[2]
    name = name.lower() if name.lower() in NUMERIC_FACTS + WORDED_FACTS else name
    values = tuple(value.strip() for value in found[3].split("|")) if operator else ()
    if name in NUMERIC_FACTS:
        one_number = len(values) == 1 and bool(_NUMBER.fullmatch(values[0]))
        _require(one_number, f"Compare {name} with one number, as in {name}>=2.")
    else:
        _require(operator in (None, "="), f">= and <= apply only to {', '.join(NUMERIC_FACTS)}.")
    return AttributeTest(name, operator, values)


def _check_ranges(filters: Filters) -> None:
    for name in (*_RANGES, "monthly_cost"):
        low, high = getattr(filters, f"min_{name}", None), getattr(filters, f"max_{name}")
        for value in (low, high):
            if value is not None and not (Decimal(value).is_finite() and 0 <= value < LARGEST_AMOUNT):
                raise UsageError(f"{value} is out of range for the {name.replace('_', ' ')}.")
        if low is not None and high is not None and low > high:
            raise UsageError(f"The minimum {name.replace('_', ' ')} is above the maximum.")
    percents = [one for one in (filters.min_over_estimate, filters.max_over_estimate) if one is not None]
    _require(
        all(-100 <= one <= 1000 for one in percents), "A price is -100 to 1,000 percent over its estimate."
    )
    _require(percents == sorted(percents), "The minimum over the estimate is above the maximum.")
    if filters.available_from and filters.available_by:
        _require(filters.available_from <= filters.available_by, "'Available from' is after 'available by'.")


def _check_choices(filters: Filters) -> None:
    chosen = [(filters.transaction, Transaction), (filters.period, Period)]
    for value, choices in chosen + [(kind, PropertyType) for kind in filters.property_types]:
        if value is not None and value not in get_args(choices):
            raise UsageError(f"'{value}' is not one of {', '.join(get_args(choices))}.")
    if filters.currency is not None and not re.fullmatch("[A-Z]{3}", filters.currency):
        raise UsageError(f"'{filters.currency}' is not a currency's code, such as EUR.")
    for name in _LISTS:
        items = getattr(filters, name)
        _require(len(items) <= MOST_ITEMS, f"A search takes at most {MOST_ITEMS} {name.replace('_', ' ')}.")
        for item in items:
            _require(len(item) <= LONGEST_ITEM, f"A filter's text takes at most {LONGEST_ITEM} characters.")
            if _UNSTORABLE.search(item) or not any(map(str.isalnum, item)):
                raise UsageError(f"{item!r} is not a word or a name.")
    for attribute in filters.attributes:
        read_attribute(attribute)


def _check_geometry(filters: Filters) -> None:
    if filters.polygon:
        _require(3 <= len(filters.polygon) <= MOST_CORNERS, f"A polygon takes 3 to {MOST_CORNERS} corners.")
    if filters.near:
        _require(0 < filters.near.km <= 1000, "A radius is above 0 and at most 1,000 km.")
    for latitude, longitude in filters.polygon + ((filters.near[:2],) if filters.near else ()):
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise UsageError(f"{latitude},{longitude} is not a latitude and a longitude.")


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise UsageError(complaint)


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, tuple) else plain(value)


def _exactly(kind: type) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if type(value) is not kind:
            raise TypeError
        return value

    return read


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_exactly(str), _exactly(list)(value)))


_AMOUNTS = ("min_price", "max_price", "min_price_per_m2", "max_price_per_m2", "max_monthly_cost")
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_AMOUNTS, lambda value: Decimal(str(value))),
    **dict.fromkeys(("transaction", "currency", "period"), _exactly(str)),
    **dict.fromkeys(("min_bedrooms", "max_bedrooms"), _exactly(int)),
    **dict.fromkeys(("min_rooms", "max_rooms", "min_area", "max_area"), float),
    **dict.fromkeys(("min_over_estimate", "max_over_estimate"), float),
    **dict.fromkeys(("furnished", "strict"), _exactly(bool)),
    **dict.fromkeys(("available_from", "available_by"), date.fromisoformat),
    **dict.fromkeys(_LISTS, _texts),
    "near": lambda value: Circle(*map(float, _exactly(list)(value))),
    "polygon": lambda value: tuple((float(latitude), float(longitude)) for latitude, longitude in value),
}
