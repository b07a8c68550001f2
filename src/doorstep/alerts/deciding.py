"""Whether one search owes one destination an alert about a change. Writes nothing."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from doorstep.alerts.changes import Change
from doorstep.catalog.pricing import in_terms_of
from doorstep.catalog.stored import Row
from doorstep.model.money import Price


class Alert(NamedTuple):
    kind: str
    old_price: Decimal | None = None


def decide(
    change: Change, wanted: Collection[str], min_drop: float, matched_before: bool, told: Sequence[Row]
) -> Alert | None:
    """The home matches the search now. `told` are the destination's deliveries about it in this spell."""
    if any(one["event_id"] == change.event["id"] for one in told):
        return None
    lately = {one["kind"] for one in told if one["happened_at"] >= change.opened_at}
    if change.kind == "removed":
        return Alert("removed") if "removed" in wanted and "removed" not in lately else None
    if change.kind == "new":
        return Alert("new") if "new" in wanted and not told else None
    old_price = _higher_price(change, told)
    if change.kind == "back":
        if lately:
            return None
        if "back" in wanted:
            return Alert("back", old_price)
    fell = old_price is not None and change.kind in ("cheaper", "back")
    if not told and not matched_before and "new" in wanted:  # new to this search, however small the step
        return Alert("price_drop" if fell else "new", old_price if fell else None)
    if old_price is not None and fell and "price_drop" in wanted:
        enough = old_price - change.now.facts["price"] >= old_price * Decimal(str(min_drop))
        if enough and not _price_is_known(change, told):
            return Alert("price_drop", old_price)
    return None


def _higher_price(change: Change, told: Sequence[Row]) -> Decimal | None:
    """What the price has fallen from. Counting from the last one told lets small steps add up."""
    price = _price(change.now.facts)
    if price is None:
        return None
    earlier = [*told[-1:], *([change.before.facts] if change.before else [])]
    amounts = (in_terms_of(_price(row), price) for row in earlier)
    return max((amount for amount in amounts if amount and amount > price.amount), default=None)


def _price_is_known(change: Change, told: Sequence[Row]) -> bool:
    """Told as a drop already, or in an alert that was planned after this one happened."""
    price = _price(change.now.facts)
    return price is not None and any(
        in_terms_of(_price(one), price) == price.amount
        and (one["kind"] == "price_drop" or one["created_at"] >= change.event["recorded_at"])
        for one in told
    )


def _price(row: Row) -> Price | None:
    return None if row["price"] is None else Price(row["price"], row["currency"], row["price_period"])
