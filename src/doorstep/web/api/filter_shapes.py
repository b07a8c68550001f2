"""Filters as a query string and as JSON. They follow `Filters`, so a new filter needs nothing here."""

from dataclasses import fields, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import Field, create_model
from sqlalchemy import Connection

from doorstep.places.stored import place_keys
from doorstep.search.filters import MOST_CORNERS, MOST_ITEMS, Filters
from doorstep.search.geometry import Box
from doorstep.search.scope import Browse, Status, with_text
from doorstep.web.api.shapes import Input, Latitude, Line, Longitude

_GEOMETRY = ("near", "polygon")
_NUMBER = r"-?[0-9]{1,4}(\.[0-9]{1,20})?"
_POINT = rf"{_NUMBER}, ?{_NUMBER}"
_ON_THE_WIRE: dict[Any, Any] = {
    Decimal | None: float | None,
    int | None: Annotated[int, Field(ge=0, le=10_000)] | None,
}


def _field(kind: Any, default: Any) -> tuple[Any, Any]:
    if get_origin(kind) is tuple:
        return list[get_args(kind)[0]], Field([], max_length=MOST_ITEMS)  # type: ignore[misc]
    return _ON_THE_WIRE.get(kind, kind), default


if TYPE_CHECKING:
    _Plain = Input
else:
    _KINDS = get_type_hints(Filters)
    _FIELDS = {
        one.name: _field(_KINDS[one.name], one.default)
        for one in fields(Filters)
        if one.name not in _GEOMETRY
    }
    _Plain = create_model("PlainFilters", __base__=Input, **_FIELDS)


class FilterJson(_Plain):
    """A home whose value is unknown passes that filter, unless `strict`."""

    near: tuple[Latitude, Longitude, float] | None = None
    """Latitude, longitude and kilometres."""
    polygon: list[tuple[Latitude, Longitude]] = Field(default=[], max_length=MOST_CORNERS)

    def read(self, connection: Connection) -> Filters:
        return _filters(connection, self.model_dump(mode="json"))


class BrowseQuery(_Plain):
    q: Line = ""
    """Whole words, "a phrase" and -unwanted words, in the title, description and address."""
    status: Status = "active"
    near: str | None = Field(None, pattern=rf"^{_POINT}, ?{_NUMBER}$")
    """`latitude,longitude,km`"""
    polygon: str | None = Field(None, pattern=rf"^{_POINT}(; ?{_POINT})*$")
    """`latitude,longitude;latitude,longitude;...`"""
    bbox: str | None = Field(None, pattern=rf"^{_POINT}, ?{_POINT}$")
    """`west,south,east,north`. Only homes that are pinned inside it."""

    def read(self, connection: Connection) -> Browse:
        values = self.model_dump(mode="json", include=set(FilterJson.model_fields))
        values["near"] = _numbers(self.near) if self.near else None
        values["polygon"] = [_numbers(corner) for corner in self.polygon.split(";")] if self.polygon else []
        box = None
        if self.bbox:
            west, south, east, north = _numbers(self.bbox)
            box = Box(south, north, west, east)
        return Browse(with_text(_filters(connection, values), self.q), self.status, box)


def _filters(connection: Connection, values: dict[str, Any]) -> Filters:
    filters = Filters.from_json(values)
    return replace(filters, places=place_keys(connection, filters.places)) if filters.places else filters


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
