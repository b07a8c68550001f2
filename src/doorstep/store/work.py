"""Work rows: asked for with the change that needs them, claimed under a lease, fenced at commit."""

import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from sqlalchemy import (
    ColumnElement,
    Connection,
    Insert,
    Select,
    and_,
    bindparam,
    case,
    func,
    select,
    true,
    tuple_,
)

from doorstep.store.batches import batches, dialect_insert, execute_many
from doorstep.store.schema.work import work

MOST_ATTEMPTS = 6
FIRST_RETRY = timedelta(seconds=2)

# An alert waits for the first, which therefore overtakes any backlog of the second.
NEWS, ROUTINE = PRIORITIES = (0, 1)

_QUEUE = work.c["kind", "lane", "priority"]
_FIRST = select(*_QUEUE, work.c.due_at).where(~work.c.dead).order_by(*_QUEUE, work.c.due_at).limit(1)
_DUE_FROM = _FIRST.where(
    tuple_(*_QUEUE) >= tuple_(*(bindparam(column.name) for column in _QUEUE)),
    work.c.due_at <= bindparam("now"),
)

# Each lane's longest-due row of each priority. It hops along the index, so a long backlog is never scanned.
_heads = select(_FIRST.subquery()).cte("heads", recursive=True)
_next = _FIRST.where(tuple_(*_QUEUE) > tuple_(*_heads.c["kind", "lane", "priority"])).lateral()
_HEADS = _heads.union_all(select(_next).select_from(_heads.join(_next, true())))


class LeaseLost(Exception):
    """Another worker has taken the claim over, so this one's transaction must not commit."""


class Later(Exception):
    """Raised by a stage that can't go on yet. It costs no attempt."""

    def __init__(self, until: datetime, reason: str) -> None:
        super().__init__(reason)
        self.until = until


@dataclass(frozen=True)
class Claim:
    kind: str
    subjects: list[int]
    token: str
    priority: int = ROUTINE


def enqueue(
    connection: Connection,
    kind: str,
    subjects: Iterable[int],
    due_at: datetime,
    *,
    lane: str = "",
    priority: int = ROUTINE,
) -> None:
    """Work that is already pending is brought forward, dead work is revived, and claimed work is repeated."""
    fresh = {"kind": kind, "lane": lane, "due_at": due_at, "again": False, "attempts": 0, "dead": False}
    fresh["run_id"] = connection.info.get("run_id")
    rows = [{**fresh, "subject": subject, "priority": priority} for subject in sorted(set(subjects))]
    if not rows:
        return
    execute_many(connection, _asking(connection.dialect.name), rows)
    connection.info["new_work"].add(kind)


@cache
def _asking(dialect: str) -> Insert:
    insert = dialect_insert(dialect, work)
    sooner = work.c.token.is_(None) & (work.c.dead | (insert.excluded.due_at < work.c.due_at))
    changes = {
        "due_at": case((sooner, insert.excluded.due_at), else_=work.c.due_at),
        "again": work.c.token.is_not(None),
        "attempts": case((work.c.dead, 0), else_=work.c.attempts),
        "dead": False,
        "run_id": case((insert.excluded.run_id == work.c.run_id, work.c.run_id)),
        "priority": case(
            (insert.excluded.priority < work.c.priority, insert.excluded.priority), else_=work.c.priority
        ),
    }
    return insert.on_conflict_do_update(index_elements=["kind", "subject"], set_=changes)


def ensure(connection: Connection, kind: str, subject: int, due_at: datetime) -> None:
    """Like `enqueue`, but work that is already there stays as it is."""
    if not connection.execute(select(work).filter_by(kind=kind, subject=subject, dead=False)).first():
        enqueue(connection, kind, [subject], due_at)


def due_lanes(connection: Connection, now: datetime) -> list[tuple[str, str]]:
    """Each kind and lane with due work.

    It hops along the index, so a long backlog is never scanned, and an idle lane costs no query.
    """
    due = []
    after = {"kind": "", "lane": "", "priority": NEWS, "now": now}
    while row := connection.execute(_DUE_FROM, after).first():
        after |= {"kind": row.kind, "lane": row.lane, "priority": ROUTINE + 1}
        due.append((row.kind, row.lane))
    return due


