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
    bindparam,
    case,
    func,
    literal,
    null,
    select,
    true,
    tuple_,
)

from doorstep.store.batches import dialect_insert
from doorstep.store.bulk import Values, among, execute_many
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

_OF_KIND = work.c.kind == bindparam("its_kind")
_SUBJECTS = _OF_KIND & among(work.c.subject, "subjects")
_HELD = _SUBJECTS & (work.c.token == bindparam("its_token"))
_CLAIMABLE = (
    select(work.c.subject, work.c.attempts, work.c.receipt)
    .where(
        ~work.c.dead, _OF_KIND, work.c.due_at <= bindparam("now"), work.c.priority == bindparam("priority")
    )
    .order_by(work.c.due_at, work.c.subject)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
)
_CLAIMABLE_BY = {name: _CLAIMABLE.where(work.c[name] == bindparam(name)) for name in ("lane", "subject")}
_TAKE = work.update().where(_SUBJECTS).values(again=False, attempts=work.c.attempts + 1)
_CHANGE = work.update().where(_HELD)
_NOTE = _CHANGE.where(~work.c.again)
_FINISH = work.delete().where(_HELD, ~work.c.again)
_ASKERS = select(*work.c["subject", "run_id"]).where(_HELD)
_PENDING = select(work.c.subject).where(_SUBJECTS)
_TAKE_OVER = work.delete().where(_SUBJECTS, work.c.token.is_(None)).returning(work.c.subject, work.c.due_at)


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
    receipt: Values | None = None  # of an earlier attempt at its first subject


def enqueue(
    connection: Connection,
    kind: str,
    subjects: Iterable[int],
    due_at: datetime,
    *,
    lane: str = "",
    priority: int = ROUTINE,
) -> None:
    """Ask for work on these subjects.

    Work that is already pending is brought forward, dead work is revived, and claimed work is repeated.
    """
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
        "receipt": null(),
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


def due_lanes(connection: Connection, now: datetime, kind: str = "") -> list[tuple[str, str]]:
    """Each kind and lane with due work, or only the lanes of one kind.

    It hops along the index, so a long backlog is never scanned, and an idle lane costs no query.
    """
    due = []
    after = {"kind": kind, "lane": "", "priority": NEWS, "now": now}
    while (row := connection.execute(_DUE_FROM, after).first()) and kind in ("", row.kind):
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
    token: str | None = None,
) -> Claim | None:
    """Claim a lane's longest-due rows of one priority, or just `subject`. None if nothing is due.

    A lapsed lease makes a row due again. Claims that share a `token` count as one worker's.
    """
    query = _CLAIMABLE_BY["lane" if subject is None else "subject"]
    wanted = {"its_kind": kind, "now": now, "lane": lane, "subject": subject, "most": limit}
    for priority in PRIORITIES:  # one at a time, as the index can then skip what is not due
        if rows := connection.execute(query, wanted | {"priority": priority}).all():
            break
    else:
        return None
    # A row that has failed twice goes alone, so that one bad record takes no others down with it.
    subjects = (
        [rows[0].subject] if rows[0].attempts > 1 else [row.subject for row in rows if row.attempts < 2]
    )
    taken = Claim(kind, subjects, token or secrets.token_hex(8), priority, rows[0].receipt)
    connection.execute(
        _TAKE, {"its_kind": kind, "subjects": subjects, "token": taken.token, "due_at": now + lease}
    )
    return taken


def seize(
    connection: Connection, kind: str, subject: int, now: datetime, lease: timedelta, *, lane: str = ""
) -> Claim | None:
    """Claim work at once, due or not, unless somebody is doing it."""
    if is_claimed(connection, kind, subject, now):
        return None
    enqueue(connection, kind, [subject], now, lane=lane)
    return claim(connection, kind, now, lease, subject=subject)


def is_claimed(connection: Connection, kind: str, subject: int, now: datetime) -> bool:
    own = select(work).filter_by(kind=kind, subject=subject)
    return bool(connection.execute(own.where(work.c.token.is_not(None), work.c.due_at > now)).first())


