"""From any page of a site to its lists of homes, each confirmed by reading it. It stores no listing.

It tries the menus and frames, then the best of those pages in the browser, then the feeds that the page
announces, and last the sitemap. A list that says it has no homes at the moment counts.
"""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Literal

from doorstep.collect.collector import Collector, Fetched
from doorstep.collect.crawl.fetch import (
    explain_refusal,
    fetch_page,
    fetch_plainly,
    may_need_browser,
    why_no_browser,
)
from doorstep.collect.crawl.offers import announced_feeds, sitemaps_of
from doorstep.extract.feeds import Sitemap, is_xml_feed
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.navigation import is_general_page, searches_among, searches_in
from doorstep.extract.page.reader import source_name
from doorstep.model import DoorstepError, Hints, Listing, SearchLink, Transaction
from doorstep.net import Challenged, Disallowed, FetchError, Paused
from doorstep.normalise import clean_url
from doorstep.normalise.navigation import navigation_words

MOST_LISTS = 6  # tried through the navigation
MOST_IN_BROWSER = 2
MOST_FEEDS = 2
MOST_IN_SITEMAPS = 5  # the sitemaps themselves, and the pages that they name
SHELL_TEXT = 200  # characters: a page with scripts and less to read is drawn by them

Reason = Literal["blocked", "forbidden", "needs_browser", "dead", "no_homes"]
Way = Literal["given", "navigation", "frame", "feed", "sitemap"]

REASONS: dict[Reason, str] = {  # of several, the first is told
    "blocked": "the site turns automatic visitors away",
    "forbidden": "the site's robots.txt forbids reading its homes",
    "needs_browser": "the site shows its homes only in a browser",
    "dead": "the site does not answer",
    "no_homes": "no list of homes was found on the site",
}


@dataclass(frozen=True, kw_only=True)
class SiteSearch:
    url: str
    transaction: Transaction | None  # None for both
    listings: list[Listing]  # of its first page, or a sitemap's sample; none if it says that it has none now
    total: int | None = None  # as the site states it
    way: Way = "navigation"

    @property
    def description(self) -> str:
        what = {"feed": "a feed", "sitemap": "a sitemap"}.get(self.way, "a list") + " of homes"
        count = "" if self.way == "sitemap" else f" ({self.total or len(self.listings) or 'none just now'})"
        return what + (f" for {self.transaction}" if self.transaction else "") + count


@dataclass(frozen=True, kw_only=True)
class SiteSearches:
    url: str  # as asked
    searches: list[SiteSearch] = field(default_factory=list)
    reason: Reason | None = None  # why there are none
    detail: str | None = None  # what was seen; it may quote the site

    @property
    def problem(self) -> str | None:
        """The reason in words."""
        return self.reason and REASONS[self.reason] + (f" ({self.detail})" if self.detail else "")


async def find_searches(
    collector: Collector, url: str, *, transaction: Transaction | None = None, country: str | None = None
) -> SiteSearches:
    """Find a site's lists of homes from any of its pages.

    A page that is itself a list is the answer. With `transaction`, lists for the other are not tried.
    Whatever the site does is a `reason`, and never an error.
    """
    url = clean_url(url)
    visit = _Visit(collector, Hints(country=country), {transaction} if transaction else {"rent", "sale"})
    await visit.explore(url)
    if visit.found:
        return SiteSearches(url=url, searches=visit.found)
    reason: Reason = next((one for one in REASONS if one in visit.troubles), "no_homes")
    return SiteSearches(url=url, reason=reason, detail=visit.troubles.get(reason))


def may_lead_to_lists(collector: Collector, url: str, read: Fetched | None = None) -> bool:
    """Whether to look for a site's lists from this URL.

    False for what may be the user's own search, whose filters no other list would have.
    """
    if is_general_page(url):
        return True
    if read is not None:
        page = read.page
        if read.status != 200 or isinstance(page, Sitemap) or page.kind not in ("listing", "unreadable"):
            return False
    profile = collector.profiles.for_url(url)
    return profile.listing_id(url) is not None if profile else not ("?" in url or "#" in url)


