"""The named shapes in a GeoJSON file."""

import json
from typing import Any, NamedTuple

import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from doorstep.model import DoorstepError, UsageError
from doorstep.places.wording import words

# In the order of preference, without case or punctuation.
_NAME_FIELDS = (
    *(
        "name",
        "neighbourhood",
        "neighborhood",
        "buurtnaam",
        "wijknaam",
        "naam",
        "nimi",
        "nimifi",
        "nom",
        "nombre",
    ),
    *(
        "nome",
        "namn",
        "navn",
        "nazwa",
        "ntaname",
        "wofname",
        "shapename",
        "nameen",
        "suburb",
        "district",
        "title",
    ),
)
_CITY_FIELDS = ("city", "town", "municipality", "gemeentenaam")


class Feature(NamedTuple):
    name: str
    city: str | None
    aliases: tuple[str, ...]
    shape: BaseGeometry  # a point, or an area


def read_features(text: str, name_field: str | None) -> list[Feature]:
    """Lines, and features with no geometry or no name, are no places and are left out."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DoorstepError(f"The file is not valid JSON: {error}") from None
    items = document.get("features", [document]) if isinstance(document, dict) else document
    if not isinstance(items, list) or not all(
        isinstance(item, dict) and "geometry" in item for item in items
    ):
        raise DoorstepError("The file is not GeoJSON: it should hold features, each with a geometry.")
    described = [_properties(item) for item in items]
    field = _name_field(described, name_field)
    features = []
    for item, properties in zip(items, described, strict=True):
        name = _text(properties.get(field))
        if words(name) and item["geometry"] and (geometry := _shape(item["geometry"], name)):
            city = next(filter(None, (_text(properties.get(key)) for key in _CITY_FIELDS)), None)
            features.append(Feature(name, city, _aliases(properties.get("aliases")), geometry))
    return features


def _properties(item: dict[str, Any]) -> dict[str, Any]:
    properties = item.get("properties")
    return {_plain(key): value for key, value in properties.items()} if isinstance(properties, dict) else {}


def _plain(field: str) -> str:
    return "".join(filter(str.isalnum, field.lower()))


def _text(value: object) -> str:
    return " ".join(value.split())[:100] if isinstance(value, str) else ""


def _aliases(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else str(value or "").replace("|", ";").split(";")
    return tuple(filter(None, map(_text, listed)))


def _name_field(described: list[dict[str, Any]], chosen: str | None) -> str:
    present = {key: None for properties in described for key, value in properties.items() if _text(value)}
    for field in (_plain(chosen),) if chosen else _NAME_FIELDS:
        if field in present or not described:
            return field
    choices = ", ".join(present) or "none"
    raise UsageError(
        f"Say which property holds the names, with --name-field. Those with text are: {choices}."
    )


def _shape(geometry: Any, name: str) -> BaseGeometry | None:
    try:
        read = shapely.force_2d(shape(geometry))
    except (ShapelyError, AttributeError, LookupError, TypeError, ValueError):
        raise DoorstepError(f"The geometry of '{name}' is not valid GeoJSON.") from None
    if read.is_empty:
        return None
    west, south, east, north = read.bounds
    if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
        raise DoorstepError(
            f"The coordinates of '{name}' are not in degrees. Save the file in WGS 84 (EPSG:4326)."
        )
    if read.geom_type == "Point":
        return read
    # Drawn boundaries often cross themselves.
    areas = [part for part in shapely.get_parts(shapely.make_valid(read)) if part.area > 0]
    return shapely.union_all(areas) if areas else None
