"""The stages that follow a change to a listing, wired together."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from doorstep.alerts.outbox import DELIVER, WAKE, deliveries_due_soon
from doorstep.alerts.page_wait import end_waits, page_wait_stage
from doorstep.alerts.planner import alert_stage
from doorstep.alerts.sender import prepare_delivery, prepare_waking
from doorstep.collect.collector import Collector, is_challenge
from doorstep.collect.mail.stored_links import stored_links_stage
from doorstep.collect.photos import ask_for_photos
from doorstep.erase.stage import erase_stage
from doorstep.history.features import features_stage
from doorstep.installation import Installation
from doorstep.jobs.clock import minding_the_clock
from doorstep.jobs.places import place_moves_stage, place_stage
from doorstep.jobs.runner import run_stages
from doorstep.match.assign import match_stage
from doorstep.net import Transport, open_client
from doorstep.profiles import load_profiles
from doorstep.stage import Stage
from doorstep.store import work
from doorstep.submissions.webhook import describe_submission

T = TypeVar("T")
Report = Callable[[int, int | None], None]  # done, of how many

# A one-shot command stays for work that falls due this soon, such as a first retry.
LINGER = timedelta(seconds=6)


@asynccontextmanager
async def open_collector(
    installation: Installation,
    *,
    trusted: Iterable[str] = (),
    delay: float | None = None,
    transport: Transport | None = None,
) -> AsyncIterator[Collector]:
    profiles = load_profiles(installation.folder / "profiles")
    async with (
        minding_the_clock(installation),
        open_client(
            installation, trusted=trusted, delay=delay, transport=transport, is_challenge=is_challenge
        ) as client,
    ):
        yield Collector(installation, client, profiles)


def alert_stages(collector: Collector) -> list[Stage]:
    """The stages that take a stored change through matching to a sent alert."""
    installation = collector.installation
    return [
        match_stage(installation, then=_after_matching),
        alert_stage(installation),
        page_wait_stage(installation),
        Stage(
            DELIVER,
            partial(prepare_delivery, installation, collector.client, describe_submission),
            workers=8,
            grace=3,
        ),
        Stage(WAKE, partial(prepare_waking, installation), batch=500),
        place_stage(installation),
        features_stage(),
        place_moves_stage(),
        stored_links_stage(collector),
        erase_stage(installation),
    ]


def _after_matching(connection: Connection, installation: Installation, listing_ids: list[int]) -> None:
    ask_for_photos(connection, installation, listing_ids)
    end_waits(connection, listing_ids, installation.now())


async def alongside(
    installation: Installation, stages: Sequence[Stage], task: Awaitable[T], report: Report | None = None
) -> T:
    """Run `stages` during `task`, and afterwards until they have nothing left to do."""
    main = asyncio.ensure_future(task)
    kinds = [stage.kind for stage in stages if stage.kind not in (DELIVER, WAKE)]

    def unsettled(connection: Connection) -> bool:
        lanes = work.unsettled_lanes(connection, kinds, installation.now() + LINGER)
        busy = any(stage.serves(kind, lane) for kind, lane in lanes for stage in stages)
        return busy or deliveries_due_soon(connection, installation.now())

    async def settled() -> bool:
        return main.done() and not await installation.reading(unsettled)

    runner = asyncio.create_task(run_stages(installation, stages, until=settled))
    main.add_done_callback(lambda _: installation.db.wake(kinds[0]))
    try:
        await asyncio.wait([main, runner], return_when=asyncio.FIRST_COMPLETED)
        if main.done():
            main.result()
        most = 0
        while report and not runner.done():
            left = await installation.reading(work.backlog, kinds)
            most = max(most, left)
            report(most - left, most)
            await asyncio.wait([runner], timeout=1)
        await runner
        return main.result()
    finally:
        main.cancel()
        runner.cancel()
        await asyncio.gather(main, runner, return_exceptions=True)


async def settle(installation: Installation, report: Report | None = None) -> None:
    """Finish the matching, and send the alerts, that a command's changes have made due."""
    async with open_collector(installation) as collector:
        await alongside(installation, alert_stages(collector), asyncio.sleep(0), report)
