"""What Doorstep would read at a search URL, and the feeds offered there. It stores no listing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from doorstep.collect.amendments import Amendments, amend
from doorstep.collect.collector import Collector, Fetched, is_challenge, read_and_learn, source_of_landed
from doorstep.collect.crawl.fetch import explain_refusal, fetch_page
from doorstep.collect.crawl.offers import Offer, find_offers
from doorstep.collect.crawl.site import find_searches, may_lead_to_lists
from doorstep.collect.crawl.slot_preview import CorrectionPreview, SlotPreview, preview_slots, uncorrected
from doorstep.collect.troubles import Cause, Trouble, cause_of_answer, cause_of_error
from doorstep.extract.feeds import Sitemap, is_xml_feed
from doorstep.extract.page.reader import source_name
from doorstep.extract.page.template.own_page import Known
from doorstep.extract.page.template.starter import starter_profile
from doorstep.installation import Installation
from doorstep.model import Hints, Listing, UsageError
from doorstep.model.plain import plain, plain_listing
from doorstep.model.remedies import Medium
from doorstep.net import Disallowed, FetchError, Transport, open_client
from doorstep.net.urls import read_url
from doorstep.normalise import clean_url
from doorstep.profiles import load_profiles

FIELDS = (
    *("title", "price", "currency", "price_period", "transaction", "property_type", "bedrooms", "rooms"),
    *("bathrooms", "area_m2", "address", "city", "latitude", "agent", "description", "photos", "listed_at"),
)
SITEMAP_TRIES = 8


@dataclass(frozen=True)
class FieldPreview:
    name: str
    cards: int  # how many of the search page's listings have it
    on_card: Any  # in the listing whose own page was tried
    on_page: Any
    note: str | None  # why it is missing, or what is amiss with it


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What Doorstep read at a URL. Every text in it but `url` comes from the portal, and needs escaping."""

    url: str
    source: str
    profile: str | None  # None where the generic reader works alone
    kind: str | None = None  # of the page; None if it couldn't be fetched
    problem: str | None = None  # why this URL would be no use as a feed
    cause: Cause | None = None  # of that problem
    listings: list[dict[str, Any]] = field(default_factory=list)
    rejects: list[str] = field(default_factory=list)
    total: int | None = None
    next_url: str | None = None
    detail_url: str | None = None
    detail_problem: str | None = None
    fields: list[FieldPreview] = field(default_factory=list)
    slots: list[SlotPreview] = field(default_factory=list)  # none if a profile or the page's data is read
    corrections: list[CorrectionPreview] = field(default_factory=list)
    left_out: int = 0  # cards that are not homes, by those corrections
    starter: str | None = None  # a first profile as TOML, if one was asked for and there is none
    sitemap: str | None = None  # what it holds, if the URL is a sitemap; `listings` is then a sample
    offers: list[Offer] = field(default_factory=list)  # the portal's feeds and sitemaps
    lists: list[Offer] = field(default_factory=list)  # the site's lists of homes, if this page is not one

    def advice(self, medium: Medium) -> str:
        """What to do next if the portal keeps Doorstep out. Empty for any other problem."""
        if self.cause not in ("refused", "forbidden", "filter_forbidden"):
            return ""
        return Trouble.of("blocked", self.cause, source=self.source).steps[0].worded(medium)


async def preview(
    installation: Installation,
    url: str,
    *,
    trusted: bool = False,
    country: str | None = None,
    starter: bool = False,
    amendments: Amendments | None = None,
    delay: float | None = None,
    transport: Transport | None = None,
) -> Preview:
    """Fetch a search page and one listing's own, and report what is read. Any `amendments` are stored.

    Only a URL that is no URL raises, and an amendment that doesn't fit the page; the rest is in `problem`.
    It has a client of its own, so that a URL that isn't `trusted` gains nothing from the operator's feeds.
    """
    read_url(url)
    url, profiles = clean_url(url.strip()), load_profiles(installation.folder / "profiles")
    profile = profiles.for_url(url)
    found = Preview(url=url, source=source_name(url, profiles), profile=profile.name if profile else None)
    async with open_client(
        installation,
        trusted=[url] if trusted else [],
        delay=delay,
        transport=transport,
        is_challenge=is_challenge,
    ) as client:
        collector = Collector(installation, client, profiles)
        try:
            first = await fetch_page(collector, url, found.source, Hints(country=country), urgent=True)
        except FetchError as error:
            cause = cause_of_error(error)
            offers = await find_offers(collector, url, found.source, None, thorough=cause == "forbidden")
            if isinstance(error, Disallowed) and error.allowed_url:
                offers.append(Offer(error.allowed_url, "the same search without its price or order"))
            return replace(found, problem=str(error), cause=cause, offers=offers)
        if isinstance(first.page, Sitemap):
            return await _with_sample(collector, found, first.page, Hints(country=country))
        found, first = await _with_slots(collector, found, first, Hints(country=country), amendments)
        found = await _with_results(collector, replace(found, kind=first.page.kind), first)
        if not amendments and first.status == 200 and may_lead_to_lists(collector, url, first):
            site = await find_searches(collector, url, country=country)
            lists = [one for one in site.searches if one.way in ("navigation", "frame")]
            found = replace(found, lists=[Offer(one.url, one.description) for one in lists])
        is_stuck = found.problem is not None and not found.lists
        offers = await find_offers(collector, url, found.source, first, thorough=is_stuck)
        found = replace(found, offers=offers)
    if starter and profile is None and found.listings:
        content = await first.body(installation)
        if not is_xml_feed(content):
            text = await asyncio.to_thread(starter_profile, content, first.url, first.page)
            found = replace(found, starter=text)
    return found


