"""The feeds and sitemaps that a site offers."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from protego import Protego

from doorstep.collect.collector import Collector, Fetched, land
from doorstep.extract.feeds import Sitemap, is_xml_feed
from doorstep.extract.page.dom.document import open_document
from doorstep.model import DoorstepError, Hints
from doorstep.net import FetchError
from doorstep.net.robots import MAX_BYTES

MOST_TRIED = 5

_ANNOUNCED = 'link[rel~=alternate][type*="rss"], link[rel~=alternate][type*="atom"], link[rel~=sitemap]'


@dataclass(frozen=True)
class Offer:
    url: str
    what: str


async def find_offers(
    collector: Collector, url: str, source: str, page: Fetched | None, *, thorough: bool
) -> list[Offer]:
    """The feeds that a page announces and, if `thorough`, the site's sitemaps. Each is fetched to be sure."""
    candidates = await asyncio.to_thread(announced_feeds, collector, page) if page else []
    if thorough:
        candidates += await sitemaps_of(collector, url, source)
    untried = [one for one in dict.fromkeys(candidates) if one != url]
    offers = [await _try(collector, one, source) for one in untried[:MOST_TRIED]]
    return list(filter(None, offers))


def announced_feeds(collector: Collector, page: Fetched) -> list[str]:
    try:
        document = open_document(collector.installation.raw.get(page.document["hash"]), page.url)
    except DoorstepError:
        return []
    return [
        url
        for link in document.tree.css(_ANNOUNCED)
        if (url := document.absolute(link.attributes.get("href")))
    ]


async def sitemaps_of(collector: Collector, url: str, source: str) -> list[str]:
    with suppress(FetchError):
        response = await collector.client.get(urljoin(url, "/robots.txt"), source=source, max_bytes=MAX_BYTES)
        rules = response.body.decode("utf-8-sig", "replace") if response.status == 200 else ""
        if named := list((await asyncio.to_thread(Protego.parse, rules)).sitemaps):
            return named
    return [urljoin(url, "/sitemap.xml")]


async def _try(collector: Collector, url: str, source: str) -> Offer | None:
    try:
        response = await collector.client.get(url, source=source)
    except FetchError:
        return None
    if response.status != 200 or not is_xml_feed(response.body):
        return None
    page = (await land(collector, url, response, Hints())).page
    if isinstance(page, Sitemap):
        return Offer(url, page.evidence or "") if page.pages or page.sitemaps else None
    return Offer(url, f"a feed of listings ({len(page.listings):,})") if page.listings else None
