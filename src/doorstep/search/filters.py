"""Every filter, declared once. Options, query parameters, form fields, chips and checks derive from it."""

# ruff: noqa: RUF009  (`_declare` returns a `field`)
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from doorstep.model.errors import UsageError
from doorstep.model.listing import NOT_ON_OFFER, Feature, Period, PropertyType, Transaction
from doorstep.model.plain import plain
from doorstep.search import values
from doorstep.search.values import (
    AMOUNT,
    AREA,
    COUNT,
    DATE,
    NUMBER,
    PERCENT,
    Circle,
    Point,
    Value,
    choice,
    names,
)

Kind = Literal[
    "between", "one_of", "price", "price_per_m2", "monthly_cost", "estimate",
    "place", "circle", "polygon", "feature", "full_text", "attribute", "agent", "source", "words", "commute",
]  # fmt: skip


class Rule(NamedTuple):
    """How a home is tested. `search.checks` has each kind, as SQL and in memory."""

    kind: Kind
    subject: str  # as in "Not known: bedrooms"; `{}` stands for its value
    column: str = ""  # of both listings and properties, for `between` and `one_of`
    each: bool = False  # every item of a list is tested by itself
    excludes: bool = False  # a home that would pass fails, and the reverse; unknown stays unknown


class Filter(NamedTuple):
    value: Value
    label: str  # of its form field
    chip: str  # `{}` stands for its value
    help: str
    rule: Rule | None = None  # None: it changes how other filters are tested
    end: Literal["from", "to"] | None = None  # the two ends of a range have the same rule
    option: str = ""  # by default, its name
    form: Literal["main", "more"] | None = "more"  # None: the page has a control of its own for it
    blank: str = ""  # what its empty form field says
    offered: tuple[str, ...] = ()  # the choices that its form field shows, if not all


def _declare(value: Value, label: str, chip: str, help: str, rule: Rule | None = None, **rest: Any) -> Any:
    default = () if value.many or value is values.POLYGON else False if value is values.SWITCH else None
    return field(default=default, metadata={"filter": Filter(value, label, chip, help, rule, **rest)})


_PRICE = Rule("price", "price")
_BEDROOMS = Rule("between", "bedrooms", "bedrooms")
_AREA = Rule("between", "area", "area_m2")
_ROOMS = Rule("between", "rooms", "rooms")
_PER_M2 = Rule("price_per_m2", "price per m²")
_ESTIMATE = Rule("estimate", "estimate")
_FREE = Rule("between", "date available", "available_from")
_WITH_FEATURE = Rule("feature", "{}", each=True)
_WITHOUT_FEATURE = _WITH_FEATURE._replace(excludes=True)
_FULL_TEXT = Rule("full_text", "the advert's full text")


