"""Reads a page with its portal's profile."""

import logging
import re

from doorstep.extract.document import Document
from doorstep.extract.generic import next_url, read_generic, removal
from doorstep.extract.profiled.filling import fill, lost_fields
from doorstep.extract.profiled.listing import Reading, read_link, read_listing
from doorstep.extract.profiled.notices import may_say_removed
from doorstep.extract.profiled.paging import linked_page, numbered_page
from doorstep.extract.profiled.rules import Scope, first, marker, roots
from doorstep.model import Hints, Listing, Page, Reject
from doorstep.normalise import Locale, external_id_of
from doorstep.sources import Layout, Profile

log = logging.getLogger(__name__)

_COUNT = re.compile(r"\d{1,3}(?:[.,\s]\d{3}){1,2}(?!\d)|\d{1,9}")


def read_profiled(document: Document, profile: Profile, locale: Locale, hints: Hints) -> Page:
    """Where none of the profile's layouts fits the page, the generic reader takes over."""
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
    """A block page has a heading too, so a title alone proves nothing."""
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


def _read_cards(layout: Layout, scope: Scope, locale: Locale, rejects: list[Reject]) -> list[Reading]:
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
