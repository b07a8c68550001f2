"""Fetch the page behind a card that is new or has changed."""

from collections.abc import Callable
from datetime import timedelta
from time import monotonic

from sqlalchemy import Connection

from doorstep.catalog.documents import keep_document
from doorstep.catalog.events import announce_again
from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.catalog.removal import remove_listings
from doorstep.catalog.stored import Row, listing_rows
from doorstep.collect.landing import Collector
from doorstep.collect.verdicts import Verdict, ask
from doorstep.net import Paused, Unreachable
from doorstep.store import work
from doorstep.store.batches import update_rows
from doorstep.store.home import Home
from doorstep.store.schema.catalog import listings

REFUSALS_BEFORE_REST = 5
REST = timedelta(minutes=30)
# A commit costs as much as reading a page, so silent pages share one. A kill loses only their requests.
PAGES_A_COMMIT, SECONDS_A_COMMIT = 16, 10.0

_NEWS = ("status", "price", "card_digest")


async def fetch_details(collector: Collector, held: work.Claim) -> Callable[[Connection], None]:
    """`fresh_detail` work is for listings that an alert is waiting on; `detail` work is silent."""
    home, fresh = collector.home, held.kind == "fresh_detail"
    rows = await home.reading(listing_rows, held.subjects)
    rows.sort(key=lambda row: held.subjects.index(row["id"]))  # the longest due first
    verdicts: dict[int, Verdict] = {}
    unreachable: dict[int, str] = {}
    deadline = monotonic() + SECONDS_A_COMMIT
    for row in rows:
        try:
            verdicts[row["id"]] = await _ask(collector, row, urgent=fresh)
        except Unreachable as error:
            unreachable[row["id"]] = str(error)
        except work.Later:
            if not (verdicts or unreachable):
                raise
            break
        if monotonic() > deadline:
            break
    sighting = Sighting(via="detail", at=home.now(), silent=not fresh)

    def commit(connection: Connection) -> None:
        current = _still_current(connection, rows, verdicts)
        _keep(connection, home, current, sighting)
        for listing_id, reason in unreachable.items():
            work.fail(connection, held.split_off([listing_id]), home.now(), reason)
        if left := {row["id"] for row in rows} - current.keys() - unreachable.keys():
            work.postpone(connection, held.split_off(left), home.now())

    return commit


async def _ask(collector: Collector, row: Row, *, urgent: bool) -> Verdict:
    home = collector.home
    refusals = collector.refusals.setdefault(row["source"], [])
    if len(refusals) >= REFUSALS_BEFORE_REST and home.now() < refusals[-1] + REST:
        raise work.Later(refusals[-1] + REST, "the portal keeps refusing its detail pages")
    verdict = await ask(collector, row, urgent=urgent)
    refusals[:] = (
        [*refusals[-REFUSALS_BEFORE_REST:], home.now()] if verdict.host_failed and not verdict.error else []
    )
    if isinstance(verdict.error, Paused):
        raise work.Later(verdict.error.until, str(verdict.error))
    if isinstance(verdict.error, Unreachable):
        if verdict.error.offline:
            raise work.Later(home.now() + home.settings.schedule.offline_retry, str(verdict.error))
        raise verdict.error
    return verdict


def _still_current(
    connection: Connection, rows: list[Row], verdicts: dict[int, Verdict]
) -> dict[int, Verdict]:
    """A page that waited for its commit must not undo what a card or a check has said meanwhile."""
    if len(rows) == 1:
        return verdicts
    before = {row["id"]: row for row in rows}
    return {
        row["id"]: verdicts[row["id"]]
        for row in listing_rows(connection, verdicts)
        if all(row[name] == before[row["id"]][name] for name in _NEWS)
    }


def _keep(connection: Connection, home: Home, verdicts: dict[int, Verdict], sighting: Sighting) -> None:
    for verdict in verdicts.values():
        if verdict.document:
            keep_document(connection, verdict.document, sighting.at)
    if live := [verdict.live for verdict in verdicts.values() if verdict.live]:
        record(home, connection, live, sighting)
    for listing_id, verdict in verdicts.items():
        if not verdict.live:
            _keep_absence(connection, home, listing_id, verdict, sighting)


def _keep_absence(
    connection: Connection, home: Home, listing_id: int, verdict: Verdict, sighting: Sighting
) -> None:
    if verdict.gone and verdict.spelt_out:
        remove_listings(home, connection, {listing_id: verdict.gone}, sighting)
    elif not verdict.host_failed:  # otherwise it is asked for again when its card is next seen
        # A bare 404 behind a live card may be the portal's fault. A health check will make sure.
        sooner = {"next_check_at": sighting.at} if verdict.gone else {}
        update_rows(connection, listings, {listing_id: {"checked_at": sighting.at} | sooner})
    announce_again(home, connection, [listing_id])
