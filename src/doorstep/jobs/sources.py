"""Put feeds on the schedule, and take them off."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.searches import remove_search
from doorstep.collect.collector import Collector
from doorstep.collect.feeds import Feed, find_feeds, remove_feed, schedule_feed
from doorstep.jobs.once import feeds_for
from doorstep.jobs.watch import NAME_PREFIX
from doorstep.model import UsageError
from doorstep.normalise import clean_url
from doorstep.store.database import lock_catalog
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.collect import feeds, sources


def schedule_feeds(
    connection: Connection,
    collector: Collector,
    targets: Sequence[str],
    every: timedelta,
    *,
    details: bool = True,
    country: str | None = None,
) -> list[Feed]:
    """`targets` are the operator's URLs, or sources' names. A feed that is known takes the new interval."""
    found = feeds_for(connection, collector, [target.strip() for target in targets], country)
    for feed in found:
        schedule_feed(connection, feed, every, collector.installation.now(), details=details)
    return found


def remove_feeds(connection: Connection, target: str) -> tuple[list[Feed], list[str]]:
    """By a feed's URL or a source's name. Also returns the names of the watches that went with them."""
    lock_catalog(connection)
    target = target.strip()
    named = feeds.c.url.in_((target, clean_url(target))) if "://" in target else sources.c.name == target
    found = find_feeds(connection, named)
    if not found:
        raise UsageError(f"No feed has the URL or the source '{target}'. See `doorstep sources list`.")
    for feed in found:
        remove_feed(connection, feed)
    for source_id in {feed.source_id for feed in found}:
        if not find_feeds(connection, feeds.c.source_id == source_id):  # no run will ever clear it
            connection.execute(sources.update().filter_by(id=source_id).values(trouble=None))
    return found, _forget_in_searches(connection, {feed.id for feed in found})


def _forget_in_searches(connection: Connection, feed_ids: set[int]) -> list[str]:
    """No search may keep the id, as SQLite hands it to the next feed."""
    removed = []
    for search in connection.execute(select(searches).where(searches.c.feed_ids.is_not(None))).all():
        left = [feed_id for feed_id in search.feed_ids if feed_id not in feed_ids]
        if left == search.feed_ids:
            continue
        if not left and search.name.startswith(NAME_PREFIX):
            remove_search(connection, search.owner_id, search.name)
            removed.append(search.name)
        else:
            connection.execute(searches.update().filter_by(id=search.id).values(feed_ids=left))
    return removed
