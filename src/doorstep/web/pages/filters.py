"""Filters as a form sends them, a URL holds them and a chip shows them."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import Connection
from starlette.datastructures import ImmutableMultiDict

from doorstep.commute.saved import Commute, list_commutes
from doorstep.market import place_names
from doorstep.market.terms import country_of
from doorstep.model.commute import BANDS, MODES
from doorstep.normalise import currency_of
from doorstep.normalise.display import money
from doorstep.search.commutes import with_own_commutes
from doorstep.search.filters import FILTERS, PLACE_FILTERS, RANGES, Filters
from doorstep.search.overview import only_country, source_names
from doorstep.search.scope import with_place_keys
from doorstep.search.values import AMOUNT, CommuteLimit, read_commute_limit
from doorstep.search.words import as_text, with_text

Pairs = list[tuple[str, str]]


def read_filters(connection: Connection, sent: ImmutableMultiDict[str, Any], user_id: int) -> Filters:
    """Read filters from a form or a query string. Places may be named as people name them."""

    def typed(name: str) -> list[str]:
        return [text for text in sent.getlist(name) if isinstance(text, str)]

    filters = with_text(Filters.from_texts(typed), " ".join(typed("q")))
    return with_own_commutes(connection, with_place_keys(connection, filters), user_id)


def write_filters(filters: Filters) -> Pairs:
    """Filters as pairs that `read_filters` reads back. Required words go together, as in the search box."""
    in_the_box = [("q", as_text(filters.words))] if filters.words else []
    return in_the_box + replace(filters, words=()).to_texts()


def filter_form(connection: Connection, filters: Filters, user_id: int) -> dict[str, Any]:
    """What `parts/filters.html` draws its controls from."""
    sources, choices = source_names(connection), dict[str, Any]()
    for name, one in FILTERS.items():
        of_sources = one.rule is not None and one.rule.kind == "source"
        if of_sources or one.value.choices:
            offered = sources if of_sources else one.offered or one.value.choices
            items = (*offered, *(getattr(filters, name) if one.value.many else ()))
            choices[name] = {one.value.write(item): one.value.show(item).capitalize() for item in items}
    choices["max_commute"] = {
        f"To {one.name}, {MODES[one.mode]}": _commute_choices(one, filters)
        for one in list_commutes(connection, user_id)
    }
    chips = chips_of(connection, filters)
    # A field that adds to a list is drawn empty, and so is the map: their chips hold their values.
    adds = {name for name, one in FILTERS.items() if one.value.many or one.value.control == "map"} - set(
        choices
    )
    return {
        "declared": FILTERS,
        "ranges": RANGES,
        "place_filters": PLACE_FILTERS,
        "choices": choices,
        "chips": chips,
        "kept": [chip for chip in chips if chip.name in adds],
    }


def _commute_choices(commute: Commute, filters: Filters) -> dict[str, str]:
    asked = (
        minutes for name, minutes in map(read_commute_limit, filters.max_commute) if name == commute.name
    )
    return {str(CommuteLimit(commute.name, n)): f"Up to {n} min" for n in sorted({*BANDS, *asked})}


class Chip(NamedTuple):
    name: str
    value: str
    label: str
    others: Pairs


def chips_of(connection: Connection, filters: Filters) -> list[Chip]:
    """A chip for each value that the filters set.

    Amounts are written as cards write them. Over several countries, they have no one currency.
    """
    countries = {country_of(key) for key in filters.places} or {only_country(connection)}
    country = countries.pop() if len(countries) == 1 else None
    currency = filters.currency or (currency_of(country) if country else None)
    return _chips(connection, filters, lambda amount: money(amount, currency, country))


def name_after(connection: Connection, filters: Filters) -> str:
    """A default name for a search. It depends on no stored home, so that it is known again later."""
    labels = (chip.label for chip in _chips(connection, filters, AMOUNT.show))
    return ", ".join(labels)[:100].strip() or "Every new home"


def _chips(connection: Connection, filters: Filters, show_amount: Callable[[Decimal], str]) -> list[Chip]:
    pairs = write_filters(filters)
    places = place_names(connection, set().union(*filters.named_places.values()))
    labels = {("q", text): "“{}”".format(text.replace('"', "")) for name, text in pairs if name == "q"}
    for name, value in filters.given.items():
        one = FILTERS[name]
        show = show_amount if one.value is AMOUNT else one.value.show
        for item in value if one.value.many else [value]:
            shown = places[item] if name in PLACE_FILTERS else show(item)
            labels[name, one.value.write(item)] = one.chip.format(shown)
    return [Chip(*pair, labels[pair], [other for other in pairs if other != pair]) for pair in pairs]