@dataclass(frozen=True, kw_only=True)
class Filters:
    """What a search asks of a home. An unknown value makes a possible match, or with `strict` no match."""

    # fmt: off
    transaction: Transaction | None = _declare(choice(Transaction), "Rent or buy", "For {}",
        "Homes for rent, or for sale.", Rule("one_of", "rent or sale", "transaction"), form=None)
    places: tuple[str, ...] = _declare(names("NAME"), "Place", "{}",
        "A place, and all that it holds.", Rule("place", "place"), option="--place", form=None)
    min_price: Decimal | None = _declare(AMOUNT, "Price", "From {}",
        "The lowest price or rent.", _PRICE, end="from", form="main")
    max_price: Decimal | None = _declare(AMOUNT, "Price", "Up to {}",
        "The highest price or rent.", _PRICE, end="to", form="main")
    min_bedrooms: int | None = _declare(COUNT, "Bedrooms", "{}+ bedrooms",
        "A studio has 0.", _BEDROOMS, end="from", form="main")
    max_bedrooms: int | None = _declare(COUNT, "Bedrooms", "At most {} bedrooms",
        "The most bedrooms.", _BEDROOMS, end="to", form="main")
    min_area: float | None = _declare(AREA, "Area in m²", "From {} m²",
        "The least floor area, in m².", _AREA, end="from", form="main")
    max_area: float | None = _declare(AREA, "Area in m²", "Up to {} m²",
        "The most floor area, in m².", _AREA, end="to", form="main")
    furnished: bool | None = _declare(values.yes_or_no("Furnished", "Unfurnished"), "Furniture", "{}",
        "With furniture, or without.", Rule("one_of", "furnishing", "furnished"),
        option="--furnished/--unfurnished", form="main", blank="Either")
    property_types: tuple[PropertyType, ...] = _declare(values.TYPES, "Type", "{}",
        "room, studio, apartment, house, home (the last two), land and so on.",
        Rule("one_of", "type", "property_type"), option="--type", form="main")
    max_commute: tuple[str, ...] = _declare(values.COMMUTES, "Commute", "Within {}",
        "The most minutes to a saved place: work=30, or 30 for each.",
        Rule("commute", "commute to {}", each=True), form="main")
    features: tuple[Feature, ...] = _declare(values.FEATURES, "Must have", "{}",
        "pets, sharers, balcony, garden, lift or parking; or a restriction, as below.", _WITH_FEATURE,
        option="--feature", form="main", offered=("pets", "sharers", "balcony", "garden", "lift", "parking"))
    without_features: tuple[Feature, ...] = _declare(values.FEATURES, "Rule out", "Not: {}",
        "temporary, students_only, seniors_only, permit_required, swap, wanted, or one above.",
        _WITHOUT_FEATURE, option="--without-feature", form="main",
        offered=("temporary", "students_only", "seniors_only", "permit_required"))
    without_words: tuple[str, ...] = _declare(values.WORDS, "Words to rule out", "Without “{}”",
        "A word or phrase to rule out.", Rule("words", "whether “{}” applies", each=True, excludes=True),
        option="--without", form="main", blank="ground floor, anti-kraak, tausch*")
    without_places: tuple[str, ...] = _declare(names("NAME"), "Rule out a place", "Not in {}",
        "A place to rule out.", Rule("place", "place", excludes=True), option="--without-place",
        blank="City or neighbourhood")
    without_agents: tuple[str, ...] = _declare(names("NAME"), "Rule out an agent", "Not from “{}”",
        "Part of the name of an agent to rule out.", Rule("agent", "agent", excludes=True),
        option="--without-agent", blank="Part of the name")
    min_rooms: float | None = _declare(NUMBER, "Rooms", "{}+ rooms",
        "The fewest rooms.", _ROOMS, end="from")
    max_rooms: float | None = _declare(NUMBER, "Rooms", "At most {} rooms",
        "The most rooms.", _ROOMS, end="to")
    min_price_per_m2: Decimal | None = _declare(AMOUNT, "Price per m²", "From {} per m²",
        "The lowest price or rent per m².", _PER_M2, end="from")
    max_price_per_m2: Decimal | None = _declare(AMOUNT, "Price per m²", "Up to {} per m²",
        "The highest price or rent per m².", _PER_M2, end="to")
    min_over_estimate: float | None = _declare(PERCENT, "% over the estimate",
        "At least {}% against the estimate",
        "At least this far over its estimate.", _ESTIMATE, end="from")
    max_over_estimate: float | None = _declare(PERCENT, "% over the estimate",
        "At most {}% against the estimate",
        "At most this far over: -10 is 10% under.", _ESTIMATE, end="to")
    max_monthly_cost: Decimal | None = _declare(AMOUNT, "Monthly cost, at most",
        "Up to {} a month in all",
        "The stated total, or rent and service charge, a month.", Rule("monthly_cost", "total monthly cost"),
        blank="With charges")
    currency: str | None = _declare(values.CURRENCY, "Currency", "In {}",
        "Only prices in this. Default: the country's own.", Rule("one_of", "currency", "currency"),
        blank="The country's own")
    period: Period | None = _declare(choice(Period), "Rents are per", "By the {}",
        "The period of those rents. Default: the country's usual.", option="--per", blank="The usual period")
    available_from: date | None = _declare(DATE, "Free from", "Free from {}",
        "Comes free on or after this day.", _FREE, end="from")
    available_by: date | None = _declare(DATE, "Free by", "Free by {}",
        "Comes free on or before this day.", _FREE, end="to")
    near: Circle | None = _declare(values.CIRCLE, "Radius", "Within {} km of a point",
        "The centre of a circle, and its radius in km.", Rule("circle", "exact location"), form=None)
    polygon: tuple[Point, ...] = _declare(values.POLYGON, "Area", "Area on the map",
        "An area's corners.", Rule("polygon", "exact location"), form=None)
    attributes: tuple[str, ...] = _declare(values.ATTRIBUTES, "Another fact", "{}",
        "Such as cellar, energy_class=A or 'floor>=2'.", Rule("attribute", "", each=True),
        option="--attribute", blank="cellar, or year_built>=2000")
    sources: tuple[str, ...] = _declare(names("NAME"), "Source", "On {}",
        "Advertised on this source.", Rule("source", "source"), option="--source")
    without_sources: tuple[str, ...] = _declare(names("NAME"), "Rule out a source", "Not only on {}",
        "Rule out what only this source advertises.", Rule("source", "source", excludes=True),
        option="--without-source")
    words: tuple[str, ...] = _declare(values.WORDS, "Words", "“{}”",
        "A word or phrase to require. 'balcon*' is any word that begins so.",
        Rule("words", "words", each=True), option="--with", form=None)
    include_swaps: bool = _declare(values.SWITCH, "Swaps and wanted adverts too",
        "With swaps and wanted adverts", "Also swaps and wanted adverts, which are no homes on offer.")
    strict: bool = _declare(values.SWITCH, "Sure matches only", "Sure matches only",
        "Only sure matches: an unknown value fails its filter.",
        blank="Otherwise the homes whose adverts don't say follow, as possible matches.")
    # fmt: on
    owner_id: int | None = None  # whose places `max_commute` names; no user can give it

    def __post_init__(self) -> None:
        for name, default in _DEFAULTS.items():
            if (value := getattr(self, name)) is not default:
                unset = value is None or (value in ((), []) and default == ())
                object.__setattr__(self, name, default if unset else _valid(name, value))
        if not self.max_commute:
            object.__setattr__(self, "owner_id", None)
        if self.period or self.max_monthly_cost is not None:
            if self.transaction == "sale":
                raise UsageError(
                    "A rent period or a monthly cost doesn't apply to a sale. Remove it, or search for rent."
                )
            object.__setattr__(self, "transaction", "rent")
        if both := set(self.features).intersection(self.without_features):
            raise UsageError(f"'{min(both)}' is both asked for and ruled out. Keep one of the two.")
        for low, high in RANGES.items():
            ends = getattr(self, low), getattr(self, high)
            if None not in ends and ends[0] > ends[1]:
                raise UsageError(f"The {_spoken(low)} is above the {_spoken(high)}. Swap them, or clear one.")

    @property
    def given(self) -> dict[str, Any]:
        """The filters that are set, by name."""
        pairs = ((name, getattr(self, name)) for name in FILTERS)
        return {name: value for name, value in pairs if value is not _DEFAULTS[name]}

    @cached_property
    def rules(self) -> list[tuple[Rule, Any]]:
        """Each test that a home must pass, with its value. That of a range is its two ends."""
        rules: dict[tuple[Rule, Any], Any] = {}
        for name, value in self.given.items():
            rule, end = FILTERS[name].rule, FILTERS[name].end
            if rule and end:
                low, high = rules.get((rule, None), (None, None))
                rules[rule, None] = (value, high) if end == "from" else (low, value)
            elif rule:
                rules |= {(rule, one): one for one in (value if rule.each else [value])}
        if not self.include_swaps and set(NOT_ON_OFFER).isdisjoint(self.features):
            rules |= {(_WITHOUT_FEATURE, name): name for name in NOT_ON_OFFER}
        restrictions = tuple(name for name in self.without_features if name in values.RESTRICTIONS)
        if self.without_words or restrictions:
            rules[_FULL_TEXT, None] = None if self.without_words else restrictions
        return [(rule, value) for (rule, _), value in rules.items()]

    @property
    def named_places(self) -> dict[str, tuple[str, ...]]:
        return {name: places for name in PLACE_FILTERS if (places := getattr(self, name))}

    @property
    def asks_for_estimates(self) -> bool:
        return any(rule.kind == "estimate" for rule, _ in self.rules)

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in self.given.items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], owner_id: int | None = None) -> "Filters":
        if unknown := data.keys() - FILTERS.keys():
            raise UsageError(f"There is no filter called '{min(unknown)}'.")
        return cls(**data, owner_id=owner_id)

    def to_texts(self) -> list[tuple[str, str]]:
        """Names and texts that `from_texts` reads back."""
        return [
            (name, FILTERS[name].value.write(item))
            for name, value in self.given.items()
            for item in (value if FILTERS[name].value.many else [value])
        ]

    @classmethod
    def from_texts(cls, typed: Callable[[str], Iterable[str]]) -> "Filters":
        """Read filters from typed text.

        `typed` gives what a person typed for a filter's name. Of a single value, the last counts.
        """
        given: dict[str, Any] = {}
        for name, one in FILTERS.items():
            if read := [read_text(name, text) for text in typed(name) if text.strip()]:
                given[name] = (
                    [*dict.fromkeys(n for each in read for n in each)] if one.value.many else read[-1]
                )
        return cls(**given)


FILTERS: dict[str, Filter] = {one.name: one.metadata["filter"] for one in fields(Filters) if one.metadata}
RANGES = {
    low: high
    for low, first in FILTERS.items()
    for high, second in FILTERS.items()
    if (first.end, second.end) == ("from", "to") and first.rule == second.rule
}
PLACE_FILTERS = [name for name, one in FILTERS.items() if one.rule and one.rule.kind == "place"]
_DEFAULTS = {one.name: one.default for one in fields(Filters) if one.metadata}


def read_text(name: str, text: str) -> Any:
    value = FILTERS[name].value
    try:
        return value.read(text.strip())
    except ValueError:
        raise UsageError(f"Write the {_spoken(name)} as {value.example}, not '{text[:40]}'.") from None


def _valid(name: str, value: Any) -> Any:
    try:
        return FILTERS[name].value.adapter.validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input", "it")
        raise UsageError(f"Check the {_spoken(name)}: {reason[0].lower()}{reason[1:]}.") from None


def _spoken(name: str) -> str:
    return name.replace("min_", "minimum ").replace("max_", "maximum ").replace("_", " ")


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, tuple) else plain(value)
