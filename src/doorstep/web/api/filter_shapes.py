"""Filters as a query string and as JSON. Both follow `FILTERS`, so a new filter needs nothing here."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, create_model
from sqlalchemy import Connection

from doorstep.search.commutes import with_own_commutes
from doorstep.search.filters import FILTERS, Filter, Filters, read_text
from doorstep.search.geometry import Box
from doorstep.search.scope import Browse, Status, with_place_keys
from doorstep.search.values import MOST_ITEMS, SWITCH
from doorstep.search.words import with_text
from doorstep.web.api.shapes import Input, Line

_NUMBER = r"-?[0-9]{1,4}(\.[0-9]{1,20})?"
_PLAIN = re.compile(r"[-+.\deE]+")


def _field(one: Filter, in_query: bool) -> tuple[Any, Any]:
    def number(given: Any) -> Any:
        """Read text as people type a number. What a program writes, such as 12.125, is left as it is."""
        return one.value.read(given) if isinstance(given, str) and not _PLAIN.fullmatch(given) else given

    value, kind = one.value, one.value.item
    if value.many:
        return list[kind], Field([], max_length=MOST_ITEMS, description=one.help)  # type: ignore[valid-type]
    if value.control == "map" and in_query:
        return str | None, Field(None, description=f"{one.help} Write it as {value.example}.")
    if value.control == "map":
        kind |= tuple[()]
    elif value.control == "number":
        kind = Annotated[kind, BeforeValidator(number)]
    elif in_query and value.item is SWITCH.item:
        kind = bool
    return kind | None, Field(None, description=one.help)


if TYPE_CHECKING:
    _Json = Input
    _Query = Input
else:
    _Json, _Query = (
        create_model(
            "Filters", __base__=Input, **{name: _field(one, in_query) for name, one in FILTERS.items()}
        )
        for in_query in (False, True)
    )


class FilterJson(_Json):
    """A home whose value is unknown is a possible match, or with `strict` no match."""

    def read(self, connection: Connection) -> Filters:
        return with_place_keys(connection, Filters(**{name: value for name, value in self if value != ()}))


class BrowseQuery(_Query):
    q: Line = ""
    """Beginnings of words, "whole words" and -unwanted words, in the advert's text, place and postcode."""
    status: Status = "active"
    bbox: str | None = Field(None, pattern=rf"^{_NUMBER}(, ?{_NUMBER}){{3}}$")
    """`west,south,east,north`. Only homes that are pinned inside it."""

    def read(self, connection: Connection, user_id: int) -> Browse:
        values = {name: value for name, value in self if name in FILTERS and value is not None}
        values |= {
            name: read_text(name, values[name]) for name in values if FILTERS[name].value.control == "map"
        }
        box = None
        if self.bbox:
            west, south, east, north = map(float, self.bbox.split(","))
            box = Box(south, north, west, east)
        filters = with_own_commutes(connection, with_place_keys(connection, Filters(**values)), user_id)
        return Browse(with_text(filters, self.q), self.status, box)
