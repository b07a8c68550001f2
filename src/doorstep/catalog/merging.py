"""Two accounts of one advert, as one."""

from dataclasses import replace

from doorstep.model import Listing
from doorstep.model.plain import LISTING_KEYS

_PRICE = ("price", "currency", "price_period")
_POINT = ("latitude", "longitude", "geo_precision")
_SINGLE = tuple(key for key in LISTING_KEYS if key not in (*_PRICE, *_POINT, "attributes", "places"))


def merged(known: Listing, seen: Listing, *, overrule: bool) -> Listing:
    """`seen` fills gaps and, if it may overrule, replaces values. It erases nothing.

    The price stays as it was: `pricing` decides that.
    """
    first, second = (seen, known) if overrule else (known, seen)
    result = replace(known, attributes=second.attributes | first.attributes)
    for key in _SINGLE:
        value = getattr(first, key)
        setattr(result, key, getattr(second, key) if value is None or value == [] else value)
    located = first if first.latitude is not None else second
    for key in _POINT:
        setattr(result, key, getattr(located, key))
    # Portals move this date when an advert is bumped; the earliest is when it was listed.
    result.listed_at = min(filter(None, (known.listed_at, seen.listed_at)), default=None)
    return result
