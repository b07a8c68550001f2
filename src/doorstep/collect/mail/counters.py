"""Ask a click counter where a card's link leads, when the link itself doesn't say."""

from contextlib import suppress
from urllib.parse import urljoin

from doorstep.collect.landing import Collector
from doorstep.extract.mail.links import hides_its_target, is_fit_to_keep, unwrap
from doorstep.extract.mail.message import identify
from doorstep.extract.snippets import is_listing_url
from doorstep.model import Page
from doorstep.net import FetchError
from doorstep.net.messages import Request
from doorstep.net.urls import read_url

MOST_ASKED = 30  # for one message
MOST_HOPS = 3


async def resolve_links(collector: Collector, page: Page) -> None:
    """Only cards' links are asked, so never an unsubscribe link. One that stays hidden keeps its own id."""
    profiles = collector.profiles
    hidden = [one for one in page.listings if one.url and hides_its_target(one.url, profiles)]
    for listing in hidden[:MOST_ASKED]:
        with suppress(FetchError, ValueError):
            target = await _target(collector, listing.url or "")
            if target and is_fit_to_keep(target) and is_listing_url(target, profiles) is not False:
                identify(listing, target, profiles)


async def _target(collector: Collector, url: str) -> str | None:
    """The portal itself is not asked: it may be the one that refuses."""
    for _ in range(MOST_HOPS):
        request = Request(url=read_url(url), urgent=True, uses_jar=False, max_bytes=4096, truncate=True)
        response = await collector.client.one_hop(request)
        if not (300 <= response.status < 400 and (location := response.headers.get("Location"))):
            return None
        url = unwrap(str(read_url(urljoin(url, location))), collector.profiles)
        if not hides_its_target(url, collector.profiles):
            return url if read_url(url).path != "/" else None
    return None
