"""What the operator is told about runs."""

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import notify_operator
from doorstep.alerts.source_notices import report_source
from doorstep.collect.feeds import Feed
from doorstep.collect.health import judge_feeds
from doorstep.collect.runs import Run
from doorstep.collect.troubles import Trouble
from doorstep.installation import Installation
from doorstep.model.remedies import Medium
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import runs

_COUNTED = {
    "pages": "pages",
    "listings": "listings",
    "checked": "checked",
    "live": "live",
    "new": "new",
    "price_changed": "price changes",
    "relisted": "relisted",
    "missing": "missing",
    "removed": "removed",
    "unproven": "unproven",
    "stale": "gone stale",
    "rejects": "rejected",
    "bad_pages": "bad pages",
}


def summary(name: str, run: Run, medium: Medium = "terminal") -> str:
    """A run in one line; after a trouble, with a second that says what to do."""
    counts = ", ".join(
        f"{run.counts[key]:,} {words.removesuffix('s') if run.counts[key] == 1 else words}"
        for key, words in _COUNTED.items()
        if run.counts[key]
    )
    line = (
        f"{name}: {run.outcome}"
        + (f" ({counts})" if counts else "")
        + (f": {run.message}" if run.message else "")
    )
    if run.cause and run.outcome in ("blocked", "failed", "unhealthy"):
        line += f"\n  {Trouble.of(run.outcome, run.cause, source=name).explained(medium)}"
    return line


def after_crawl(connection: Connection, installation: Installation, feed: Feed, run: Run) -> None:
    lock_catalog(connection)  # a poll and a sweep may end together
    trouble, is_lost = judge_feeds(connection, feed)
    is_lost = is_lost and bool(feed.primed_at or not feed.is_site)  # the other sites have yet to start
    report_source(
        connection, installation, feed.source_id, trouble, lost_feed_id=feed.id if is_lost else None
    )
    if run.kind == "sweep":
        _send_summary(connection, installation, feed.source, run)


def after_check(connection: Connection, installation: Installation, run: Run) -> None:
    earlier = select(runs.c.message).where(
        runs.c.feed_id.is_(None),
        runs.c.kind == "check",
        runs.c.id < run.id,
        runs.c.outcome.not_in(("offline", "interrupted")),
    )
    was_troubled = bool(connection.scalar(earlier.order_by(runs.c.id.desc()).limit(1)))
    if run.outcome != "offline" and bool(run.message) != was_troubled:
        news = (
            f"Health checks are in trouble.\n{run.message}"
            if run.message
            else "Health checks have recovered."
        )
        notify_operator(connection, news, installation.now())
    _send_summary(connection, installation, "check", run)


def _send_summary(connection: Connection, installation: Installation, name: str, run: Run) -> None:
    if installation.settings.operations.run_summaries and run.outcome != "offline":
        notify_operator(connection, summary(name, run, "message"), installation.now())
