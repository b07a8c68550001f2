"""A page, and the cursor that says where the next one starts."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import orjson
from sqlalchemy import ColumnElement, Connection, Select

from doorstep.model import UsageError
from doorstep.store.rows import R, fetch

T = TypeVar("T")

_LARGEST = 2**63 - 1


@dataclass(frozen=True)
class ResultPage(Generic[T]):
    items: list[T]
    next_cursor: str | None


class Position(NamedTuple):
    """The sort value and id of the last item shown, so that items that come or go never shift a page."""

    value: int | float | None
    id: int


def write_cursor(order: str, position: Position) -> str:
    return base64.urlsafe_b64encode(orjson.dumps([order, *position])).decode().rstrip("=")


def read_cursor(order: str, cursor: str | None) -> Position | None:
    if not cursor:
        return None
    try:
        given, value, last_id = orjson.loads(base64.urlsafe_b64decode(cursor + "=="))
        sound = type(last_id) is int and type(value) in (int, float, type(None))
        if given == order and sound and max(abs(last_id), abs(value or 0)) <= _LARGEST:
            return Position(value, last_id)
    except (ValueError, TypeError):
        pass
    raise UsageError("That cursor is not from this list, in this order. Start again without it.")


def page_of(found: Sequence[T], limit: int, order: str, position: Callable[[T], Position]) -> ResultPage[T]:
    """The first `limit` items as a page, with a cursor to the next if `found` holds more."""
    more = len(found) > limit
    return ResultPage(list(found[:limit]), write_cursor(order, position(found[limit - 1])) if more else None)


def newest_rows(
    connection: Connection,
    shape: type[R],
    query: Select[*tuple[Any, ...]],
    key: ColumnElement[int],
    cursor: str | None,
    limit: int,
) -> ResultPage[R]:
    """A page of a query's rows, the highest `key` first. The query must select `key` as `id`."""
    if after := read_cursor("id", cursor):
        query = query.where(key < after.id)
    rows = fetch(connection, shape, query.order_by(key.desc()).limit(limit + 1))
    return page_of(rows, limit, "id", lambda row: Position(None, row["id"]))


def page_by_id(
    items: Sequence[T], id_of: Callable[[T], int], cursor: str | None, limit: int
) -> ResultPage[T]:
    """A page of a short list that is in memory, and in the order of its ids."""
    after = read_cursor("oldest", cursor)
    rest = [item for item in items if after is None or id_of(item) > after.id]
    return page_of(rest, limit, "oldest", lambda item: Position(None, id_of(item)))
