"""Fetch the page behind a card that is new or has changed."""

from collections.abc import Awaitable, Callable, Container
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.arrivals import weigh_own_date
from doorstep.collect.crawl.check_results import CheckResult, ask, keep_live
from doorstep.collect.documents import keep_document
from doorstep.collect.photos import fetch_photos
from doorstep.collect.upgrade import reread_after_upgrade
from doorstep.history.events import announce_again
from doorstep.history.listings import listing_rows
from doorstep.history.removals import remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.net import Paused, Unreachable
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.batches import update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import feed_listings, feeds
from doorstep.store.schema.history import listings

REFUSALS_BEFORE_REST = 5
REST = timedelta(minutes=30)

Prepare = Callable[[work.Claim], Awaitable[Commit]]


def detail_stages(collector: Collector, sources: Container[str] | None = None) -> list[Stage]:
    workers = collector.installation.settings.network.concurrency
    details = _trusting_feeds(collector, partial(fetch_details, collector))
    photos = _trusting_feeds(collector, partial(fetch_photos, collector.installation, collector.client))
    return [Stage("detail", details, workers=workers, lanes=sources), Stage("photos", photos, lanes=sources)]


def _trusting_feeds(collector: Collector, fetch: Prepare) -> Prepare:
    """The operator's feed may be on a private address, and another process may be the one that read it."""

    async def prepare(held: work.Claim) -> Commit:
        shown_in = select(feed_listings.c.feed_id).where(feed_listings.c.listing_id.in_(held.subjects))
        trusted = select(feeds.c.url).where(feeds.c.trusted, feeds.c.id.in_(shown_in))
        for url in await collector.installation.reading(lambda connection: connection.scalars(trusted).all()):
            collector.client.trust(url)
        return await fetch(held)

    return prepare


async def fetch_details(collector: Collector, held: work.Claim) -> Callable[[Connection], None]:
    """An alert is waiting on work that is news. Any other is silent."""
    installation, fresh = collector.installation, held.priority == work.NEWS
    [row] = await installation.reading(listing_rows, held.subjects)
    await reread_after_upgrade(collector, row["source"])
    refusals = collector.refusals.setdefault(row["source"], [])
    if len(refusals) >= REFUSALS_BEFORE_REST and installation.now() < refusals[-1] + REST:
        raise work.Later(refusals[-1] + REST, "the portal keeps refusing its detail pages")
    verdict = await ask(collector, row, urgent=fresh, behind_card=True)
    refusals[:] = (
        [*refusals[-REFUSALS_BEFORE_REST:], installation.now()]
        if verdict.host_failed and not verdict.error
        else []
    )
    if isinstance(verdict.error, Paused):
        raise work.Later(verdict.error.until, str(verdict.error))
    if isinstance(verdict.error, Unreachable):
        if verdict.error.offline:
            raise work.Later(
                installation.now() + installation.settings.schedule.offline_retry, str(verdict.error)
            )
        raise verdict.error
    sighting = Sighting(via="detail", at=installation.now(), silent=not fresh)
    return lambda connection: _keep(connection, installation, row, verdict, sighting)


def _keep(
    connection: Connection,
    installation: Installation,
    row: ListingRow,
    verdict: CheckResult,
    sighting: Sighting,
) -> None:
    lock_catalog(connection)
    if verdict.document:
        keep_document(connection, verdict.document, sighting.at)
    if verdict.live:
        keep_live(connection, installation, [(row, verdict.live)], sighting)
        weigh_own_date(connection, installation, row, verdict.live)
        return
    if verdict.gone and verdict.spelt_out:
        remove_listings(connection, installation, {row["id"]: verdict.gone}, sighting)
    elif not verdict.host_failed:  # otherwise it is asked for again when its card is next seen
        # A bare 404 behind a live card may be the portal's fault. A health check will make sure.
        sooner = {"next_check_at": sighting.at} if verdict.gone else {}
        update_rows(connection, listings, {row["id"]: {"checked_at": sighting.at} | sooner})
    announce_again(connection, installation, [row["id"]])
