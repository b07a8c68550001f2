"""RSS and Atom: each item is read as a card."""

import re
from contextlib import suppress
from html import escape, unescape
from xml.etree.ElementTree import Element

from doorstep.extract.feeds.tree import read_moment, text_at, web_link
from doorstep.extract.mail.links import is_fit_to_keep, unwrap
from doorstep.extract.page.snippets import is_listing_url, read_snippet
from doorstep.model import DoorstepError, Hints, Listing, Page, Reject
from doorstep.normalise import is_web_url
from doorstep.profiles import Profiles

MOST_ITEMS = 5000

_MARKUP = re.compile(r"</?(?:sup|sub|b|i|em|strong|span|br)\b[^<>]*>")
_DISTRICT = re.compile(r"\(([^()\d]{3,60})\) \$\d+(?: \d+bd)?(?: \d+ft²)?$")  # as Craigslist ends a title
_PICTURE = re.compile(r"\.(?:jpe?g|png|webp)\b", re.IGNORECASE)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_items(root: Element, url: str, hints: Hints, profiles: Profiles | None) -> Page:
    items = [*root.iterfind("channel/item"), *root.iterfind("item"), *root.iterfind("entry")]
    if not items:
        return Page(kind="empty", evidence="the feed has no items")
    if len(items) > MOST_ITEMS:
        raise DoorstepError(
            f"The feed has {len(items):,} items. The limit is {MOST_ITEMS:,}. Split it into smaller files."
        )
    channel = next(root.iterfind("channel"), root)
    language = text_at(channel, "language") or root.get(_LANGUAGE, "")
    page = Page(kind="search", next_url=web_link(url, _href(channel, "next")))
    for number, item in enumerate(items, 1):
        if not is_fit_to_keep(link := unwrap(_link(item, url) or "", profiles)):
            page.rejects.append(Reject(row=number, reason="the item has no web link"))
            continue
        listing = _read_item(item, link, hints, profiles, language)
        if _is_a_listing(listing, profiles):
            page.listings.append(listing)
    return (
        page if page.listings else Page(kind="unreadable", evidence="no item of the feed advertises a home")
    )


def _read_item(item: Element, url: str, hints: Hints, profiles: Profiles | None, language: str) -> Listing:
    title = _MARKUP.sub("", unescape(text_at(item, "title", "media_title")).replace("<sup>2</sup>", "²"))
    body = text_at(item, "encoded", "content", "description", "summary", ".//media_description")
    listing = read_snippet(f"<h2>{escape(title)}</h2>{body}", url, hints, profiles, language)
    if not listing.neighbourhood and (district := _DISTRICT.search(title)):
        listing.neighbourhood = district[1]
    listing.listed_at = read_moment(text_at(item, "pubdate", "published", "date"))
    listing.photos = [*_photos(item, url), *listing.photos]
    with suppress(ValueError):
        point = text_at(item, "point") or f"{text_at(item, './/lat')} {text_at(item, './/long')}"
        listing.latitude, listing.longitude = map(float, point.replace(",", " ").split())
    return listing


def _is_a_listing(listing: Listing, profiles: Profiles | None) -> bool:
    """Whether a feed's item is an advert, by its URL or its facts. A site's feed may carry its news too."""
    known = is_listing_url(listing.url or "", profiles)
    facts = (listing.price, listing.area_m2, listing.bedrooms, listing.rooms, listing.plot_m2)
    return any(fact is not None for fact in facts) if known is None else known


def _link(item: Element, base: str) -> str | None:
    guid = text_at(item, "guid")
    return web_link(
        base, text_at(item, "link") or _href(item, "alternate") or (is_web_url(guid) and guid) or ""
    )


def _href(element: Element, relation: str) -> str | None:
    links = (link for link in element.iterfind("link") if link.get("rel", "alternate") == relation)
    return next(filter(None, (link.get("href") for link in links)), None)


def _photos(item: Element, base: str) -> list[str]:
    links = ((one, one.get("url") or one.get("href") or one.get("resource")) for one in item.iter())
    return [url for one, link in links if (url := web_link(base, link)) and _is_a_picture(one, url)]


def _is_a_picture(element: Element, url: str) -> bool:
    kind = element.get("medium") or element.get("type")
    return (
        kind.startswith("image") if kind else element.tag.endswith("thumbnail") or bool(_PICTURE.search(url))
    )