def unsettled_lanes(
    connection: Connection, kinds: Collection[str], horizon: datetime
) -> list[tuple[str, str]]:
    """Each kind and lane with work that is in somebody's hands, or that falls due by `horizon`."""
    soon = work.c.token.is_not(None) | (work.c.due_at <= horizon)
    query = select(work.c.kind, work.c.lane).where(~work.c.dead, work.c.kind.in_(kinds), soon).distinct()
    return [(row.kind, row.lane) for row in connection.execute(query)]


def backlog(connection: Connection, kinds: Collection[str]) -> int:
    return connection.scalar(select(func.count()).where(~work.c.dead, work.c.kind.in_(kinds))) or 0


def claim(
    connection: Connection,
    kind: str,
    now: datetime,
    lease: timedelta,
    *,
    lane: str = "",
    limit: int = 1,
    subject: int | None = None,
) -> Claim | None:
    """A lane's longest-due rows of one priority, or just `subject`. A lapsed lease makes a row due again."""
    query = select(work.c.subject, work.c.attempts).where(
        ~work.c.dead, work.c.kind == kind, work.c.due_at <= now
    )
    query = query.where(work.c.lane == lane if subject is None else work.c.subject == subject)
    query = query.order_by(work.c.due_at, work.c.subject).limit(limit).with_for_update(skip_locked=True)
    for priority in PRIORITIES:  # one at a time, as the index can then skip what is not due
        if rows := connection.execute(query.where(work.c.priority == priority)).all():
            break
    else:
        return None
    # A row that has failed twice goes alone, so that one bad record takes no others down with it.
    subjects = (
        [rows[0].subject] if rows[0].attempts > 1 else [row.subject for row in rows if row.attempts < 2]
    )
    taken = Claim(kind, subjects, secrets.token_hex(8), priority)
    values = {"token": taken.token, "due_at": now + lease, "again": False, "attempts": work.c.attempts + 1}
    connection.execute(work.update().where(work.c.kind == kind, work.c.subject.in_(subjects)).values(values))
    return taken


def seize(
    connection: Connection, kind: str, subject: int, now: datetime, lease: timedelta, *, lane: str = ""
) -> Claim | None:
    """Claim work at once, due or not, unless somebody is doing it."""
    busy = (
        select(work)
        .filter_by(kind=kind, subject=subject)
        .where(work.c.token.is_not(None), work.c.due_at > now)
    )
    if connection.execute(busy).first():
        return None
    enqueue(connection, kind, [subject], now, lane=lane)
    return claim(connection, kind, now, lease, subject=subject)


def renew(connection: Connection, held: Claim, until: datetime) -> None:
    """Extend the lease. As it also checks the token, it fences any transaction that it is part of."""
    if connection.execute(work.update().where(_of(held)).values(due_at=until)).rowcount != len(held.subjects):
        raise LeaseLost


def prolong(connection: Connection, held: Claim, until: datetime) -> None:
    """Like `renew`, for a heartbeat. It waits for no row, and so can't deadlock; nobody can claim those."""
    free = select(work.c.subject).where(_of(held)).with_for_update(skip_locked=True)
    connection.execute(work.update().where(_of(held), work.c.subject.in_(free)).values(due_at=until))


def finish(connection: Connection, held: Claim, now: datetime) -> None:
    """Call last in the transaction that holds the work's result."""
    done = connection.execute(work.delete().where(_of(held), ~work.c.again)).rowcount
    repeated = work.update().where(_of(held)).values(token=None, again=False, attempts=0, due_at=now)
    if done < len(held.subjects) and done + connection.execute(repeated).rowcount < len(held.subjects):
        raise LeaseLost


def reschedule(connection: Connection, held: Claim, due_at: datetime) -> None:
    """In place of `finish`, for work that recurs."""
    values = {"token": None, "due_at": due_at, "again": False, "attempts": 0, "error": None}
    connection.execute(work.update().where(_of(held)).values(values))


def postpone(connection: Connection, held: Claim, until: datetime, reason: str | None = None) -> None:
    """Hand the work back, without counting the attempt."""
    values = {"token": None, "due_at": until, "attempts": work.c.attempts - 1, "error": reason}
    connection.execute(work.update().where(_of(held)).values(values))


