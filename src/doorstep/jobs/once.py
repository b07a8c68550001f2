"""The commands that do their work and exit: one crawl, one check, or whatever is due."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import Connection

from doorstep.catalog.feeds import Feed, add_feed, find_feeds
from doorstep.catalog.runs import Run
from doorstep.collect.crawl import Reach
from doorstep.collect.landing import Collector
from doorstep.extract.page import source_name
from doorstep.jobs.mail import mailbox_stage
from doorstep.jobs.pipeline import Report, alongside, detail_stages, telling_stages
from doorstep.jobs.records import records_stages
from doorstep.jobs.runner import one_turn_each
from doorstep.jobs.schedule import (
    ONLY,
    OnRun,
    check_stage,
    feed_stages,
    start_schedule,
    take_turn,
)
from doorstep.jobs.stage import Stage, work_now
from doorstep.jobs.upkeep import upkeep_stages
from doorstep.model import UsageError
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.store import work
from doorstep.store.schema.collection import sources


def feeds_for(
    connection: Connection, collector: Collector, targets: Sequence[str], country: str | None
) -> list[Feed]:
    """The feeds for URLs that the operator gave, and all the feeds of the sources that they named."""
    found: list[Feed] = []
    for target in targets:
        if "://" in target:
            read_url(target)
            url, source = clean_url(target), source_name(target, collector.profiles)
            found.append(
                add_feed(connection, url, source, collector.home.now(), trusted=True, country=country)
            )
        elif named := find_feeds(connection, sources.c.name == target):
            found += named
        else:
            raise UsageError(
                f"'{target}' is neither a source with a feed nor a URL that starts with https://."
            )
    return list({feed.id: feed for feed in found}.values())


async def crawl(
    collector: Collector, feeds: Sequence[Feed], reach: Reach, on_run: OnRun, report: Report | None = None
) -> list[Run]:
    """A full sweep of each feed, side by side."""
    home, runs = collector.home, []

    def finished(feed: Feed, run: Run) -> None:
        runs.append(run)
        on_run(feed, run)

    async def sweep(feed: Feed) -> None:
        turn = partial(take_turn, collector, feed=feed, reach=reach, on_run=finished)
        await work_now(home, Stage("sweep", turn, recurring=True), feed.id, feed.lane)

    collector.sources_met.update(feed.source for feed in feeds)
    details = detail_stages(collector, collector.sources_met) if reach.details else []
    await alongside(home, [*telling_stages(collector), *details], asyncio.gather(*map(sweep, feeds)), report)
    return runs


async def check(
    collector: Collector, *, force: bool, everything: bool, report: Callable[[int, int], None]
) -> Run | None:
    """None if the last check is too recent."""
    runs: list[Run] = []
    stage = check_stage(collector, runs.append, force=force, everything=everything, report=report)
    await alongside(collector.home, telling_stages(collector), work_now(collector.home, stage, ONLY))
    return runs[0] if runs else None


async def whatever_is_due(collector: Collector, *, force: bool = False) -> list[tuple[str, Run]]:
    """Each due feed gets one turn. Checks come after, as being seen in a feed saves a listing its check."""
    home, runs = collector.home, list[tuple[str, Run]]()

    async def due() -> None:
        feeds = feed_stages(collector, lambda feed, run: runs.append((feed.source, run)))
        mail = mailbox_stage(collector, listen=False, on_run=lambda name, run: runs.append((name, run)))
        await one_turn_each(home, [*feeds, mail])
        if not runs or any(run.outcome != "offline" for _, run in runs):
            checks = check_stage(collector, lambda run: runs.append(("check", run)), force=force)
            rest = [checks, *upkeep_stages(collector)]
            await home.writing(start_schedule, rest, home.now())
            if force:
                await home.writing(work.enqueue, checks.kind, [ONLY], home.now())
            await one_turn_each(home, rest)

    records = records_stages(collector, lambda name, run: runs.append((name, run)))
    following = [*telling_stages(collector), *detail_stages(collector), *records]
    await alongside(home, following, due())
    return runs
