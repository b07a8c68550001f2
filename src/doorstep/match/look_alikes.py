"""How many flats in a building resemble one: where many do, for two adverts to agree says little."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations

from doorstep.match.blocks import CELL_METRES, SIZE_TOLERANCE
from doorstep.match.boilerplate import MOST_LIVE_COPIES
from doorstep.match.contradictions import contradiction
from doorstep.match.location import distance_level
from doorstep.match.sketch import Sketch

FEW, SEVERAL = 3, 10


def similar_nearby(sketch: Sketch, candidates: Sequence[Sketch]) -> list[Sketch]:
    """Those of about the same size in the same building or, where that is unknown, street or spot."""
    return [other for other in candidates if _nearby(sketch, other) and _similar_size(sketch, other)]


def look_alikes(sketch: Sketch, similar: Sequence[Sketch]) -> list[Sketch]:
    """Without those that may well be copies of the listing itself."""
    prices = set(sketch.prices)
    return [other for other in similar if prices.isdisjoint(other.prices) or contradiction(sketch, other)]


def in_a_crowd(sketch: Sketch, crowded: Collection[str]) -> bool:
    """Whether there are too many around it to count."""
    return any(kind in crowded for kind in (("building",) if sketch.address.number else ("street", "cell")))


def look_alike_level(sketch: Sketch, candidate: Sketch, alike: Sequence[Sketch]) -> str | None:
    """A candidate from another portal or another time is not counted against itself, nor are its copies."""
    price, source = candidate.prices[:1], candidate.source
    if candidate in alike and (source != sketch.source or candidate.removed_at or sketch.removed_at):
        rest = (one for one in alike if one is not candidate)
        alike = [one for one in rest if one.prices[:1] != price or one.source == source]
    if alike:
        return "a few" if len(alike) <= FEW else "several" if len(alike) <= SEVERAL else "many"
    # To be alone in a building helps only a pair that is known to be in it.
    located = sketch.address.number or (sketch.point and sketch.point[2] < CELL_METRES)
    return "none" if located and _nearby(sketch, candidate) else None


def twins_level(sketch: Sketch, similar: Sequence[Sketch]) -> str | None:
    """Signs that several flats here have this very price and size."""
    priced_alike = [sketch, *(other for other in similar if other.prices[:1] == sketch.prices[:1])]
    live = Counter(one.source for one in priced_alike if not one.removed_at)
    if max(live.values(), default=0) > MOST_LIVE_COPIES:
        return "many on one portal"
    two_differ = any(
        abs((a.area or 0) - (b.area or 0)) < 1
        and ((a.source == b.source and a.area != b.area) or contradiction(a, b))
        for a, b in combinations(priced_alike, 2)
    )
    return "in the building" if two_differ else None


def _nearby(a: Sketch, b: Sketch) -> bool:
    if a.address.number and b.address.number:
        return a.address.number == b.address.number and a.address.name == b.address.name
    return a.address.name == b.address.name != "" or distance_level(a, b) == "within 200 m"


def _similar_size(a: Sketch, b: Sketch) -> bool:
    return abs(b.area / a.area - 1) <= SIZE_TOLERANCE if a.area and b.area else a.bedrooms == b.bedrooms
