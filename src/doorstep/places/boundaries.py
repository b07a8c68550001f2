"""Which place's boundary holds a point."""

from collections.abc import Iterable

import shapely

from doorstep.places.place import Place, Point


class Boundaries:
    def __init__(self, places: Iterable[Place]) -> None:
        shapes = [(place, shapely.from_geojson(place.boundary)) for place in places if place.boundary]
        shapes.sort(key=lambda pair: (-pair[0].key.count("/"), pair[1].area))  # the most specific first
        self._places = [place for place, _ in shapes]
        self._shapes = [shape for _, shape in shapes]
        shapely.prepare(self._shapes)
        self._tree = shapely.STRtree(self._shapes)

    def at(self, point: Point) -> Place | None:
        latitude, longitude = point
        for index in sorted(self._tree.query(shapely.Point(longitude, latitude)).tolist()):
            if shapely.intersects_xy(self._shapes[index], longitude, latitude):
                place: Place = self._places[index]
                return place
        return None
