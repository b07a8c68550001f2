"""How many homes around resemble one. Where none does, for two adverts to agree says much."""

from collections.abc import Collection, Sequence
from itertools import combinations

from doorstep.match.blocks import CELL_METRES, SIZE_TOLERANCE
from doorstep.match.boilerplate import MOST_LIVE_COPIES, most_on_one_portal, same_text
from doorstep.match.contradictions import contradiction
from doorstep.match.evidence import SAME_SIZE, Levels, rooms_level
from doorstep.match.location import SAME_BUILDING, distance_level, place_level
from doorstep.match.sketch import Sketch, side_by_side

FEW, SEVERAL = 3, 10
MORE_THAN_A_FEW = ("several", "many")
CLOSE_SIZE = 0.02
# For each way that a pair's prices agree, how near another home's must be to fit as well.
_CLOSE_PRICE = {"same": 0.002, "within 3%": 0.03, "within 5%": 0.05}


def similar_nearby(sketch: Sketch, candidates: Sequence[Sketch]) -> list[Sketch]:
    """The candidates of about the same size in the same building or, if that is unknown, street or spot."""
    return [other for other in candidates if _nearby(sketch, other) and _similar_size(sketch, other)]


def look_alikes(sketch: Sketch, similar: Sequence[Sketch]) -> list[Sketch]:
    """The similar listings that are evidently other homes, by their price or a contradiction."""
    prices = set(sketch.prices)
    return [other for other in similar if prices.isdisjoint(other.prices) or contradiction(sketch, other)]


def in_a_crowd(sketch: Sketch, crowded: Collection[str]) -> bool:
    """Whether there are too many around it to count."""
    return any(kind in crowded for kind in (("building",) if sketch.address.number else ("street", "cell")))


def look_alike_level(sketch: Sketch, candidate: Sketch, alike: Sequence[Sketch]) -> str | None:
    """How many other homes look like this pair, as a level of evidence.

    A candidate from another portal or another time is not counted against itself, nor are its copies.
    """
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
    if len(priced_alike) > MOST_LIVE_COPIES:
        reposts = {one for one in priced_alike if same_text(sketch.phrases, one)}
        if most_on_one_portal(priced_alike, reposts) > MOST_LIVE_COPIES:
            return "many on one portal"
    two_differ = any(
        abs((a.area or 0) - (b.area or 0)) < 1
        and ((a.source == b.source and a.area != b.area) or contradiction(a, b))
        for a, b in combinations([one for one in priced_alike if not one.submitted], 2)
    )
    return "in the building" if two_differ else None


def close_in_size(sketch: Sketch, candidates: Sequence[Sketch]) -> list[Sketch]:
    """The candidates that have a price and may be of the sketch's size, wherever they lie."""
    area = sketch.area
    return [
        one
        for one in candidates
        if one.prices and not (area and one.area and abs(one.area / area - 1) > CLOSE_SIZE)
    ]


def rarity_level(
    one: Sketch, other: Sketch, levels: Levels, close: Sequence[Sketch], crowded: Collection[str]
) -> str | None:
    """How rare the pair's price and size are, as a level of evidence.

    In the smallest area that both are known to lie in. `close` are from `close_in_size`.
    """
    price, size, area = levels.get("price", ""), levels.get("size"), _shared_area(one, other, levels)
    if not area or price not in _CLOSE_PRICE or (size and size not in SAME_SIZE):
        return None
    # The less exact the agreement, the smaller the area in which it can be rare.
    neighbours = side_by_side(one, other)
    if (neighbours or not size) and (area, price) != ("building", "same"):
        return None
    if (price == "within 5%" and area != "building") or (neighbours and not size):
        return None
    # Among many flats of a size, two are bound to be near in price.
    if area == "building" and price != "same" and levels.get("look-alikes") in MORE_THAN_A_FEW:
        return None
    if levels.get("description") == "different at one agent":
        return None
    # Where a block was too crowded to read, there may be others unseen.
    blocks = {"building": ["building"], "street": ["building", "street", "cell"]}
    if any(kind in crowded for kind in blocks.get(area, ["price" if price == "same" else "place"])):
        return None
    vaguer = other if one.address.number or (one.address.name and not other.address.name) else one
    for third in close:
        if third in (one, other) or not _fits(third, one, _CLOSE_PRICE[price]):
            continue
        # One on a third portal is likelier a further copy than a further home.
        is_another = any(side_by_side(third, end) or contradiction(third, end) for end in (one, other))
        if is_another and _lies_in(area, vaguer, third):
            return None
    return (
        "only these two on their portal have them" if neighbours else f"no other home in the {area} has them"
    )


def _fits(third: Sketch, sketch: Sketch, tolerance: float) -> bool:
    close = abs(third.prices[0] - sketch.prices[0]) <= tolerance * sketch.prices[0]
    return close and rooms_level(third, sketch) not in ("one apart", "different")


def _shared_area(one: Sketch, other: Sketch, levels: Levels) -> str | None:
    address, place = levels.get("address"), levels.get("place")
    if address in SAME_BUILDING:
        return "building"
    if address == "same street" or levels.get("distance") == "within 200 m" or place == "same full postcode":
        return "street"
    if address not in (None, "other name"):
        return None
    if place == "same district":
        return "district"
    exact = levels.get("price") == "same" and not one.round_price
    return "town" if exact and place is None and one.city == other.city != "" else None


def _lies_in(area: str, sketch: Sketch, third: Sketch) -> bool:
    if area == "town":
        return place_level(sketch, third) != "other city"
    if area == "district" or not sketch.address.name:
        return (place_level(sketch, third) or "same").startswith("same")
    return _nearby(sketch, third)


def _nearby(a: Sketch, b: Sketch) -> bool:
    if a.address.number and b.address.number:
        return a.address.number == b.address.number and a.address.short_name == b.address.short_name
    return a.address.short_name == b.address.short_name != "" or distance_level(a, b) == "within 200 m"


def _similar_size(a: Sketch, b: Sketch) -> bool:
    return abs(b.area / a.area - 1) <= SIZE_TOLERANCE if a.area and b.area else a.bedrooms == b.bedrooms
