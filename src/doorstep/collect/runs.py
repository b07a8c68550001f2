"""Each crawl, check or import, with its counts and its outcome."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypedDict

from sqlalchemy import Connection, func, select

from doorstep.collect.troubles import Cause
from doorstep.installation import Installation
from doorstep.model.errors import NotFound
from doorstep.store.batches import insert_rows
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.database import writing_for
from doorstep.store.journal import start_journal
from doorstep.store.rows import fetch_one
from doorstep.store.schema.collect import runs, sources
from doorstep.store.schema.history import listings

Outcome = Literal[
    "complete",  # everything that there was to read
    "partial",  # stopped on purpose: at a page limit, or at the first page with nothing new
    "incomplete",  # fell short of the portal's own total, or lost a page on the way
    "unhealthy",  # far under the source's usual counts or fill rates
    "blocked",
    "failed",
    "offline",
    "interrupted",
    "undone",
]

VISIT = "visit"  # the kind of run that holds a day of pages from the browser extension

_RUNS = select(runs, sources.c.name.label("source")).outerjoin_from(runs, sources)


class SourceRow(TypedDict):
    id: int
    name: str
    kind: str
    country: str | None
    trouble: str | None


class RunRow(TypedDict):
    id: int
    kind: str
    source: str | None
    started_at: datetime
    ended_at: datetime | None
    outcome: Outcome | None
    message: str | None
    counts: dict[str, int]


@dataclass
class Run:
    id: int
    kind: str
    started_at: datetime
    counts: Counter[str] = field(default_factory=Counter)
    outcome: Outcome | None = None
    message: str | None = None
    cause: Cause | None = None  # of the last thing that went wrong

    @property
    def failed(self) -> bool:
        return self.outcome in ("blocked", "failed", "offline")


def start_run(connection: Connection, kind: str, now: datetime, **columns: object) -> Run:
    [run_id] = insert_rows(connection, runs, [{"kind": kind, "started_at": now, "counts": {}, **columns}])
    return Run(run_id, kind, now)


def save_progress(connection: Connection, run: Run, progress: object = None) -> None:
    connection.execute(runs.update().filter_by(id=run.id).values(counts=+run.counts, progress=progress))


def end_run(
    connection: Connection, run: Run, now: datetime, outcome: Outcome, message: str | None = None
) -> None:
    run.outcome, run.message = outcome, message
    values = {
        "counts": +run.counts,
        "progress": None,
        "ended_at": now,
        "outcome": outcome,
        "message": message,
        "cause": run.cause,
    }
    standing = runs.c.outcome.is_distinct_from("undone")
    connection.execute(runs.update().where(runs.c.id == run.id, standing).values(values))


@contextmanager
def ending(installation: Installation, run: Run) -> Iterator[None]:
    """Ends the run with the block, as complete, interrupted or failed."""
    outcome: Outcome = "failed"
    try:
        yield
        outcome = "complete"
    except KeyboardInterrupt:
        outcome = "interrupted"
        raise
    finally:
        with installation.db.write() as connection:
            end_run(connection, run, installation.now(), outcome)


@contextmanager
def undoable(installation: Installation, run: Run) -> Iterator[None]:
    """End the run with the block, as `ending` does, and journal what the block stores so it can be undone."""
    with ending(installation, run):
        with installation.db.write() as connection:
            start_journal(connection, run.id)
        with writing_for(run.id):
            yield


def list_sources(
    connection: Connection, cursor: str | None = None, limit: int = 100
) -> ResultPage[SourceRow]:
    """A page of sources, each with how many `listings` it has brought, and its `last_run_at`."""
    count = select(func.count()).where(listings.c.source_id == sources.c.id).scalar_subquery()
    last = select(func.max(runs.c.started_at)).where(runs.c.source_id == sources.c.id).scalar_subquery()
    query = select(sources, count.label("listings"), last.label("last_run_at"))
    return newest_rows(connection, SourceRow, query, sources.c.id, cursor, limit)


def list_runs(
    connection: Connection,
    *,
    source: str | None = None,
    outcome: str | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[RunRow]:
    query = _RUNS.where(sources.c.name == source) if source else _RUNS
    return newest_rows(
        connection,
        RunRow,
        query.where(runs.c.outcome == outcome) if outcome else query,
        runs.c.id,
        cursor,
        limit,
    )


def get_run(connection: Connection, run_id: int) -> RunRow:
    if (row := fetch_one(connection, RunRow, _RUNS.where(runs.c.id == run_id))) is None:
        raise NotFound(f"There is no run {run_id}.")
    return row


OnSourceRun = Callable[[str, Run], object]  # told a source's name and its finished run
