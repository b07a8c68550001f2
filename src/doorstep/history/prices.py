"""Whether a price that was just read is news.

A card and a detail page often word one price differently: rounded, by the week, or with service
costs. So each is compared with what it said itself last time.

A page that moves is a change. So is a card that agreed with its page, once the page confirms it or fails to
answer. A card that never agreed with its page changes nothing until the page is read. A page that first gives
the card's price more exactly, or over another period, rewords it with no event.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from doorstep.model import Listing
from doorstep.model.money import Price, per_period

Via = Literal["card", "detail", "check", "file"]
Verdict = Literal["same", "reworded", "changed"]
Note = Literal["former", "doubted"]  # the prices before this one; a card's that is yet to be confirmed
Wordings = dict[str, list[str | None]]

ROUNDING = Decimal("0.01")
CACHED_FOR = timedelta(days=1)  # a page of results may be served this long after it was true
MOST_FORMER = 5


def price_of(listing: Listing, known: Price | None = None) -> Price | None:
    """The listing's price, taking a currency or period that it leaves out from the known one."""
    if listing.price is None:
        return None
    currency, period = known[1:] if known else (None, None)
    period = None if listing.transaction == "sale" else listing.price_period or period
    return Price(round(listing.price, 2), listing.currency or currency, period)


def judge_price(current: Price | None, seen: Price, via: Via, wordings: Wordings) -> Verdict:
    before = said(wordings, side_of(via))
    if seen == current or (seen == before and via != "file"):
        return "same"
    if current is None:
        return "reworded" if via == "detail" and before is None else "changed"
    # A side that agreed with the stored price and has moved means it, however small the step.
    exact = (before == current or via == "file") and seen.period == current.period
    if _alike(seen, current, Decimal(0) if exact else ROUNDING):
        return "same" if via == "card" else "reworded"
    if via == "card":
        in_step = said(wordings, "page") is None or (before and _alike(before, current, ROUNDING))
        return "changed" if in_step else "same"  # otherwise the detail page decides
    card = said(wordings, "card")
    follows_card = via == "detail" and card == current and before != current
    return "reworded" if follows_card else "changed"


def is_echo(seen: Price, wordings: Wordings, at: datetime) -> bool:
    """Whether the listing left this price so lately that a cached page may still show it."""
    left_at = noted_at(wordings, "former", seen)
    return left_at is not None and at - left_at < CACHED_FOR


def with_note(wordings: Wordings, name: Note, price: Price, at: datetime) -> Wordings:
    """The wordings with a dated price noted under `name`.

    A note takes four entries, and the latest is first.
    """
    earlier = wordings.get(name, [])[: 4 * (MOST_FORMER - 1)] if name == "former" else []
    return wordings | {name: [str(price.amount), price.currency, price.period, at.isoformat(), *earlier]}


def noted_at(wordings: Wordings, name: Note, price: Price) -> datetime | None:
    entries = wordings.get(name, [])
    notes = (entries[n : n + 4] for n in range(0, len(entries), 4))
    return next((datetime.fromisoformat(note[3] or "") for note in notes if _price(note) == price), None)


def is_about(one: Price, other: Price) -> bool:
    return _alike(one, other, ROUNDING)


def with_wording(wordings: Wordings, seen: Price, via: Via) -> Wordings:
    return wordings | {side_of(via): [str(seen.amount), seen.currency, seen.period]}


def in_terms_of(old: Price | None, new: Price) -> Decimal | None:
    """The old amount over the new period. Amounts in different currencies don't compare."""
    if old is None or old.currency not in (None, new.currency):
        return None
    return per_period(old.amount, old.period, new.period)


def side_of(via: Via) -> str:
    return "card" if via == "card" else "page"


def said(wordings: Wordings, side: str) -> Price | None:
    return _price(wordings[side]) if side in wordings else None


def _price(wording: list[str | None]) -> Price:
    amount, *terms = wording[:3]
    return Price._make([Decimal(str(amount)), *terms])


def _alike(one: Price, other: Price, tolerance: Decimal) -> bool:
    amount = in_terms_of(other, one)
    return amount is not None and abs(amount - one.amount) <= tolerance * one.amount
