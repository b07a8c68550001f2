"""Homes and adverts, a page at a time: the sure matches in order, and then the possible ones."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Select,
    Table,
    func,
    select,
    true,
    tuple_,
    type_coerce,
)

from doorstep.history.listings import listing_rows
from doorstep.search.checks import unknown_values
from doorstep.search.outcomes import Condition
from doorstep.search.properties import Property, load_properties, property_rows
from doorstep.search.scope import Browse, Scope, count_up_to, in_index_order, scope_of
from doorstep.store.cursors import Position, ResultPage, read_cursor, write_cursor
from doorstep.store.rows import ListingRow, PropertyRow
from doorstep.store.schema.history import listings, properties

Sort = Literal["newest", "cheapest", "dearest", "largest"]


class PropertyMatch(PropertyRow):
    unknown: list[str]  # what was asked about but is not known; empty for a sure match


class ListingMatch(ListingRow):
    unknown: list[str]


class Counts(NamedTuple):
    sure: int
    possible: int = 0


class _Order(NamedTuple):
    column: str
    descending: bool


class _Found(NamedTuple):
    currency: str | None  # only in order of price
    value: int | float | None
    id: int
    is_possible: bool = False


_ALL = 2**31 - 2
# A tilde leads among the possible matches, and a currency in order of price.
_CURSOR = re.compile(r"(~(?=.))?(?:([A-Z]{3})\.(?=.))?(.*)", re.DOTALL)
_ORDERS: dict[Sort, _Order] = {
    "newest": _Order("on_market_since", descending=True),
    "cheapest": _Order("comparable_price", descending=False),
    "dearest": _Order("comparable_price", descending=True),
    "largest": _Order("area_m2", descending=True),
}


def search_properties(
    connection: Connection, browse: Browse, sort: Sort = "newest", cursor: str | None = None, limit: int = 24
) -> ResultPage[PropertyMatch]:
    page = _search(connection, properties, browse, sort, cursor, limit)
    unknown = _unknown(connection, properties, browse, page.items)
    rows = property_rows(connection, [one.id for one in page.items])
    return ResultPage([{**row, "unknown": unknown.get(row["id"], [])} for row in rows], page.next_cursor)


def find_properties(
    connection: Connection, browse: Browse, sort: Sort = "newest", limit: int | None = None
) -> list[Property]:
    """The first `limit` properties that `search_properties` would give, or all, each with its listings."""
    ids = [one.id for one in _search(connection, properties, browse, sort, None, limit or _ALL).items]
    found = load_properties(connection, ids)
    return [found[n] for n in ids]


def ids_in_order(connection: Connection, browse: Browse, sort: Sort) -> list[int]:
    """The ids of all the properties that `search_properties` pages through, in its order."""
    return [one.id for one in _search(connection, properties, browse, sort, None, _ALL).items]


def search_listings(
    connection: Connection, browse: Browse, sort: Sort = "newest", cursor: str | None = None, limit: int = 24
) -> ResultPage[ListingMatch]:
    page = _search(connection, listings, browse, sort, cursor, limit)
    unknown = _unknown(connection, listings, browse, page.items)
    by_id = {row["id"]: row for row in listing_rows(connection, [one.id for one in page.items])}
    rows = (by_id[one.id] for one in page.items if one.id in by_id)
    return ResultPage([{**row, "unknown": unknown.get(row["id"], [])} for row in rows], page.next_cursor)


def count_matches(connection: Connection, browse: Browse, most: int | None = 1000) -> int:
    """How many properties match. It stops counting at `most`."""
    return count_up_to(connection, matching_ids(connection, browse), most or _ALL)


def count_by_certainty(connection: Connection, browse: Browse, most: int | None = 1000) -> Counts:
    """Count the sure and the possible matches, each up to `most`."""
    return Counts(*(count_matches(connection, part, most) for part in browse.by_certainty()))


def matching_ids(connection: Connection, browse: Browse) -> Select[int]:
    """The query for the ids of all the properties that match, in no order."""
    condition, few = scope_of(connection, properties, browse)
    among = properties.c.status.in_(browse.statuses) if few is None else few
    return select(properties.c.id).where(among, condition)


def is_among_possible(cursor: str | None) -> bool:
    """Whether the page before this cursor ended with a possible match."""
    return bool(_CURSOR.findall(cursor or "")[0][0])


def _unknown(
    connection: Connection, table: Table, browse: Browse, found: list[_Found]
) -> dict[int, list[str]]:
    return unknown_values(connection, table, browse.filters, [one.id for one in found if one.is_possible])


def _search(
    connection: Connection, table: Table, browse: Browse, sort: Sort, cursor: str | None, limit: int
) -> ResultPage[_Found]:
    found, after = list[_Found](), _read_cursor(sort, cursor)
    for part in browse.by_certainty()[bool(after and after.is_possible) :]:
        if len(found) <= limit:
            found += _in_order(connection, table, part, sort, after, limit - len(found))
        after = None
    return ResultPage(found[:limit], _write_cursor(sort, found[limit - 1]) if len(found) > limit else None)


def _in_order(
    connection: Connection, table: Table, browse: Browse, sort: Sort, after: _Found | None, limit: int
) -> list[_Found]:
    """Find the matches after `after` in sort order: those with a value, and then the rest, the latest first.

    Currencies are never converted, so prices go currency by currency, and then those with none.
    """
    (name, descending), is_possible = _ORDERS[sort], browse.certainty == "possible"
    scope, ids, currency = scope_of(connection, table, browse), table.c.id, table.c.currency
    value: ColumnElement[Any] = type_coerce(table.c[name], Double if name == "area_m2" else BigInteger)
    stretches, by_price = _stretches(table, browse, name, scope), name == "comparable_price"

    # Each part of the list, in order of id, of value and id, or of currency, value and id.
    parts: list[tuple[Condition, tuple[ColumnElement[Any], ...], bool]] = []
    if by_price:
        parts.append((value.is_not(None) & currency.is_not(None), (currency, value, ids), descending))
    parts.append(
        (value.is_not(None) & (currency.is_(None) if by_price else true()), (value, ids), descending)
    )
    if table.c[name].nullable:
        parts.append((value.is_(None), (ids,), True))

    # PostgreSQL sees an index's order only if the columns that are null in a part are named too.
    indexed = (table.c.transaction, currency, value, ids) if by_price else (value, ids)
    by_index = scope.few is None
    found: list[_Found] = []
    reached = tuple(one for one in (after or ())[:3] if one is not None)
    for wanted, order, reverse in parts:
        if len(found) > limit or (reached and len(order) > len(reached)):
            continue
        if len(order) == len(reached):
            wanted &= tuple_(*order) < reached if reverse else tuple_(*order) > reached
        query = select(*order).where(wanted, scope.condition).limit(limit + 1)
        query = query.order_by(*(one.desc() if reverse else one for one in (indexed if by_index else order)))
        if by_price and by_index and len(order) == 1:
            stretches = [part for one in stretches for part in _by_currency(connection, table, one)]
        with in_index_order(connection) if by_index else nullcontext():
            rows = [tuple(row) for one in stretches for row in connection.execute(query.where(one))]
        found += [_Found._make((None, None, *row, is_possible)[-4:]) for row in sorted(rows, reverse=reverse)]
    return found


def _write_cursor(sort: Sort, last: _Found) -> str:
    position = write_cursor(sort, Position(last.value, last.id))
    return "~" * last.is_possible + ".".join(filter(None, (last.currency, position)))


def _read_cursor(sort: Sort, cursor: str | None) -> _Found | None:
    tilde, currency, rest = _CURSOR.findall(cursor or "")[0]
    after = read_cursor(sort, rest)
    return after and _Found(currency or None if after.value is not None else None, *after, bool(tilde))


def _stretches(table: Table, browse: Browse, sorted_by: str, scope: Scope) -> list[Condition]:
    """The parts of the sort's index to read. Each is in order, but only within itself."""
    if scope.few is not None:
        return [scope.few]
    stretches = [table.c.status == status for status in browse.statuses]
    if sorted_by != "comparable_price":
        return stretches
    wanted = browse.filters.transaction
    kinds = [table.c.transaction == kind for kind in ([wanted] if wanted else ["rent", "sale"])]
    if not (wanted and browse.certainty == "sure"):
        kinds.append(table.c.transaction.is_(None))
    return [stretch & kind for stretch in stretches for kind in kinds]


def _by_currency(connection: Connection, table: Table, stretch: Condition) -> Iterator[Condition]:
    """Split a condition into one for each currency, to follow the index of prices."""
    currency, code = table.c.currency, ""
    yield stretch & currency.is_(None)
    while code := connection.scalar(select(func.min(currency)).where(stretch, currency > code)) or "":
        yield stretch & (currency == code)
