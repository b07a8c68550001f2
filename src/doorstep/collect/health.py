"""How each source and its feeds stand, and whether a run looks like its feed's usual ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.collect.feeds import Feed, find_feeds, update_feed
from doorstep.collect.runs import Run
from doorstep.collect.troubles import Cause, Trouble
from doorstep.model import Listing
from doorstep.store.schema.collect import feeds, mailboxes, runs, sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.records import record_sources
from doorstep.store.schema.work import work

WATCHED_FIELDS = ("price", "title", "area_m2", "bedrooms", "rooms", "address")
MEMORY = timedelta(days=21)  # a change that lasts this long has become the usual
_IN_WORDS = {"area_m2": "floor area", "bedrooms": "number of bedrooms", "rooms": "number of rooms"}
FEW = 5  # under this many listings, any fall may be chance
FAILURES_IN_A_ROW = 3
_TROUBLED = ("blocked", "unhealthy")

LATE_AFTER = timedelta(hours=2)  # an hourly cron line has missed a turn by then


def fill_counts(listings: Iterable[Listing]) -> Counter[str]:
    return Counter(
        f"with_{name}" for one in listings for name in WATCHED_FIELDS if getattr(one, name) is not None
    )


def what_is_off(connection: Connection, feed: Feed, run: Run, *, whole: bool) -> tuple[Cause, str] | None:
    """How a run falls short of its feed's usual ones, as a cause and a message. None if it does not.

    `whole` says that the run went to the last page, so that its count of listings means something.
    """
    healthy = select(runs.c.counts).where(
        runs.c.feed_id == feed.id,
        runs.c.kind == "sweep",
        runs.c.outcome.in_(("complete", "incomplete")),
        runs.c.started_at > run.started_at - MEMORY,
    )
    # What an earlier reader found is no measure for this one, but a reparse alone mustn't clear a trouble.
    if not connection.scalar(select(feeds.c.trouble).filter_by(id=feed.id)):
        reparsed = select(func.max(runs.c.id)).filter_by(kind="reparse", source_id=feed.source_id)
        healthy = healthy.where(runs.c.id > (connection.scalar(reparsed) or 0))
    usual = [
        Counter(counts) for counts in connection.scalars(healthy.order_by(runs.c.started_at.desc()).limit(5))
    ]
    usual = [counts for counts in usual if counts["listings"]]
    if not usual:
        return None
    seen, usually = run.counts["listings"], median(counts["listings"] for counts in usual)
    if whole and usually >= FEW and seen + run.counts["left_out"] < usually / 3:
        return "fewer", f"{seen} adverts, where there are usually {usually:.0f}"
    for name in WATCHED_FIELDS if min(seen, usually) >= FEW else ():
        now, before = _rate(run.counts, name), median(_rate(counts, name) for counts in usual)
        if before >= 0.5 and now < before / 2:
            fact, read = _IN_WORDS.get(name, name), run.counts[f"with_{name}"] or "none"
            return "redesigned", f"the {fact} could be read in {read} of {seen} adverts, and usually can"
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


def is_offline(connection: Connection) -> bool:
    """Whether the latest reading of any feed found no network."""
    ended = select(runs.c.outcome).where(runs.c.feed_id.is_not(None), runs.c.ended_at.is_not(None))
    return bool(connection.scalar(ended.order_by(runs.c.id.desc()).limit(1)) == "offline")


@dataclass(frozen=True)
class PastRun:
    kind: str
    started_at: datetime
    outcome: str | None  # None while it is unfinished
    message: str | None
    counts: dict[str, int]
    cause: Cause | None
    source: str | None

    def trouble(self, state: str | None = None) -> Trouble:
        return Trouble.of(state or self.outcome or "failed", self.cause, self.message, self.source)


def judge_feeds(connection: Connection, feed: Feed) -> tuple[Trouble | None, bool]:
    """Record a feed's trouble after a run. Return its source's trouble, and whether this feed just broke."""
    was = connection.scalar(select(feeds.c.trouble).filter_by(id=feed.id))
    own = feed_trouble(connection, feed.id)
    if was != (state := own and own.state):
        update_feed(connection, feed, trouble=state)
    others = (feeds.c.source_id == feed.source_id, feeds.c.id != feed.id, feeds.c.trouble.is_not(None))
    # Nothing would read one of these again, so the source's latest run speaks for them.
    connection.execute(feeds.update().where(*others, feeds.c.every_seconds.is_(None)).values(trouble=None))
    troubles = (
        feed_trouble(connection, n) for n in connection.scalars(select(feeds.c.id).where(*others)).all()
    )
    return own or next(filter(None, troubles), None), bool(own and not was)


def feed_trouble(connection: Connection, feed_id: int) -> Trouble | None:
    """The trouble that a feed's latest run found, or a sweep's if that run read too little to clear it."""
    telling = (runs.c.feed_id == feed_id, runs.c.outcome.not_in(("offline", "interrupted")))
    recent = _latest_runs(connection, FAILURES_IN_A_ROW, *telling)
    if len(recent) == FAILURES_IN_A_ROW and all(run.outcome == "failed" for run in recent):
        return recent[0].trouble("failing")
    answered = (*telling, runs.c.outcome != "failed")
    if (last := last_run(connection, *answered)) is None or last.outcome in _TROUBLED:
        return last.trouble() if last else None
    sweeps = _latest_runs(connection, 2, *answered, runs.c.kind == "sweep")
    if (
        not sweeps
        or last.outcome == "complete"
        or last.counts.get("pages", 0) >= sweeps[0].counts.get("pages", 0)
    ):
        return None
    # A block that is over shows in any poll. Only one that sweeps keep meeting lies in wait on a late page.
    keeps_blocking = [run.outcome for run in sweeps] == ["blocked", "blocked"]
    return sweeps[0].trouble() if keeps_blocking or sweeps[0].outcome == "unhealthy" else None


@dataclass(frozen=True)
class FeedHealth:
    url: str
    every_seconds: float | None  # None when it is read only on request
    last_run: PastRun | None
    next_at: datetime | None
    stalled: bool  # on the schedule, but nothing is reading it
    trouble: Trouble | None


@dataclass(frozen=True)
class SourceHealth:
    id: int
    name: str
    kind: str
    health: str  # healthy, waiting, idle, or the state of its trouble
    trouble: Trouble | None
    active: int
    listings: int
    last_run: PastRun | None
    feeds: list[FeedHealth]


def source_health(connection: Connection, now: datetime) -> list[SourceHealth]:
    active = func.count().filter(listings.c.status == "active")
    counted = select(listings.c.source_id, active, func.count()).group_by(listings.c.source_id)
    counts = {source_id: (live, total) for source_id, live, total in connection.execute(counted)}
    followed = set(
        connection.scalars(select(mailboxes.c.source_id).union(select(record_sources.c.source_id)))
    )
    marked = set(connection.scalars(select(feeds.c.id).where(feeds.c.trouble.is_not(None))))
    all_feeds, standings = find_feeds(connection), []
    for source in connection.execute(select(sources).order_by(sources.c.name)).all():
        own = [
            _feed_standing(connection, feed, feed.id in marked, now)
            for feed in all_feeds
            if feed.source_id == source.id
        ]
        if source.id in followed:
            health, trouble = _followed_standing(connection, source.id, source.trouble)
        else:
            health, trouble = _standing_of_feeds(own)
        live, total = counts.get(source.id, (0, 0))
        last = last_run(connection, runs.c.source_id == source.id)
        standings.append(
            SourceHealth(source.id, source.name, source.kind, health, trouble, live, total, last, own)
        )
    return standings


def count_troubled_sources(connection: Connection) -> int:
    return connection.scalar(select(func.count(sources.c.trouble))) or 0


def last_run(connection: Connection, *conditions: ColumnElement[bool]) -> PastRun | None:
    return next(iter(_latest_runs(connection, 1, *conditions)), None)


def _latest_runs(connection: Connection, limit: int, *conditions: ColumnElement[bool]) -> list[PastRun]:
    columns = runs.c["kind", "started_at", "outcome", "message", "counts", "cause"]
    query = select(*columns, sources.c.name.label("source")).outerjoin_from(runs, sources).where(*conditions)
    latest = query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(limit)
    return [PastRun(**row) for row in connection.execute(latest).mappings()]


def _feed_standing(connection: Connection, feed: Feed, is_troubled: bool, now: datetime) -> FeedHealth:
    turns = (work.c.kind.in_(("poll", "sweep")), work.c.subject == feed.id, ~work.c.dead)
    next_at = connection.scalar(select(func.min(work.c.due_at)).where(*turns)) if feed.every_seconds else None
    stalled = bool(feed.every_seconds) and (next_at is None or now - next_at > LATE_AFTER)
    last = last_run(connection, runs.c.feed_id == feed.id)
    trouble = feed_trouble(connection, feed.id) if is_troubled else None
    if stalled:  # whatever it last met, it may be over
        trouble = Trouble.of("stalled")
    elif not trouble and feed.every_seconds and last and last.outcome in ("failed", "offline"):
        trouble = last.trouble()
    return FeedHealth(feed.url, feed.every_seconds, last, next_at, stalled, trouble)


def _standing_of_feeds(standings: list[FeedHealth]) -> tuple[str, Trouble | None]:
    if troubles := [feed.trouble for feed in standings if feed.trouble]:
        worst = min(troubles, key=lambda trouble: trouble.state not in (*_TROUBLED, "failing"))
        return worst.state, worst
    if not (scheduled := [feed for feed in standings if feed.every_seconds]):
        return "idle", None
    return "healthy" if any(feed.last_run for feed in scheduled) else "waiting", None


def _followed_standing(
    connection: Connection, source_id: int, state: str | None
) -> tuple[str, Trouble | None]:
    """The state and the trouble of a mailbox, or of a source of a county's records."""
    fetches = (
        runs.c.source_id == source_id,
        runs.c.kind.in_(("poll", "collect")),
        runs.c.outcome.is_not(None),
    )
    if (last := last_run(connection, *fetches)) is None:
        return "waiting", None
    if last.outcome not in ("blocked", "failed", "offline"):
        return "healthy", None
    trouble = last.trouble(state)
    return trouble.state, trouble
