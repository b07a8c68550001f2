"""The cluster's scheduler. It changes nothing in the database, so any number can run."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic

from doorstep.jobs.cluster.broker import Broker, BrokerUnavailable
from doorstep.jobs.cluster.queues import queue_of
from doorstep.jobs.runner import POLL_SECONDS, when_work_is_committed
from doorstep.jobs.stage import Stage
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.home import Home
from doorstep.store.lanes import lanes_in_want

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.1  # between two rounds, so that a burst of commits is announced once


async def announce_due_work(home: Home, broker: Broker, stages: Sequence[Stage]) -> None:
    """Until cancelled: each second, and at once for the kinds of work that this process commits."""
    by_kind = {stage.kind: stage for stage in stages}
    woken, fresh = asyncio.Event(), set[str]()
    next_poll, outage = 0.0, None

    def wake(kind: str) -> None:
        fresh.add(kind)
        woken.set()

    with when_work_is_committed(home, by_kind, wake):
        while True:
            polling = monotonic() >= next_poll
            wanted = {kind: stage for kind, stage in by_kind.items() if polling or kind in fresh}
            next_poll = monotonic() + POLL_SECONDS if polling else next_poll
            fresh.clear()
            woken.clear()
            try:
                if await asyncio.to_thread(announce, home, broker, wanted) and outage:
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


def announce(home: Home, broker: Broker, stages: Mapping[str, Stage]) -> bool:
    """One round, for each due lane that has room for another worker. Returns whether there was any."""
    with home.db.read() as connection:
        room = {kind: stage.workers for kind, stage in stages.items()}
        lanes = lanes_in_want(connection, room, home.now(), home.settings.schedule.lease)
    by_queue = defaultdict(list)
    for kind, lane in lanes:
        by_queue[queue_of(stages[kind], lane)].append((kind, lane))
    for queue, its_lanes in by_queue.items():
        broker.announce(queue, its_lanes)
    return bool(lanes)
