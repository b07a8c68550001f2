"""An advert that could be a stored one reworded, though too little is known to think that likely.

Among crawled adverts such a pair is more often two neighbours. A marketplace wants to look at it anyway.
"""

from doorstep.match.evidence import Levels
from doorstep.match.location import SAME_BUILDING
from doorstep.match.look_alikes import FEW
from doorstep.match.survey import Fit, Survey

_NEAR = {("address", level) for level in (*SAME_BUILDING, "same street")} | {("distance", "within 200 m")}
_ALIKE_TITLES = ("same", "alike")
_TELL_APART = {
    *((field, "different") for field in ("rooms", "bathrooms", "floor", "type")),
    *(("address", level) for level in ("other name", "other street", "other street, same number")),
    *(("distance", level) for level in ("within 500 m", "over 500 m")),
    *(("place", level) for level in ("other district", "other city")),
    *(("look-alikes", level) for level in ("many", "a crowd")),
    ("rooms", "one apart"),
    ("size", "over 8% apart"),
    ("type", "both rooms"),
    ("title", "same but for a number"),
    ("reference", "different at one agent"),
    ("photos", "none in common"),
}


def near_copy(view: Survey) -> Fit | None:
    """The likeliest original. None if many homes fit as well, as in a new development."""
    fits = [fit for (one, _), fit in view.fits.items() if one is view.sketch and _could_be_copy(fit.levels)]
    if view.twins or len({fit.other.property_id for fit in fits}) > FEW:
        return None
    return max(fits, key=lambda fit: (fit.log_odds, -fit.other.id), default=None)


def _could_be_copy(levels: Levels) -> bool:
    if levels.get("price") not in ("same", "within 5%") or not _TELL_APART.isdisjoint(levels.items()):
        return False
    alike_titles = levels.get("title") in _ALIKE_TITLES
    if not _NEAR.isdisjoint(levels.items()):
        return alike_titles or levels.get("size", "").startswith(("same", "within 3%"))
    return alike_titles and "size" in levels and "place" in levels
