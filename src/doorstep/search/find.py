"""Homes and adverts in order, a page at a time."""

from typing import Any, Literal, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Connection, Double, Table, select, tuple_, type_coerce

from doorstep.history.listings import listing_rows
from doorstep.search.properties import property_rows
from doorstep.search.scope import Browse, Condition, Scope, count_up_to, scope_of
from doorstep.store.cursors import Position, ResultPage, page_of, read_cursor
from doorstep.store.rows import ListingRow, PropertyRow
from doorstep.store.schema.history import listings, properties

Sort = Literal["newest", "cheapest", "dearest", "largest"]


class _Order(NamedTuple):
    column: str
    descending: bool


_ORDERS: dict[Sort, _Order] = {
    "newest": _Order("on_market_since", descending=True),
    "cheapest": _Order("comparable_price", descending=False),
    "dearest": _Order("comparable_price", descending=True),
    "largest": _Order("area_m2", descending=True),
}


def search_properties(
    connection: Connection, browse: Browse, sort: Sort = "newest", cursor: str | None = None, limit: int = 24
) -> ResultPage[PropertyRow]:
    page = _search(connection, properties, browse, sort, cursor, limit)
    return ResultPage(property_rows(connection, [one.id for one in page.items]), page.next_cursor)


def search_listings(
    connection: Connection, browse: Browse, sort: Sort = "newest", cursor: str | None = None, limit: int = 24
) -> ResultPage[ListingRow]:
    page = _search(connection, listings, browse, sort, cursor, limit)
    rows = {row["id"]: row for row in listing_rows(connection, [one.id for one in page.items])}
    return ResultPage([rows[one.id] for one in page.items if one.id in rows], page.next_cursor)


def count_matches(connection: Connection, browse: Browse, most: int = 1000) -> int:
    """How many properties match. It stops counting at `most`."""
    condition, few = scope_of(connection, properties, browse)
    among = properties.c.status.in_(browse.statuses) if few is None else few
    return count_up_to(connection, select(properties.c.id).where(among, condition), most)


def _search(
    connection: Connection, table: Table, browse: Browse, sort: Sort, cursor: str | None, limit: int
) -> ResultPage[Position]:
    """Those with a value come first, in its order, and then the rest, the latest first."""
    (name, descending), after = _ORDERS[sort], read_cursor(sort, cursor)
    scope, ids = scope_of(connection, table, browse), table.c.id
    value: ColumnElement[Any] = type_coerce(table.c[name], Double if name == "area_m2" else BigInteger)
    stretches = _stretches(table, browse, name, scope)

    def first(wanted: Condition, *order: ColumnElement[Any]) -> list[Position]:
        query = select(value, ids).where(wanted, scope.condition).order_by(*order).limit(limit + 1)
        return [Position(*row) for one in stretches for row in connection.execute(query.where(one))]

    found: list[Position] = []
    if after is None or after.value is not None:
        here = tuple_(value, ids)
        onward = value.is_not(None) if after is None else here < after if descending else here > after
        order = (value.desc(), ids.desc()) if descending else (value, ids)
        found, after = sorted(first(onward, *order), reverse=descending), None
    if len(found) <= limit and table.c[name].nullable:
        unknown = value.is_(None) if after is None else value.is_(None) & (ids < after.id)
        found += sorted(first(unknown, ids.desc()), key=lambda one: -one.id)
    return page_of(found, limit, sort, lambda position: position)


def _stretches(table: Table, browse: Browse, sorted_by: str, scope: Scope) -> list[Condition]:
    """The parts of the sort's index to read. Each is in order, but only within itself."""
    if scope.few is not None:
        return [scope.few]
    stretches = [table.c.status == status for status in browse.statuses]
    if sorted_by != "comparable_price":
        return stretches
    wanted = browse.filters.transaction
    kinds = [table.c.transaction == kind for kind in ([wanted] if wanted else ["rent", "sale"])]
    return [stretch & kind for stretch in stretches for kind in (*kinds, table.c.transaction.is_(None))]
