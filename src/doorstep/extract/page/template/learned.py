"""A source's template: what its pages have taught so far, and what its user has corrected.

A template never overrules the generic reader. It adds what one thin page can't show, and only while the page
still looks and reads as the template expects. Only a user's correction replaces a value.
"""

from dataclasses import dataclass, field, replace

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.generic import read_as_results
from doorstep.extract.page.layout.slots import CardPage
from doorstep.extract.page.template.corrections import NOTHING, Correction, Meaning
from doorstep.extract.page.template.design import (
    ENOUGH_CARDS,
    Design,
    cards_by,
    complete,
    learn_design,
    still_holds,
)
from doorstep.extract.page.template.own_page import Known, Spot, check_page
from doorstep.model import Hints, Page

MOST_DESIGNS = 3  # its lists for rent and for sale may differ
FEW_CARDS = 8  # fewer may not show what a slot means


@dataclass(frozen=True, slots=True)
class Learned:
    designs: list[Design] = field(default_factory=list)  # the latest first
    price: Spot | None = None  # on an advert's own page


@dataclass(frozen=True, slots=True)
class Template:
    learned: Learned = field(default_factory=Learned)
    corrections: list[Correction] = field(default_factory=list)  # the oldest first


def carried(page: Page, document: Document, hints: Hints, learned: Learned) -> Page:
    """The page as a list, where it has too few results for the generic reader to be sure of them."""
    is_open = page.kind in ("search", "listing", "unreadable") and len(page.listings) < ENOUGH_CARDS
    if not (is_open and 200 <= document.status < 300):
        return page
    view, address = View(document, hints), link_target(document.url)
    for design in learned.designs:
        # An advert's page may show similar homes, or its own figures, just where a search shows its results.
        is_search = address.shape == design.search or (bool(design.links) and not address.has_id)
        if not is_search or (address.shape in design.links and page.kind == "listing"):
            continue
        cards = cards_by(design, view)
        listed = read_as_results(view, cards) if cards else None
        if (
            listed
            and listed.listings
            and (page.kind != "search" or _listings_on(page) <= _listings_on(listed))
        ):
            return listed
    return page


def _listings_on(page: Page) -> set[str | None]:
    return {
        link_target(one.url).listing if one.url and one.has_page else one.external_id for one in page.listings
    }


def learn_from_results(page: CardPage, learned: Learned) -> Learned:
    """Learns a design that is new or has drifted, and completes a short page by what is known."""
    view, drawn, designs = page.view, page.cards, learned.designs
    if len(drawn) >= ENOUGH_CARDS and not any(still_holds(design, view, drawn) for design in designs):
        new = learn_design(view, drawn)
        designs = [new, *(old for old in designs if set(old.paths).isdisjoint(new.paths))][:MOST_DESIGNS]
    if len(drawn) < FEW_CARDS:
        for design in designs:
            complete(design, view, drawn)
    return replace(learned, designs=designs)


def learn_from_listing(page: Page, view: View, known: Known, template: Template) -> Learned:
    corrected = {one.field for one in template.corrections if isinstance(one, Meaning)} - {NOTHING}
    spot = check_page(view, page.listings[0], known, template.learned.price, corrected)
    return replace(template.learned, price=spot)
