"""Which of a page's cards are its results, rather than suggestions or a carousel of paid adverts."""

from collections import defaultdict
from statistics import median

from doorstep.extract.generic.links import Card
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.strays import without_strays
from doorstep.extract.screen import CONTROL, HEADING, HIDDEN, LINK, MENU

MOST_SECTIONS = 50

_LONGEST_HEADING = 110


def suggestion_stretches(reading: Reading, cards: list[Card]) -> list[range]:
    """The pieces under each heading such as `Similar homes`, to the end of the box that it heads."""
    screen, words, stretches = reading.screen, reading.words, list[range]()
    in_cards = {piece for card in cards for piece in screen.pieces(card.box)[1:]}
    just_before = {screen.firsts[card.box] - gap for card in cards for gap in (1, 2, 3)}
    for piece, marks in enumerate(map(screen.marks.__getitem__, screen.holders)):
        if not (marks & HEADING or piece in just_before) or marks & (CONTROL | MENU | LINK):
            continue
        text, box = screen.texts[piece], screen.holders[piece]
        if len(stretches) == MOST_SECTIONS:
            break
        if piece in in_cards or len(text) > _LONGEST_HEADING:
            continue
        is_aside = marks & HEADING and (words.price_roles.find(text) == "mortgage" or words.asides.find(text))
        if not (words.similar.find(text) or (is_aside and not reading.has_digit[piece])):
            continue
        if reading.heading is not None and screen.holds(reading.heading, box):
            continue
        # A lone word above a list is more often the order that it is sorted in: "Recommended".
        if not marks & HEADING and len(text.split()) < 2 and text.isascii():
            continue
        while screen.parents[box] >= 0 and screen.stops[box] - piece < 5:
            box = screen.parents[box]
        stretch = range(piece, _end_of_section(reading, piece, box, in_cards))
        is_far_down = reading.heading is not None and piece > screen.stops[reading.heading] + 30
        if is_aside:
            stretches += [stretch] if len(stretch) < 80 and in_cards.isdisjoint(stretch) else []
        elif is_far_down or not in_cards.isdisjoint(stretch[:12]):
            stretches.append(stretch)
    return stretches


def _end_of_section(reading: Reading, heading: int, box: int, in_cards: set[int]) -> int:
    screen = reading.screen
    tag = screen.tags[screen.holders[heading]]
    if reading.heading is not None and heading < screen.firsts[reading.heading] < screen.stops[box]:
        return screen.firsts[reading.heading]
    if tag in ("h2", "h3", "h4"):
        for other in screen.boxes(tag, box):
            first = screen.firsts[other]
            if first > heading + 1 and first not in in_cards and first + 1 not in in_cards:
                return first
    return screen.stops[box]


def results_among(reading: Reading, cards: list[Card], suggested: list[range]) -> list[Card]:
    screen = reading.screen
    under_suggestions = {piece for stretch in suggested for piece in stretch}
    cards = [card for card in cards if screen.stops[card.box] - 1 not in under_suggestions]
    shown = [card for card in cards if not screen.marks[card.box] & HIDDEN]
    cards = without_strays(reading, shown if len(shown) * 3 >= len(cards) else cards)
    lists: dict[int, list[Card]] = defaultdict(list)
    for card in cards:
        lists[screen.parents[card.box]].append(card)
    if len(lists) < 2:
        return cards
    by_slot: dict[int, list[Card]] = defaultdict(list)
    for card in cards:
        for slot in card.slots:
            by_slot[slot].append(card)
    # Results are the fullest cards as well as the most: a carousel may have more of them.
    main = max(
        by_slot.values(),
        key=lambda alike: sum(card.worth * min(screen.sizes[card.box], 12) for card in alike),
    )
    usual_size = median(screen.sizes[card.box] for card in main)
    teasers = {
        parent
        for parent, row in lists.items()
        if len(row) > 1 and max(screen.sizes[card.box] for card in row) < usual_size * 0.4
    }
    cards = [card for card in cards if screen.parents[card.box] not in teasers]
    slots = {slot for card in main for slot in card.slots}
    whole = screen.common_box(main[0].box, main[-1].box)
    return [
        card
        for card in cards
        if card.slots & slots or (screen.holds(whole, card.box) and _is_row(reading, card, whole, lists))
    ]


def _is_row(reading: Reading, card: Card, whole: int, lists: dict[int, list[Card]]) -> bool:
    """A card of another design counts when it takes a place in the list, unlike a strip of several."""
    parent = reading.screen.parents[card.box]
    return parent == whole or len(lists[parent]) == 1
