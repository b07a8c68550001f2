"""A health-check run: ask the most overdue listings' own pages whether they are still on the market."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.catalog.documents import keep_document
from doorstep.catalog.due import due_listings, put_off_checks, unchecked_since
from doorstep.catalog.feeds import find_feeds
from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.catalog.removal import mark_stale, remove_listings
from doorstep.catalog.runs import Outcome, Run, end_run, save_progress, start_run
from doorstep.catalog.stored import Row, listing_rows, lock_catalog
from doorstep.collect.controls import still_serving
from doorstep.collect.landing import Collector
from doorstep.collect.verdicts import Verdict, ask
from doorstep.net import Unreachable
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.home import Home
from doorstep.store.schema.collection import feeds, runs

COMMIT_EVERY = 50
FAILURES_BEFORE_PAUSE = 5
WAVE = 3
TRY_AGAIN_AFTER = timedelta(hours=20)  # in time for the next daily run
RESUME_WITHIN = timedelta(days=1)

Answer = tuple[Row, Verdict]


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
    home = collector.home
    for feed in await home.reading(find_feeds, feeds.c.trusted):
        collector.client.trust(feed.url)
    run = await home.writing(_begin, home.now())
    done, cap = run.counts["checked"], home.settings.checks.most_per_run
    if everything:
        chosen = await home.reading(unchecked_since, run.started_at)
    else:
        chosen = await home.reading(due_listings, home.now(), cap - done % cap)
    by_source = defaultdict(list)
    for listing_id, source_id in chosen:
        by_source[source_id].append(listing_id)
    checking = _Checking(collector, held, run, lambda checked: report(checked, done + len(chosen)))
    await asyncio.gather(*(_check_source(checking, ids) for ids in by_source.values()))
    outcome, message = _outcome(checking, len(by_source))
    if outcome != "offline":
        # As they are, those left over would head every run and crowd out the other sources.
        await home.writing(put_off_checks, checking.left_over, home.now() + TRY_AGAIN_AFTER)
        while staled := await home.writing(lambda connection: mark_stale(home, connection)):
            run.counts["stale"] += staled
    await home.writing(end_run, run, home.now(), outcome, message)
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


async def _check_source(checking: _Checking, ids: Sequence[int]) -> None:
    """Sources go side by side, so that a slow one delays no other."""
    collector, home = checking.collector, checking.collector.home
    failures = 0
    for number, batch in enumerate(batches(ids, COMMIT_EVERY)):
        answers: list[Answer] = []
        rows = await home.reading(listing_rows, batch)
        source = rows[0]["source"]
        for row in rows:
            verdict = await ask(collector, row)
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
            answers = [(row, Verdict(document=one.document) if one.gone else one) for row, one in answers]
        await home.writing(keep_verdicts, home, checking.run, answers, checking.held)
        if source in checking.troubles:
            rest = set(ids[number * COMMIT_EVERY :]) - {row["id"] for row, _ in answers}
            checking.left_over += rest
            return


async def _believable(collector: Collector, answers: Sequence[Answer]) -> bool:
    """A page or two that say "sold" speak for themselves. Anything else needs a live listing after it."""
    unconfirmed: list[Verdict] = []
    for _, verdict in answers:
        if verdict.live:
            unconfirmed.clear()
        elif verdict.gone:
            unconfirmed.append(verdict)
    if len(unconfirmed) < WAVE and all(verdict.spelt_out for verdict in unconfirmed):
        return True
    return await still_serving(collector, [row for row, verdict in answers if verdict.gone])


def keep_verdicts(
    connection: Connection, home: Home, run: Run, answers: Sequence[Answer], held: work.Claim
) -> None:
    now = home.now()
    lock_catalog(connection)
    work.renew(connection, held, now + home.settings.schedule.lease)
    sighting = Sighting(via="check", at=now, run_id=run.id)
    for _, verdict in answers:
        if verdict.document:
            keep_document(connection, verdict.document | {"run_id": run.id}, now)
    live = [verdict.live for _, verdict in answers if verdict.live]
    proofs = {row["id"]: verdict.gone for row, verdict in answers if verdict.gone}
    unproven = [row["id"] for row, verdict in answers if not (verdict.live or verdict.gone)]
    price_changes = record(home, connection, live, sighting).counts["price_changed"]
    removed = remove_listings(home, connection, proofs, sighting)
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
