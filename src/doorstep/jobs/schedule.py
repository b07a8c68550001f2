"""When feeds are read and listings checked. Each is a work row that recurs.

A turn is counted from the one before, so time lost to sleep is made up once, not once a slot.
"""

import asyncio
from collections.abc import Callable, Container, Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from doorstep.alerts.monthly_reports import reports_stage
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.checks import check_listings
from doorstep.collect.crawl.feed import Reach, read_feed
from doorstep.collect.feeds import Feed, find_feeds
from doorstep.collect.geocoder import geocode_pending
from doorstep.collect.pace import review_pace
from doorstep.collect.runs import Run
from doorstep.installation import Installation
from doorstep.jobs.clock import settled_time
from doorstep.jobs.prune import prune
from doorstep.jobs.reports import after_check, after_crawl
from doorstep.stage import Commit, Stage, recurring_stage
from doorstep.store import work
from doorstep.store.schema.collect import feeds, runs

CHECK_EVERY = timedelta(hours=22)  # under a day, so that a daily cron line never just misses it
AFTER_TROUBLE = timedelta(hours=1)
AFTER_A_REFUSAL = timedelta(minutes=15)
MOST_PAGES_OF_A_SITE = 25  # a national chain has an office in every city
ONLY = 0  # the subject of work that there is one of

OnRun = Callable[[Feed, Run], object]


def feed_stages(collector: Collector, on_run: OnRun, lanes: Container[str] | None = None) -> list[Stage]:
    """The stages that poll and sweep feeds.

    Polls and sweeps are apart, so that a long sweep never holds up the news.
    """

    async def prepare(held: work.Claim) -> Commit:
        installation = collector.installation
        found = await installation.reading(
            find_feeds, feeds.c.id == held.subjects[0], feeds.c.every_seconds.is_not(None)
        )
        if not found or (held.kind == "poll" and not found[0].primed_at):
            return lambda connection: None  # the first sweep starts the polls
        every = timedelta(seconds=found[0].every_seconds or 0)
        if held.kind == "poll" and await installation.reading(
            _sweep_is_starting, found[0], installation.now(), every
        ):
            return lambda connection: installation.now() + every
        most = installation.settings.schedule.max_pages
        most = min(most, MOST_PAGES_OF_A_SITE) if found[0].is_site else most
        reach = Reach(max_pages=most, details=found[0].details)
        return await take_turn(collector, held, found[0], reach, on_run)

    return [Stage(kind, prepare, recurring=True, lanes=lanes) for kind in ("poll", "sweep")]


def _sweep_is_starting(connection: Connection, feed: Feed, now: datetime, every: timedelta) -> bool:
    """Whether a sweep of the feed is due or has just begun, so that a poll can be skipped.

    After sleep both are due, and the sweep reads the pages that the poll would.
    """
    latest = select(runs).filter_by(feed_id=feed.id, kind="sweep").order_by(runs.c.id.desc())
    last = connection.execute(latest.limit(1)).first()
    if last and last.ended_at is None:
        return bool(now - last.started_at < every / 2)
    return ("sweep", feed.lane) in work.unsettled_lanes(connection, ["sweep"], now)


async def take_turn(
    collector: Collector, held: work.Claim, feed: Feed, reach: Reach, on_run: OnRun
) -> Commit:
    installation = collector.installation
    run = await read_feed(collector, held, feed, reach)
    feed = await installation.writing(_after_turn, installation, feed, run)
    on_run(feed, run)
    if feed.every_seconds and run.counts["pages"] > 1 and not (feed.newest_first or feed.is_site):
        collector.warn_once(
            f"{feed.url} {'is not' if feed.newest_first is False else 'may not be'} sorted newest first, "
            "so each poll reads several pages. Sort by newest on the portal, and use that URL."
        )
    return lambda connection: feed.every_seconds and next_turn(installation, feed, run, run.kind)


def _after_turn(connection: Connection, installation: Installation, feed: Feed, run: Run) -> Feed:
    [feed] = find_feeds(connection, feeds.c.id == feed.id) or [feed]
    after_crawl(connection, installation, feed, run)
    if run.counts["new"] or (run.kind == "sweep" and run.outcome not in ("failed", "offline")):
        feed = review_pace(connection, feed, installation.now())
    starts_polls = feed.every_seconds and feed.primed_at and run.kind == "sweep"
    if starts_polls and not work.is_claimed(connection, "poll", feed.id, installation.now()):
        work.enqueue(
            connection, "poll", [feed.id], next_turn(installation, feed, run, "poll"), lane=feed.lane
        )
    return feed


def next_turn(installation: Installation, feed: Feed, run: Run, kind: str) -> datetime:
    schedule, every = installation.settings.schedule, timedelta(seconds=feed.every_seconds or 0)
    sweeps = max(schedule.sweep_every, every)
    if run.outcome == "offline":
        wait = min(every, schedule.offline_retry)
    elif kind == "sweep" and feed.primed_at:
        wait = min(sweeps, AFTER_TROUBLE) if run.outcome in ("blocked", "failed", "unhealthy") else sweeps
    elif run.outcome == "blocked":
        wait = min(every * 4, max(every, AFTER_A_REFUSAL))  # knocking harder gets an address banned
    else:
        wait = every if feed.primed_at else min(every, AFTER_TROUBLE)
    started_at = min(run.started_at, installation.now())  # the clock may have been put back since
    # A little early, so that an hourly feed is due at an hourly cron line's next start.
    return max(started_at + wait * 0.98, installation.now() + wait / 2)


def check_stage(
    collector: Collector,
    on_run: Callable[[Run], object],
    *,
    force: bool = False,
    everything: bool = False,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Stage:
    installation = collector.installation

    async def prepare(held: work.Claim) -> Commit:
        last = await installation.reading(last_good_check)
        if last and not force and timedelta() <= installation.now() - last < CHECK_EVERY:
            return lambda connection: last + CHECK_EVERY
        run = await check_listings(collector, held, everything=everything, report=report)
        await installation.writing(after_check, installation, run)
        on_run(run)
        return lambda connection: installation.now() + AFTER_TROUBLE  # after a good run, that turn is skipped

    return Stage("check", prepare, recurring=True)


def last_good_check(connection: Connection) -> datetime | None:
    good = select(func.max(runs.c.started_at)).where(
        runs.c.feed_id.is_(None), runs.c.kind == "check", runs.c.outcome.in_(("complete", "incomplete"))
    )
    started: datetime | None = connection.scalar(good)
    return started


def start_schedule(connection: Connection, stages: Iterable[Stage], now: datetime) -> None:
    """Put recurring jobs on the schedule. One that is already there keeps its turn."""
    for stage in stages:
        work.ensure(connection, stage.kind, ONLY, now)


def upkeep_stages(collector: Collector) -> list[Stage]:
    """The recurring background stages: pruning, monthly reports and, if it is set up, geocoding."""
    installation = collector.installation

    async def geocode() -> timedelta:
        await geocode_pending(installation, collector.client)
        return timedelta(minutes=1)

    async def tidy() -> timedelta:
        as_of = await installation.reading(settled_time, installation.now())
        await asyncio.to_thread(prune, installation, as_of=as_of)
        return timedelta(hours=22)

    stages = [recurring_stage(installation, "prune", tidy), reports_stage(installation)]
    if installation.settings.geocoder.service:
        stages.append(recurring_stage(installation, "geocode", geocode))
    return stages