@dataclass
class _Visit:
    collector: Collector
    hints: Hints
    wanted: set[Transaction]  # those that have no whole list yet
    found: list[SiteSearch] = field(default_factory=list)
    troubles: dict[Reason, str] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    scripted: list[SearchLink] = field(default_factory=list)  # read as nothing, but may fill in a browser
    shells: set[str] = field(default_factory=set)
    refusing: set[str] = field(default_factory=set)  # sources, which are asked for nothing more

    async def explore(self, url: str) -> None:
        given = SearchLink(url=url)
        if not (first := await self._read(given, is_first=True)):
            if "forbidden" in self.troubles:
                await self._try_sitemaps(await sitemaps_of(self.collector, url, self._source(url)))
            return
        if isinstance(first.page, Sitemap):
            await self._try_sitemap(first, MOST_IN_SITEMAPS)
            return
        links = await self._links(first)
        is_general = is_general_page(first.url)
        # A front page is drawn for its menu; any other because it may be the very list that is meant.
        if self.scripted and (not is_general or (url in self.shells and not links)):
            first = await self._render(given) or first
            links = await self._links(first)
        self.scripted.clear()
        is_selection = is_general and not first.page.next_url
        if "needs_browser" in self.troubles and not is_general:
            return
        if not is_selection and self._confirm(given, first, "given"):
            return
        await self._follow(links)
        for link in sorted(self.scripted, key=lambda one: one.url not in self.shells)[:MOST_IN_BROWSER]:
            if self._is_wanted(link) and (shown := await self._render(link)):
                self._confirm(link, shown, "frame" if link.is_frame else "navigation")
        if self.found or self._confirm(given, first, "given") or self._source(first.url) in self.refusing:
            return
        for feed in (await asyncio.to_thread(announced_feeds, self.collector, first))[:MOST_FEEDS]:
            if not self.found and (fetched := await self._read(link := SearchLink(url=feed))):
                self._confirm(link, fetched, "feed")
        if not self.found:
            await self._try_sitemaps(await sitemaps_of(self.collector, first.url, self._source(url)))

    async def _follow(self, links: list[SearchLink]) -> None:
        """Follow the likeliest links in search of lists.

        A link may lead to a page about renting, which in turn links to the list or embeds it.
        """
        for _ in range(MOST_LISTS):
            untried = (one for one in links if one.url not in self.asked and self._is_wanted(one))
            if not (link := next(untried, None)):
                return
            fetched = await self._read(link)
            if fetched and not self._confirm(link, fetched, "frame" if link.is_frame else "navigation"):
                known = {one.url for one in links}
                links = [
                    replace(one, transaction=one.transaction or link.transaction) if one.is_frame else one
                    for one in await self._links(fetched)
                    if one.url not in known
                ][:2] + links

    async def _try_sitemaps(self, urls: list[str]) -> None:
        if (top := await self._read(SearchLink(url=urls[0]))) and isinstance(top.page, Sitemap):
            await self._try_sitemap(top, MOST_IN_SITEMAPS - 1)

    async def _try_sitemap(self, top: Fetched, requests: int) -> None:
        """Look for lists, or else adverts, among the pages that a sitemap names.

        A list that it names is cheaper to poll than the sitemap, which is followed for its adverts.
        """
        ahead = _promising(top)
        for _ in range(requests):
            if self.found or not ahead or self._source(top.url) in self.refusing:
                return
            if not (fetched := await self._read(link := ahead.pop(0))):
                continue
            if isinstance(fetched.page, Sitemap):
                ahead = _promising(fetched) + ahead
            elif fetched.page.kind == "listing" and _are_listings(sample := fetched.page.listings):
                self.found.append(SiteSearch(url=top.url, transaction=None, listings=sample, way="sitemap"))
            else:
                self._confirm(link, fetched, "sitemap")

    def _is_wanted(self, link: SearchLink) -> bool:
        is_lacking = link.transaction in self.wanted if link.transaction else bool(self.wanted)
        return is_lacking and self._source(link.url) not in self.refusing

    def _confirm(self, link: SearchLink, fetched: Fetched, way: Way) -> bool:
        page = fetched.page
        is_empty_list = page.kind == "empty" and link.names_homes and way not in ("feed", "sitemap")
        if not (is_empty_list or (page.kind == "search" and _are_listings(page.listings))):
            return False
        shown = {one.transaction for one in page.listings} - {None}
        transaction = link.transaction if shown <= {link.transaction} else None
        known = {one.external_id for search in self.found for one in search.listings}
        if not (self.found and {one.external_id for one in page.listings} <= known) or (
            is_empty_list and transaction
        ):
            self.found.append(
                SiteSearch(
                    url=link.url, transaction=transaction, listings=page.listings, total=page.total, way=way
                )
            )
        if not link.is_one_type:
            self.wanted -= shown or {transaction}
        return True

    async def _read(self, link: SearchLink, *, is_first: bool = False) -> Fetched | None:
        """Fetch and read the page behind a link.

        A dead link is no news of the site, unless it is the first.
        """
        self.asked.add(link.url)
        try:
            fetched, body = await fetch_plainly(
                self.collector, link.url, self._source(link.url), self.hints, urgent=True
            )
        except FetchError as error:
            if isinstance(error, Disallowed | Paused) or is_first:
                self.troubles.setdefault(_reason_of(error), str(error).removesuffix("."))
            return None
        self.asked.add(fetched.url)
        if fetched.page.kind == "blocked" and fetched.status != 503:
            self.refusing.add(self._source(link.url))
            self.troubles.setdefault("blocked", fetched.page.evidence or "")
            return None
        if fetched.status >= 400:
            if is_first:
                self.troubles.setdefault("dead", explain_refusal(fetched))
            return None
        if may_need_browser(fetched, body):
            self.scripted.append(link)
            if await asyncio.to_thread(_is_shell, body, fetched.url):
                self.shells.add(link.url)
        return fetched

    async def _render(self, link: SearchLink) -> Fetched | None:
        if no_browser := why_no_browser(self.collector):
            if link.url in self.shells:
                self.troubles.setdefault("needs_browser", no_browser.removesuffix("."))
            return None
        try:
            return await fetch_page(self.collector, link.url, self._source(link.url), self.hints, urgent=True)
        except FetchError:
            return None

    async def _links(self, fetched: Fetched) -> list[SearchLink]:
        content = await fetched.body(self.collector.installation)
        if is_xml_feed(content):
            return []
        try:
            links = await asyncio.to_thread(
                searches_in, content, fetched.url, fetched.document["content_type"]
            )
        except DoorstepError:
            return []
        adverts = {one.url for one in fetched.page.listings}
        # A link to the firm's page on a known portal leads to that portal's homes, not to the site's own.
        portals = (None, (portal_of := self.collector.profiles.for_url)(fetched.url))
        return [link for link in links if link.url not in adverts and portal_of(link.url) in portals]

    def _source(self, url: str) -> str:
        return source_name(url, self.collector.profiles)


