"""How each source and its feeds stand, as plain data."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.catalog.feeds import Feed, find_feeds
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import runs, sources
from doorstep.store.schema.work import work

LATE_AFTER = timedelta(hours=2)  # an hourly cron line has missed a turn by then


@dataclass(frozen=True)
class PastRun:
    kind: str
    started_at: datetime
    outcome: str | None  # None while it is unfinished
    message: str | None
    counts: dict[str, int]


@dataclass(frozen=True)
class FeedStanding:
    url: str
    every_seconds: float | None  # None when it is read only on request
    last_run: PastRun | None
    next_at: datetime | None
    stalled: bool  # on the schedule, but nothing is reading it


@dataclass(frozen=True)
class SourceStanding:
    name: str
    kind: str
    health: str  # healthy, waiting, idle, stalled, or its trouble: blocked, unhealthy, failing, offline...
    active: int
    listings: int
    last_run: PastRun | None
    feeds: list[FeedStanding]


def source_standings(connection: Connection, now: datetime) -> list[SourceStanding]:
    active = func.count().filter(listings.c.status == "active")
    counted = select(listings.c.source_id, active, func.count()).group_by(listings.c.source_id)
    counts = {source_id: (live, total) for source_id, live, total in connection.execute(counted)}
    all_feeds, standings = find_feeds(connection), []
    for source in connection.execute(select(sources).order_by(sources.c.name)).all():
        feeds = [_feed_standing(connection, feed, now) for feed in all_feeds if feed.source_id == source.id]
        live, total = counts.get(source.id, (0, 0))
        last = last_run(connection, runs.c.source_id == source.id)
        health = _health(source.trouble, feeds)
        standings.append(SourceStanding(source.name, source.kind, health, live, total, last, feeds))
    return standings


def last_run(connection: Connection, *conditions: ColumnElement[bool]) -> PastRun | None:
    query = select(*runs.c["kind", "started_at", "outcome", "message", "counts"]).where(*conditions)
    row = connection.execute(query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(1)).first()
    return PastRun(*row) if row else None


def _feed_standing(connection: Connection, feed: Feed, now: datetime) -> FeedStanding:
    turns = (work.c.kind.in_(("poll", "sweep")), work.c.subject == feed.id, ~work.c.dead)
    next_at = connection.scalar(select(func.min(work.c.due_at)).where(*turns)) if feed.every_seconds else None
    stalled = bool(feed.every_seconds) and (next_at is None or now - next_at > LATE_AFTER)
    last = last_run(connection, runs.c.feed_id == feed.id)
    return FeedStanding(feed.url, feed.every_seconds, last, next_at, stalled)


def _health(trouble: str | None, feeds: list[FeedStanding]) -> str:
    scheduled = [feed for feed in feeds if feed.every_seconds]
    outcomes = [feed.last_run.outcome for feed in scheduled if feed.last_run]
    if trouble:
        return trouble
    if not scheduled:
        return "idle"
    if any(feed.stalled for feed in scheduled):
        return "stalled"
    if not outcomes:
        return "waiting"
    return next((outcome for outcome in ("failed", "offline") if outcome in outcomes), "healthy")
