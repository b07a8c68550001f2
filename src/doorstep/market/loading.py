"""Listings and their events, from the database into arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Text,
    case,
    cast,
    func,
    literal_column,
    select,
    type_coerce,
)

from doorstep.market.periods import NEVER, Array
from doorstep.market.terms import PROPERTY_TYPES, Terms
from doorstep.places.place import NO_COUNTRY
from doorstep.store.schema.catalog import events, listings, properties
from doorstep.store.schema.collection import runs

H = TypeVar("H", bound=Hashable)

LIVE, REMOVED, STALE, CORRECTED = range(4)  # what an event makes of its listing
NEWS, SILENT, IMPORTED = range(3)  # how it was learned: the last is a silent event of a file
UNKNOWN = -1  # of a code or a count

ADVERT = np.dtype(
    [
        *((name, "i8") for name in ("id", "property", "source", "listed_at", "last_seen_at")),
        *(("bedrooms", "i2"), ("type", "i1"), ("area", "f8"), ("setting", "i4")),
    ]
)
EVENT = np.dtype(
    [
        *((name, "i8") for name in ("listing", "at", "id", "cents")),
        *(("kind", "i1"), ("learned", "i1"), ("wording", "i4")),
    ]
)


class Batch(NamedTuple):
    adverts: Array  # in order of id
    settings: list[tuple[str, Terms]]  # an advert's place, and its terms for when an event has no price
    events: Array  # in order of listing, then time. `listing` is a position in `adverts`
    wordings: list[tuple[Any, Any]]  # an event's currency and period


def _whole(column: ColumnElement[Any], otherwise: int = 0) -> ColumnElement[int]:
    """As the database has it: making a datetime or a Decimal of each would take most of the time."""
    return func.coalesce(type_coerce(column, BigInteger), literal_column(str(otherwise)))


def _either(name: str) -> ColumnElement[Any]:
    return func.coalesce(listings.c[name], properties.c[name])


def _joined(*columns: ColumnElement[Any]) -> ColumnElement[str]:
    """Several words as one value, which is then given a code. Only the last may hold a bar."""
    joined: ColumnElement[str] = func.coalesce(columns[0], "")
    for column in columns[1:]:
        joined += "|" + func.coalesce(column, "")
    return joined


_ADVERTS = select(
    *listings.c["id", "property_id", "source_id"],
    _whole(listings.c.listed_at, NEVER),
    _whole(listings.c.last_seen_at),
    _whole(properties.c.bedrooms, UNKNOWN),
    case({name: n for n, name in enumerate(PROPERTY_TYPES)}, value=properties.c.property_type, else_=UNKNOWN),
    func.coalesce(
        case((properties.c.property_type == "land", properties.c.plot_m2), else_=properties.c.area_m2), 0
    ),
    _joined(
        *map(_either, ("transaction", "currency", "price_period")),
        func.coalesce(properties.c.place_key, func.lower(properties.c.country), NO_COUNTRY),
    ),
).join_from(listings, properties)

_EVENTS = select(
    events.c.listing_id,
    type_coerce(events.c.at, BigInteger),
    events.c.id,
    _whole(events.c.new_price),
    case({"removed": REMOVED, "stale": STALE, "corrected": CORRECTED}, value=events.c.kind, else_=LIVE),
    case(
        (~events.c.silent, NEWS),
        (select(runs.c.kind).where(runs.c.id == events.c.run_id).scalar_subquery() == "import", IMPORTED),
        else_=SILENT,
    ),
    _joined(events.c.currency, events.c.price_period),
).join_from(listings, events)


def load_batch(connection: Connection, property_ids: Array) -> Batch:
    """`property_ids` are in order."""
    first, last = int(property_ids[0]), int(property_ids[-1])
    wanted: ColumnElement[bool] = listings.c.property_id.between(first, last)
    if last - first + 1 != len(property_ids):
        wanted = listings.c.property_id.in_(property_ids.tolist())
    adverts, settings = _load(connection, _ADVERTS.where(wanted), ADVERT)
    happened, wordings = _load(connection, _EVENTS.where(wanted), EVENT)
    adverts = adverts.take(np.argsort(adverts["id"]))
    happened = happened.take(np.lexsort((happened["id"], happened["at"], happened["listing"])))
    happened["listing"] = np.searchsorted(adverts["id"], happened["listing"])
    return Batch(
        adverts,
        [(words[-1], Terms(*words[:-1])) for words in _split(settings, 4)],
        happened,
        [(currency, period) for currency, period in _split(wordings, 2)],
    )


def load_marks(connection: Connection, lapsed_before: int) -> Array:
    """By property id, a number that changes whenever its history does. Zero where there is no property.

    That is its revision, and also when its lapsed listings were last seen: neither time passing nor
    a sighting with nothing new raises a revision.
    """
    ids, revisions = _pairs(connection, select(properties.c.id, properties.c.revision))
    marks = np.zeros(ids.max(initial=0) + 1, np.int64)
    marks[ids] = revisions << 52
    marks[ids] += revisions  # so that a shift past 64 bits loses nothing
    last_seen = type_coerce(listings.c.last_seen_at, BigInteger)
    lapsed = select(listings.c.property_id, last_seen).where(
        listings.c.status == literal_column("'active'"),  # spelt out, or the partial index goes unused
        last_seen < lapsed_before,
        listings.c.property_id.is_not(None),
    )
    np.add.at(marks, *_pairs(connection, lapsed))
    return marks


def _pairs(connection: Connection, query: Select[Any, Any]) -> tuple[Array, Array]:
    """Two columns of integers. As one text, they arrive several times faster than as rows."""
    one, other = (cast(column, Text) for column in query.selected_columns)
    text = connection.scalar(query.with_only_columns(func.aggregate_strings(one + " " + other, " ")))
    numbers = np.fromstring(text or "", np.int64, sep=" ")
    return numbers[::2], numbers[1::2]


def _load(
    connection: Connection, query: Select[*tuple[Any, ...]], dtype: np.dtype
) -> tuple[Array, list[str]]:
    """The last column is text. The array gets codes for it, which are positions in the list."""
    with connection.execute(query) as result:
        rows = result.cursor.fetchall()
    *numbers, (coded, _) = dtype.descr
    read = np.array(rows, [*numbers, (coded, "O")])
    words, read[coded] = _coded(read[coded].tolist())
    return read.astype(dtype), words


def _coded(values: Sequence[H]) -> tuple[list[H], list[int]]:
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return list(codes), list(map(codes.__getitem__, values))


def _split(texts: Iterable[str], count: int) -> list[list[Any]]:
    return [[word or None for word in text.split("|", count - 1)] for text in texts]
