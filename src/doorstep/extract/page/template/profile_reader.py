"""Reads a page with its portal's profile. The generic reader fills what is left open, and shows drift."""

import logging
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote_plus, urljoin, urlsplit

from selectolax.lexbor import LexborNode

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.generic import next_url, read_generic, removal
from doorstep.extract.page.template.profile_listing import ProfiledListing, read_link, read_listing
from doorstep.extract.page.template.profile_rules import Scope, first, marker, roots
from doorstep.model import Hints, Listing, Page, Reject
from doorstep.normalise import Locale, external_id_of
from doorstep.profiles import Layout, Paging, Profile
from doorstep.profiles.format import FIELDS

REACH = 3000  # characters on either side of the heading
MOST_HEADINGS = 3

_NO_STATEMENT = frozenset(("script", "style", "noscript", "svg", "nav", "select", "-comment"))

# These mean something only beside the value that they were read with.
_BELONGS_TO = {"currency": "price", "price_period": "price", "geo_precision": "latitude"}

log = logging.getLogger(__name__)

_COUNT = re.compile(r"\d{1,3}(?:[.,\s]\d{3}){1,2}(?!\d)|\d{1,9}")


def may_say_removed(document: Document, locale: Locale) -> bool:
    """A quick test for a notice of removal near the heading. Hidden text counts, so a yes proves nothing."""
    headings = document.tree.tags("h1")
    if not 1 <= len(headings) <= MOST_HEADINGS:
        return True
    return any(locale.words.gone.find(_text_around(heading)) for heading in headings)


def _text_around(node: LexborNode) -> str:
    pieces = [*reversed(_text_beside(node, "prev")), _text(node), *_text_beside(node, "next")]
    return " ".join(" ".join(pieces).split())


def _text_beside(node: LexborNode, side: str) -> list[str]:
    """The texts on one side of an element, the nearest first."""
    pieces, room = [], REACH
    for neighbour in _neighbours(node, side):
        text = _text(neighbour)
        pieces.append(text[-room:] if side == "prev" else text[:room])
        if (room := room - len(text)) <= 0:
            break
    return pieces


def _neighbours(node: LexborNode | None, side: str) -> Iterator[LexborNode]:
    while node is not None and node.tag != "body":
        beside = getattr(node, side)
        while beside is not None:
            if beside.tag not in _NO_STATEMENT:
                yield beside
            beside = getattr(beside, side)
        node = node.parent


def _text(node: LexborNode) -> str:
    return node.text(separator=" ", strip=True, skip_empty=True)


def linked_page(url: str, link: str) -> str | None:
    """A pager's link, with any of the search's own parameters that the portal left off it."""
    try:
        current, target = urlsplit(url), urlsplit(urljoin(url, link))
    except ValueError:
        return None
    if target.scheme not in ("http", "https") or _site(target.hostname) != _site(current.hostname):
        return None
    pairs = _pairs(target.query)
    named = set(map(_name, pairs))
    dropped = [pair for pair in _pairs(current.query) if _name(pair) not in named]
    following = target._replace(query="&".join(dropped + pairs), fragment="")
    is_this_page = following.path == current.path and {*dropped, *pairs} == set(_pairs(current.query))
    return None if is_this_page else following.geturl()


def numbered_page(url: str, paging: Paging, *, cards: int, total: int | None) -> str | None:
    """The URL of the next page by its number, or None at the end.

    With neither a total nor a page size, only an empty page ends the search.
    """
    parts = urlsplit(url)
    pairs = _pairs(parts.query)
    stated = next((pair.partition("=")[2] for pair in pairs if _name(pair) == paging.parameter), "")
    number = int(stated) if stated.isdecimal() and len(stated) < 9 else paging.first
    if total is not None:
        # Without a page size, a short last page costs one more request; none is ever skipped.
        if (number - paging.first + 1) * (paging.size or cards) >= total:
            return None
    elif paging.size and cards < paging.size:
        return None
    filters = [pair for pair in pairs if _name(pair) != paging.parameter]
    return parts._replace(
        query="&".join([*filters, f"{paging.parameter}={number + 1}"]), fragment=""
    ).geturl()


def _pairs(query: str) -> list[str]:
    """Split a query into its parameters.

    They stay encoded as they are, since portals are particular about that.
    """
    return [pair for pair in query.split("&") if pair]


def _name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


def _site(host: str | None) -> str:
    return (host or "").removeprefix("www.")


def lost_fields(layout: Layout, readings: Collection[ProfiledListing]) -> list[str]:
    """The fields that the layout expects and that no listing of the page has."""
    return [
        name
        for name in layout.fields
        if name not in layout.optional and all(_is_open(reading, name) for reading in readings)
    ]


def fill(reading: ProfiledListing, generic: Listing, layout: Layout, lost: Collection[str]) -> list[str]:
    """Fill a listing's gaps from the generic reading, and return the lost fields that it found."""
    listing = reading.listing
    wanted = [name for name in FIELDS if not layout.complete or name in lost or _BELONGS_TO.get(name) in lost]
    filled = []
    for name in wanted:
        value = getattr(generic, name)
        owner = _BELONGS_TO.get(name)
        if owner and getattr(listing, owner) != getattr(generic, owner):
            continue
        if value not in (None, []) and _is_open(reading, name):
            setattr(listing, name, value)
            listing.origins[name] = generic.origins.get(name, "generic reader")
            filled.append(name)
    if not layout.complete:
        listing.attributes = generic.attributes | listing.attributes
    return [name for name in filled if name in lost]


