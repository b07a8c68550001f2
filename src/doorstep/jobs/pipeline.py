"""The stages that follow a change to a listing, wired together."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import DELIVER, WAKE, deliveries_due_soon
from doorstep.alerts.planner import plan_deliveries, value_for_alerts
from doorstep.alerts.sender import prepare_delivery, prepare_waking
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.details import fetch_details
from doorstep.collect.photos import ask_for_photos, fetch_photos
from doorstep.installation import Installation
from doorstep.jobs.clock import minding_the_clock
from doorstep.jobs.runner import run_stages
from doorstep.match.assign import assign_properties
from doorstep.net import Transport, open_client
from doorstep.profiles import load_profiles
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import feed_listings, feeds
from doorstep.store.schema.history import events, listings

T = TypeVar("T")
Prepare = Callable[[work.Claim], Awaitable[Commit]]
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
        open_client(installation, trusted=trusted, delay=delay, transport=transport) as client,
    ):
        yield Collector(installation, client, profiles)


def detail_stages(collector: Collector, sources: Container[str] | None = None) -> list[Stage]:
    workers = collector.installation.settings.network.concurrency
    details = _trusting_feeds(collector, partial(fetch_details, collector))
    photos = _trusting_feeds(collector, partial(fetch_photos, collector.installation, collector.client))
    pages = [Stage(kind, details, workers=workers, lanes=sources) for kind in ("fresh_detail", "detail")]
    return [*pages, Stage("photos", photos, lanes=sources)]


def _trusting_feeds(collector: Collector, fetch: Prepare) -> Prepare:
    """The operator's feed may be on a private address, and another process may be the one that read it."""

    async def prepare(held: work.Claim) -> Commit:
        shown_in = select(feed_listings.c.feed_id).where(feed_listings.c.listing_id.in_(held.subjects))
        trusted = select(feeds.c.url).where(feeds.c.trusted, feeds.c.id.in_(shown_in))
        for url in await collector.installation.reading(lambda connection: connection.scalars(trusted).all()):
            collector.client.trust(url)
        return await fetch(held)

    return prepare


def alert_stages(collector: Collector) -> list[Stage]:
    """From a stored change to a sent alert."""
    installation = collector.installation
    return [
        Stage("match", _at_commit(installation, _match), batch=500),
        Stage("alert", partial(_prepare_alerts, installation), batch=200),
        Stage(DELIVER, partial(prepare_delivery, installation, collector.client), workers=8, grace=3),
        Stage(WAKE, partial(prepare_waking, installation), batch=500),
    ]


def _match(connection: Connection, installation: Installation, listing_ids: list[int]) -> None:
    assign_properties(connection, installation, listing_ids)
    ask_for_photos(connection, installation, listing_ids)


async def _prepare_alerts(installation: Installation, held: work.Claim) -> Commit:
    await installation.writing(_match_for_alerts, installation, held.subjects)
    waiting = await asyncio.to_thread(value_for_alerts, installation, held.subjects)

    def commit(connection: Connection) -> None:
        ready = sorted(set(held.subjects) - set(waiting))
        _match_for_alerts(connection, installation, ready)  # a detail page may have landed meanwhile
        plan_deliveries(connection, installation, ready)
        work.enqueue(connection, held.kind, waiting, installation.now())

    return commit


def _match_for_alerts(connection: Connection, installation: Installation, event_ids: list[int]) -> None:
    """Here and now, so that an alert never queues behind a bulk import."""
    lock_catalog(connection)
    listing_ids = set(connection.scalars(select(events.c.listing_id).where(events.c.id.in_(event_ids))))
    unmatched = select(listings.c.id).where(listings.c.id.in_(listing_ids), listings.c.property_id.is_(None))
    waiting = {*work.take_over(connection, "match", listing_ids), *connection.scalars(unmatched)}
    if waiting:
        _match(connection, installation, sorted(waiting))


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


def _at_commit(
    installation: Installation, change: Callable[[Connection, Installation, list[int]], object]
) -> Callable[[work.Claim], Awaitable[Commit]]:
    """A stage that needs nothing but the database."""

    async def prepare(held: work.Claim) -> Commit:
        return lambda connection: change(connection, installation, held.subjects)

    return prepare
