"""A health-check run: ask the most overdue listings' own pages whether they are still on the market.

Before removals are believed, the portal must show that it still serves a live listing.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.check_results import CheckResult, ask, keep_live
from doorstep.collect.crawl.fetch import fetch_page
from doorstep.collect.crawl.refusals import drop_refused_checks, note_refusal
from doorstep.collect.documents import keep_document
from doorstep.collect.feeds import find_feeds
from doorstep.collect.runs import Outcome, Run, end_run, save_progress, start_run
from doorstep.collect.upgrade import reread_after_upgrade
from doorstep.history.due import HAS_PAGE, due_listings, put_off_checks, unchecked_since
from doorstep.history.listings import LISTING_ROWS, listing_rows
from doorstep.history.removals import mark_stale, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Hints
from doorstep.net import FetchError, Unreachable
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow, fetch
from doorstep.store.schema.collect import feeds, runs
from doorstep.store.schema.history import listings

CONTROLS = 3
COULD_ALL_GO = 20  # a search that loses more than this, and has nothing left, is broken

COMMIT_EVERY = 50
FAILURES_BEFORE_PAUSE = 5
WAVE = 3
TRY_AGAIN_AFTER = timedelta(hours=20)  # in time for the next daily run
RESUME_WITHIN = timedelta(days=1)

Answer = tuple[ListingRow, CheckResult]


async def still_serving(collector: Collector, gone: Collection[ListingRow]) -> bool:
    """Whether the portal still serves a live advert, so that its removals can be believed.

    `gone` are listings of one source that seem to have left.
    """
    first = next(iter(gone))
    for row in await collector.installation.reading(
        _lately_confirmed, first["source_id"], [row["id"] for row in gone]
    ):
        if (await ask(collector, row)).live:
            return True
    # Those may have gone as well. The portal's own search knows better what is live.
    for feed in (await collector.installation.reading(find_feeds, feeds.c.source_id == first["source_id"]))[
        -CONTROLS:
    ]:
        hints = Hints(country=feed.country)
        try:
            page = (await fetch_page(collector, feed.url, feed.source, hints)).page
            cards = [
                card for card in page.listings if card.url and card.has_page and card.availability != "gone"
            ]
            if page.kind in ("search", "empty") and not cards and len(gone) <= COULD_ALL_GO:
                return True
            for card in cards[:CONTROLS]:
                if (await fetch_page(collector, card.url or "", feed.source, hints)).page.kind == "listing":
                    return True
        except FetchError:
            continue
    return False


def _lately_confirmed(
    connection: Connection, source_id: int, other_than: Collection[int]
) -> list[ListingRow]:
    query = LISTING_ROWS.where(
        listings.c.source_id == source_id,
        listings.c.status == "active",
        HAS_PAGE,
        listings.c.id.not_in(other_than),
    )
    return fetch(connection, ListingRow, query.order_by(listings.c.last_seen_at.desc()).limit(CONTROLS))


@dataclass
class _Checking:
    collector: Collector
    held: work.Claim
    run: Run
    report: Callable[[int], None]
    troubles: dict[str, tuple[Outcome, str]] = field(default_factory=dict)  # by source
    left_over: list[int] = field(default_factory=list)  # the unasked listings of those sources


async def check_listings(
    collector: Collector,
    held: work.Claim,
    *,
    everything: bool = False,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    installation = collector.installation
    for feed in await installation.reading(find_feeds, feeds.c.trusted):
        collector.client.trust(feed.url)
    run = await installation.writing(_begin, installation.now())
    done, cap = run.counts["checked"], installation.settings.checks.most_per_run
    if everything:
        chosen = await installation.reading(unchecked_since, run.started_at)
    else:
        chosen = await installation.reading(due_listings, installation.now(), cap - done % cap)
    by_source = defaultdict(list)
    for listing_id, source_id in chosen:
        by_source[source_id].append(listing_id)
    checking = _Checking(collector, held, run, lambda checked: report(checked, done + len(chosen)))
    await asyncio.gather(*(_check_source(checking, source_id, ids) for source_id, ids in by_source.items()))
    outcome, message = _outcome(checking, len(by_source))
    if outcome != "offline":
        # As they are, those left over would head every run and crowd out the other sources.
        await installation.writing(put_off_checks, checking.left_over, installation.now() + TRY_AGAIN_AFTER)
        while staled := await installation.writing(lambda connection: mark_stale(connection, installation)):
            run.counts["stale"] += staled
    await installation.writing(end_run, run, installation.now(), outcome, message)
    return run


def _begin(connection: Connection, now: datetime) -> Run:
    row = connection.execute(select(runs).filter_by(kind="check", ended_at=None)).first()
    if row:
        run = Run(row.id, "check", row.started_at)
        run.counts.update(row.counts)
        if now - row.started_at < RESUME_WITHIN:
            return run
        end_run(connection, run, now, "interrupted")
    return start_run(connection, "check", now)


async def _check_source(checking: _Checking, source_id: int, ids: Sequence[int]) -> None:
    """Check one source's listings.

    Sources go side by side, so that a slow one delays no other.
    """
    collector, installation = checking.collector, checking.collector.installation
    failures = 0
    unwelcome = await installation.writing(drop_refused_checks, source_id, installation.now())
    for number, batch in enumerate(batches(ids, COMMIT_EVERY)):
        answers: list[Answer] = []
        rows = await installation.reading(listing_rows, batch)
        source = rows[0]["source"]
        await reread_after_upgrade(collector, source)
        for row in rows:
            if row["id"] in unwelcome:
                continue
            verdict = await ask(collector, row)
            if verdict.refused and not unwelcome:
                unwelcome = await installation.writing(note_refusal, source_id, installation.now())
            if isinstance(verdict.error, Unreachable) and verdict.error.offline:
                checking.troubles[source] = "offline", str(verdict.error)
                break
            answers.append((row, verdict))
            checking.report(checking.run.counts["checked"] + len(answers))
            failures = failures + 1 if verdict.host_failed else 0
            if failures == FAILURES_BEFORE_PAUSE:
                checking.troubles[source] = (
                    "failed",
                    f"paused after {failures} failures in a row ({verdict.doubt})",
                )
                break
        if not await _believable(collector, answers):
            checking.troubles.setdefault(
                source, ("unhealthy", "it serves no live listing, so no removal is believed")
            )
            answers = [(row, CheckResult(document=one.document) if one.gone else one) for row, one in answers]
        await installation.writing(keep_results, installation, checking.run, answers, checking.held)
        if source in checking.troubles:
            rest = set(ids[number * COMMIT_EVERY :]) - {row["id"] for row, _ in answers}
            checking.left_over += rest - unwelcome
            return


async def _believable(collector: Collector, answers: Sequence[Answer]) -> bool:
    """Whether the removals among these answers can be believed.

    A page or two that say "sold" speak for themselves. Anything else needs a live listing after it.
    """
    unconfirmed: list[CheckResult] = []
    for _, verdict in answers:
        if verdict.live:
            unconfirmed.clear()
        elif verdict.gone:
            unconfirmed.append(verdict)
    if len(unconfirmed) < WAVE and all(verdict.spelt_out for verdict in unconfirmed):
        return True
    return await still_serving(collector, [row for row, verdict in answers if verdict.gone])


def keep_results(
    connection: Connection, installation: Installation, run: Run, answers: Sequence[Answer], held: work.Claim
) -> None:
    now = installation.now()
    lock_catalog(connection)
    work.renew(connection, held, now + installation.settings.schedule.lease)
    sighting = Sighting(via="check", at=now, run_id=run.id)
    for _, verdict in answers:
        if verdict.document:
            keep_document(connection, verdict.document | {"run_id": run.id}, now)
    live = [(row, verdict.live) for row, verdict in answers if verdict.live]
    proofs = {row["id"]: verdict.gone for row, verdict in answers if verdict.gone}
    unproven = [row["id"] for row, verdict in answers if not (verdict.live or verdict.gone)]
    price_changes = keep_live(connection, installation, live, sighting)["price_changed"]
    removed = remove_listings(connection, installation, proofs, sighting)
    put_off_checks(connection, unproven, now + TRY_AGAIN_AFTER)
    counts = {
        "live": len(live),
        "removed": removed,
        "unproven": len(unproven),
        "price_changed": price_changes,
    }
    run.counts.update(counts, checked=len(answers))
    save_progress(connection, run)


def _outcome(checking: _Checking, sources: int) -> tuple[Outcome, str | None]:
    troubles = checking.troubles
    if not troubles:
        return "complete", None
    message = "; ".join(f"{source}: {why}" for source, (_, why) in sorted(troubles.items()))
    return "incomplete" if len(troubles) < sources else min(
        outcome for outcome, _ in troubles.values()
    ), message
