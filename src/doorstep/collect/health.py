"""How each source and its feeds stand, and whether a run looks like its feed's usual ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.collect.feeds import Feed, find_feeds
from doorstep.collect.runs import Run
from doorstep.model import Listing
from doorstep.store.schema.collect import feeds, runs, sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.work import work

WATCHED_FIELDS = ("price", "title", "area_m2", "bedrooms", "rooms", "address")
MEMORY = timedelta(days=21)  # a change that lasts this long has become the usual
FEW = 5  # under this many listings, any fall may be chance
FAILURES_IN_A_ROW = 3

LATE_AFTER = timedelta(hours=2)  # an hourly cron line has missed a turn by then


def fill_counts(listings: Iterable[Listing]) -> Counter[str]:
    return Counter(
        f"with_{name}" for one in listings for name in WATCHED_FIELDS if getattr(one, name) is not None
    )


def what_is_off(connection: Connection, feed: Feed, run: Run, *, whole: bool) -> str | None:
    """`whole` says that the run went to the last page, so that its count of listings means something."""
    healthy = select(runs.c.counts).where(
        runs.c.feed_id == feed.id,
        runs.c.kind == "sweep",
        runs.c.outcome.in_(("complete", "incomplete")),
        runs.c.started_at > run.started_at - MEMORY,
    )
    usual = [
        Counter(counts) for counts in connection.scalars(healthy.order_by(runs.c.started_at.desc()).limit(5))
    ]
    usual = [counts for counts in usual if counts["listings"]]
    if not usual:
        return None
    seen, usually = run.counts["listings"], median(counts["listings"] for counts in usual)
    if whole and usually >= FEW and seen + run.counts["left_out"] < usually / 3:
        return f"found {seen} listings where it usually has {usually:.0f}"
    for name in WATCHED_FIELDS if min(seen, usually) >= FEW else ():
        now, before = _rate(run.counts, name), median(_rate(counts, name) for counts in usual)
        if before >= 0.5 and now < before / 2:
            return f"read '{name}' in {now:.0%} of listings where it usually does in {before:.0%}"
    return None


def _rate(counts: Mapping[str, int], name: str) -> float:
    return counts.get(f"with_{name}", 0) / counts["listings"]


def others_are_online(connection: Connection, feed: Feed, run: Run) -> bool:
    """Whether other portals have answered since this one last didn't. If so, the fault is its own."""
    earlier = select(runs).where(runs.c.feed_id == feed.id, runs.c.id < run.id).order_by(runs.c.id.desc())
    last = connection.execute(earlier.limit(1)).first()
    if last is None or last.outcome not in ("offline", "failed"):
        return False
    answered = select(runs.c.id).where(
        runs.c.id > last.id,
        runs.c.feed_id.is_not(None),
        runs.c.source_id != feed.source_id,
        runs.c.outcome.in_(("complete", "partial")),
    )
    return connection.execute(answered.limit(1)).first() is not None


def source_news(connection: Connection, feed: Feed) -> str | None:
    """What to tell the operator: once when a source gets into trouble, and once when it recovers."""
    in_use = feeds.c.every_seconds.is_not(None) | (feeds.c.id == feed.id)
    feed_ids = connection.scalars(select(feeds.c.id).filter_by(source_id=feed.source_id).where(in_use)).all()
    trouble = next(filter(None, (_feed_trouble(connection, feed_id) for feed_id in feed_ids)), None)
    told = connection.scalar(select(sources.c.trouble).filter_by(id=feed.source_id))
    connection.execute(sources.update().filter_by(id=feed.source_id).values(trouble=trouble and trouble[0]))
    if bool(told) == bool(trouble):
        return None
    return f"{feed.source} is {trouble[0]}: {trouble[1]}" if trouble else f"{feed.source} has recovered."


def _feed_trouble(connection: Connection, feed_id: int) -> tuple[str, str] | None:
    """A poll reads too little to clear what a sweep found, so each kind speaks for itself."""
    telling = select(runs).where(runs.c.feed_id == feed_id, runs.c.outcome.not_in(("offline", "interrupted")))
    latest = telling.order_by(runs.c.started_at.desc(), runs.c.id.desc())
    recent = connection.execute(latest.limit(FAILURES_IN_A_ROW)).all()
    if len(recent) == FAILURES_IN_A_ROW and all(run.outcome == "failed" for run in recent):
        return "failing", recent[0].message
    answered = latest.where(runs.c.outcome != "failed").limit(1)
    for query in (answered, answered.where(runs.c.kind == "sweep")):
        run = connection.execute(query).first()
        if run and run.outcome in ("blocked", "unhealthy"):
            return run.outcome, run.message
    return None


@dataclass(frozen=True)
class PastRun:
    kind: str
    started_at: datetime
    outcome: str | None  # None while it is unfinished
    message: str | None
    counts: dict[str, int]


@dataclass(frozen=True)
class FeedHealth:
    url: str
    every_seconds: float | None  # None when it is read only on request
    last_run: PastRun | None
    next_at: datetime | None
    stalled: bool  # on the schedule, but nothing is reading it


@dataclass(frozen=True)
class SourceHealth:
    name: str
    kind: str
    health: str  # healthy, waiting, idle, stalled, or its trouble: blocked, unhealthy, failing, offline...
    active: int
    listings: int
    last_run: PastRun | None
    feeds: list[FeedHealth]


def source_health(connection: Connection, now: datetime) -> list[SourceHealth]:
    active = func.count().filter(listings.c.status == "active")
    counted = select(listings.c.source_id, active, func.count()).group_by(listings.c.source_id)
    counts = {source_id: (live, total) for source_id, live, total in connection.execute(counted)}
    all_feeds, standings = find_feeds(connection), []
    for source in connection.execute(select(sources).order_by(sources.c.name)).all():
        feeds = [_feed_standing(connection, feed, now) for feed in all_feeds if feed.source_id == source.id]
        live, total = counts.get(source.id, (0, 0))
        last = last_run(connection, runs.c.source_id == source.id)
        health = _health(source.trouble, feeds)
        standings.append(SourceHealth(source.name, source.kind, health, live, total, last, feeds))
    return standings


def last_run(connection: Connection, *conditions: ColumnElement[bool]) -> PastRun | None:
    query = select(*runs.c["kind", "started_at", "outcome", "message", "counts"]).where(*conditions)
    row = connection.execute(query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(1)).first()
    return PastRun(*row) if row else None


def _feed_standing(connection: Connection, feed: Feed, now: datetime) -> FeedHealth:
    turns = (work.c.kind.in_(("poll", "sweep")), work.c.subject == feed.id, ~work.c.dead)
    next_at = connection.scalar(select(func.min(work.c.due_at)).where(*turns)) if feed.every_seconds else None
    stalled = bool(feed.every_seconds) and (next_at is None or now - next_at > LATE_AFTER)
    last = last_run(connection, runs.c.feed_id == feed.id)
    return FeedHealth(feed.url, feed.every_seconds, last, next_at, stalled)


def _health(trouble: str | None, feeds: list[FeedHealth]) -> str:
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
