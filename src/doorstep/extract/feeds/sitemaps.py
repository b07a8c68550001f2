"""A sitemap or an index of sitemaps: which pages there are, and when each last changed."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element

from doorstep.extract.feeds.tree import read_moment, text_at, web_link
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.snippets import is_listing_url
from doorstep.model import Page
from doorstep.normalise import clean_url, is_web_url, source_of
from doorstep.profiles import Profiles

LONGEST_URL = 2048  # the protocol's own limit
NUMBERED_SHARE = 0.1  # where fewer addresses than this hold an id, the site's adverts go by name
DAY_ANYWHERE = timedelta(hours=36)  # from a day's start in UTC to its end in the last time zone

_ONLY_A_DAY = re.compile(r"20\d\d-\d\d-\d\d(?:[T ]00:00(?::00(?:\.0+)?)?(?:Z|[+-][\d:]+)?)?")


class Entry(NamedTuple):
    url: str
    changed_at: datetime | None
    holds_until: datetime | None = None  # where only the day is given: it covers any change before this


@dataclass(slots=True, kw_only=True)
class Sitemap(Page):
    """The pages and further sitemaps that a sitemap names.

    It shows no listing itself, so its kind is `unreadable`.
    """

    pages: list[Entry] = field(default_factory=list)  # those that may be listings
    sitemaps: list[Entry] = field(default_factory=list)


def read_sitemap(root: Element, url: str, profiles: Profiles | None) -> Sitemap:
    entries = {entry.url: entry for element in root if (entry := _entry(element, url))}
    own = [entry for entry in entries.values() if _is_of_one_site(entry.url, url, profiles)]
    if root.tag == "sitemapindex":
        return Sitemap(kind="unreadable", sitemaps=own, evidence=f"an index of sitemaps ({len(own):,})")
    pages = _likely_listings(own, profiles)
    evidence = f"a sitemap ({len(pages):,} of {len(entries):,} entries may be listings)"
    return Sitemap(kind="unreadable", pages=pages, evidence=evidence)


def _entry(element: Element, base: str) -> Entry | None:
    written = text_at(element, "loc")
    url = written if is_web_url(written) else web_link(base, written)
    if url is None or len(url.encode()) > LONGEST_URL:
        return None
    lastmod = text_at(element, "lastmod")
    at = read_moment(lastmod)
    return Entry(clean_url(url), at, at + DAY_ANYWHERE if at and _ONLY_A_DAY.fullmatch(lastmod) else None)


def _is_of_one_site(url: str, sitemap_url: str, profiles: Profiles | None) -> bool:
    """Whether a URL is on the sitemap's own site.

    A sitemap speaks only for its own site, so it can't send the crawler anywhere else.
    """
    one, other = source_of(url), source_of(sitemap_url)
    if one == other or one.endswith(f".{other}") or other.endswith(f".{one}"):
        return True
    profile = profiles.for_url(url) if profiles else None
    return bool(profile and profiles and profile is profiles.for_url(sitemap_url))


def _likely_listings(entries: list[Entry], profiles: Profiles | None) -> list[Entry]:
    if entries and is_listing_url(entries[0].url, profiles) is not None:
        return [entry for entry in entries if is_listing_url(entry.url, profiles)]
    pages = {entry: address for entry in entries if (address := link_target(entry.url)).is_page}
    numbered = [entry for entry, address in pages.items() if address.may_have_id]
    return numbered if len(numbered) >= NUMBERED_SHARE * len(pages) else list(pages)
