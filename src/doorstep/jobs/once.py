"""The commands that do their work and exit: one crawl, one check, or whatever is due."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import Connection

from doorstep.alerts.outbox import DELIVER, WAKE
from doorstep.bot.reader import reader_stage, start_readers
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.details import detail_stages
from doorstep.collect.crawl.feed import Reach
from doorstep.collect.feeds import Feed, add_feed, find_feeds
from doorstep.collect.runs import Run
from doorstep.extract.page.reader import source_name
from doorstep.installation import Installation
from doorstep.jobs.mail import mailbox_stage
from doorstep.jobs.pipeline import Report, alert_stages, alongside, open_collector
from doorstep.jobs.runner import one_turn_each
from doorstep.jobs.schedule import (
    ONLY,
    OnRun,
    check_stage,
    feed_stages,
    start_schedule,
    take_turn,
    upkeep_stages,
)
from doorstep.model import UsageError
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.records.collect.fetch import collect_source
from doorstep.records.collect.sources import RecordSourceRow
from doorstep.records.stages import reading_stages, records_stages, refresh_lists
from doorstep.stage import Stage, work_now
from doorstep.store import work
from doorstep.store.schema.collect import sources


def feeds_for(
    connection: Connection, collector: Collector, targets: Sequence[str | Feed], country: str | None
) -> list[Feed]:
    """The feeds for URLs that the operator gave, and all the feeds of the sources that they named."""
    found: list[Feed] = []
    for target in targets:
        if isinstance(target, Feed):
            found.append(target)
        elif "://" in target:
            read_url(target)
            url, source = clean_url(target), source_name(target, collector.profiles)
            found.append(
                add_feed(connection, url, source, collector.installation.now(), trusted=True, country=country)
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
    """Sweep these feeds side by side, see their alerts through, and return the runs."""
    installation, runs = collector.installation, []

    def finished(feed: Feed, run: Run) -> None:
        runs.append(run)
        on_run(feed, run)

    async def sweep(feed: Feed) -> None:
        turn = partial(take_turn, collector, feed=feed, reach=reach, on_run=finished)
        await work_now(installation, Stage("sweep", turn, recurring=True), feed.id, feed.lane)

    collector.sources_met.update(feed.source for feed in feeds)
    details = detail_stages(collector, collector.sources_met) if reach.details else []
    await alongside(
        installation, [*alert_stages(collector), *details], asyncio.gather(*map(sweep, feeds)), report
    )
    return runs


async def check(
    collector: Collector, *, force: bool, everything: bool, report: Callable[[int, int], None]
) -> Run | None:
    """Check the listings that are due, and send the alerts. None if the last check is too recent."""
    runs: list[Run] = []
    stage = check_stage(collector, runs.append, force=force, everything=everything, report=report)
    await alongside(
        collector.installation, alert_stages(collector), work_now(collector.installation, stage, ONLY)
    )
    return runs[0] if runs else None


async def whatever_is_due(collector: Collector, *, force: bool = False) -> list[tuple[str, Run]]:
    """Do all the work that is due, once.

    Each due feed gets one turn. Checks come after, as being seen in a feed saves a listing its check.
    """
    installation, runs = collector.installation, list[tuple[str, Run]]()

    async def due() -> None:
        feeds = feed_stages(collector, lambda feed, run: runs.append((feed.source, run)))
        mail = mailbox_stage(collector, listen=False, on_run=lambda name, run: runs.append((name, run)))
        await start_readers(installation)
        await one_turn_each(installation, [reader_stage(collector, listen=False), *feeds, mail])
        if not runs or any(run.outcome != "offline" for _, run in runs):
            checks = check_stage(collector, lambda run: runs.append(("check", run)), force=force)
            rest = [checks, *upkeep_stages(collector)]
            await installation.writing(start_schedule, rest, installation.now())
            if force:
                await installation.writing(work.enqueue, checks.kind, [ONLY], installation.now())
            await one_turn_each(installation, rest)

    records = records_stages(collector, lambda name, run: runs.append((name, run)))
    following = [*alert_stages(collector), *detail_stages(collector), *records]
    await alongside(installation, following, due())
    return runs


async def settle_records(installation: Installation, report: Report | None = None) -> None:
    """Finish the reading, matching and alerts that a command has made due."""
    async with open_collector(installation) as collector:
        sending = [stage for stage in alert_stages(collector) if stage.kind in (DELIVER, WAKE)]
        extract, match, _ = reading_stages(installation)
        await alongside(installation, [extract, match], asyncio.sleep(0), report)
        await asyncio.to_thread(refresh_lists, installation)
        await alongside(installation, [match, *sending], asyncio.sleep(0))


async def collect_now(
    installation: Installation, source: RecordSourceRow, *, afresh: bool, delay: float | None
) -> Run:
    async with open_collector(installation, delay=delay) as collector:
        return await collect_source(collector, source, afresh=afresh)
