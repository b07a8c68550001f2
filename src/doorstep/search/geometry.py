"""Circles and polygons, as the same arithmetic in Python and in either database."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from doorstep.search.values import Circle, Point
from doorstep.store.rows import Facts

EARTH_KM = 6371.0088
RADIANS = math.pi / 180
# How far a home may be from a pin that stands for a whole area.
SLACK_KM = {"neighbourhood": 2.0, "city": 25.0}


class Box(NamedTuple):
    south: float
    north: float
    west: float
    east: float

    def holds(self, latitude: float, longitude: float) -> bool:
        return self.south <= latitude <= self.north and self.west <= longitude <= self.east


def pin_of(facts: Facts) -> tuple[Point, float] | None:
    """Where a home is pinned, and how many km it may be from there."""
    if facts["latitude"] is None or facts["longitude"] is None:
        return None
    return (facts["latitude"], facts["longitude"]), SLACK_KM.get(facts["geo_precision"] or "", 0)


def box_around(points: tuple[Point, ...], km: float) -> Box:
    """A box around all within `km` of the points. Near a pole or the date line, it spans all longitudes."""
    latitudes, longitudes = zip(*points, strict=True)
    reach = km / EARTH_KM / RADIANS
    south, north = min(latitudes) - reach, max(latitudes) + reach
    width = reach / math.cos(min(max(-south, north), 90) * RADIANS)
    west, east = min(longitudes) - width, max(longitudes) + width
    return Box(south, north, west, east) if west >= -180 and east <= 180 else Box(south, north, -180, 180)


def haversine(maths: Any, circle: Circle, latitude: Any, longitude: Any) -> Any:
    """The haversine of a point's angle from the circle's centre.

    Grows with the distance from the centre. `maths` is `math`, numpy or SQLAlchemy's `func`.
    """
    north = maths.sin((latitude - circle.latitude) * (RADIANS / 2))
    east = maths.sin((longitude - circle.longitude) * (RADIANS / 2))
    return north * north + east * east * maths.cos(latitude * RADIANS) * maths.cos(circle.latitude * RADIANS)


def haversine_at(km: float) -> float:
    """The value of `haversine` at this distance.

    It is negative for a negative one, so nothing lies within.
    """
    return math.copysign(math.sin(km / EARTH_KM / 2) ** 2, km)


def crossings(polygon: tuple[Point, ...], latitude: Any, longitude: Any) -> Iterator[Any]:
    """For each edge, whether a ray eastward from the point crosses it. An odd number do from inside."""
    for edge in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        (south, start), (north, end) = sorted(edge)
        if south != north:
            edge_at = (latitude - south) * ((end - start) / (north - south)) + start
            yield (latitude >= south) & (latitude < north) & (longitude < edge_at)
