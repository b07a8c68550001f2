"""The cluster's queues, and the scheduler that announces due work on them.

The scheduler changes nothing in the database, so any number can run.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from time import monotonic

from doorstep.alerts.bots import READ_BOT
from doorstep.alerts.outbox import DELIVER
from doorstep.channels.registry import CHANNELS
from doorstep.collect.mail.mailboxes import READ_MAIL
from doorstep.commute.saved import ROUTE
from doorstep.installation import Installation
from doorstep.jobs.cluster.broker import Broker, BrokerUnavailable
from doorstep.jobs.discovery import GATHER, TRY_SITE
from doorstep.jobs.runner import POLL_SECONDS, when_work_is_committed
from doorstep.model import UsageError
from doorstep.records import counties
from doorstep.stage import Stage
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.users import REFRESH
from doorstep.store.work import lanes_in_want

QUEUES = ("collect", "extract", "match", "upkeep", *CHANNELS)

_COLLECTING = ("poll", "sweep", "check", "detail", "photos", "geocode")
_BY_KIND = {
    **dict.fromkeys((*_COLLECTING, counties.COLLECT, READ_MAIL, GATHER, TRY_SITE), "collect"),
    counties.EXTRACT: "extract",
    READ_BOT: "telegram",
    REFRESH: "upkeep",
    ROUTE: "upkeep",
}

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.1  # between two rounds, so that a burst of commits is announced once


def queue_of(stage: Stage, lane: str) -> str:
    if stage.kind == DELIVER:
        return lane.partition(" ")[0]  # the channel, also of its lane for retries
    return _BY_KIND.get(stage.kind, "upkeep" if stage.recurring else "match")


def choose_queues(given: Iterable[str]) -> list[str]:
    """Read queues' names, separated by commas or spaces. With no names, every queue is chosen."""
    names = " ".join(given).replace(",", " ").lower().split()
    for name in names:
        if name not in (*QUEUES, "alerts"):
            raise UsageError(f"There is no queue '{name}'. Choose from {', '.join(QUEUES)}, or alerts.")
    wanted = {*names, *(CHANNELS if "alerts" in names else ())}
    return [queue for queue in QUEUES if queue in wanted or not names]


async def announce_due_work(installation: Installation, broker: Broker, stages: Sequence[Stage]) -> None:
    """Tell the broker of due work until cancelled.

    It does so each second, and at once for the kinds of work that this process commits.
    """
    by_kind = {stage.kind: stage for stage in stages}
    woken, fresh = asyncio.Event(), set[str]()
    next_poll, outage = 0.0, None

    def wake(kind: str) -> None:
        fresh.add(kind)
        woken.set()

    with when_work_is_committed(installation, by_kind, wake):
        while True:
            polling = monotonic() >= next_poll
            wanted = {kind: stage for kind, stage in by_kind.items() if polling or kind in fresh}
            next_poll = monotonic() + POLL_SECONDS if polling else next_poll
            fresh.clear()
            woken.clear()
            try:
                if await asyncio.to_thread(announce, installation, broker, wanted) and outage:
                    log.info("Work is being announced again.")
                    outage = None
            except (BrokerUnavailable, DatabaseUnavailable) as error:
                if outage != str(error):
                    log.warning("%s. Waiting for it.", outage := str(error))
                await asyncio.sleep(POLL_SECONDS)
            await asyncio.sleep(GATHER_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(next_poll - monotonic()):
                    await woken.wait()


def announce(installation: Installation, broker: Broker, stages: Mapping[str, Stage]) -> bool:
    """Tell the broker of each due lane that has room for another worker. Returns whether there was any."""
    with installation.db.read() as connection:
        room = {kind: stage.workers for kind, stage in stages.items()}
        lanes = lanes_in_want(connection, room, installation.now(), installation.settings.schedule.lease)
    by_queue = defaultdict(list)
    for kind, lane in lanes:
        by_queue[queue_of(stages[kind], lane)].append((kind, lane))
    for queue, its_lanes in by_queue.items():
        broker.announce(queue, its_lanes)
    return bool(lanes)