def renew(connection: Connection, held: Claim, until: datetime) -> None:
    """Extend the lease. As it also checks the token, it fences any transaction that it is part of."""
    if _change(connection, held, due_at=until) != len(held.subjects):
        raise LeaseLost


def prolong(connection: Connection, held: Claim, until: datetime) -> None:
    """Extend the lease, for a heartbeat. It skips locked rows, which nobody can claim, so never deadlocks."""
    free = select(work.c.subject).where(_HELD).with_for_update(skip_locked=True)
    connection.execute(_CHANGE.where(work.c.subject.in_(free)).values(due_at=until), _naming(held))


def note_receipt(connection: Connection, held: Claim, receipt: Values) -> None:
    """Save a receipt on claimed work. The next claim gets it, unless the work fails or is asked for anew."""
    connection.execute(_NOTE, _naming(held) | {"receipt": receipt})


def finish(connection: Connection, held: Claim, now: datetime) -> None:
    """Remove finished work, or make it due if it was asked for again. Raises `LeaseLost` if taken over.

    Call it last in the transaction that holds the work's result, which it fences.
    """
    left = len(held.subjects) - connection.execute(_FINISH, _naming(held)).rowcount
    if left and _change(connection, held, token=None, again=False, attempts=0, due_at=now) < left:
        raise LeaseLost


def reschedule(connection: Connection, held: Claim, due_at: datetime, now: datetime) -> None:
    """Give recurring work its next turn, in place of `finish`. If it was asked for meanwhile, that is now."""
    soon, later = (literal(moment, work.c.due_at.type) for moment in (min(due_at, now), due_at))
    values = {"token": None, "due_at": case((work.c.again, soon), else_=later), "again": False}
    connection.execute(_CHANGE.values(**values, attempts=0, error=None), _naming(held))


def drop_repeats(connection: Connection, held: Claim) -> None:
    """Forget that claimed work was asked for again, where this transaction has seen to it."""
    _change(connection, held, again=False)


def postpone(connection: Connection, held: Claim, until: datetime, reason: str | None = None) -> None:
    """Hand the work back, without counting the attempt."""
    values = {"token": None, "due_at": until, "attempts": work.c.attempts - 1, "error": reason}
    connection.execute(_CHANGE.values(values), _naming(held))


def fail(connection: Connection, held: Claim, now: datetime, error: str) -> None:
    """Try again after 2 s, then four times longer each time; after the last attempt the work is dead."""
    attempts = connection.scalar(select(func.max(work.c.attempts)).where(_HELD), _naming(held)) or 1
    wait = FIRST_RETRY * 4 ** (min(attempts, MOST_ATTEMPTS) - 1) if len(held.subjects) == 1 else timedelta()
    values = {
        "token": None,
        "due_at": now + wait,
        "dead": work.c.attempts >= MOST_ATTEMPTS,
        "error": error,
        "receipt": None,
    }
    connection.execute(_CHANGE.values(values), _naming(held))


def pending(connection: Connection, kind: str, subjects: Collection[int]) -> set[int]:
    """Those of `subjects` whose work is not done yet."""
    return set(connection.scalars(_PENDING, {"its_kind": kind, "subjects": subjects}) if subjects else ())


def by_run(connection: Connection, held: Claim) -> dict[int | None, list[int]]:
    """A claim's subjects, by the run with a journal that asked for them."""
    rows = connection.execute(_ASKERS, _naming(held))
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
    rows = connection.execute(_TAKE_OVER, {"its_kind": kind, "subjects": subjects}) if subjects else ()
    return {row.subject: row.due_at for row in sorted(rows)}


def _naming(held: Claim) -> Values:
    return {"its_kind": held.kind, "subjects": held.subjects, "its_token": held.token}


def _change(connection: Connection, held: Claim, **values: object) -> int:
    """Update the rows that the claim still holds, and return how many they are."""
    return connection.execute(_CHANGE, _naming(held) | values).rowcount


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
    """Make dead work due again, and return how many pieces that was."""
    dead = select(*work.primary_key).where(work.c.dead).with_for_update(skip_locked=True)  # being revived
    revived = work.update().where(tuple_(*work.primary_key).in_(dead))
    return connection.execute(revived.values(dead=False, attempts=0, error=None, due_at=now)).rowcount
