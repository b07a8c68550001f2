"""The whole schedule, run until it is stopped."""

import asyncio
import logging
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import NamedTuple

from doorstep.alerts.index import search_index
from doorstep.bot.reader import bot_stages
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.details import detail_stages
from doorstep.collect.feeds import Feed
from doorstep.collect.mail.mailboxes import Mailbox
from doorstep.collect.runs import Run
from doorstep.commute.stage import commute_stage
from doorstep.hosted.stages import hosting_stages
from doorstep.installation import Installation
from doorstep.jobs.cluster.broker import Broker
from doorstep.jobs.cluster.queues import announce_due_work
from doorstep.jobs.discovery import discovery_stages
from doorstep.jobs.mail import log_run, mailbox_stage
from doorstep.jobs.pipeline import alert_stages
from doorstep.jobs.reports import summary
from doorstep.jobs.runner import run_stages
from doorstep.jobs.schedule import OnRun, check_stage, feed_stages, start_schedule, upkeep_stages
from doorstep.market.update import market_stages
from doorstep.records.stages import records_stages
from doorstep.stage import Stage
from doorstep.submissions.decisions import gate_stage

log = logging.getLogger(__name__)

_ROUTINE = ("complete", "partial")


class Stages(NamedTuple):
    stages: list[Stage]
    singletons: list[Stage]  # those that recur by themselves, and so are put on the schedule at a start


async def keep_running(
    collector: Collector,
    *,
    feed_lanes: Container[str] | None = None,
    more: Sequence[Stage] = (),
    mailboxes: Sequence[Mailbox] = (),
) -> None:
    """Run the schedule in this process until cancelled. With `feed_lanes`, only those feeds are read."""
    stages, singletons = _with(_tracking_stages(collector, feed_lanes), more)
    mail = mailbox_stage(collector, listen=True, only=mailboxes)
    await _run_here(collector.installation, Stages([*stages, mail], singletons))


async def keep_serving(collector: Collector) -> None:
    """Run a server's work until cancelled: in this process or, with a broker, by announcing it to workers."""
    installation, standing = collector.installation, server_stages(collector)
    if installation.settings.broker_url is None:
        await _run_here(installation, standing)
    else:
        broker = Broker(installation.settings)
        await _start(installation, standing)
        await announce_due_work(installation, broker, standing.stages)


def server_stages(collector: Collector) -> Stages:
    """Every stage of a server. `serve` and `worker` both run this one list."""
    more = [
        *market_stages(collector.installation),
        gate_stage(collector.installation, collector.client),
        *hosting_stages(collector),
        *discovery_stages(collector),
    ]
    stages, singletons = _with(_tracking_stages(collector, None), more)
    return Stages(
        [*stages, *records_stages(collector, log_run), mailbox_stage(collector, listen=True)], singletons
    )


def _tracking_stages(collector: Collector, feed_lanes: Container[str] | None) -> Stages:
    def after_check(run: Run) -> None:
        log.log(logging.INFO if run.counts["checked"] else logging.DEBUG, "%s", summary("check", run))

    recurring = [check_stage(collector, after_check), *upkeep_stages(collector)]
    feeds = feed_stages(collector, _run_logger(), feed_lanes)
    routing = commute_stage(collector.installation, collector.client)
    stages = [*feeds, *detail_stages(collector), *alert_stages(collector), routing, *recurring]
    return _with(Stages(stages, recurring), bot_stages(collector))


def _with(standing: Stages, more: Sequence[Stage]) -> Stages:
    recurring = [stage for stage in more if stage.recurring]
    return Stages([*standing.stages, *more], [*standing.singletons, *recurring])


async def _run_here(installation: Installation, standing: Stages) -> None:
    await _start(installation, standing)
    await installation.reading(search_index, installation)  # now, so that the first alert doesn't wait for it
    await run_stages(installation, standing.stages)


async def _start(installation: Installation, standing: Stages) -> None:
    with suppress(OSError):  # a full disk or a bucket that is down is waited for
        await asyncio.to_thread(installation.raw.claim)
    await installation.writing(start_schedule, standing.singletons, installation.now())


def _run_logger() -> OnRun:
    """A callback that logs each change in how a feed fares, and its first run unless it is a city's site."""
    fared: dict[int, str | None] = {}

    def log_changes(feed: Feed, run: Run) -> None:
        state = "well" if run.outcome in _ROUTINE else run.outcome
        before = fared.get(feed.id, "well" if feed.is_site else None)
        log.log(logging.DEBUG if before == state else logging.INFO, "%s", summary(feed.source, run))
        fared[feed.id] = state

    return log_changes
