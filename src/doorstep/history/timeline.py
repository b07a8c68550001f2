"""The events of a property's listings as one story, for its page, its card and the extension.

An event belongs to one listing. What it means for the property depends on the others: a new listing may be
a re-post at a lower price, and a removal may leave the property on offer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import TypedDict

from doorstep.history.prices import in_terms_of, is_about
from doorstep.history.properties import SPELL_GAP
from doorstep.history.sightings import AVAILABLE
from doorstep.model.money import Price
from doorstep.model.scams import warnings_in
from doorstep.store.rows import EventRow, Facts

ENDINGS = ("removed", "stale")
_LABELS = {
    "listed": "Listed",
    "relisted": "Back on the market",
    "stale": "No longer seen",
    "removed": "Taken off",
    "corrected": "Corrected",
}


class Life(TypedDict):
    """The columns of a listing that a timeline needs."""

    id: int
    property_id: int
    source: str
    status: str
    first_seen_at: datetime
    last_seen_at: datetime | None
    on_market_since: datetime
    off_market_at: datetime | None
    feature_words: dict[str, str]
    copy_warning: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    event_id: int
    at: datetime
    kind: str  # its event's
    label: str
    listing_id: int
    source: str
    price: Price | None
    old_price: Decimal | None  # on the terms of `price`
    seen_at: datetime  # later than `at` where an advert says that it is older
    replaces: int | None = None  # the listing that this one is a re-post of

    @property
    def change(self) -> float:
        """The change in price as a share of the old price, or 0."""
        return float(self.price.amount / self.old_price - 1) if self.price and self.old_price else 0

    @property
    def is_cut(self) -> bool:
        return self.change < 0 and self.kind != "corrected"


@dataclass(frozen=True, slots=True)
class Timeline:
    entries: list[Entry]  # the oldest first
    on_offer: int  # how many adverts are

    def price_before_cut(self, listing_id: int | None, asking: Facts, since: datetime) -> Decimal | None:
        """The earlier price, if an advert's latest change was a cut in the spell that began at `since`.

        A change to an advert that it replaces counts too.
        """
        if asking["price"] is None:
            return None
        asked = Price(asking["price"], asking["currency"], asking["price_period"])
        own, is_latest = listing_id, True
        for entry in reversed(self.entries):
            if entry.listing_id != own or entry.price is None:
                continue
            begins_spell = entry.at == since and entry.kind == "relisted"
            if entry.at < since or begins_spell or (is_latest and entry.price.amount != asked.amount):
                return None
            if entry.change and entry.old_price:
                was = in_terms_of(entry.price._replace(amount=entry.old_price), asked)
                return was if entry.is_cut else None
            own, is_latest = entry.replaces or own, False
        return None


def timeline(lives: Sequence[Life], events: Sequence[EventRow]) -> Timeline:
    """Build a property's timeline from its listings and their events, which are in order."""
    by_id = {life["id"]: life for life in lives}
    entries = [
        entry
        for life in lives
        for entry in _own_entries(life, [one for one in events if one["listing_id"] == life["id"]])
    ]
    entries.sort(key=lambda entry: (entry.at, entry.event_id))
    return Timeline(list(_told_together(entries, by_id)), sum(life["status"] == "active" for life in lives))


def _own_entries(life: Life, events: Sequence[EventRow]) -> Iterator[Entry]:
    """Yield one listing's entries, which begin and end on the days that the listing itself gives."""
    latest = None
    for event, following in zip(events, [*events[1:], None], strict=False):
        at, kind, amount = event["at"], event["kind"], event["new_price"]
        if kind in ENDINGS and following and following["kind"] in ENDINGS:
            continue
        if kind == "listed":
            at = min(at, life["on_market_since"])
        elif kind in ENDINGS and following is None and life["off_market_at"]:
            at = max(life["off_market_at"], latest or life["off_market_at"])
        price = None if amount is None else Price(amount, event["currency"], event["price_period"])
        yield Entry(
            event["id"],
            at,
            kind,
            _label(event),
            life["id"],
            life["source"],
            price,
            event["old_price"],
            event["at"],
        )
        latest = at


def _label(event: EventRow) -> str:
    old, new, reason = event["old_price"], event["new_price"], str(event["reason"] or "unknown")
    if event["kind"] == "price_changed":
        return "Price given" if not (old and new) else "Price cut" if new < old else "Price raised"
    if reason == AVAILABLE:
        return "Available again"
    return _LABELS.get(event["kind"], "Changed") if reason == "unknown" else reason.capitalize()


def _told_together(entries: Sequence[Entry], lives: dict[int, Life]) -> Iterator[Entry]:
    live: set[int] = set()
    replaced: set[int] = set()
    prices: dict[int, Price | None] = {}  # of each listing so far
    for entry in entries:
        own = entry.listing_id
        if entry.kind in ENDINGS:
            live.discard(own)
            if own not in replaced:  # or its re-post has said it
                yield replace(entry, label=f"One advert: {entry.label.lower()}") if live else entry
            continue
        earlier = [lives[n] for n in prices if n != own and n not in replaced]
        if entry.kind == "listed" and (former := _replaced_by(lives[own], earlier)):
            replaced.add(former["id"])
            live.discard(former["id"])
            entry = _as_repost(entry, former, prices[former["id"]])
        if entry.kind in ("listed", "relisted"):
            live.add(own)
        prices[own] = entry.price or prices.get(own)
        yield entry


def _replaced_by(new: Life, earlier: Sequence[Life]) -> Life | None:
    """The ended advert that `new` is a re-post of, or None.

    It is on the same portal, or anywhere if no advert was seen beside the new one.
    """
    began = min(new["on_market_since"], new["first_seen_at"])
    honest = [one for one in earlier if not _is_suspect(one)]
    ended = [one for one in honest if (end := one["off_market_at"]) and began - end <= SPELL_GAP]
    follows_all = all(one["off_market_at"] and _last_seen(one) < new["first_seen_at"] for one in honest)
    same_portal = [one for one in ended if one["source"] == new["source"]]
    found = max(same_portal or (ended if follows_all else []), key=_last_seen, default=None)
    return None if _is_suspect(new) else found


def _as_repost(entry: Entry, former: Life, before: Price | None) -> Entry:
    old = entry.price and in_terms_of(before, entry.price)
    if before and entry.price and former["source"] != entry.source and is_about(before, entry.price):
        old = None  # one portal's rounding
    return replace(entry, label="Posted again", old_price=old or None, replaces=former["id"])


def _is_suspect(life: Life) -> bool:
    return bool(life["copy_warning"] or warnings_in(life["feature_words"]))


def _last_seen(life: Life) -> datetime:
    return life["last_seen_at"] or life["first_seen_at"]
