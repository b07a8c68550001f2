"""Reads any portal's page with no configuration, by agreement between every kind of evidence in it."""

from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from doorstep.extract.page.data.records import Record, find_records
from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.dom.leftovers import mark_leftover_badges
from doorstep.extract.page.dom.links import Card, link_target, tokens_of
from doorstep.extract.page.dom.redrawn import (
    spill_over,
    with_fallbacks_shown,
    with_listings_boxed,
    with_menus_opened,
    with_prose_split,
)
from doorstep.extract.page.dom.screen import Screen
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.card import claim_card
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.conclusion import conclude
from doorstep.extract.page.fields.pairs import pairs_in
from doorstep.extract.page.layout.calculators import calculator_stretches
from doorstep.extract.page.layout.cards import MANY_CARDS, find_cards, is_whole
from doorstep.extract.page.layout.kind import (
    ListingEvidence,
    heads_results,
    holds_listings,
    is_one_listing,
    is_page_of_vacancies,
    is_sole,
    is_substantial,
    list_signs,
    outrank_cards,
    row_signs,
)
from doorstep.extract.page.layout.notices import (
    emptiness_in,
    empty_notice,
    is_on_standby,
    markup_in,
    removal_in,
    without_listings,
)
from doorstep.extract.page.layout.own_parts import own_records, own_stretches, without
from doorstep.extract.page.layout.pagination import find_next
from doorstep.extract.page.layout.results import find_total, results_among, suggestion_stretches
from doorstep.extract.page.layout.rows import find_rows, show_rows
from doorstep.extract.page.layout.slots import CardPage
from doorstep.extract.page.listing_page import claim_page
from doorstep.extract.page.pageless import identify, place_in_building
from doorstep.extract.page.search_page import Result, gather_results, read_results, unlinked_results
from doorstep.model import DoorstepError, Hints, Listing, Page

SURELY_ONE_LISTING, LIKELY_ONE_LISTING, PERHAPS_ONE_LISTING = 8.0, 5.0, 3.5  # as `ListingEvidence` weighs
NOTICE_REACH = 20  # pieces above the first card
MOST_ROWS = 5000  # each takes kilobytes to read, and a page can hold 200,000

_UTF8 = "text/html; charset=utf-8"

__all__ = ["label_pairs", "next_url", "read_card", "read_generic", "removal", "verdict"]


@dataclass(slots=True)
class _Survey:
    """What a page holds, before it is known what kind of page it is."""

    cards: list[Card]
    result_cards: list[Card]
    suggested: list[range]
    rest: list[range]  # the text outside its cards, taken as a list
    own_text: list[range]  # and taken as one advert
    records: list[Record]
    own_records: list[Record]
    as_listing: ListingEvidence


def read_generic(document: Document, hints: Hints = Hints()) -> Page:
    reading = View(document, hints)
    if document.status >= 400:
        return without_listings(reading, [range(len(reading.screen.texts))])
    mark_leftover_badges(reading)
    cards = find_cards(reading)
    page = _read(reading, cards)
    for markup in filter(None, _second_looks(reading, cards, page)):
        if (seen := _read_again(reading, markup)).listings:
            return seen
    if page.kind == "unreadable" and (split := with_prose_split(reading)):
        seen = _read_again(reading, split)
        return seen if seen.kind == "search" else page  # an article would pass for an advert
    return page


def _read_again(reading: View, markup: str) -> Page:
    redrawn = open_document(markup.encode(errors="replace"), reading.document.url, content_type=_UTF8)
    again = View(redrawn, reading.hints)
    mark_leftover_badges(again)
    return _read(again, find_cards(again))


def _second_looks(reading: View, cards: list[Card], page: Page) -> Iterator[str | None]:
    if page.kind == "unreadable":
        yield markup_in(reading.document.data)
        yield with_fallbacks_shown(reading)
        yield with_menus_opened(reading)
    if page.kind == "unreadable" or (page.kind == "search" and spill_over(reading, cards)):
        yield with_listings_boxed(reading)


def _read(reading: View, cards: list[Card]) -> Page:
    survey = _survey(reading, cards)
    page = rows = _as_rows(reading, survey)
    if not (rows and cards):
        page = _as_list(reading, survey, survey.result_cards) or _as_other_list(reading, survey)
    if rows and not (page and len(page.listings) >= len(rows.listings)):  # the data may hold the rows' links
        return rows
    page = page or _as_listing(reading, survey)
    page = page or without_listings(reading, survey.own_text)
    if page.kind == "unreadable" and len(survey.cards) >= MANY_CARDS and not survey.result_cards:
        # The heading that made them all suggestions may have been the results' own: "Homes nearby".
        listed = _as_list(reading, survey, results_among(reading, survey.cards, []))
        return listed if listed and listed.next_url else page
    return (_as_undrawn_rows(reading, survey) if page.kind == "unreadable" else None) or page


