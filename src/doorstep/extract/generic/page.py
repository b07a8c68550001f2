"""The order in which a page's evidence is weighed."""

from doorstep.extract.document import Document
from doorstep.extract.generic.cards import Card, find_cards
from doorstep.extract.generic.conclusion import conclude
from doorstep.extract.generic.detail import claim_page
from doorstep.extract.generic.gathering import gather_results
from doorstep.extract.generic.kind import advert_evidence, is_substantial, list_evidence
from doorstep.extract.generic.links import address_of, tokens_of
from doorstep.extract.generic.notices import emptiness_in, removal_in
from doorstep.extract.generic.own import own_records, own_stretches
from doorstep.extract.generic.paging import find_next
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import find_records
from doorstep.extract.generic.results import results_among, suggestion_stretches
from doorstep.extract.generic.search import read_results
from doorstep.extract.generic.totals import find_total
from doorstep.extract.generic.verdicts import without_listings
from doorstep.model import Hints, Page

SURELY_ONE_ADVERT = 8.0


def read_generic(document: Document, hints: Hints = Hints()) -> Page:
    reading = Reading(document, hints)
    screen = reading.screen
    if document.status >= 400:
        return without_listings(reading, [range(len(screen.texts))])
    cards = find_cards(reading)
    suggested = suggestion_stretches(reading, cards)
    result_cards = results_among(reading, cards, suggested)
    others = _surely_other_adverts(reading, cards)
    stretches = own_stretches(reading, others if address_of(document.url).has_id else cards, suggested)
    records = find_records(reading, _clues(reading, result_cards))
    own = own_records(reading, records)

    as_advert = advert_evidence(reading, cards, stretches, own)
    if as_advert < SURELY_ONE_ADVERT or len(result_cards) >= 10:
        results = gather_results(reading, cards, result_cards, records)
        first_card = screen.firsts[result_cards[0].box] if result_cards else len(screen.texts)
        next_url = find_next(reading, cards) if results else None
        total = find_total(reading, first_card, len(results)) if results else None
        if list_evidence(reading, len(results), next_url, total) > as_advert:
            notice = None if total or next_url else _notice_above_cards(reading, stretches, first_card)
            return notice or Page(
                kind="search", listings=read_results(reading, results), next_url=next_url, total=total
            )

    stretches = own_stretches(reading, others, suggested)
    claims = claim_page(reading, stretches, records, own)
    listing = conclude(reading, claims, document.url)
    if is_substantial(listing, claims, as_advert):
        if (
            as_advert < 5
            and not address_of(document.url).has_id
            and (nothing := emptiness_in(reading, stretches))
        ):
            return nothing
        return removal_in(reading, stretches, listing) or Page(kind="listing", listings=[listing])
    return without_listings(reading, stretches)


def _clues(reading: Reading, cards: list[Card]) -> list[str]:
    """A script that is about the page's adverts names their ids. Failing those, it speaks of a price."""
    url = reading.document.url
    urls = [card.address.url for card in cards[:: len(cards) // 3 + 1]]
    if len(cards) < 10:
        urls.append(url)
    ids = [token for url in urls for token in sorted(tokens_of(url), key=len)[:3]]
    return ids if len(cards) >= 10 and ids else [*ids, "rice", "atitude", "street"]


def _surely_other_adverts(reading: Reading, cards: list[Card]) -> list[Card]:
    """On an advert's page, the box with its price and a link to its agent looks like a card too."""
    shape = address_of(reading.document.url).shape
    return cards if len(cards) > 2 else [card for card in cards if card.address.shape == shape]


def _notice_above_cards(reading: Reading, stretches: list[range], first_card: int) -> Page | None:
    """Cards may be offered in place of what was asked for."""
    above = [
        range(max(stretch.start, first_card - 20), min(stretch.stop, first_card)) for stretch in stretches
    ]
    is_advert = address_of(reading.document.url).has_id
    return (removal_in(reading, above) if is_advert else None) or emptiness_in(reading, above)
