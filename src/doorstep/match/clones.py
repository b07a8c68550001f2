"""Finds adverts that copy somebody else's photos or text, at a far lower price or in another town."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.history.properties import refresh_properties
from doorstep.match.boilerplate import copies, same_text
from doorstep.match.evidence import FEWEST_PHRASES, agent_level
from doorstep.match.location import address_level, metres_apart, place_level
from doorstep.match.sketch import Sketch, follows
from doorstep.model.scams import CLONES_SHARE
from doorstep.store.batches import batches, update_rows
from doorstep.store.bulk import among
from doorstep.store.schema.history import listings

LEAST = 0.15  # of the original's price; under that, one is more likely by the night or the square metre
ANOTHER_TOWN_METRES = 25_000
SAME_SIZE = 0.9

_MARKED = select(*listings.c["id", "copy_of", "copy_warning"]).where(
    among(listings.c.copy_of, "ids") | (among(listings.c.id, "ids") & listings.c.copy_of.is_not(None))
)


class Clone(NamedTuple):
    id: int
    copy_of: int
    copy_warning: str


def clones_among(sketch: Sketch, candidates: Sequence[Sketch]) -> list[Clone]:
    """The clones that involve this listing, whether it is the copy or the original."""
    if not (sketch.photos or sketch.photo_urls or sketch.phrases):
        return []
    strangers = (other for other in candidates if other is not sketch and _by_somebody_else(sketch, other))
    found = [clone for other in strangers for clone in _clone(sketch, other)]
    # What homes of other sizes share too is a template or a developer's renders.
    if found and any(not _same_size(sketch, other) and _shared(sketch, other) for other in candidates):
        return []
    return found


def mark_clones(connection: Connection, surveyed: Collection[int], found: Sequence[Clone]) -> None:
    """Store which listings are clones.

    `found` replaces what was known of the surveyed listings, as copies and as originals.
    """
    known = {
        row.id: Clone(*row)
        for batch in batches(surveyed)
        for row in connection.execute(_MARKED, {"ids": batch})
    }
    now = {clone.id: clone for clone in sorted(found, reverse=True)}
    changes = {n: {"copy_of": None, "copy_warning": None} for n in known.keys() - now.keys()}
    changed = (one for one in now.values() if one != known.get(one.id))
    rows = changes | {one.id: {"copy_of": one.copy_of, "copy_warning": one.copy_warning} for one in changed}
    update_rows(connection, listings, rows)
    for batch in batches(rows):
        owners = select(listings.c.property_id).where(listings.c.id.in_(batch))
        refresh_properties(connection, set(connection.scalars(owners)))


def _clone(a: Sketch, b: Sketch) -> Iterator[Clone]:
    if not _same_size(a, b):
        return
    if _in_other_towns(a, b):
        # Which came first says little where both were found by one crawl, so the cheaper is the suspect.
        comparable = a.prices and b.prices and a.currency == b.currency and a.transaction == b.transaction
        copy, original = sorted((a, b), key=lambda one: (one.prices[0] if comparable else 0, -one.id))
        what = "a home in another town"
    elif a.prices and b.prices and (a.currency, a.transaction) == (b.currency, b.transaction):
        copy, original = sorted((a, b), key=lambda one: one.prices[0])
        share = copy.prices[0] / original.prices[0]
        if not LEAST <= share <= CLONES_SHARE or follows(original, copy) or follows(copy, original):
            return
        what = "a much dearer advert by somebody else"
    else:
        return
    if shared := _shared(copy, original):
        yield Clone(copy.id, original.id, f"It has the same {shared} as {what}, on {original.source}.")


def _by_somebody_else(a: Sketch, b: Sketch) -> bool:
    """Whether two adverts have different advertisers.

    Where a name is missing, only another portal suggests another advertiser.
    """
    agent = agent_level(a, b)
    return agent == "different" if agent else a.source != b.source


def _same_size(a: Sketch, b: Sketch) -> bool:
    if a.area and b.area and not SAME_SIZE < a.area / b.area < 1 / SAME_SIZE:
        return False
    if (a.property_type == "room") != (b.property_type == "room") and a.property_type and b.property_type:
        return False
    return a.bedrooms is None or b.bedrooms is None or a.bedrooms == b.bedrooms


def _in_other_towns(a: Sketch, b: Sketch) -> bool:
    if apart := metres_apart(a, b):
        if apart[0] < ANOTHER_TOWN_METRES:
            return False
    elif place_level(a, b) != "other city":
        return False
    # Portals name and place one town in different ways, so one address, or one price there, is one home.
    if (address_level(a.address, b.address) or "").startswith("same"):
        return False
    return a.city != b.city and (apart is not None or a.prices[:1] != b.prices[:1])


def _shared(a: Sketch, b: Sketch) -> str | None:
    """Whether two adverts share their `photos` or their `text`. One photo in common may be a placeholder."""
    if len(copies(a.photos, b.photos)) > 1 or len(set(a.photo_urls).intersection(b.photo_urls)) > 1:
        return "photos"
    brief, long = sorted((a, b), key=lambda one: len(one.phrases))
    return "text" if len(brief.phrases) >= 3 * FEWEST_PHRASES and same_text(brief.phrases, long) else None
