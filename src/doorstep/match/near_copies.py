"""What could be a stored advert reworded: nothing tells the two apart, however little ties them together."""

from doorstep.match.evidence import Levels
from doorstep.match.location import SAME_BUILDING
from doorstep.match.look_alikes import FEW
from doorstep.match.survey import Fit, Survey

_NEAR = {("address", level) for level in (*SAME_BUILDING, "same street")} | {("distance", "within 200 m")}
_CLOSE_PRICE = ("same", "within 3%", "within 5%")
_SAME_HAND = {
    *((field, level) for field in ("title", "description") for level in ("same", "alike")),
    ("description", "same but brief"),
    ("photos", "one in common"),
    ("agent", "same"),
}
# Only facts of the home. A title, a reference and the photos cost nothing to change.
_TELL_APART = {
    *((field, "different") for field in ("rooms", "bathrooms", "floor", "type")),
    *(("address", level) for level in ("other name", "other street", "other street, same number")),
    *(("distance", level) for level in ("within 500 m", "over 500 m")),
    *(("place", level) for level in ("other district", "other city")),
    *(("look-alikes", level) for level in ("many", "a crowd")),
    ("rooms", "one apart"),
    ("size", "over 8% apart"),
    ("type", "both rooms"),
}


def near_copy(view: Survey) -> Fit | None:
    """The advert that this one most likely rewords. None if many homes fit, as in a new development."""
    fits = [fit for (one, _), fit in view.fits.items() if one is view.sketch and _could_be_copy(fit.levels)]
    if len({fit.other.property_id or -fit.other.id for fit in fits}) > FEW:
        return None
    return max(fits, key=lambda fit: (fit.log_odds, -fit.other.id), default=None)


def _could_be_copy(levels: Levels) -> bool:
    if levels.get("price") not in _CLOSE_PRICE or not _TELL_APART.isdisjoint(levels.items()):
        return False
    same_hand = not _SAME_HAND.isdisjoint(levels.items())
    if _NEAR.isdisjoint(levels.items()):
        return same_hand and "size" in levels and "place" in levels
    if "size" in levels and levels.get("agent") != "different":
        return True
    return same_hand or levels.get("size", "").startswith(("same", "within 3%"))
