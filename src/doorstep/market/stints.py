"""A home's history, as the stretches of time in which nothing about it changed."""

import numpy as np

from doorstep.market.arrays import before, changes, following, latest, running_max, spread
from doorstep.market.ledger import Ledger
from doorstep.market.loading import Batch
from doorstep.market.offers import GAP, Offers, offers_of
from doorstep.market.periods import NEVER, Array

STINT = np.dtype(
    [
        ("home", "i8"),
        ("start", "i8"),
        ("end", "i8"),  # NEVER while it lasts
        ("since", "i8"),  # what days on the market count from
        ("removed_at", "i8"),  # the first removal in the gap that follows, or NEVER
        ("back_at", "i8"),  # the end of that gap
        ("price", "f8"),  # the lowest live one; zero if there is none
        ("area", "f8"),  # zero if unknown
        ("place", "i4"),
        ("source", "i4"),
        ("terms", "i2"),
        ("bedrooms", "i2"),
        ("type", "i1"),
        ("cut", "?"),
        ("new", "?"),  # it begins a spell that is new supply
    ],
    align=True,
)

# A property that is both to let and for sale is a home in each market.
_TRANSACTIONS = (None, "rent", "sale")


def property_of(stints: Array) -> Array:
    ids: Array = stints["home"] // len(_TRANSACTIONS)
    return ids


def stints_of(batch: Batch, ledger: Ledger, now: int) -> Array:
    """In order of home, then time."""
    adverts = batch.adverts
    offers, removals = offers_of(batch, ledger, now)
    transaction = np.array([_TRANSACTIONS.index(terms.transaction) for _, terms in batch.settings], np.int64)
    homes = adverts["property"] * len(_TRANSACTIONS) + transaction[adverts["setting"]]

    # Time is cut wherever anything happens to a home. A piece runs from one cut to the next.
    owners = homes[np.concatenate([offers.listing, offers.listing, removals["listing"]])]
    cut_home, cut_at, position = _cuts(owners, np.concatenate([offers.start, offers.end, removals["at"]]))
    opens, closes, removed = np.split(position, [len(offers.start), 2 * len(offers.start)])
    offer, piece = spread(opens, closes)
    order = np.lexsort((offers.price[offer], offers.preference[offer], piece))
    offer, piece = offer[order], piece[order]
    firsts = np.flatnonzero(changes(piece))
    best, piece = offer[firsts], piece[firsts]

    stints = np.zeros(len(piece), STINT)
    if not len(stints):
        return stints
    stints["home"], stints["start"], stints["end"] = cut_home[piece], cut_at[piece], cut_at[piece + 1]
    stints["price"], stints["terms"] = offers.price[best], offers.terms[best]
    lead = adverts.take(offers.listing[best])
    for name in ("area", "bedrooms", "type", "source"):
        stints[name] = lead[name]
    stints["place"] = np.array([ledger.place_code(place) for place, _ in batch.settings])[lead["setting"]]
    _note_spells(stints, offers, offer, firsts)
    _note_removals(stints, piece, removed, cut_home, cut_at)
    return stints


def _cuts(homes: Array, moments: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs in order, and the position among them of each given pair."""
    order = np.lexsort((moments, homes))
    homes, moments = homes[order], moments[order]
    distinct = changes(homes) | changes(moments)
    position = np.empty(len(order), np.int64)
    position[order] = np.cumsum(distinct) - 1
    return homes[distinct], moments[distinct], position


def _note_spells(stints: Array, offers: Offers, offer: Array, firsts: Array) -> None:
    """`offer` lists the offers that are live in each stint, and `firsts` says where each stint's begin."""
    cut, found, resumed = (
        np.logical_or.reduceat(flag[offer], firsts) for flag in (offers.cut, offers.found, offers.resumed)
    )
    begins = changes(stints["home"]) | ((stints["start"] - before(stints["end"]) > GAP) & ~resumed)
    stints["since"] = -running_max(-np.minimum.reduceat(offers.since[offer], firsts), begins)
    stints["new"] = begins & ~found & ~resumed
    stints["cut"] = cut


def _note_removals(stints: Array, piece: Array, removed: Array, cut_home: Array, cut_at: Array) -> None:
    """A removal counts if it leaves its home with no live listing, and once until the home is back."""
    live = np.zeros(len(cut_at), bool)
    live[piece] = True
    last_live = latest(live)[removed]
    counts = ~live[removed] & live[last_live] & (cut_home[last_live] == cut_home[removed])
    removed_at = np.full(len(stints), NEVER)
    np.minimum.at(removed_at, np.searchsorted(piece, last_live[counts]), cut_at[removed[counts]])
    stints["removed_at"] = removed_at
    stints["back_at"] = following(stints["start"], stints["home"], NEVER)
