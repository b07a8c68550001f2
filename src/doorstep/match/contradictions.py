"""Facts that cannot both be true of one home. No weight of other evidence outweighs one."""

from doorstep.match.location import FAR_METRES, address_level, metres_apart
from doorstep.match.sketch import Sketch, side_by_side

# Portals disagree on whether a home is a studio, a flat or a house, but not on these.
_APART_TYPES = frozenset({"land", "commercial", "parking"})
_WHOLE_PROPERTIES = frozenset({"apartment", "house"})


def contradiction(a: Sketch, b: Sketch) -> tuple[str, str] | None:
    """The field that rules a match out, and how."""
    if a.page and a.page == b.page and side_by_side(a, b) and not (a.row_key and a.row_key == b.row_key):
        return "portal", "two units of one page"
    if a.area and b.area and not 2 / 3 < a.area / b.area < 3 / 2:
        return "size", "far apart"
    if (address := address_level(a.address, b.address)) in ("other unit", "other building"):
        return "address", address
    # Portals count floors and rooms in different ways, but each portal counts them one way.
    leeway = 0 if a.source == b.source else 1
    if a.floor is not None and b.floor is not None and abs(a.floor - b.floor) > leeway:
        return "floor", "different"
    if a.bedrooms is not None and b.bedrooms is not None and abs(a.bedrooms - b.bedrooms) > 1:
        return "bedrooms", "far apart"
    if a.property_type != b.property_type and a.property_type and b.property_type:
        types = {a.property_type, b.property_type}
        if types & _APART_TYPES or ("room" in types and types & _WHOLE_PROPERTIES):
            return "type", "different"
    if a.country != b.country and a.country and b.country:
        return "country", "different"
    if (apart := metres_apart(a, b)) and apart[0] - apart[1] >= FAR_METRES:
        return "distance", "over 2 km"
    if a.transaction != b.transaction and a.transaction and b.transaction:
        return "transaction", "rent against sale"
    return None


def evidently_another_property(a: Sketch, b: Sketch, ruled_out: tuple[str, str] | None) -> bool:
    """Whether two adverts are plainly of different homes.

    Whatever two such adverts share identifies neither. `ruled_out` is their contradiction, if any.
    """
    if ruled_out and ruled_out[0] != "transaction":  # one home can be for rent and for sale
        return True
    if a.prices and a.prices[:1] == b.prices[:1]:  # then it is more likely one home measured in two ways
        return False
    if a.area and b.area and not 0.88 < a.area / b.area < 1 / 0.88:
        return True
    return a.source == b.source and None not in (a.bedrooms, b.bedrooms) and a.bedrooms != b.bedrooms
