"""A property's own values: the best that its listings have of each."""

from collections.abc import Sequence
from typing import Any

from doorstep.catalog.spells import spells
from doorstep.catalog.stored import Row
from doorstep.store.batches import Values
from doorstep.store.schema.catalog import FACT_NAMES

_PRICE = ("price", "currency", "price_period", "comparable_price")
_PLACE = ("place_key", "places", "neighbourhood", "city")
_POINT = ("latitude", "longitude", "geo_precision")
_TERMS = ("service_charge", "deposit", "bills_included")
_LIFE = ("status", "first_seen_at", "on_market_since", "off_market_at")
_VOTED = [name for name in FACT_NAMES if name not in (*_PRICE, *_PLACE, *_POINT, *_TERMS, *_LIFE)]
_PRECISIONS = ("exact", "street", None, "neighbourhood", "city")
_STATUSES = ("active", "stale", "removed")


def best_values(rows: Sequence[Row]) -> Values:
    if len(rows) == 1:
        return {name: rows[0][name] for name in FACT_NAMES} | _summary(rows[0], rows)
    # Live adverts speak first, then those whose own page was read, then the newest.
    ranked = sorted(
        rows, key=lambda row: (_STATUSES.index(row["status"]), not row["detailed_at"], -row["id"])
    )
    current = [row for row in ranked if row["status"] == ranked[0]["status"]]
    lead = _cheapest(current) if ranked[0]["status"] == "active" else max(current, key=_last_to_go)
    placed = max(ranked, key=lambda row: len(row["places"]))
    pinned = min(ranked, key=lambda row: (row["latitude"] is None, _PRECISIONS.index(row["geo_precision"])))
    same_terms = [lead, *(row for row in current if all(row[name] == lead[name] for name in _PRICE))]
    since, ended = spells((row["on_market_since"], row["off_market_at"]) for row in rows)[-1]
    values = {name: _commonest(name, current, ranked) for name in _VOTED}
    values |= {name: _commonest(name, [lead], same_terms) for name in _TERMS}
    for names, row in ((_PRICE, lead), (_PLACE, placed), (_POINT, pinned)):
        values |= {name: row[name] for name in names}
    if values["availability"] == "gone" and any(row["availability"] != "gone" for row in current):
        values["availability"] = None
    values |= {"status": ranked[0]["status"], "on_market_since": since, "off_market_at": ended}
    return values | {"first_seen_at": min(row["first_seen_at"] for row in rows)} | _summary(lead, ranked)


def _summary(lead: Row, rows: Sequence[Row]) -> Values:
    photo = next((row["photos"][0] for row in (lead, *rows) if row["photos"]), None)
    return {"photo": photo, "lead_listing_id": lead["id"], "listing_count": len(rows), "merged_into": None}


def _cheapest(rows: Sequence[Row]) -> Row:
    """The lowest asking price, in the currency that most of the adverts use."""
    on_offer = [row for row in rows if row["availability"] != "gone"] or rows
    priced = [row for row in on_offer if row["price"] is not None]
    currency = _commonest("currency", priced)
    comparable = [row for row in priced if row["currency"] == currency]
    return min(comparable, key=lambda row: (row["comparable_price"], row["id"]), default=on_offer[0])


def _last_to_go(row: Row) -> tuple[Any, ...]:
    return row["price"] is not None, row["off_market_at"]


def _commonest(name: str, *groups: Sequence[Row]) -> Any:
    """In the first group that knows the value at all; a tie goes to the earlier row."""
    for rows in groups:
        if votes := [value for row in rows if (value := row[name]) is not None]:
            return max(dict.fromkeys(votes), key=votes.count)
    return None
