"""Fetch the page behind a card that is new or has changed."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.check_results import CheckResult, ask
from doorstep.collect.documents import keep_document
from doorstep.history.events import announce_again
from doorstep.history.intake import store_sightings
from doorstep.history.listings import listing_rows
from doorstep.history.removals import remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.net import Paused, Unreachable
from doorstep.store import work
from doorstep.store.batches import update_rows
from doorstep.store.rows import ListingRow
from doorstep.store.schema.history import listings

REFUSALS_BEFORE_REST = 5
REST = timedelta(minutes=30)


async def fetch_details(collector: Collector, held: work.Claim) -> Callable[[Connection], None]:
    """`fresh_detail` work is for listings that an alert is waiting on; `detail` work is silent."""
    installation, fresh = collector.installation, held.kind == "fresh_detail"
    [row] = await installation.reading(listing_rows, held.subjects)
    refusals = collector.refusals.setdefault(row["source"], [])
    if len(refusals) >= REFUSALS_BEFORE_REST and installation.now() < refusals[-1] + REST:
        raise work.Later(refusals[-1] + REST, "the portal keeps refusing its detail pages")
    verdict = await ask(collector, row, urgent=fresh)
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
    if verdict.document:
        keep_document(connection, verdict.document, sighting.at)
    if verdict.live:
        store_sightings(connection, installation, [verdict.live], sighting)
        return
    if verdict.gone and verdict.spelt_out:
        remove_listings(connection, installation, {row["id"]: verdict.gone}, sighting)
    elif not verdict.host_failed:  # otherwise it is asked for again when its card is next seen
        # A bare 404 behind a live card may be the portal's fault. A health check will make sure.
        sooner = {"next_check_at": sighting.at} if verdict.gone else {}
        update_rows(connection, listings, {row["id"]: {"checked_at": sighting.at} | sooner})
    announce_again(connection, installation, [row["id"]])
