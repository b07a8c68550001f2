"""The state of a whole installation, as plain data for the command line and the dashboard."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, case, func, select

from doorstep.alerts.destinations import SHOWN_LABEL, Destination, failing_destinations
from doorstep.collect.health import PastRun, SourceHealth, last_run, source_health
from doorstep.installation import Installation
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.schema.collect import documents, rejects, runs, sources
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.submissions import submissions
from doorstep.store.schema.work import work


@dataclass(frozen=True)
class Checks:
    last_run: PastRun | None
    due: int
    most_per_run: int
    outgrowing: bool  # one run a day no longer gets through what is due


@dataclass(frozen=True)
class Queue:
    kind: str
    due: int
    held_up: int  # to be tried again, after a failure
    dead: int
    error: str | None  # of one of those held up or dead


@dataclass(frozen=True)
class FailedDeliveries:
    destination_id: int
    destination: str  # its label, which holds no secret
    count: int
    error: str | None


@dataclass(frozen=True)
class Storage:
    database: str  # sqlite or postgresql
    database_bytes: int
    documents: int
    raw_bytes: int


@dataclass(frozen=True)
class Status:
    at: datetime
    sources: list[SourceHealth]
    checks: Checks
    queues: list[Queue]  # only those with work that is due, held up or dead
    failing_destinations: list[Destination]
    failed_deliveries: list[FailedDeliveries]
    open_rejects: int
    storage: Storage


def read_status(installation: Installation) -> Status:
    """Gather the state of the sources, checks, queues, deliveries and storage.

    It lists the whole raw store, so call it off the event loop, and not on every request.
    """
    now, raw_bytes = installation.now(), sum(file.size for file in installation.raw.files())
    with installation.db.read() as connection:
        stored = connection.scalar(select(func.count()).select_from(documents)) or 0
        return Status(
            at=now,
            sources=source_health(connection, now),
            checks=_checks(connection, now, installation.settings.checks.most_per_run),
            queues=_queues(connection, now),
            failing_destinations=failing_destinations(connection),
            failed_deliveries=_failed_deliveries(connection),
            open_rejects=connection.scalar(select(func.count()).where(rejects.c.closed_at.is_(None))) or 0,
            storage=Storage(
                connection.dialect.name, _database_bytes(connection, installation), stored, raw_bytes
            ),
        )


def _checks(connection: Connection, now: datetime, most_per_run: int) -> Checks:
    def due_at(moment: datetime) -> int:
        due = (listings.c.status == "active", listings.c.next_check_at <= moment)
        return connection.scalar(select(func.count()).where(*due)) or 0

    last, due = last_run(connection, runs.c.feed_id.is_(None), runs.c.kind == "check"), due_at(now)
    fell_short = bool(last and last.counts.get("checked", 0) >= most_per_run and due_at(last.started_at))
    return Checks(last, due, most_per_run, outgrowing=due > most_per_run or fell_short)


def _queues(connection: Connection, now: datetime) -> list[Queue]:
    due, held_up = ~work.c.dead & (work.c.due_at <= now), ~work.c.dead & work.c.error.is_not(None)
    counts = (func.count().filter(due), func.count().filter(held_up), func.count().filter(work.c.dead))
    query = select(work.c.kind, *counts, func.max(work.c.error)).where(due | held_up | work.c.dead)
    query = query.group_by(work.c.kind).order_by(work.c.kind)
    return [Queue(*row) for row in connection.execute(query)]


def _failed_deliveries(connection: Connection) -> list[FailedDeliveries]:
    whose = (destinations.c.id, SHOWN_LABEL)
    query = select(*whose, func.count(), func.max(deliveries.c.error)).join_from(deliveries, destinations)
    query = query.where(deliveries.c.status == "failed", destinations.c.status != "unsubscribed")
    query = query.where(destinations.c.owner_id.is_not(None))  # a key's failures are shown on its submissions
    return [FailedDeliveries(*row) for row in connection.execute(query.group_by(*whose).order_by(*whose))]


def _database_bytes(connection: Connection, installation: Installation) -> int:
    if path := installation.db.sqlite_path:
        return sum(part.stat().st_size for part in path.parent.glob(f"{path.name}*"))
    return int(connection.scalar(select(func.pg_database_size(func.current_database()))) or 0)


def gauge_queries(now: datetime) -> Iterator[tuple[str, str, Select[*tuple[Any, ...]]]]:
    """Yield each gauge of `/metrics`: its name, its meaning, and a query for its labels and value."""
    for table in (listings, properties, deliveries, submissions):
        yield table.name, f"Stored {table.name}.", select(table.c.status, func.count())
    state = case((work.c.dead, "dead"), (work.c.due_at <= now, "due"), else_="waiting").label("state")
    yield "work", "Rows of the queue.", select(work.c.kind, state, func.count())
    source = sources.c.name.label("source")
    yield "source_trouble", "1 while a source is in trouble.", select(source, func.count(sources.c.trouble))
    good = select(source, func.max(runs.c.ended_at)).join_from(runs, sources)
    good = good.where(runs.c.outcome.in_(("complete", "partial")))
    yield "last_good_run_timestamp_seconds", "When a source's last good run ended.", good
