"""What the operator is told about runs."""

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import notify_operator
from doorstep.collect.feeds import Feed
from doorstep.collect.health import source_news
from doorstep.collect.runs import Run
from doorstep.installation import Installation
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


def summary(name: str, run: Run) -> str:
    counts = ", ".join(
        f"{run.counts[key]:,} {words.removesuffix('s') if run.counts[key] == 1 else words}"
        for key, words in _COUNTED.items()
        if run.counts[key]
    )
    return (
        f"{name}: {run.outcome}"
        + (f" ({counts})" if counts else "")
        + (f": {run.message}" if run.message else "")
    )


def after_crawl(connection: Connection, installation: Installation, feed: Feed, run: Run) -> None:
    if news := source_news(connection, feed):
        notify_operator(connection, news, installation.now())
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
        notify_operator(connection, summary(name, run), installation.now())