def _survey(reading: View, cards: list[Card]) -> _Survey:
    address = link_target(reading.document.url)
    suggested = suggestion_stretches(reading, cards)
    result_cards = results_among(reading, cards, suggested)
    # On an advert's page, the box with its price and a link to its agent looks like a card too.
    others = [
        card
        for card in cards
        if len(cards) > 2 or card.address.shape == address.shape or is_whole(reading, card)
    ]
    rest = own_stretches(reading, cards, suggested)
    own_text = rest if others == cards else own_stretches(reading, others, suggested)
    records = find_records(reading, _clues(reading, result_cards))
    own = own_records(reading, records)
    is_list = address.has_id and heads_results(reading, result_cards, rest, own)
    stretches = own_text if address.has_id and not is_list else rest
    as_listing = ListingEvidence(reading, cards, stretches, own, is_headed_as_list=is_list)
    return _Survey(cards, result_cards, suggested, rest, own_text, records, own, as_listing)


def _clues(reading: View, cards: list[Card]) -> list[str]:
    """The words by which to find the scripts that are about the page's adverts.

    They are the adverts' ids or, failing those, parts of keys such as `price`.
    """
    urls = [card.address.url for card in cards[:: len(cards) // 3 + 1]]
    if len(cards) < MANY_CARDS:
        urls.append(reading.document.url)
    ids = [token for url in urls for token in sorted(tokens_of(url), key=lambda one: (len(one), one))[:3]]
    return ids if len(cards) >= MANY_CARDS and ids else [*ids, "rice", "atitude", "street"]


def read_as_results(reading: View, cards: list[Card]) -> Page | None:
    """Read cards that stand where a source's results do, so that one is enough. Notices still count."""
    if not cards[0].links:
        return _read_rows(reading, _survey(reading, []), cards, is_sure=True)
    survey = _survey(reading, cards)
    return _as_list(reading, survey, survey.result_cards, is_sure=True) if survey.result_cards else None


def _as_list(reading: View, survey: _Survey, cards: list[Card], *, is_sure: bool = False) -> Page | None:
    if not is_sure and len(cards) < MANY_CARDS and survey.as_listing.reaches(SURELY_ONE_LISTING):
        return None
    results = gather_results(reading, survey.cards, cards, survey.records)
    if not results:
        return None
    top = reading.screen.firsts[cards[0].box] if cards else len(reading.screen.texts)
    next_url, total = find_next(reading, survey.cards), find_total(reading, top, len(results))
    as_list = list_signs(reading, cards, len(results), next_url, total)
    if not is_sure and is_one_listing(survey.as_listing, as_list):
        return None
    # Cards may be offered in place of what was asked for.
    address = link_target(reading.document.url)
    is_listing = address.has_id and (not total or any(card.address.shape == address.shape for card in cards))
    notice = removal_in(reading, _between(survey.rest, 0, top)) if is_listing else None
    if not (notice or total):
        above = range(top - NOTICE_REACH, top)
        if next_url:  # a pager outweighs all but the heading
            above = reading.screen.pieces(reading.heading) if cards and reading.heading else range(0)
        found = empty_notice(reading, _between(survey.rest, above.start, min(above.stop, top)))
        notice = found[1] if found and not is_on_standby(reading, found[0], cards) else None
    if not (notice or is_sure) and 0 < len(cards) < 3 and not any(is_whole(reading, card) for card in cards):
        found = empty_notice(reading, survey.rest)  # what is left of an empty search may pass for a card
        notice = found[1] if found and not any(reading.screen.boxes("img", cards[0].box)) else None
    if notice:
        return notice
    read = read_results(reading, results)
    listings = [listing for listing, _ in read]
    if not (is_sure or holds_listings(listings)):
        return None
    drawn = [(one, result.card.box) for one, result in read if result.card]
    return CardPage(
        kind="search", listings=listings, next_url=next_url, total=total, view=reading, cards=drawn
    )


def _as_other_list(reading: View, survey: _Survey) -> Page | None:
    """Read the page as a list of its second family of cards.

    A search's results may be outnumbered by its other tiles, such as filters or guides to each area.
    """
    has_id = link_target(reading.document.url).has_id
    if len(survey.cards) < 3 or (has_id and survey.as_listing.reaches(LIKELY_ONE_LISTING)):
        return None
    cards = find_cards(reading, ruled_out=survey.cards)
    if not any(card.address.has_id or reading.has_size(card.box) for card in cards):
        return None
    again = _survey(reading, cards)
    return _as_list(reading, again, again.result_cards)


def _as_rows(reading: View, survey: _Survey) -> Page | None:
    """Read the page as a list of homes that have no pages.

    Its cards, if it has any, lead to other buildings or to a form.
    """
    cards = survey.result_cards
    if len(cards) >= 3:
        outside = sum(map(reading.sums_in, survey.rest))
        if outside < 2 or (cards[0].address.has_id and (outside <= len(cards) or len(cards) >= MANY_CARDS)):
            return None
    if link_target(reading.document.url).has_id and survey.as_listing.reaches(SURELY_ONE_LISTING):
        return None
    rows = find_rows(
        reading, survey.rest if len(cards) >= 3 else own_stretches(reading, [], survey.suggested)
    )
    return _read_rows(reading, survey, rows) if outrank_cards(reading, rows, cards) else None


def _read_rows(reading: View, survey: _Survey, rows: list[Card], *, is_sure: bool = False) -> Page | None:
    if len(rows) > MOST_ROWS:
        raise DoorstepError(
            f"The page has {len(rows):,} rows with no link. The limit is {MOST_ROWS:,}. "
            "Use a page that shows fewer homes."
        )
    screen = reading.screen
    rest = without(survey.rest, [row.pieces(screen) for row in rows])
    as_listing = ListingEvidence(reading, survey.cards, rest, survey.own_records, is_headed_as_list=False)
    top = rows[0].pieces(screen).start
    next_url, total = find_next(reading, survey.cards), find_total(reading, top, len(rows))
    if not is_sure and is_one_listing(as_listing, row_signs(reading, rows, rest, next_url, total)):
        return None
    found = empty_notice(reading, _between(rest, top - NOTICE_REACH, top))
    if found and not is_on_standby(reading, found[0], rows):
        return None
    show_rows(screen, rows)
    read = read_results(reading, [Result(None, row) for row in rows])
    listings = [listing for listing, _ in read]
    if not holds_listings(listings):
        return None
    place_in_building(reading, listings, survey.records)
    drawn = [(one, result.card.box) for one, result in read if result.card and result.card.part is None]
    return CardPage(
        kind="search", listings=listings, next_url=next_url, total=total, view=reading, cards=drawn
    )


def _as_undrawn_rows(reading: View, survey: _Survey) -> Page | None:
    """Read the page as a list of units that only its data holds, for a script to draw."""
    results = unlinked_results(reading, survey.records)
    listings = [listing for listing, _ in read_results(reading, results)] if len(results) > 1 else []
    if not listings or not all(listing.price for listing in listings[:2]) or not holds_listings(listings):
        return None
    place_in_building(reading, listings, survey.records)
    return Page(kind="search", listings=listings)


def _as_listing(reading: View, survey: _Survey) -> Page | None:
    own_text = without(survey.own_text, calculator_stretches(reading, survey.own_text))
    claims = claim_page(reading, own_text, survey.records, survey.own_records)
    listing = conclude(reading, claims, reading.document.url)
    has_id = link_target(reading.document.url).has_id
    is_vacancy = listing.price and not (has_id or survey.result_cards) and is_page_of_vacancies(reading)
    if not (
        is_substantial(listing, claims, survey.as_listing)
        or (is_vacancy and is_sole(reading, listing, own_text))
    ):
        return None
    # An empty search still shows its filters, which read like a home's facts.
    is_doubtful = not survey.as_listing.reaches(PERHAPS_ONE_LISTING if has_id else LIKELY_ONE_LISTING)
    notice = emptiness_in(reading, survey.own_text) if is_doubtful else None
    if notice := notice or removal_in(reading, survey.own_text, listing):
        return notice
    if is_vacancy:
        top = reading.top_of(own_text)
        below = next((range(max(top, one.start), one.stop) for one in own_text if one.stop > top), None)
        identify(reading, [(listing, Card.unlinked(0, below))])
        return Page(kind="search", listings=[listing])
    return Page(kind="listing", listings=[listing])


def _between(stretches: list[range], start: int, stop: int) -> list[range]:
    return [range(max(stretch.start, start), min(stretch.stop, stop)) for stretch in stretches]


def verdict(document: Document, hints: Hints = Hints()) -> Page:
    """Tell whether a page in which no listing was found is blocked, gone, empty or unreadable."""
    reading = View(document, hints)
    return without_listings(reading, [range(len(reading.screen.texts))])


def removal(document: Document, hints: Hints = Hints()) -> Page | None:
    """The `gone` page, if a page that still shows its advert says at the top that it is removed."""
    reading = View(document, hints)
    return removal_in(reading, [range(len(reading.screen.texts))], Listing())


def read_card(
    document: Document, card: LexborNode, hints: Hints = Hints(), url: str | None = None
) -> Listing:
    """Read one element as a card. Without `url`, the advert is where its first link leads."""
    reading, claims = View(document, hints, Screen(card)), Claims()
    mark_leftover_badges(reading)
    links = (reading.screen.nodes[box].attrs.sget("href") for box in reading.screen.boxes("a"))
    url = url or next(filter(None, map(document.absolute, links)), None)
    claim_card(reading, 0, url or "", claims)
    return conclude(reading, claims, url)


def label_pairs(document: Document, within: LexborNode, hints: Hints = Hints()) -> list[tuple[str, str]]:
    reading = View(document, hints, Screen(within))
    return [(pair.label, pair.value) for pair in pairs_in(reading, range(len(reading.screen.texts)))]


def next_url(document: Document, hints: Hints = Hints()) -> str | None:
    return find_next(View(document, hints), [])
