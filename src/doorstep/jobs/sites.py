"""From the URLs that the operator gives, which may be any pages of sites, to the feeds to follow."""

import asyncio
import logging
from collections.abc import Sequence

from sqlalchemy import Connection

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.fetch import fetch_ahead
from doorstep.collect.crawl.site import SiteSearch, find_searches, may_lead_to_lists
from doorstep.collect.feeds import Feed, add_feed, feed_at, find_feeds
from doorstep.extract.page.navigation import is_general_page
from doorstep.extract.page.reader import source_name
from doorstep.model import DoorstepError, Hints, Transaction
from doorstep.net import FetchError
from doorstep.net.urls import endpoint, read_url
from doorstep.normalise import clean_url
from doorstep.store.schema.collect import feeds, sources

log = logging.getLogger(__name__)


async def lists_behind(
    collector: Collector, targets: Sequence[str], transaction: Transaction | None, country: str | None
) -> list[str | Feed]:
    """Replace each target that is a site's general page with the feeds of that site's lists of homes.

    Other targets stay as they are. The result is for `feeds_for`.
    """
    for url in filter(lambda target: "://" in target, targets):
        collector.client.trust(url)
    found = await asyncio.gather(*(_behind(collector, one, transaction, country) for one in targets))
    if targets and not any(found):
        raise DoorstepError("There is nothing to follow. If you can see a list of homes there, give its URL.")
    return [one for each in found for one in each]


async def _behind(
    collector: Collector, target: str, transaction: Transaction | None, country: str | None
) -> Sequence[str | Feed]:
    installation, url = collector.installation, clean_url(target)
    if "://" not in url or not may_lead_to_lists(collector, url):
        return [target]
    if (feed := await installation.reading(feed_at, url)) and feed.primed_at:
        return [target]
    source, is_general = source_name(url, collector.profiles), is_general_page(url)
    if not is_general:
        try:
            first = await fetch_ahead(collector, url, source, Hints(country=country))
        except FetchError:
            return [target]  # its runs tell of the trouble, and go on trying
        if not may_lead_to_lists(collector, url, first):
            return [target]
    found = await find_searches(collector, url, transaction=transaction, country=country)
    for search in found.searches:
        if search.url != url:
            log.info("%s has %s: %s", source, search.description, search.url)
    if found.searches:
        return await installation.writing(_add_feeds, collector, url, found.searches, country)
    if not is_general:
        return [target]
    log.warning("%s: %s.", source, found.problem)
    # A watch that starts again while the site is down goes on with the lists that it had.
    return await installation.reading(
        find_feeds, sources.c.name == source, feeds.c.every_seconds.is_not(None)
    )


def _add_feeds(
    connection: Connection, collector: Collector, given: str, searches: list[SiteSearch], country: str | None
) -> list[Feed]:
    """Add a feed for each list that was found on a site.

    The operator vouched for the given host only, and not for those that its pages name.
    """
    return [
        add_feed(
            connection,
            search.url,
            source_name(search.url, collector.profiles),
            collector.installation.now(),
            trusted=endpoint(read_url(search.url)) == endpoint(read_url(given)),
            country=country,
        )
        for search in searches
    ]