def _is_open(reading: ProfiledListing, name: str) -> bool:
    return name not in reading.found and getattr(reading.listing, name) in (None, [])


def read_profiled(document: Document, profile: Profile, locale: Locale, hints: Hints) -> Page:
    """Read a page by its portal's profile, or by the generic reader where none of the layouts fits."""
    scope = Scope(document, profile, document.url, document.tree.root, document.data)
    is_listing = profile.listing_id(document.url) is not None
    if evidence := marker(profile.gone if is_listing else profile.empty, scope):
        if is_listing:
            return removal(document, hints) or Page(kind="gone", evidence=evidence, removal_reason="unknown")
        return Page(kind="empty", evidence=evidence, total=0)
    layouts = profile.listing if is_listing else profile.search
    read = _read_detail if is_listing else _read_search
    for layout in layouts:
        if page := read(layout, scope, locale, hints):
            return page
    if evidence := marker(profile.blocked, scope):
        return Page(kind="blocked", evidence=evidence)
    page = read_generic(document, hints)
    # A URL that is neither a search nor a listing, such as a help page, is no sign of a redesign.
    if layouts and page.kind == ("listing" if is_listing else "search"):
        page.drifted = ["root" if is_listing else "cards"]
    return page


def id_in(url: str, profile: Profile | None) -> str:
    return (profile and profile.listing_id(url)) or external_id_of(url)


def _read_detail(layout: Layout, scope: Scope, locale: Locale, hints: Hints) -> Page | None:
    found = roots(layout.root, scope)
    if not found:
        return None
    reading = read_listing(layout, scope.within(found[0]), locale)
    if may_say_removed(scope.document, locale) and (gone := removal(scope.document, hints)):
        return gone
    page = Page(kind="listing", listings=[reading.listing])
    lost = lost_fields(layout, [reading])
    if lost or not layout.complete:
        generic = read_generic(scope.document, hints)
        if generic.kind == "listing":
            page.drifted = fill(reading, generic.listings[0], layout, lost)
        elif not _says_something(reading.listing):
            return generic
    return page


def _says_something(listing: Listing) -> bool:
    """Whether a listing has a price, a size or an address.

    A block page has a heading too, so a title alone proves nothing.
    """
    facts = (listing.price, listing.area_m2, listing.bedrooms, listing.rooms, listing.address)
    return any(fact is not None for fact in facts)


def _read_search(layout: Layout, scope: Scope, locale: Locale, hints: Hints) -> Page | None:
    page = Page(kind="search")
    readings = _read_cards(layout, scope, locale, page.rejects)
    if not readings:
        return None
    page.listings = [reading.listing for reading in readings]
    page.total = _count(first(layout.total, scope))
    page.next_url = _next_page(layout, scope, page)

    document, lost = scope.document, lost_fields(layout, readings)
    if lost or not layout.complete:
        generic = read_generic(document, hints)
        if generic.kind == "empty" and not page.total:  # the cards are suggestions under "no results"
            return generic
        twins = {id_in(twin.url, scope.profile): twin for twin in generic.listings if twin.url}
        for reading in readings:
            if twin := twins.get(id_in(reading.listing.url or "", scope.profile)):
                page.drifted += [
                    name for name in fill(reading, twin, layout, lost) if name not in page.drifted
                ]
        if page.total is None and not layout.paging:
            page.total = generic.total
    is_whole_search = page.total is not None and page.total <= len(readings)
    if page.next_url is None and not layout.paging and not is_whole_search:
        page.next_url = next_url(document, hints)
        if page.next_url and layout.next:
            page.drifted.append("next")
    return page


def _read_cards(layout: Layout, scope: Scope, locale: Locale, rejects: list[Reject]) -> list[ProfiledListing]:
    document, profile = scope.document, scope.profile
    records = {
        id_in(url, profile): record
        for record in roots(layout.records, scope)
        if (url := document.absolute(str(record.get("url") or "")))
    }
    readings = []
    for number, root in enumerate(roots(layout.root, scope), 1):
        card = scope.within(root)
        try:
            if (url := read_link(layout, card)) is None:
                rejects.append(Reject(row=number, reason="the card has no link"))
                continue
            card.url = url
            if records and card.record is None:
                card.record = records.get(id_in(url, profile))
            readings.append(read_listing(layout, card, locale))
        except Exception as error:  # whatever one card holds, the others are still good
            log.debug("Card %d of %s:", number, document.url, exc_info=True)
            rejects.append(Reject(row=number, reason=f"the card could not be read ({type(error).__name__})"))
    return readings


def _next_page(layout: Layout, scope: Scope, page: Page) -> str | None:
    url = scope.document.url
    if layout.paging:
        cards = len(page.listings) + len(page.rejects)
        return numbered_page(url, layout.paging, cards=cards, total=page.total)
    link = scope.document.absolute(str(first(layout.next, scope) or ""))
    return linked_page(url, link) if link else None


def _count(stated: object) -> int | None:
    found = _COUNT.search(str(stated)) if stated is not None else None
    return int(re.sub(r"\D", "", found[0])) if found else None
