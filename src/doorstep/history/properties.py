"""Properties follow from their listings: their values, and their spells on the market.

Every change to a property passes through here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, TypedDict

from sqlalchemy import Connection, select

from doorstep.model.scams import warnings_in
from doorstep.store.batches import Values, insert_rows, update_rows
from doorstep.store.bulk import among, execute_many
from doorstep.store.rows import Facts, fetch, pick
from doorstep.store.schema.history import FACT_NAMES, listings, properties

# A property that is back within this long was re-posted; after it, it is on offer anew.
SPELL_GAP = timedelta(days=30)

Stretch = tuple[datetime, datetime | None]  # no end while it lasts

_PRICE = ("price", "currency", "price_period", "comparable_price")
_PLACE = ("place_key", "places", "neighbourhood", "city")
_POINT = ("latitude", "longitude", "geo_precision")
_TERMS = ("service_charge", "total_cost", "deposit", "bills_included")
_LIFE = ("status", "first_seen_at", "on_market_since", "off_market_at")
_APART = (*_PRICE, *_PLACE, *_POINT, *_TERMS, *_LIFE, "features")
_VOTED = [name for name in FACT_NAMES if name not in _APART]
_PRECISIONS = ("exact", "street", None, "neighbourhood", "city")
_STATUSES = ("active", "stale", "removed")

_LISTINGS = select(
    *listings.c["id", "property_id", "detailed_at", "photos", "feature_words", "copy_warning", *FACT_NAMES]
)
_LISTINGS_BY = {name: _LISTINGS.where(among(listings.c[name], "ids")) for name in ("id", "property_id")}
_REVISE = properties.update().values(revision=properties.c.revision + 1)


class _Matched(TypedDict):
    property_id: int | None


class ListingFacts(Facts, _Matched):
    """As much of a listing as its property's values follow from."""

    detailed_at: datetime | None
    photos: list[str]
    feature_words: dict[str, str]
    copy_warning: str | None


def listing_warnings(row: ListingFacts) -> list[str]:
    """The reasons to be wary of one advert, in words."""
    return warnings_in(row["feature_words"], row.get("copy_warning"))


def property_ids_of(rows: Iterable[_Matched]) -> set[int]:
    """The properties of these listings, of which some may not be matched yet."""
    return {n for row in rows if (n := row["property_id"]) is not None}


