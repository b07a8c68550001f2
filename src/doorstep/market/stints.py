"""Histories as stretches of time: a listing's at one price, and a property's in which nothing changed."""

from typing import Any, NamedTuple

import numpy as np

from doorstep.history.properties import SPELL_GAP
from doorstep.market.arrays import before, changes, following, latest, running_max, spread
from doorstep.market.batches import CORRECTED, IMPORTED, LIVE, REMOVED, SILENT, STALE, Batch
from doorstep.market.ledger import Ledger
from doorstep.market.periods import DAY, NEVER, Array
from doorstep.market.terms import PriceTerms, country_of, is_short_let, long_let_period, market_terms
from doorstep.model.money import PERIODS_A_YEAR
from doorstep.normalise import currency_of
from doorstep.store.schema.columns import MICROSECOND

GAP = SPELL_GAP // MICROSECOND
_ROUNDING = 0.5  # a rent restated over another period can move by less than this

STINT = np.dtype(
    [
        ("property", "i8"),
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
        ("half_rooms", "i2"),
        ("type", "i1"),
        ("cut", "?"),
        ("new", "?"),  # it begins a spell that is new supply
        ("undated", "?"),  # its spell began before its source was first read, nobody knows when
    ],
    align=True,
)

# A property that is both to let and for sale is a home in each market.
_TRANSACTIONS = (None, "rent", "sale")


class Offers(NamedTuple):
    listing: Array
    start: Array
    end: Array
    since: Array  # what days on the market count from
    price: Array  # on its terms; zero if it has none
    terms: Array
    preference: Array  # of a home's offers, the least sets its price
    cut: Array
    found: Array  # it was on the market before its source was first read
    resumed: Array  # it had only been out of sight


def offers_of(batch: Batch, ledger: Ledger, now: int) -> tuple[Offers, Array]:
    """Turn a batch's events into offers, each a listing's stretch at one price. Returns its removals too."""
    listings = batch.listings
    events = _with_lapses(_corrected(batch.events), listings, ledger.patience, now)
    events = _with_silences(events, listings, ledger)
    listing, at, kind = events["listing"], events["at"], events["kind"]
    first, live = changes(listing), kind == LIVE
    opener = latest(live & (first | ~before(live)))[live]
    end = following(at, listing, NEVER)[live]
    resumed = (~first & (before(kind) == STALE))[opener]
    since = np.where(first, np.minimum(listings["listed_at"][listing], at), at)[opener]
    found = _found_at_the_outset(events, listings, ledger)[opener]

    listing, start = listing[live], at[live]
    price, terms, preference = _priced(events[live], batch, ledger)
    afresh = changes(listing) | changes(terms) | ((start - before(end) > GAP) & ~resumed)
    cut = (price > 0) & (price < running_max(price, afresh) - _ROUNDING)
    offers = Offers(listing, start, end, since, price, terms, preference, cut, found, resumed)
    return offers, events[kind == REMOVED]


def _corrected(events: Array) -> Array:
    corrects = events["kind"] == CORRECTED
    if not corrects.any():
        return events
    target = latest(events["kind"] == LIVE)  # a removal has no price of its own
    applies = corrects & (events["cents"] > 0) & (events["listing"][target] == events["listing"])
    events = events.copy()
    for name in ("cents", "wording"):
        events[name][target[applies]] = events[name][applies]  # of several, the last one stays
    return events.compress(~corrects)


def _with_lapses(events: Array, listings: Array, patience: int, now: int) -> Array:
    """Add the `stale` events that a health check would have appended to listings long unseen."""
    listing, at = events["listing"], events["at"]
    lapses_at = np.maximum(listings["last_seen_at"][listing], at) + patience
    lapses = (events["kind"] == LIVE) & (lapses_at < np.minimum(following(at, listing, NEVER), now))
    return _inserted(events, lapses, STALE, lapses_at[lapses])


def _with_silences(events: Array, listings: Array, ledger: Ledger) -> Array:
    """Add the events that gaps between dumps imply.

    A listing in two dumps that are far apart lapsed after the first, and came back with the second.
    """
    for source, silences in ledger.silences.items():
        for last_dump, next_dump in silences:
            listing, at = events["listing"], events["at"]
            ends = following(at, listing, NEVER)
            unheard = (events["kind"] == LIVE) & (listings["source"][listing] == int(source))
            unheard &= (at <= last_dump) & (ends >= next_dump)
            returns = unheard & (ends > next_dump)
            events = _inserted(events, returns, LIVE, next_dump)
            unheard = np.insert(unheard, np.flatnonzero(returns) + 1, False)
            events = _inserted(events, unheard, STALE, last_dump + ledger.patience)
    return events


def _inserted(events: Array, after: Array, kind: int, at: Array | int) -> Array:
    if not after.any():
        return events
    added = events[after]
    added["kind"], added["at"] = kind, at
    return np.insert(events, np.flatnonzero(after) + 1, added)


def _found_at_the_outset(events: Array, listings: Array, ledger: Ledger) -> Array:
    """Which events only found a listing that was there before its source was first read.

    A feed is silent during its first sweep. Every dated dump is silent, so there the date decides.
    """
    sources, source = np.unique(listings["source"], return_inverse=True)
    began = np.array([ledger.beginnings[str(one)] for one in sources], np.int64)[source]
    first_day = events["at"] < began[events["listing"]] + DAY
    found: Array = (events["learned"] == SILENT) | ((events["learned"] == IMPORTED) & first_day)
    return found


