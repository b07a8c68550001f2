"""Fits the named shapes of a GeoJSON file into the hierarchy: a shape in a larger one is its child."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from doorstep.model import DoorstepError, UsageError
from doorstep.places.cities import SAME_CITY_KM
from doorstep.places.gazetteer import EVERYWHERE, Gazetteer
from doorstep.places.place import Place, Point, city_key, kilometres, new_place
from doorstep.places.words import words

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

MOSTLY = 0.8  # of a shape's area lies in its parent, as two layers seldom share their edges exactly
SAME_PLACE_KM = 10


class Feature(NamedTuple):
    name: str
    city: str | None
    aliases: tuple[str, ...]
    shape: BaseGeometry  # a point, or an area


def read_features(text: str, name_field: str | None) -> list[Feature]:
    """Read a GeoJSON file's named shapes and points. Lines and features without a geometry are left out."""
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


def fit_features(
    features: list[Feature], gazetteer: Gazetteer, *, country: str | None, city: str | None, are_cities: bool
) -> list[Place]:
    """Turn features into places, each under the larger one that holds it.

    A feature with the name of a known place gives that place its boundary.
    """
    features = sorted(features, key=lambda feature: -feature.shape.area)
    earlier = [
        (place, shapely.from_geojson(place.boundary)) for place in gazetteer.within() if place.boundary
    ]
    tree = shapely.STRtree([shape for _, shape in earlier] + [feature.shape for feature in features])
    fitted = [place for place, _ in earlier]  # in the order of the tree's shapes
    found: dict[str, Place] = {}
    for feature in features:
        around = _smallest_around(feature, tree, fitted)
        town = feature.city or city or (feature.name if are_cities else None)
        if town:
            parent = _city(town, feature, gazetteer, country)
            if not gazetteer.get(parent.key):
                found.setdefault(parent.key, parent)
            if around and parent.holds(around):
                parent = around
        else:
            parent = around or _named_city(feature, gazetteer, country)
        place = _drawn(feature, parent, gazetteer, found)
        found[place.key] = place
        fitted.append(place)
    return list(found.values())


def _smallest_around(feature: Feature, tree: shapely.STRtree, fitted: list[Place]) -> Place | None:
    inner = feature.shape
    around = [
        (outer.area, index)
        for index in tree.query(inner, predicate="intersects").tolist()
        if index < len(fitted)
        and (outer := tree.geometries[index]).area > inner.area
        and outer.intersection(inner).area >= MOSTLY * inner.area
    ]
    return fitted[min(around)[1]] if around else None


def _known_cities(name: str, gazetteer: Gazetteer, country: str | None) -> list[Place]:
    mention = gazetteer.names(country.lower() if country else EVERYWHERE).named(words(name), fuzzy=False)
    return [gazetteer.chain(key)[0] for key in (mention.keys if mention else ()) if key == city_key(key)]


def _named_city(feature: Feature, gazetteer: Gazetteer, country: str | None) -> Place:
    if not _known_cities(feature.name, gazetteer, country):
        raise UsageError(f"Say which city '{feature.name}' is in with --city, or pass --cities if it is one.")
    return _city(feature.name, feature, gazetteer, country)


def _city(name: str, feature: Feature, gazetteer: Gazetteer, country: str | None) -> Place:
    centre = _centre(feature.shape)
    known = _known_cities(name, gazetteer, country)
    for city in known:
        if city.centre is None or kilometres(city.centre, centre) <= SAME_CITY_KM:
            return city
    if known:
        raise DoorstepError(
            f"'{feature.name}' is over {SAME_CITY_KM} km from {known[0].key}. Check the city, and that "
            "the file gives each longitude before its latitude."
        )
    if country is None:
        raise UsageError(f"'{name}' is a new city. Say which country it is in, with --country.")
    return new_place(country.lower(), name, centre=centre)


def _drawn(feature: Feature, parent: Place, gazetteer: Gazetteer, found: dict[str, Place]) -> Place:
    place = _same_place(feature, parent, gazetteer) or new_place(parent.key, feature.name)
    shape = feature.shape
    if twin := found.get(place.key):  # one place, in several features
        place = place.enriched(twin)
        if twin.boundary:
            drawn = shapely.from_geojson(twin.boundary)
            shape = shapely.union(drawn, shape) if shape.area else drawn
    boundary = shapely.to_geojson(shape) if shape.area else None
    return place.enriched(replace(place, aliases=feature.aliases, centre=_centre(shape), boundary=boundary))


def _same_place(feature: Feature, parent: Place, gazetteer: Gazetteer) -> Place | None:
    """The known place that a feature is, if there is one.

    Bare of the aliases that it has, which are stored already or ship with Doorstep.
    """
    name = words(feature.name)
    if name == words(parent.name):
        return Place(parent.key, parent.name, parent.level)
    mention = gazetteer.names(city_key(parent.key)).named(name, fuzzy=False)
    for key in mention.keys if mention else ():
        known = gazetteer.chain(key)[0]
        near = known.centre is None or kilometres(known.centre, _centre(feature.shape)) <= SAME_PLACE_KM
        if near or known.level == "city":
            return Place(known.key, known.name, known.level)
    return None


def _centre(shape: BaseGeometry) -> Point:
    """A shape's centroid, or a point inside it if the centroid lies outside, as a crescent's does."""
    point = shapely.centroid(shape)
    if not shape.intersects(point):
        point = shapely.point_on_surface(shape)
    return round(point.y, 5), round(point.x, 5)