def spells(stretches: Iterable[Stretch]) -> list[Stretch]:
    """The adverts' stretches in order, joined where they overlap or nearly meet."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches, key=lambda stretch: stretch[0]):
        if joined and ((ended := joined[-1][1]) is None or start - ended <= SPELL_GAP):
            joined[-1] = (joined[-1][0], ended and end and max(ended, end))
        else:
            joined.append((start, end))
    return joined


def best_values(rows: Sequence[ListingFacts]) -> Values:
    if len(rows) == 1:
        return pick(rows[0], FACT_NAMES) | _summary(rows[0], rows)
    # Live adverts speak first, then those whose own page was read, then the newest.
    ranked = sorted(
        rows, key=lambda row: (_STATUSES.index(row["status"]), not row["detailed_at"], -row["id"])
    )
    current = [row for row in ranked if row["status"] == ranked[0]["status"]]
    current = [row for row in current if not listing_warnings(row)] or current  # a suspect one has no say
    lead = _cheapest(current) if ranked[0]["status"] == "active" else max(current, key=_last_to_go)
    placed = max(ranked, key=lambda row: len(row["places"]))
    pinned = min(ranked, key=lambda row: (row["latitude"] is None, _PRECISIONS.index(row["geo_precision"])))
    same_terms = [lead, *(row for row in current if pick(row, _PRICE) == pick(lead, _PRICE))]
    since, ended = spells((row["on_market_since"], row["off_market_at"]) for row in rows)[-1]
    values = {name: _commonest(name, current, ranked) for name in _VOTED}
    values |= {name: _commonest(name, [lead], same_terms) for name in _TERMS}
    values["features"] = _combined_features(current)
    values |= pick(lead, _PRICE) | pick(placed, _PLACE) | pick(pinned, _POINT)
    if values["availability"] == "gone" and any(row["availability"] != "gone" for row in current):
        values["availability"] = None
    values |= {"status": ranked[0]["status"], "on_market_since": since, "off_market_at": ended}
    return values | {"first_seen_at": min(row["first_seen_at"] for row in rows)} | _summary(lead, ranked)


def _summary(lead: ListingFacts, rows: Sequence[ListingFacts]) -> Values:
    photo = next((row["photos"][0] for row in (lead, *rows) if row["photos"]), None)
    return {
        "photo": photo,
        "warnings": listing_warnings(lead),
        "lead_listing_id": lead["id"],
        "listing_count": len(rows),
        "merged_into": None,
    }


def _combined_features(rows: Sequence[ListingFacts]) -> dict[str, bool]:
    """What any of them states. Where they differ the most win, and a tie goes to the earlier row."""
    votes = defaultdict(list)
    for row in rows:
        for name, value in row["features"].items():
            votes[name].append(value)
    return {name: max(values, key=values.count) for name, values in votes.items()}


def _cheapest(rows: Sequence[ListingFacts]) -> ListingFacts:
    """The lowest asking price, in the currency that most of the adverts use."""
    on_offer = [row for row in rows if row["availability"] != "gone"] or rows
    priced = [row for row in on_offer if row["price"] is not None]
    currency = _commonest("currency", priced)
    comparable = [row for row in priced if row["currency"] == currency]
    return min(comparable, key=lambda row: (row["comparable_price"], row["id"]), default=on_offer[0])


def _last_to_go(row: ListingFacts) -> tuple[bool, datetime | None]:
    return row["price"] is not None, row["off_market_at"]


def _commonest(name: str, *groups: Sequence[ListingFacts]) -> Any:
    """The commonest value of a field, in the first group that knows it. A tie goes to the earlier row."""
    for rows in groups:
        if votes := [value for row in rows if (value := row.get(name)) is not None]:
            return max(dict.fromkeys(votes), key=votes.count)
    return None


def create_properties(
    connection: Connection, groups: Sequence[Sequence[int]], at_hand: Iterable[ListingFacts] = ()
) -> list[int]:
    """A new property for each group of listing ids. Returns their ids, in order.

    `at_hand` are rows that need not be read again.
    """
    wanted = {n for group in groups for n in group}
    rows = {row["id"]: row for row in at_hand if row["id"] in wanted}
    rows |= {row["id"]: row for row in _listings(connection, "id", wanted - rows.keys())}
    values = [best_values([rows[n] for n in group]) | {"revision": 1} for group in groups]
    ids = insert_rows(connection, properties, values)
    property_ids = {n: property_id for property_id, group in zip(ids, groups, strict=True) for n in group}
    _move(connection, rows, property_ids)
    return ids


def move_listings(connection: Connection, property_ids: Mapping[int, int]) -> None:
    """Give listings to existing properties. One that is left with none points to where they went."""
    rows = {row["id"]: row for row in _listings(connection, "id", property_ids)}
    _move(connection, rows, property_ids)
    refresh_properties(connection, set(property_ids.values()))


def refresh_properties(connection: Connection, ids: Collection[int]) -> set[int]:
    """Work out the properties' values again from their listings.

    Call after any change to these properties' listings or events. Returns those that have no listing.
    """
    by_property = defaultdict(list)
    for row in _listings(connection, "property_id", ids):
        by_property[row["property_id"] or 0].append(row)
    execute_many(
        connection, _REVISE, [best_values(rows) | {"row_id": n} for n, rows in sorted(by_property.items())]
    )
    return set(ids) - by_property.keys()


def surviving_id(connection: Connection, property_id: int) -> int | None:
    """The id under which a property is known now, after any merges."""
    while row := connection.execute(select(properties.c.merged_into).filter_by(id=property_id)).first():
        if row.merged_into is None:
            return property_id
        property_id = row.merged_into
    return None


def _move(connection: Connection, rows: Mapping[int, ListingFacts], property_ids: Mapping[int, int]) -> None:
    update_rows(
        connection, listings, {n: {"property_id": property_id} for n, property_id in property_ids.items()}
    )
    went_to = {rows[n]["property_id"]: property_id for n, property_id in property_ids.items()}
    emptied = refresh_properties(connection, property_ids_of(rows.values()))
    merged = {"status": "merged", "listing_count": 0}
    execute_many(
        connection, _REVISE, [merged | {"merged_into": went_to[n], "row_id": n} for n in sorted(emptied)]
    )


def _listings(connection: Connection, column: str, ids: Collection[int]) -> list[ListingFacts]:
    return fetch(connection, ListingFacts, _LISTINGS_BY[column], {"ids": ids}) if ids else []
