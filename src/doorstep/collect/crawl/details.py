"""Fetch the page behind a card that is new or has changed."""

from collections.abc import Awaitable, Callable, Container, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.arrivals import weigh_own_dates
from doorstep.collect.crawl.check_results import CheckResult, ask, keep_live
from doorstep.collect.documents import keep_documents
from doorstep.collect.photos import fetch_photos
from doorstep.collect.upgrade import reread_after_upgrade
from doorstep.history.events import announce_again
from doorstep.history.intake import identity
from doorstep.history.listings import listing_rows
from doorstep.history.removals import remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.net import Paused, Unreachable
from doorstep.stage import Stage, grouped_stage
from doorstep.store import work
from doorstep.store.batches import Values, update_rows
from doorstep.store.bulk import among
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import feed_listings, feeds
from doorstep.store.schema.history import listings

REFUSALS_BEFORE_REST = 5
REST = timedelta(minutes=30)

T = TypeVar("T")
Fetch = Callable[[work.Claim], Awaitable[T]]

_TRUSTED = (
    select(feeds.c.url).join(feed_listings).where(feeds.c.trusted, among(feed_listings.c.listing_id, "ids"))
)


class DetailPage(NamedTuple):
    row: ListingRow
    verdict: CheckResult
    sighting: Sighting


def detail_stages(collector: Collector, sources: Container[str] | None = None) -> list[Stage]:
    installation = collector.installation
    details = _trusting_feeds(collector, partial(fetch_details, collector))
    photos = _trusting_feeds(collector, partial(fetch_photos, installation, collector.client))
    keep, workers = partial(_keep, installation=installation), installation.settings.network.concurrency
    return [
        grouped_stage(installation, "detail", details, keep, _receipt, workers=workers, lanes=sources),
        Stage("photos", photos, lanes=sources),
    ]


def _trusting_feeds(collector: Collector, fetch: Fetch[T]) -> Fetch[T]:
    """Wrap `fetch` so that the client first trusts the operator's feeds that showed the claimed listings.

    Such a feed may be on a private address, and another process may be the one that read it.
    """

    async def prepare(held: work.Claim) -> T:
        wanted = {"ids": held.subjects}
        for url in await collector.installation.reading(lambda db: db.scalars(_TRUSTED, wanted).all()):
            collector.client.trust(url)
        return await fetch(held)

    return prepare


async def fetch_details(collector: Collector, held: work.Claim) -> DetailPage:
    """Fetch a listing's own page. What it says can alert only if the work was claimed as news."""
    installation, fresh = collector.installation, held.priority == work.NEWS
    [row] = await installation.reading(listing_rows, held.subjects)
    await reread_after_upgrade(collector, row["source"])
    refusals = collector.refusals.setdefault(row["source"], [])
    if len(refusals) >= REFUSALS_BEFORE_REST and installation.now() < refusals[-1] + REST:
        raise work.Later(refusals[-1] + REST, "the portal keeps refusing its detail pages")
    landed = held.receipt and held.receipt["document"]
    verdict = await ask(collector, row, urgent=fresh, behind_card=True, landed=landed)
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
    at = installation.now()
    if held.receipt and verdict.document == landed:
        at = min(at, datetime.fromisoformat(held.receipt["at"]))
    return DetailPage(row, verdict, Sighting(via="detail", at=at, silent=not fresh))


def _receipt(page: DetailPage) -> Values | None:
    return page.verdict.document and {"document": page.verdict.document, "at": page.sighting.at.isoformat()}


def _keep(connection: Connection, pages: Sequence[DetailPage], installation: Installation) -> None:
    lock_catalog(connection)
    landed = [one.verdict.document | {"landed_at": one.sighting.at} for one in pages if one.verdict.document]
    keep_documents(connection, landed)
    for silent in (False, True):
        live = [
            (one, shown) for one in pages if (shown := one.verdict.live) and one.sighting.silent == silent
        ]
        if live:
            answers = [(one.row, shown) for one, shown in live]
            moments = {identity(shown): one.sighting.at for one, shown in live}
            keep_live(connection, installation, answers, live[-1][0].sighting, moments)
            weigh_own_dates(connection, installation, answers)
    for page in pages:
        if not page.verdict.live:
            _keep_not_live(connection, installation, page)


def _keep_not_live(connection: Connection, installation: Installation, page: DetailPage) -> None:
    row, verdict, sighting = page
    if verdict.gone and verdict.spelt_out:
        remove_listings(connection, installation, {row["id"]: verdict.gone}, sighting)
    elif not verdict.host_failed:  # otherwise it is asked for again when its card is next seen
        # A bare 404 behind a live card may be the portal's fault. A health check will make sure.
        sooner = {"next_check_at": sighting.at} if verdict.gone else {}
        update_rows(connection, listings, {row["id"]: {"checked_at": sighting.at} | sooner})
    announce_again(connection, installation, [row["id"]])
