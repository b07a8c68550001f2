"""Listings and their events, from the database into arrays."""

from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    case,
    cast,
    func,
    literal_column,
    select,
    type_coerce,
)

from doorstep.market.arrays import load_columns, whole, words
from doorstep.market.periods import NEVER, Array
from doorstep.market.terms import PROPERTY_TYPES, PriceTerms
from doorstep.places.place import NO_COUNTRY
from doorstep.store.features import is_on_offer
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import events, listings, properties

LIVE, REMOVED, STALE, CORRECTED = range(4)  # what an event makes of its listing
NEWS, SILENT, IMPORTED = range(3)  # how it was learned: the last is a silent event of a file
UNKNOWN = -1  # of a code or a count

PLACE_KEY = func.coalesce(properties.c.place_key, func.lower(properties.c.country), NO_COUNTRY)
_TYPE = properties.c.property_type
_LISTING: dict[str, ColumnElement[Any]] = {
    "id": listings.c.id,
    "property": listings.c.property_id,
    "source": listings.c.source_id,
    "listed_at": whole(listings.c.listed_at, NEVER),
    "last_seen_at": whole(listings.c.last_seen_at),
    "bedrooms": whole(properties.c.bedrooms, UNKNOWN),
    "half_rooms": func.coalesce(cast(func.round(properties.c.rooms * 2), Integer), UNKNOWN),
    "type": case({name: code for code, name in enumerate(PROPERTY_TYPES)}, value=_TYPE, else_=UNKNOWN),
    "area": func.coalesce(case((_TYPE == "land", properties.c.plot_m2), else_=properties.c.area_m2), 0),
    "setting": words(
        PLACE_KEY, *(func.coalesce(listings.c[name], properties.c[name]) for name in PriceTerms._fields)
    ),
}
_RUN_KIND = select(runs.c.kind).where(runs.c.id == events.c.run_id).scalar_subquery()
_EVENT: dict[str, ColumnElement[Any]] = {
    "listing": events.c.listing_id,
    "at": events.c.at,
    "id": events.c.id,
    "cents": whole(events.c.new_price),
    "kind": case(
        {"removed": REMOVED, "stale": STALE, "corrected": CORRECTED}, value=events.c.kind, else_=LIVE
    ),
    "learned": case((~events.c.silent, NEWS), (_RUN_KIND == "import", IMPORTED), else_=SILENT),
    "wording": words(events.c.currency, events.c.price_period),
}
_REVISIONS = 2**20  # are counted modulo this


class Batch(NamedTuple):
    listings: Array  # in order of id
    settings: list[tuple[str, PriceTerms]]  # an advert's place, and its terms for when an event has no price
    events: Array  # in order of listing, then time. `listing` is a position in `listings`
    wordings: list[tuple[Any, Any]]  # an event's currency and period


def load_batch(connection: Connection, property_ids: Array) -> Batch:
    """Load the listings and events of these properties as arrays.

    `property_ids` are in order. Clones, swaps and wanted adverts are left out.
    """
    first, last = int(property_ids[0]), int(property_ids[-1])
    wanted: ColumnElement[bool] = listings.c.property_id.between(first, last)
    if last - first + 1 != len(property_ids):  # spelt out: binding thousands costs more than finding them
        wanted = listings.c.property_id.in_([literal_column(",".join(map(str, property_ids.tolist())))])
    offers = listings.join(
        properties, (listings.c.property_id == properties.c.id) & is_on_offer(properties.c.features)
    )
    genuine = listings.c.copy_of.is_(None) & is_on_offer(listings.c.features)
    rows, settings = load_columns(
        connection, _LISTING, offers, wanted, genuine, coded="setting", fractional="area"
    )
    happened, wordings = load_columns(connection, _EVENT, listings.join(events), wanted, coded="wording")
    rows = rows.take(np.argsort(rows["id"]))
    happened = happened.compress(np.isin(happened["listing"], rows["id"]))
    happened = happened.take(np.lexsort((happened["id"], happened["at"], happened["listing"])))
    happened["listing"] = np.searchsorted(rows["id"], happened["listing"])
    return Batch(
        rows,
        [(place, PriceTerms(*terms)) for place, *terms in settings],
        happened,
        [(currency, period) for currency, period in wordings],
    )


def load_marks(connection: Connection, lapsed_before: int) -> Array:
    """By property id, a number that changes whenever its history does. Zero where there is no property.

    That is its revision, and also when its lapsed listings were last seen: neither time passing nor
    a sighting with nothing new raises a revision.
    """
    both = {"both": properties.c.id * _REVISIONS + properties.c.revision % _REVISIONS}
    ids, revisions = np.divmod(load_columns(connection, both, properties).rows["both"], _REVISIONS)
    marks = np.zeros(ids.max(initial=0) + 1, np.int64)
    marks[ids] = revisions + 1
    lapsed = load_columns(
        connection,
        {"property": listings.c.property_id, "at": listings.c.last_seen_at},
        listings,
        listings.c.status == "active",
        type_coerce(listings.c.last_seen_at, BigInteger) < lapsed_before,
        listings.c.property_id.is_not(None),
    ).rows
    np.add.at(marks, lapsed["property"], lapsed["at"] * 1_000_003)  # overflow does no harm
    return marks
