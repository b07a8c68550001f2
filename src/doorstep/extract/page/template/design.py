"""The design of a source's cards, learned from a full page: where they stand, and what their slots mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from doorstep.extract.page.dom.lines import lines_in
from doorstep.extract.page.dom.links import Card, Link, link_target
from doorstep.extract.page.dom.screen import HIDDEN, Screen
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.layout.slots import LONGEST_FIGURE, Place, Slot, align_slots, fit, looks_of
from doorstep.extract.page.template.meanings import FIELDS, take, value_in
from doorstep.model import Listing

ENOUGH_CARDS = 3  # to learn from

Drawn = Sequence[tuple[Listing, int]]  # listings, each with the box of its card


@dataclass(frozen=True, slots=True)
class Design:
    cards: int  # how many it was learned from
    search: str  # the shape of that page's URL
    paths: list[str]  # the tags from the top of the page down to a card
    links: list[str]  # the shapes of the cards' URLs; none if the homes have no pages
    places: list[Place]
    usual: list[int]  # the places that every card filled
    meanings: dict[str, int]  # the place of each field


def learn_design(view: View, drawn: Drawn) -> Design:
    listings, boxes = [listing for listing, _ in drawn], [box for _, box in drawn]
    slots = align_slots(view, boxes)
    meanings = {
        field: index
        for field in FIELDS
        if len({getattr(listing, field) for listing in listings} - {None}) > 1  # else it may be chance
        for index, slot in reversed(list(enumerate(slots)))
        if _always_gives(view, slot, listings, field)
    }
    return Design(
        cards=len(drawn),
        search=link_target(view.document.url).shape,
        paths=sorted({_path_to(view.screen, box) for box in boxes}),
        links=sorted(set(filter(None, map(_shape_of, listings)))),
        places=[slot.place for slot in slots],
        usual=[index for index, slot in enumerate(slots) if None not in slot.lines],
        meanings=meanings,
    )


def _always_gives(view: View, slot: Slot, listings: Sequence[Listing], field: str) -> bool:
    """Whether a slot gives the field's value on enough cards, and never another value.

    Any words read as a text, so a text's slot must be one that no card lacks: a badge could take it.
    """
    given = []
    for text, listing in zip(slot.values, listings, strict=True):
        known = getattr(listing, field)
        if text is None and "text" in slot.place.holds:
            return False
        if text is not None and (value := value_in(view, text, field)) is not None:
            if value != known or (len(text) > LONGEST_FIGURE and value != text):  # prose says many things
                return False
            given.append(value)
    return len(given) >= ENOUGH_CARDS and len(set(given)) > 1


def _shape_of(listing: Listing) -> str | None:
    return link_target(listing.url).shape if listing.url and listing.has_page else None


def _path_to(screen: Screen, box: int) -> str:
    return "/".join(screen.tags[one] for one in reversed([box, *screen.ancestors(box)]))


def cards_by(design: Design, view: View) -> list[Card]:
    """The boxes that stand where the design's cards did, look like them, and link as they did."""
    screen, own, cards = view.screen, link_target(view.document.url).listing, dict[str, Card]()
    boxes = sorted(box for path in design.paths for box in _boxes_at(screen, path))
    if not design.links:  # with no link to vouch for it, a row must be shown and priced
        shown = [box for box in boxes if view.has_money(box) and not screen.marks[box] & HIDDEN]
        return [Card.unlinked(box) for box in shown if texts_by(design, view, box) is not None]
    for box in boxes:
        links = [link for link in _links_in(view, box) if link.address.shape in design.links]
        uses = Counter(link.address.listing for link in links)
        if len(uses) == 1 and own not in uses and texts_by(design, view, box) is not None:
            address = min((link.address for link in links), key=lambda address: len(address.url))
            cards.setdefault(address.listing, Card(box, address, links, slots={0}, worth=1))
    return list(cards.values())


def _boxes_at(screen: Screen, path: str) -> list[int]:
    boxes = [0]
    for tag in path.split("/")[1:]:
        boxes = [child for box in boxes for child in screen.children(box) if screen.tags[child] == tag]
    return boxes


def _links_in(view: View, card: int) -> Iterator[Link]:
    for box in view.screen.boxes("a", card):
        if url := view.document.absolute(view.screen.nodes[box].attrs.sget("href")):
            yield Link(box, card, link_target(url))


def texts_by(design: Design, view: View, box: int) -> dict[str, str] | None:
    """A card's line for each field that it shows just as the design has it. None for another design's."""
    lines = lines_in(view, view.screen.pieces(box))
    looks = looks_of(view, box, lines)
    rows = {index: row for row, index in enumerate(fit(design.places, looks)) if index is not None}
    lacking = sum(index not in rows for index in design.usual)
    if len(rows) * 2 <= len(looks) or lacking * 3 > len(design.usual):
        return None
    # Where a line is new or missing, its neighbours may have slid into each other's places.
    is_whole = not lacking and len(rows) == len(looks)
    return {
        field: lines[rows[index]].text
        for field, index in design.meanings.items()
        if is_whole and index in rows and design.places[index].has_held(looks[rows[index]])
    }


def _agrees(view: View, texts: dict[str, str], listing: Listing) -> bool:
    pairs = ((value_in(view, text, field), getattr(listing, field)) for field, text in texts.items())
    return all(value == known or None in (value, known) for value, known in pairs)


def still_holds(design: Design, view: View, drawn: Drawn) -> bool:
    """Whether a design agrees with a few of a page's cards. A much fuller page has more to teach."""
    held, shapes = 0, set[str | None](design.links) or {None}
    sample = drawn[:: max(len(drawn) // ENOUGH_CARDS, 1)]
    for listing, box in sample:
        if _path_to(view.screen, box) in design.paths and _shape_of(listing) in shapes:
            texts = texts_by(design, view, box)
            if texts is not None and not _agrees(view, texts, listing):
                return False
            held += texts is not None and bool(texts or not design.meanings)
    return held * 2 > len(sample) and len(drawn) < design.cards * 2


def complete(design: Design, view: View, drawn: Drawn) -> None:
    """Fills what a few cards leave open. One value that the reader has otherwise shows the design stale."""
    placed = [(listing, box) for listing, box in drawn if _path_to(view.screen, box) in design.paths]
    found = [(listing, texts_by(design, view, box) or {}) for listing, box in placed]
    if all(_agrees(view, texts, listing) for listing, texts in found):
        for listing, texts in found:
            for field, text in texts.items():
                if getattr(listing, field) is None and value_in(view, text, field) is not None:
                    take(view, text, listing, field, f"template: {text[:60]}")
