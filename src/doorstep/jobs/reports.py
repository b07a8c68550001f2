"""What the operator is told about runs."""

from sqlalchemy import Connection

from doorstep.alerts.outbox import notify_operator
from doorstep.catalog.feeds import Feed
from doorstep.catalog.runs import Run
from doorstep.collect.health import source_news
from doorstep.store.home import Home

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


def after_crawl(connection: Connection, home: Home, feed: Feed, run: Run) -> None:
    if news := source_news(connection, feed):
        notify_operator(connection, news, home.now())
    if run.kind == "sweep":
        send_summary(connection, home, feed.source, run)


def send_summary(connection: Connection, home: Home, name: str, run: Run) -> None:
    if home.settings.operations.run_summaries and run.outcome != "offline":
        notify_operator(connection, summary(name, run), home.now())
