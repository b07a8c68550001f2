"""The order in which a page's evidence is weighed."""

from doorstep.extract.document import Document
from doorstep.extract.generic import verdicts
from doorstep.extract.generic.cards import find_cards
from doorstep.extract.generic.conclusion import conclude
from doorstep.extract.generic.detail import claim_page, own_records, own_stretches
from doorstep.extract.generic.kind import advert_evidence, list_evidence
from doorstep.extract.generic.links import address_of
from doorstep.extract.generic.paging import find_next, find_total
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import find_records
from doorstep.extract.generic.results import results_among, suggestion_stretches
from doorstep.extract.generic.search import gather_results, read_results
from doorstep.model import Hints, Listing, Page

ENOUGH_FOR_ADVERT = 2.0


def read_generic(document: Document, hints: Hints = Hints()) -> Page:
    reading = Reading(document, hints)
    screen = reading.screen
    if document.status >= 400:
        return without_listings(reading, [range(len(screen.texts))])
    cards = find_cards(reading)
    suggested = suggestion_stretches(reading, cards)
    stretches = own_stretches(reading, cards, suggested)
    records = find_records(document, reading.locale)
    own = own_records(reading, records)
    result_cards = results_among(reading, cards, suggested)
    first_card = screen.firsts[result_cards[0].box] if result_cards else len(screen.texts)

    as_advert = advert_evidence(reading, cards, stretches, own)
    results = (
        gather_results(reading, cards, result_cards, records)
        if as_advert < 7 or len(result_cards) > 9
        else []
    )
    next_url = find_next(reading, frozenset(card.address.url for card in cards)) if results else None
    total = find_total(reading, first_card, len(results)) if results else None
    if results and list_evidence(reading, len(results), next_url, total) > as_advert:
        above = [range(stretch.start, min(stretch.stop, first_card)) for stretch in stretches]
        notice = None
        if not next_url and not total:  # the cards may be offered in place of what was asked for
            is_advert = address_of(document.url).has_id
            notice = (is_advert and verdicts.gone(reading, above, shows_advert=False)) or verdicts.empty(
                reading, above
            )
        return notice or Page(
            kind="search", listings=read_results(reading, results), next_url=next_url, total=total
        )

    listing = conclude(reading, claim_page(reading, stretches, records, own), document.url)
    if _is_substantial(listing, as_advert):
        return verdicts.gone(reading, stretches, shows_advert=True) or Page(
            kind="listing", listings=[listing]
        )
    return without_listings(reading, stretches)


def without_listings(reading: Reading, stretches: list[range]) -> Page:
    status = reading.document.status
    if page := verdicts.blocked(reading):
        return page
    if verdicts.is_walled(reading):
        return Page(kind="unreadable", evidence="The page asks for a login or for consent")
    if status in verdicts.REMOVALS:
        stated = verdicts.gone(reading, stretches, shows_advert=False)
        return stated or Page(kind="gone", evidence=f"HTTP status {status}", removal_reason="unknown")
    if status >= 400:
        return Page(kind="unreadable", evidence=f"HTTP status {status}")
    if reading.document.data == []:
        return Page(kind="empty", total=0, evidence="The reply is an empty list")
    return (
        verdicts.gone(reading, stretches, shows_advert=False)
        or verdicts.empty(reading, stretches)
        or Page(kind="unreadable", evidence="The page shows no listing, and no proof that there is none")
    )


def _is_substantial(listing: Listing, evidence: float) -> bool:
    facts = (
        listing.area_m2 or listing.plot_m2,
        listing.bedrooms,
        listing.rooms,
        listing.bathrooms,
        listing.latitude,
    )
    known = sum(fact is not None for fact in facts)
    if listing.price is None:
        return known >= 2 and evidence >= 1.5
    return evidence + min(known, 2) * 0.5 >= ENOUGH_FOR_ADVERT and bool(
        known or listing.property_type or listing.address
    )