async def _with_slots(
    collector: Collector, found: Preview, first: Fetched, hints: Hints, amendments: Amendments | None
) -> tuple[Preview, Fetched]:
    installation, source = collector.installation, source_of_landed(first.document, collector.profiles)
    content = await first.body(installation)
    if first.page.kind != "search" or is_xml_feed(content):
        if amendments:
            raise UsageError(
                "Nothing was corrected, as that is not a page of results just now. Try again later."
            )
        return found, first
    page = await asyncio.to_thread(uncorrected, collector, content, first, source, hints)
    if amendments:
        await asyncio.to_thread(amend, installation, source, page, amendments)
        first = replace(first, page=await read_and_learn(collector, content, first.document, hints))
    slots, corrections = await asyncio.to_thread(preview_slots, collector, page, source)
    return replace(found, slots=slots, corrections=corrections, left_out=len(first.page.left_out)), first


async def _with_sample(collector: Collector, found: Preview, sitemap: Sitemap, hints: Hints) -> Preview:
    """Fill in a sitemap's preview from the first listing that a few requests lead to."""
    found, ahead = replace(found, kind="search", sitemap=sitemap.evidence), _first_of(sitemap)
    problem = "it names no page that may be a listing"
    for _ in range(SITEMAP_TRIES):
        if not ahead:
            break
        try:
            fetched = await fetch_page(collector, ahead.pop(0), found.source, hints, urgent=True)
        except FetchError as error:
            problem = str(error)
            continue
        if isinstance(fetched.page, Sitemap):
            ahead = _first_of(fetched.page) + ahead
        elif fetched.page.kind == "listing":
            return await _with_results(collector, found, fetched)
        else:
            problem = explain_refusal(fetched)
    return replace(found, problem=f"this is {sitemap.evidence}, but {problem}")


def _first_of(sitemap: Sitemap) -> list[str]:
    return [entry.url for entry in (*sitemap.pages[:2], *sitemap.sitemaps[:SITEMAP_TRIES])]


async def _with_results(collector: Collector, found: Preview, first: Fetched) -> Preview:
    page = first.page
    if (page.kind == "empty" or (page.left_out and not page.listings)) and first.status < 400:
        return found
    if not page.listings or page.kind not in ("search", "listing") or first.status >= 400:
        return replace(found, problem=explain_refusal(first), cause=cause_of_answer(first.status, page.kind))
    card = next((one for one in page.listings if one.url and one.availability != "gone"), page.listings[0])
    detail, problem = (first, None) if page.kind == "listing" else await _own_page(collector, card)
    drifted = {*page.drifted, *(detail.page.drifted if detail else ())}
    own = detail.page.listings[0] if detail else None
    return replace(
        found,
        listings=[plain_listing(listing) for listing in page.listings],
        rejects=[reject.reason for reject in page.rejects],
        total=page.total,
        next_url=page.next_url,
        detail_url=card.url if card.has_page else None,
        detail_problem=problem,
        fields=[_field(name, page.listings, card, own, name in drifted) for name in FIELDS],
    )


async def _own_page(collector: Collector, card: Listing) -> tuple[Fetched | None, str | None]:
    if card.url is None:
        return None, "the card has no link"
    if not card.has_page:
        return None, None
    hints = Hints(country=card.country, currency=card.currency, transaction=card.transaction)
    try:
        fetched = await fetch_page(
            collector, card.url, card.source or "", hints, urgent=True, known=Known(card, is_fresh=True)
        )
    except FetchError as error:
        return None, str(error)
    if fetched.page.kind in ("search", "empty"):
        return None, "it reads as a search page"
    return (fetched, None) if fetched.page.kind == "listing" else (None, explain_refusal(fetched))


def _field(
    name: str, cards: Sequence[Listing], card: Listing, own: Listing | None, drifted: bool
) -> FieldPreview:
    count = sum(_value(one, name) is not None for one in cards)
    on_card, on_page = _value(card, name), _value(own, name)
    if drifted:
        note = "the profile's rule no longer finds it, so the generic reader filled it in"
    elif on_page is not None and on_card not in (None, on_page) and name == "price":
        note = "the card and the page differ; the page counts"
    elif count == len(cards):
        note = None
    elif name == "price_period" and card.transaction == "sale":
        note = "a sale has none"
    elif count:
        note = f"not found on {len(cards) - count} of the cards"
    elif on_page is not None:
        note = "only on a listing's own page"
    elif not card.has_page:
        note = "not in the list, and its homes have no pages of their own"
    elif own is None:
        note = "not on the cards, and the listing's own page was not read"
    elif name in ("currency", "price_period") and card.price is None and own.price is None:
        note = "there is no price"
    else:
        note = "neither page states it in a way that is recognised"
    return FieldPreview(name, count, on_card, on_page, note)


def _value(listing: Listing | None, name: str) -> Any:
    value = getattr(listing, name, None)
    return len(value) or None if isinstance(value, list) else plain(value)
