"""One crawl, check or import, with its counts and its outcome."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from doorstep.store.batches import insert_rows
from doorstep.store.home import Home
from doorstep.store.schema.collection import runs

Outcome = Literal[
    "complete",  # everything that there was to read
    "partial",  # stopped on purpose: at a page limit, or at the first page with nothing new
    "incomplete",  # fell short of the portal's own total, or lost a page on the way
    "unhealthy",  # far under the source's usual counts or fill rates
    "blocked",
    "failed",
    "offline",
    "interrupted",
]


@dataclass
class Run:
    id: int
    kind: str
    started_at: datetime
    counts: Counter[str] = field(default_factory=Counter)
    outcome: Outcome | None = None
    message: str | None = None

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
    }
    connection.execute(runs.update().filter_by(id=run.id).values(values))


@contextmanager
def ending(home: Home, run: Run) -> Iterator[None]:
    """Ends the run with the block, as complete, interrupted or failed."""
    outcome: Outcome = "failed"
    try:
        yield
        outcome = "complete"
    except KeyboardInterrupt:
        outcome = "interrupted"
        raise
    finally:
        with home.db.write() as connection:
            end_run(connection, run, home.now(), outcome)
