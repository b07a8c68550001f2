"""A named area, and the key that says where it sits."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from doorstep.model.text import fold

Level = Literal["city", "district", "neighbourhood"]
Point = tuple[float, float]  # latitude, longitude

NO_COUNTRY = "zz"  # ISO 3166 leaves this code to users

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~]+")


@dataclass(frozen=True, slots=True)
class Place:
    """A city or an area in one. `key` is its ancestry: `ng/lagos/lekki/lekki-phase-1`."""

    key: str
    name: str
    level: Level
    aliases: tuple[str, ...] = ()
    centre: Point | None = None
    boundary: str | None = None  # a GeoJSON Polygon or MultiPolygon

    @property
    def country(self) -> str | None:
        code = self.key.partition("/")[0]
        return None if code == NO_COUNTRY else code.upper()

    @property
    def parent_key(self) -> str:
        """The key of the place around this one. For a city, that is the country's code."""
        return self.key.rpartition("/")[0]

    def holds(self, other: "Place") -> bool:
        """Whether `other` is this place or lies in it."""
        return other.key == self.key or other.key.startswith(self.key + "/")

    def enriched(self, given: "Place") -> "Place":
        """A copy with the aliases, centre and boundary of another account of the same place."""
        return replace(
            self,
            aliases=tuple(dict.fromkeys(self.aliases + given.aliases)),
            centre=given.centre or self.centre,
            boundary=given.boundary or self.boundary,
        )

    def namesake_at(self, point: Point) -> "Place":
        """The same place, under a key that tells it from another of its name: `us/portland-44n-70w`."""
        north, east = round(point[0]), round(point[1])
        suffix = f"{abs(north)}{'s' if north < 0 else 'n'}-{abs(east)}{'w' if east < 0 else 'e'}"
        return replace(self, key=f"{self.key}-{suffix}")


def new_place(
    parent_key: str,
    name: str,
    *,
    aliases: tuple[str, ...] = (),
    centre: Point | None = None,
    boundary: str | None = None,
) -> Place:
    """A place under another, or a city under a country's code."""
    level: Level = ("city", "district", "neighbourhood")[min(parent_key.count("/"), 2)]
    name = " ".join(_UNPRINTABLE.sub(" ", name).split())
    slug = _SEPARATORS.sub("-", fold(name).replace("'", "")).strip("-")
    return Place(f"{parent_key}/{slug}", name, level, aliases, centre, boundary)


def city_key(key: str) -> str:
    return "/".join(key.split("/", 2)[:2])


def kilometres(one: Point, other: Point) -> float:
    """The distance between two points on a flat map, which is close enough to tell near from far."""
    east = (one[1] - other[1]) * math.cos(math.radians((one[0] + other[0]) / 2))
    return 111.2 * math.hypot(one[0] - other[0], east)
