"""What an event of one listing means for its property, and whether a search owes an alert about it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple, cast

from doorstep.history.prices import in_terms_of
from doorstep.history.properties import best_values
from doorstep.history.sightings import AVAILABLE
from doorstep.model.money import Price, per_period
from doorstep.search.properties import Property
from doorstep.store.rows import DeliveryRow, EventRow, Facts, ListingRow, PropertyRow

_ARRIVALS = ("listed", "relisted")
PORTALS_LAG = timedelta(days=2)  # behind each other, in taking "under offer" off one home


@dataclass(frozen=True, slots=True)
class Change:
    # `other`: a further advert of a home that is on the market, or a price that didn't fall.
    kind: Literal["new", "back", "cheaper", "other", "removed"]
    event: EventRow
    now: Property
    before: Property | None  # as it was last advertised before the event; None for a new spell
    opened_at: datetime  # when it last came on the market
    dearer: Property | None = None  # as it arrived, if a drop has followed


def read_change(event: EventRow, property: Property, history: Sequence[EventRow]) -> Change | None:
    """Work out what an event means for its property as a whole.

    `history` is every event of the property's listings, in order. None if there is nothing to tell.
    """
    spell = [one for one in history if one["at"] >= property.facts["on_market_since"]]
    position = next((n for n, one in enumerate(spell) if one["id"] == event["id"]), None)
    if position is None:
        return None
    live, last_advertised, opened_at = _replay(spell[:position])
    if event["kind"] == "removed":
        is_last = not any(one["kind"] in ("removed", *_ARRIVALS) for one in spell[position + 1 :])
        gone = is_last and property.facts["status"] == "removed"
        return Change("removed", event, property, None, opened_at or event["at"]) if gone else None
    if event["kind"] not in (*_ARRIVALS, "price_changed"):
        return None
    if property.facts["status"] != "active" or property.facts["availability"] == "gone":
        return None
    before = _as_it_was(property, last_advertised)
    if event["reason"] == AVAILABLE:
        return Change("back", event, property, before, event["at"])
    has_fallen = any(_fell(one) and not one["silent"] for one in spell[position + 1 :])
    dearer = _as_it_was(property, _replay(spell[: position + 1])[1]) if has_fallen else None
    if event["kind"] in _ARRIVALS and not live:
        return Change("back" if before else "new", event, property, before, event["at"], dearer)
    is_clone = any(one["copy_of"] for one in property.listings if one["id"] == event["listing_id"])
    kind: Literal["cheaper", "other"] = "cheaper" if _fell(event) and not is_clone else "other"
    return Change(kind, event, property, before, opened_at or event["at"], dearer)


def _fell(event: EventRow) -> bool:
    old, new = event["old_price"], event["new_price"]
    return old is not None and new is not None and new < old


def _replay(events: Sequence[EventRow]) -> tuple[bool, dict[int, EventRow], datetime | None]:
    """Replay a spell's events, to see how the home stood after them.

    Returns whether any advert was live, the event that last priced each of the latest ones, and since when.
    """
    live: dict[int, EventRow] = {}
    last_advertised, opened_at = live, None
    for event in events:
        listing_id = event["listing_id"]
        if event["kind"] == "removed":
            live = {n: priced for n, priced in live.items() if n != listing_id}
        elif event["kind"] in _ARRIVALS or (listing_id in live and event["new_price"] is not None):
            opened_at = opened_at if live else event["at"]
            live = live | {listing_id: event}
        last_advertised = live or last_advertised
    return bool(live), last_advertised, opened_at


def _as_it_was(property: Property, priced_by: dict[int, EventRow]) -> Property | None:
    """The property with the prices of these events. Every other value is taken as it stands now."""
    listings: list[ListingRow] = []
    for listing in property.listings:
        if event := priced_by.get(listing["id"]):
            price, period = event["new_price"], event["price_period"]
            listings.append(
                {
                    **listing,
                    "price": price,
                    "currency": event["currency"],
                    "price_period": period,
                    "comparable_price": price and per_period(price, period, "month"),
                    "status": "active",
                }
            )
    if not listings:
        return None
    return Property(cast(PropertyRow, {**property.facts, **best_values(listings)}), listings)


class Alert(NamedTuple):
    kind: str
    old_price: Decimal | None = None


def decide(
    change: Change,
    wanted: Collection[str],
    min_drop: float,
    matched_before: bool,
    told: Sequence[DeliveryRow],
) -> Alert | None:
    """Choose the alert, if any, that a destination is owed for a change.

    The home matches the search now. `told` are the destination's deliveries about it in this spell.
    """
    if any(one["event_id"] == change.event["id"] for one in told):
        return None
    lately = {one["kind"] for one in told if one["happened_at"] >= change.opened_at}
    if change.kind == "removed":
        return Alert("removed") if "removed" in wanted and "removed" not in lately else None
    if change.kind == "new":
        return Alert("new") if "new" in wanted and not told else None
    old_price = _higher_price(change, told)
    if change.kind == "back":
        if lately or _is_told_as_available(change, told):
            return None
        if "back" in wanted:
            return Alert("back", old_price)
    fell = old_price is not None and change.kind in ("cheaper", "back")
    if not told and not matched_before and "new" in wanted:  # new to this search, however small the step
        return Alert("price_drop" if fell else "new", old_price if fell else None)
    if old_price is not None and fell and "price_drop" in wanted:
        enough = old_price - (change.now.facts["price"] or 0) >= old_price * Decimal(str(min_drop))
        if enough and not _price_is_known(change, told):
            return Alert("price_drop", old_price)
    return None


def _is_told_as_available(change: Change, told: Sequence[DeliveryRow]) -> bool:
    since = change.opened_at - PORTALS_LAG
    return change.event["reason"] == AVAILABLE and any(
        one["kind"] == "back" and one["happened_at"] > since for one in told
    )


def _higher_price(change: Change, told: Sequence[DeliveryRow]) -> Decimal | None:
    """The price that the home has fallen from, if it has.

    Counting from the last price told lets small steps add up.
    """
    price = _price(change.now.facts)
    if price is None:
        return None
    earlier: list[Facts | DeliveryRow] = [*told[-1:], *([change.before.facts] if change.before else [])]
    amounts = (in_terms_of(_price(row), price) for row in earlier)
    return max((amount for amount in amounts if amount and amount > price.amount), default=None)


def _price_is_known(change: Change, told: Sequence[DeliveryRow]) -> bool:
    """Whether the destination was told this price: as a drop, or in an alert planned after this change."""
    price = _price(change.now.facts)
    return price is not None and any(
        in_terms_of(_price(one), price) == price.amount
        and (one["kind"] == "price_drop" or one["created_at"] >= change.event["recorded_at"])
        for one in told
    )


def _price(row: Facts | DeliveryRow) -> Price | None:
    return None if row["price"] is None else Price(row["price"], row["currency"], row["price_period"])