def _promising(sitemap: Fetched) -> list[SearchLink]:
    """A sitemap's links to try, best first: a likely list, two likely adverts, then its inner sitemaps."""
    assert isinstance(sitemap.page, Sitemap)
    pages, parts = ([entry.url for entry in one] for one in (sitemap.page.pages, sitemap.page.sitemaps))
    others = [*sorted(pages, key=_unlike_listings)[:2], *sorted(parts, key=_unlike_listings)]
    links = [*searches_among(pages, sitemap.url)[:1], *(SearchLink(url=url) for url in others)]
    return list({link.url: link for link in reversed(links)}.values())[::-1]


def _unlike_listings(url: str) -> int:
    words = navigation_words(url.split("/", 3)[-1], None)
    return words["decoys"] - sum(bool(words[kind]) for kind in ("rent", "sale", "homes", "types", "number"))


def _are_listings(listings: list[Listing]) -> bool:
    """Whether these are adverts for homes.

    A blog's posts and a firm's services have neither a price nor a size.
    """
    return 2 * sum(bool(one.price or one.area_m2 or one.bedrooms) for one in listings) >= len(listings) > 0


def _is_shell(body: bytes, url: str) -> bool:
    try:
        return len(open_document(body, url).text) < SHELL_TEXT
    except DoorstepError:
        return False


def _reason_of(error: FetchError) -> Reason:
    if isinstance(error, Challenged | Paused):
        return "blocked"
    return "forbidden" if isinstance(error, Disallowed) else "dead"
