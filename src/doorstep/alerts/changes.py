"""What an event of one listing means for its property, read from the history of the current spell."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from doorstep.alerts.homes import Property
from doorstep.catalog.best import best_values
from doorstep.catalog.stored import Row
from doorstep.model.money import per_period

_ARRIVALS = ("listed", "relisted")


@dataclass(frozen=True, slots=True)
class Change:
    # `other`: a further advert of a home that is on the market, or a price that didn't fall.
    kind: Literal["new", "back", "cheaper", "other", "removed"]
    event: Row
    now: Property
    before: Property | None  # as it was last advertised before the event; None for a new spell
    opened_at: datetime  # when it last came on the market


def read_change(event: Row, home: Property, history: Sequence[Row]) -> Change | None:
    """`history` is every event of the property's listings, in order. None if there is nothing to tell."""
    spell = [one for one in history if one["at"] >= home.facts["on_market_since"]]
    position = next((n for n, one in enumerate(spell) if one["id"] == event["id"]), None)
    if position is None:
        return None
    live, last_advertised, opened_at = _replay(spell[:position])
    if event["kind"] == "removed":
        is_last = not any(one["kind"] in ("removed", *_ARRIVALS) for one in spell[position + 1 :])
        gone = is_last and home.facts["status"] == "removed"
        return Change("removed", event, home, None, opened_at or event["at"]) if gone else None
    if event["kind"] not in (*_ARRIVALS, "price_changed"):
        return None
    if home.facts["status"] != "active" or home.facts["availability"] == "gone":
        return None
    before = _as_it_was(home, last_advertised)
    if event["kind"] in _ARRIVALS and not live:
        return Change("back" if before else "new", event, home, before, event["at"])
    old, new = event["old_price"], event["new_price"]
    fell = old is not None and new is not None and new < old
    return Change("cheaper" if fell else "other", event, home, before, opened_at or event["at"])


def _replay(events: Sequence[Row]) -> tuple[bool, dict[int, Row], datetime | None]:
    """Whether any advert was live, the event that last priced each of the latest ones, and since when."""
    live: dict[int, Row] = {}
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


def _as_it_was(home: Property, priced_by: dict[int, Row]) -> Property | None:
    """Only prices have a history; every other value is taken as it stands."""
    adverts: list[Row] = []
    for advert in home.adverts:
        if event := priced_by.get(advert["id"]):
            price, period = event["new_price"], event["price_period"]
            terms = {"price": price, "currency": event["currency"], "price_period": period}
            comparable = price and per_period(price, period, "month")
            adverts.append({**advert, **terms, "comparable_price": comparable, "status": "active"})
    return Property({**home.facts, **best_values(adverts)}, adverts) if adverts else None
