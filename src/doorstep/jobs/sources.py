"""Put feeds on the schedule, take them off, and try a source again."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.searches import remove_search
from doorstep.alerts.source_notices import forget_source_trouble
from doorstep.collect.city.sites import Site, find_sites, forget_lists, mark_dropped
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.feed import Reach
from doorstep.collect.feeds import Feed, feed_at, find_feeds, remove_feed, schedule_feed
from doorstep.collect.mail.mailboxes import READ_MAIL, find_mailboxes
from doorstep.jobs.once import crawl, feeds_for
from doorstep.jobs.watch import NAME_PREFIX
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.model.remedies import SEE_SOURCES
from doorstep.normalise import clean_url
from doorstep.records.collect.sources import find_sources
from doorstep.records.counties import COLLECT
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.cities import city_sites
from doorstep.store.schema.collect import feeds, sources


def schedule_feeds(
    connection: Connection,
    collector: Collector,
    targets: Sequence[str | Feed],
    every: timedelta,
    *,
    details: bool = True,
    country: str | None = None,
) -> list[Feed]:
    """Put feeds on the schedule.

    `targets` are the operator's URLs, or sources' names. A feed that is known takes the new interval.
    """
    found = feeds_for(connection, collector, targets, country)
    for feed in found:
        schedule_feed(connection, feed, every, collector.installation.now(), details=details)
    return found


def remove_feeds(connection: Connection, target: str, now: datetime) -> tuple[list[Feed], list[str]]:
    """Remove the feeds with this URL or source name. Returns them, and the watches that went with them.

    A city's site does not come back at the next discovery.
    """
    lock_catalog(connection)
    target = target.strip()
    named = feeds.c.url.in_((target, clean_url(target))) if "://" in target else sources.c.name == target
    found = find_feeds(connection, named) or find_feeds(connection, sources.c.name == _host_named(target))
    if not found:
        raise UsageError(f"No feed has the URL or the source '{target}'.", SEE_SOURCES)
    for feed in found:
        remove_feed(connection, feed)
    forget_lists(connection, [feed.url for feed in found])
    for source_id in {feed.source_id for feed in found}:
        if not find_feeds(connection, feeds.c.source_id == source_id, feeds.c.trouble.is_not(None)):
            forget_source_trouble(connection, source_id, now)
    return found, _forget_in_searches(connection, {feed.id for feed in found}, now)


def drop_site(connection: Connection, site: Site, now: datetime) -> None:
    """Drop a city's site, and remove its feeds unless another site has them too."""
    lock_catalog(connection)
    for url in mark_dropped(connection, site):
        if feed_at(connection, url):
            remove_feeds(connection, url, now)


def drop_sites_at(connection: Connection, host: str, now: datetime) -> list[Site]:
    """Drop the site at this host from every city. Its lists may be on another host, or on no schedule."""
    named = city_sites.c.host == _host_named(host)
    found = find_sites(connection, named, ~city_sites.c.dropped)
    for site in found:
        drop_site(connection, site, now)
    return found


def _host_named(target: str) -> str:
    """Return the host that a home page names, as a site is added by that too. Other URLs match no host."""
    return re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", target.strip().lower())


def source_id_of(connection: Connection, name: str) -> int:
    if (source_id := connection.scalar(select(sources.c.id).filter_by(name=name.strip()))) is None:
        raise NotFound(f"There is no source '{name}'.")
    return int(source_id)


async def retry_source(collector: Collector, source_id: int) -> str:
    """Make a source due to be read now, and return in words what was done.

    A feed that is on no schedule has its first page read on the spot.
    """
    installation = collector.installation
    name, unscheduled = await installation.writing(_make_due, source_id, installation.now())
    if not unscheduled:
        return f"{name} is due to be read now."
    runs = await crawl(collector, unscheduled, Reach(max_pages=1, details=False), lambda feed, run: None)
    return f"{name} {'is still in trouble' if any(run.failed for run in runs) else 'answers again'}."


def _make_due(connection: Connection, source_id: int, now: datetime) -> tuple[str, list[Feed]]:
    if (name := connection.scalar(select(sources.c.name).filter_by(id=source_id))) is None:
        raise NotFound(f"There is no source {source_id}.")
    own = sources.c.id == source_id
    troubled = find_feeds(connection, own, feeds.c.trouble.is_not(None))
    chosen = troubled or find_feeds(connection, own, feeds.c.every_seconds.is_not(None))
    turns = [("sweep", feed.id, feed.lane) for feed in chosen if feed.every_seconds]
    turns += [(READ_MAIL, mailbox.id, str(mailbox.id)) for mailbox in find_mailboxes(connection, own)]
    turns += [(COLLECT, source["id"], "") for source in find_sources(connection, own)]
    if not (turns or chosen):
        raise UsageError(
            f"{name} is on no schedule, so there is nothing to try again. Follow it, or import a newer file."
        )
    for kind, subject, lane in turns:
        work.enqueue(connection, kind, [subject], now, lane=lane)
    return name, [feed for feed in chosen if not feed.every_seconds]


def _forget_in_searches(connection: Connection, feed_ids: set[int], now: datetime) -> list[str]:
    """Take removed feeds out of searches, and return the names of the watches that had no other."""
    removed = []
    for search in connection.execute(select(searches).where(searches.c.feed_ids.is_not(None))).all():
        left = [feed_id for feed_id in search.feed_ids if feed_id not in feed_ids]
        if left == search.feed_ids:
            continue
        if not left and search.name.startswith(NAME_PREFIX):
            remove_search(connection, search.owner_id, search.name, now)
            removed.append(search.name)
        else:
            connection.execute(searches.update().filter_by(id=search.id).values(feed_ids=left))
    return removed