def _priced(events: Array, batch: Batch, ledger: Ledger) -> tuple[Array, Array, Array]:
    """Each event's price on its market's terms, the code of those terms, and their preference."""
    usual = [(country_of(place), terms) for place, terms in batch.settings]
    codes = {one: code for code, one in enumerate(dict.fromkeys(usual))}
    setting = np.array([codes[one] for one in usual], np.int64)[batch.listings["setting"][events["listing"]]]
    wordings = [None, *batch.wordings]
    wording = np.where(events["cents"] > 0, events["wording"] + 1, 0)
    cases, case = np.unique(setting * len(wordings) + wording, return_inverse=True)
    distinct = list(codes)
    judged = [_judge(wordings[n % len(wordings)], *distinct[n // len(wordings)]) for n in map(int, cases)]
    order = sorted({one.preference for one in judged})
    factor = np.array([one.factor for one in judged])
    terms = np.array([ledger.terms_code(one.terms) for one in judged], np.int64)
    preference = np.array([order.index(one.preference) for one in judged], np.int64)
    return np.round(events["cents"] * factor[case]) / 100, terms[case], preference[case]


class _Judged(NamedTuple):
    terms: PriceTerms
    factor: float
    preference: tuple[bool, bool, bool, bool, str, str]


def _judge(wording: tuple[Any, Any] | None, country: str | None, usual: PriceTerms) -> _Judged:
    if wording:
        stated = PriceTerms(usual.transaction, *wording)
    else:  # a home with its price on request still counts, beside those that it is most like
        period = usual.price_period or long_let_period(country)
        stated = PriceTerms(usual.transaction, usual.currency or currency_of(country), period)
    terms = market_terms(stated, country)
    _, currency, wanted = terms
    factor = (
        PERIODS_A_YEAR[stated.price_period] / PERIODS_A_YEAR[wanted] if stated.price_period and wanted else 1
    )
    aside = wanted is None or is_short_let(wanted, country)
    foreign = currency != currency_of(country)
    return _Judged(terms, factor, (not wording, aside, foreign, not currency, currency or "", wanted or ""))


def property_of(stints: Array) -> Array:
    ids: Array = stints["property"] // len(_TRANSACTIONS)
    return ids


def stints_of(batch: Batch, ledger: Ledger, now: int) -> Array:
    """The stretches of time in which each home's offer stayed the same, in order of home, then time."""
    listings = batch.listings
    offers, removals = offers_of(batch, ledger, now)
    transaction = np.array([_TRANSACTIONS.index(terms.transaction) for _, terms in batch.settings], np.int64)
    properties = listings["property"] * len(_TRANSACTIONS) + transaction[listings["setting"]]

    # Time is cut wherever anything happens to a home. A piece runs from one cut to the next.
    owners = properties[np.concatenate([offers.listing, offers.listing, removals["listing"]])]
    cut_property, cut_at, position = _cuts(owners, np.concatenate([offers.start, offers.end, removals["at"]]))
    opens, closes, removed = np.split(position, [len(offers.start), 2 * len(offers.start)])
    offer, piece = spread(opens, closes)
    order = np.lexsort((offers.price[offer], offers.preference[offer], piece))
    offer, piece = offer[order], piece[order]
    firsts = np.flatnonzero(changes(piece))
    best, piece = offer[firsts], piece[firsts]

    stints = np.zeros(len(piece), STINT)
    if not len(stints):
        return stints
    stints["property"], stints["start"], stints["end"] = cut_property[piece], cut_at[piece], cut_at[piece + 1]
    stints["price"], stints["terms"] = offers.price[best], offers.terms[best]
    lead = listings.take(offers.listing[best])
    for name in ("area", "bedrooms", "half_rooms", "type", "source"):
        stints[name] = lead[name]
    stints["place"] = np.array([ledger.place_code(place) for place, _ in batch.settings])[lead["setting"]]
    _note_spells(stints, offers, offer, firsts)
    _note_removals(stints, piece, removed, cut_property, cut_at)
    return stints


def _cuts(properties: Array, moments: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs in order, and the position among them of each given pair."""
    order = np.lexsort((moments, properties))
    properties, moments = properties[order], moments[order]
    distinct = changes(properties) | changes(moments)
    position = np.empty(len(order), np.int64)
    position[order] = np.cumsum(distinct) - 1
    return properties[distinct], moments[distinct], position


def _note_spells(stints: Array, offers: Offers, offer: Array, firsts: Array) -> None:
    """Mark where each spell on the market begins among the stints.

    `offer` lists the offers that are live in each stint, and `firsts` says where each stint's begin.
    """
    cut, found, resumed = (
        np.logical_or.reduceat(flag[offer], firsts) for flag in (offers.cut, offers.found, offers.resumed)
    )
    begins = changes(stints["property"]) | ((stints["start"] - before(stints["end"]) > GAP) & ~resumed)
    stints["since"] = -running_max(-np.minimum.reduceat(offers.since[offer], firsts), begins)
    stints["new"] = begins & ~found & ~resumed
    opener = latest(begins)
    stints["undated"] = found[opener] & (stints["since"] == stints["start"][opener])
    stints["cut"] = cut


def _note_removals(stints: Array, piece: Array, removed: Array, cut_property: Array, cut_at: Array) -> None:
    """Note on each stint when its home was removed, and when it came back.

    A removal counts if it leaves its home with no live listing, and once until the home is back.
    """
    live = np.zeros(len(cut_at), bool)
    live[piece] = True
    last_live = latest(live)[removed]
    counts = ~live[removed] & live[last_live] & (cut_property[last_live] == cut_property[removed])
    removed_at = np.full(len(stints), NEVER)
    np.minimum.at(removed_at, np.searchsorted(piece, last_live[counts]), cut_at[removed[counts]])
    stints["removed_at"] = removed_at
    stints["back_at"] = following(stints["start"], stints["property"], NEVER)