def fail(connection: Connection, held: Claim, now: datetime, error: str) -> None:
    """Try again after 2 s, then four times longer each time; after the last attempt the work is dead."""
    attempts = connection.scalar(select(func.max(work.c.attempts)).where(_of(held))) or 1
    wait = FIRST_RETRY * 4 ** (min(attempts, MOST_ATTEMPTS) - 1) if len(held.subjects) == 1 else timedelta()
    values = {"token": None, "due_at": now + wait, "dead": work.c.attempts >= MOST_ATTEMPTS, "error": error}
    connection.execute(work.update().where(_of(held)).values(values))


def pending(connection: Connection, kind: str, subjects: Collection[int]) -> set[int]:
    """Those of `subjects` whose work is not done yet."""
    query = select(work.c.subject).where(work.c.kind == kind)
    return {
        n for batch in batches(subjects) for n in connection.scalars(query.where(work.c.subject.in_(batch)))
    }


def by_run(connection: Connection, held: Claim) -> dict[int | None, list[int]]:
    """A claim's subjects, by the run with a journal that asked for them."""
    rows = connection.execute(select(*work.c["subject", "run_id"]).where(_of(held)))
    asked = {row.subject: row.run_id for row in rows}
    subjects: dict[int | None, list[int]] = {}
    for subject in held.subjects:
        subjects.setdefault(asked.get(subject), []).append(subject)
    return subjects


def withdraw(connection: Connection, kind: str, run_id: int) -> set[int]:
    """Remove the unclaimed work that only this run asked for, and return its subjects."""
    own = work.delete().where(work.c.kind == kind, work.c.run_id == run_id, work.c.token.is_(None))
    return set(connection.scalars(own.returning(work.c.subject)))


def take_over(connection: Connection, kind: str, subjects: Collection[int]) -> dict[int, datetime]:
    """Remove unclaimed work that this transaction sees to, or that is not wanted. Returns when it was due."""
    unclaimed = work.delete().where(work.c.kind == kind, work.c.token.is_(None))
    removal = unclaimed.returning(work.c.subject, work.c.due_at)
    return {
        row.subject: row.due_at
        for batch in batches(subjects)
        for row in sorted(connection.execute(removal.where(work.c.subject.in_(batch))))
    }


def _of(held: Claim) -> ColumnElement[bool]:
    return and_(work.c.kind == held.kind, work.c.subject.in_(held.subjects), work.c.token == held.token)


def lanes_in_want(
    connection: Connection, room: Mapping[str, int], now: datetime, lease: timedelta
) -> list[tuple[str, str]]:
    """Each kind and lane with due work, and with fewer claims than its kind has `room` for."""
    claims = _claims(_HEADS.c.kind, _HEADS.c.lane, now, lease).scalar_subquery()
    due = select(_HEADS.c.kind, _HEADS.c.lane, claims).where(_HEADS.c.due_at <= now, _HEADS.c.kind.in_(room))
    return sorted({(kind, lane) for kind, lane, held in connection.execute(due) if held < room[kind]})


def claims_in(connection: Connection, kind: str, lane: str, now: datetime, lease: timedelta) -> int:
    return connection.scalar(_claims(kind, lane, now, lease)) or 0


def _claims(
    kind: str | ColumnElement[str], lane: str | ColumnElement[str], now: datetime, lease: timedelta
) -> Select[int]:
    running = (work.c.priority.in_(PRIORITIES), work.c.due_at > now, work.c.due_at < now + 2 * lease)
    return select(func.count(work.c.token.distinct())).where(
        ~work.c.dead, work.c.kind == kind, work.c.lane == lane, *running
    )


def requeue_dead_work(connection: Connection, now: datetime) -> int:
    """Returns how many pieces are due again."""
    dead = select(*work.primary_key).where(work.c.dead).with_for_update(skip_locked=True)  # being revived
    revived = work.update().where(tuple_(*work.primary_key).in_(dead))
    return connection.execute(revived.values(dead=False, attempts=0, error=None, due_at=now)).rowcount
