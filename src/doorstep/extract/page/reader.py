"""The one way in for a page: its portal's profile, else the generic reader and a template."""

from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlsplit

from doorstep.extract.feeds import is_xml_feed, read_xml
from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.generic import read_generic
from doorstep.extract.page.layout.slots import CardPage
from doorstep.extract.page.navigation import searches_in
from doorstep.extract.page.template.corrections import correct
from doorstep.extract.page.template.learned import (
    Learned,
    Template,
    carried,
    learn_from_listing,
    learn_from_results,
)
from doorstep.extract.page.template.own_page import Known
from doorstep.extract.page.template.platforms import platform_of_list
from doorstep.extract.page.template.profile_reader import id_in, read_profiled
from doorstep.model import Hints, Listing, Page, Reject
from doorstep.model.garbage import cycle_collector_paused
from doorstep.normalise import Locale, finish, locale_for, source_of
from doorstep.places.towns.pages import put_districts_in_their_town
from doorstep.profiles import Profile, Profiles

_MAY_HOLD_A_PLACEHOLDER = ("title", "description", "agent", "address", "postcode", "neighbourhood", "city")


@dataclass(frozen=True, slots=True)
class ReadResult:
    page: Page
    learned: Learned  # the template's, with whatever this page added


def read_page(
    content: bytes,
    url: str,
    *,
    status: int = 200,
    content_type: str | None = None,
    hints: Hints = Hints(),
    profiles: Profiles | None,
) -> Page:
    """Read a fetched or saved page.

    Every listing has a source and an id. Places are left to the caller, who has the gazetteer.
    """
    if 200 <= status < 300 and is_xml_feed(content):
        blank = open_document(b"", url)
        page = read_xml(content, url, hints, profiles)
        _finish(page, _profile_for(url, profiles), blank.locale(hints), hints)
        return _settle(page, url, profiles)
    with cycle_collector_paused():  # it would walk the JSON again and again, though all of that is soon freed
        document = open_document(content, url, status=status, content_type=content_type)
        page = read_document(document, hints=hints, profiles=profiles)
        page.find_searches = partial(searches_in, content, url, content_type)
        return page


def read_document(document: Document, *, hints: Hints = Hints(), profiles: Profiles | None) -> Page:
    return _plain(_read(document, hints, profiles))


@cycle_collector_paused()
def read_by_template(
    document: Document,
    template: Template,
    *,
    hints: Hints = Hints(),
    profiles: Profiles | None,
    known: Known | None = None,
) -> ReadResult:
    """Read a page as `read_document` does, with what the source's other pages have taught.

    `known` is for an advert's own page.
    """
    reading = read_uncorrected(document, template, hints=hints, profiles=profiles, known=known)
    correct(reading.page, template.corrections)
    return replace(reading, page=_plain(reading.page))


def read_uncorrected(
    document: Document,
    template: Template,
    *,
    hints: Hints = Hints(),
    profiles: Profiles | None,
    known: Known | None = None,
) -> ReadResult:
    """Read a page by its template, but without the user's corrections. The page keeps its cards' boxes."""
    page, learned = _read(document, hints, profiles), template.learned
    profile = _profile_for(document.url, profiles)
    if profile and (profile.search or profile.listing) and not page.drifted:
        return ReadResult(page, learned)  # a profile is a template that somebody wrote
    if known is None and (listed := carried(page, document, hints, learned)) is not page:
        _finish(listed, profile, document.locale(hints), hints)
        page = _settle(listed, document.url, profiles)
    if known is None and isinstance(page, CardPage):
        learned = learn_from_results(page, learned)
    elif known and page.kind == "listing":
        learned = learn_from_listing(page, View(document, hints), known, template)
    return ReadResult(page, learned)


def _read(document: Document, hints: Hints, profiles: Profiles | None) -> Page:
    profile = _profile_for(document.url, profiles)
    platform = platform_of_list(document, profiles) if profiles and not profile else None
    profile = profile or platform
    page = _read_with(profile, document, hints) if profile else read_generic(document, hints)
    if platform:
        page.drifted = []  # each site has its own theme, so a missing field is no sign of a redesign
    page.stated_url = _own_address(document) if page.kind == "listing" else None
    return _settle(page, document.url, profiles)


