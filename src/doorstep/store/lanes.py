"""How well each lane of the queue is served, across all processes. PostgreSQL only."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Select, func, select, true, tuple_

from doorstep.store.schema.work import work

_LIVE = select(*work.c["kind", "lane", "due_at"]).where(~work.c.dead)
_FIRST = _LIVE.order_by(*work.c["kind", "lane", "due_at"]).limit(1)

# Each lane's longest-due row. It hops along the index, so that a long backlog is never scanned.
_heads = select(_FIRST.subquery()).cte("heads", recursive=True)
_next = _FIRST.where(tuple_(*work.c["kind", "lane"]) > tuple_(*_heads.c["kind", "lane"])).lateral()
_HEADS = _heads.union_all(select(_next).select_from(_heads.join(_next, true())))


def lanes_in_want(
    connection: Connection, room: Mapping[str, int], now: datetime, lease: timedelta
) -> list[tuple[str, str]]:
    """Each kind and lane with due work, and with fewer claims than its kind has `room` for."""
    claims = _claims(_HEADS.c.kind, _HEADS.c.lane, now, lease).scalar_subquery()
    due = select(_HEADS.c.kind, _HEADS.c.lane, claims).where(_HEADS.c.due_at <= now, _HEADS.c.kind.in_(room))
    return [(kind, lane) for kind, lane, held in connection.execute(due) if held < room[kind]]


def claims_in(connection: Connection, kind: str, lane: str, now: datetime, lease: timedelta) -> int:
    return connection.scalar(_claims(kind, lane, now, lease)) or 0


def _claims(
    kind: str | ColumnElement[str], lane: str | ColumnElement[str], now: datetime, lease: timedelta
) -> Select[int]:
    running = (work.c.due_at > now, work.c.due_at < now + 2 * lease)
    return select(func.count(work.c.token.distinct())).where(
        ~work.c.dead, work.c.kind == kind, work.c.lane == lane, *running
    )
