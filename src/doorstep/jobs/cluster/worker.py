"""A worker: it drains the lanes that it hears of, all on one event loop and with one client."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Thread
from time import monotonic

from doorstep.alerts.index import search_index
from doorstep.collect.collector import Collector
from doorstep.installation import Installation
from doorstep.jobs.cluster.broker import Broker
from doorstep.jobs.cluster.queues import announce_due_work
from doorstep.jobs.runner import Slot
from doorstep.jobs.schedule import start_schedule
from doorstep.jobs.server import server_stages
from doorstep.model import DoorstepError
from doorstep.stage import Stage, work_once
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.work import claims_in

log = logging.getLogger(__name__)

THREADS = 12  # fewer than the pool has connections, so that one is free to renew leases
SHIFT_SECONDS = 30  # then a backlog is announced anew, and so reaches workers that have started since


async def work_queues(collector: Collector, queues: Sequence[str], on_ready: Callable[[], object]) -> None:
    """Run a cluster worker on these queues until it is cancelled, and then hand its claims back."""
    installation, loop = collector.installation, asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(THREADS))
    broker, (stages, singletons) = Broker(installation.settings), server_stages(collector)
    await installation.writing(start_schedule, singletons, installation.now())
    if "match" in queues:
        await installation.reading(search_index, installation)
    by_kind = {stage.kind: stage for stage in stages}
    running: dict[Slot, asyncio.Task[None]] = {}
    stopping = False

    def join(kind: str, lane: str) -> None:
        if not stopping and (stage := by_kind.get(kind)):  # a newer release may know other kinds
            for slot in {(kind, lane, n) for n in range(stage.workers)} - running.keys():
                running[slot] = asyncio.create_task(drain(slot, stage, lane))

    async def drain(slot: Slot, stage: Stage, lane: str) -> None:
        try:
            await _work_a_shift(installation, stage, lane)
        finally:
            del running[slot]

    def heard(kind: str, lane: str) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(join, kind, lane)

    with broker.listening(queues, heard) as listener:
        on_ready()
        duties = [
            asyncio.create_task(announce_due_work(installation, broker, stages)),
            asyncio.create_task(_watch_over(listener)),
        ]
        try:
            await asyncio.gather(*duties)
        finally:
            stopping = True
            tasks = [*duties, *running.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _work_a_shift(installation: Installation, stage: Stage, lane: str) -> None:
    """Work on one lane until it is empty or the shift ends.

    `stage.workers` holds for the cluster as a whole: more would only queue for the lane's host.
    """
    ends_at, lease = monotonic() + SHIFT_SECONDS, installation.settings.schedule.lease
    try:
        while (
            await installation.reading(claims_in, stage.kind, lane, installation.now(), lease) < stage.workers
        ):
            if not await work_once(installation, stage, lane):
                return
            if monotonic() > ends_at:
                installation.db.wake(stage.kind)
                return
    except DatabaseUnavailable as error:
        log.debug("%s work waits for its lease to end. %s", stage.kind, error)
    except OSError as error:
        log.warning("%s work waits: %s", stage.kind, error.strerror or error)
    except Exception as error:
        log.warning("A %s could not be claimed or handed back: %s", stage.kind, type(error).__name__)
        log.debug("Traceback:", exc_info=True)


async def _watch_over(listener: Thread) -> None:
    """Raise once the broker's listener has died, so that the worker exits and is started again."""
    while listener.is_alive():
        await asyncio.sleep(1)
    raise DoorstepError("The worker has stopped listening to the broker. Check DOORSTEP_BROKER_URL.")