def _read_with(profile: Profile, document: Document, hints: Hints) -> Page:
    hints = replace(
        hints, country=profile.country or hints.country, currency=profile.currency or hints.currency
    )
    document.known_country = profile.country
    locale = _locale(document, profile, hints)
    is_success = 200 <= document.status < 300
    page = read_profiled(document, profile, locale, hints) if is_success else read_generic(document, hints)
    _finish(page, profile, locale, hints)
    return page


def _plain(page: Page) -> Page:
    return page.plain() if isinstance(page, CardPage) else page


def source_name(url: str, profiles: Profiles | None) -> str:
    """The name of the URL's profile, or else its host."""
    profile = _profile_for(url, profiles)
    return profile.name if profile else source_of(url)


def listing_id(url: str, profiles: Profiles | None) -> str:
    """The `external_id` of the listing at this URL, whatever its tracking parameters or its slug."""
    return id_in(url, _profile_for(url, profiles))


def stated_url(content: bytes) -> str | None:
    """Where a saved page says that it came from."""
    return _own_address(open_document(content, ""))


def _own_address(document: Document) -> str | None:
    links = (link.attrs for link in document.elements["link"])
    canonical = next((link.sget("href") for link in links if link.sget("rel").lower() == "canonical"), None)
    stated = (canonical, document.meta.get("og:url"))
    return next(filter(None, map(document.absolute, stated)), None)


def _profile_for(url: str, profiles: Profiles | None) -> Profile | None:
    return profiles.for_url(url) if profiles else None


def _locale(document: Document, profile: Profile, hints: Hints) -> Locale:
    if profile.language and profile.country:
        return locale_for(profile.language, profile.country, profile.currency)
    own = document.locale(hints)
    country = profile.country or own.country
    currency = profile.currency or (own.currency if country == own.country else None)
    return locale_for(profile.language or own.language, country, currency)


def _finish(page: Page, profile: Profile | None, locale: Locale, hints: Hints) -> None:
    for listing in page.listings:
        if profile:
            _drop_placeholders(listing, profile)
        finish(listing, locale, hints)


def _settle(page: Page, url: str, profiles: Profiles | None) -> Page:
    """Gives each listing its identity, and keeps the first of any that the page shows twice."""
    source = source_name(url, profiles)
    settled: dict[tuple[str | None, str], Listing] = {}
    for number, listing in enumerate(page.listings, 1):
        listing.source = source
        if listing.url and listing.has_page:
            _identify(listing, listing.url, profiles)
        if listing.external_id:
            settled.setdefault((listing.source, listing.external_id), listing)
        else:
            page.rejects.append(Reject(row=number, reason="the card has no link"))
    page.listings = list(settled.values())
    put_districts_in_their_town(page.listings, url)
    for reject in page.rejects:
        reject.source = reject.source or source
    if page.kind in ("search", "listing") and not page.listings:
        page.kind, page.evidence = "unreadable", "no listing on the page has a link"
    return page


def _identify(listing: Listing, url: str, profiles: Profiles | None) -> None:
    """Set a listing's source and id from its own URL alone, so that its card and its page always agree."""
    profile = _profile_for(url, profiles)
    listing.source = profile.name if profile else source_of(url)
    listing.external_id = id_in(url, profile)
    if profile and "?" in url:
        bare = urlsplit(url)._replace(query="").geturl()
        if profile.listing_id(bare) == listing.external_id:  # the query only says how the user came here
            listing.url = bare


def _drop_placeholders(listing: Listing, profile: Profile) -> None:
    """Empty the values that the profile lists as the portal's stand-ins for what it withholds.

    The generic reader does not know them.
    """
    if not profile.ignore:
        return
    for name in _MAY_HOLD_A_PLACEHOLDER:
        if profile.ignores(getattr(listing, name)):
            setattr(listing, name, None)
    listing.photos = [photo for photo in listing.photos if not profile.ignores(photo)]
    listing.attributes = {
        label: value for label, value in listing.attributes.items() if not profile.ignores(value)
    }
