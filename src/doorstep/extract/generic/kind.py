"""Whether a page is about one advert or lists many. Both have cards, prices and a heading."""

from doorstep.extract.embedded import types_of
from doorstep.extract.generic.cards import Card
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.links import address_of
from doorstep.extract.generic.paging import page_number
from doorstep.extract.generic.pairs import pairs_in
from doorstep.extract.generic.reading import MONEY, Reading
from doorstep.extract.generic.records import Record
from doorstep.extract.screen import CONTROL, HIDDEN, LINK, MENU
from doorstep.model import Listing
from doorstep.normalise import read_field

_FACTS = frozenset(
    ["price", "area_m2", "plot_m2", "bedrooms", "rooms", "bathrooms", "year_built", "floor", "deposit"]
)


def advert_evidence(reading: Reading, cards: list[Card], stretches: list[range], own: list[Record]) -> float:
    """How strongly the page, its cards aside, is about one advert."""
    document = reading.document
    address = address_of(document.url)
    is_like_cards = any(card.address.shape == address.shape for card in cards)
    facts = {
        pair.names.field
        for stretch in (stretches if address.has_id or len(cards) < 10 else [])
        for pair in pairs_in(reading, stretch)
        if pair.names and pair.names.field in _FACTS
        if read_field(pair.names.field, pair.value, reading.locale)
    }
    is_described = any(record.describes_home and len(record.fields) > 3 for record in own)
    has_schema = any(
        "RealEstateListing" in types_of(node) or "floorSize" in node or "numberOfRooms" in node
        for node in document.json_ld
    )
    return (
        1.0 * address.has_id
        + (3.0 if address.has_id else 1.5) * is_like_cards
        + 2.5 * is_described
        + 1.0 * has_schema
        + 2.0 * has_headline_price(reading, stretches)
        + min(len(facts), 4) * 0.75
    )


def list_evidence(reading: Reading, results: int, next_url: str | None, total: int | None) -> float:
    if not results:
        return 0
    document = reading.document
    has_schema = any(
        {"SearchResultsPage", "CollectionPage"}.intersection(types_of(node)) for node in document.json_ld
    )
    return (
        1.5
        + min(results, 20) / 8
        + 2.0 * bool(next_url)
        + 1.5 * bool(total)
        + 1.5 * has_schema
        + 1.0 * (page_number(document.url) is not None)
        + 1.0 * (not address_of(document.url).has_id)
    )


def is_substantial(listing: Listing, claims: Claims, evidence: float) -> bool:
    """Whether enough was read to call the page an advert. Any page may quote a sum."""
    facts = (
        listing.area_m2 or listing.plot_m2,
        listing.bedrooms,
        listing.rooms,
        listing.bathrooms,
        listing.latitude,
    )
    known = sum(fact is not None for fact in facts)
    prices = {claim.value for claim in claims.by_field.get("price", []) if claim.weight >= 0.6}
    if len(prices) >= 8 and evidence < 4:
        return False  # a list whose cards lead nowhere
    if listing.price is None:
        return known >= 2 and evidence >= 1.5
    return evidence + min(known, 2) * 0.5 >= 2 and bool(known or listing.property_type or listing.address)


def has_headline_price(reading: Reading, stretches: list[range]) -> bool:
    """A sum on its own near the heading. A filter's sums are links or buttons."""
    screen = reading.screen
    anchor = 0 if reading.heading is None else screen.firsts[reading.heading]
    return any(
        reading.figures[piece] & MONEY
        and (len(screen.texts[piece]) < 40 or piece == anchor)
        and not screen.marks[screen.holders[piece]] & (HIDDEN | LINK | CONTROL | MENU)
        and screen.tags[screen.holders[piece]] != "label"
        for stretch in stretches
        for piece in range(max(stretch.start, anchor - 25), min(stretch.stop, anchor + 50))
    )
