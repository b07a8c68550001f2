"""Reads any portal's page with no configuration, by agreement between every kind of evidence in it."""

from selectolax.lexbor import LexborNode

from doorstep.extract.document import Document
from doorstep.extract.generic.card import claim_card
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.conclusion import conclude
from doorstep.extract.generic.notices import removal_in
from doorstep.extract.generic.page import read_generic
from doorstep.extract.generic.paging import find_next
from doorstep.extract.generic.pairs import pairs_in
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.verdicts import without_listings
from doorstep.extract.screen import Screen
from doorstep.model import Hints, Listing, Page

__all__ = ["label_pairs", "next_url", "read_card", "read_generic", "removal", "verdict"]


def verdict(document: Document, hints: Hints = Hints()) -> Page:
    """Blocked, gone, empty or unreadable, for a page in which no listing was found."""
    reading = Reading(document, hints)
    return without_listings(reading, [range(len(reading.screen.texts))])


def removal(document: Document, hints: Hints = Hints()) -> Page | None:
    """The `gone` page, if a page that still shows its advert says at the top that it is removed."""
    reading = Reading(document, hints)
    return removal_in(reading, [range(len(reading.screen.texts))], Listing())


def read_card(
    document: Document, card: LexborNode, hints: Hints = Hints(), url: str | None = None
) -> Listing:
    """Looks at this element alone. Without `url`, the advert is where its first link leads."""
    reading, claims = Reading(document, hints, Screen(card)), Claims()
    links = (reading.screen.nodes[box].attrs.sget("href") for box in reading.screen.boxes("a"))
    url = url or next(filter(None, map(document.absolute, links)), None)
    claim_card(reading, 0, url or "", claims)
    return conclude(reading, claims, url)


def label_pairs(document: Document, within: LexborNode, hints: Hints = Hints()) -> list[tuple[str, str]]:
    reading = Reading(document, hints, Screen(within))
    return [(pair.label, pair.value) for pair in pairs_in(reading, range(len(reading.screen.texts)))]


def next_url(document: Document, hints: Hints = Hints()) -> str | None:
    return find_next(Reading(document, hints), [])
