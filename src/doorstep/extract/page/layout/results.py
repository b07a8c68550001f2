"""Which of a page's cards are its results, rather than suggestions, strays or a paid carousel."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK, MENU
from doorstep.extract.page.dom.view import DIGIT, View
from doorstep.normalise import flatten

REACH = 60  # pieces above the first card

_COUNT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,' ]\d{3}){1,2}|\d{1,7})\+? ?(?=[^\W\d])")

FEWEST_ON_A_FULL_PAGE = 5
PAGER_REACH = 40  # pieces after the last card

_CAROUSEL = re.compile("carousel|slider|swiper|slick|splide|owl-")

MOST_SECTIONS = 50

_LONGEST_HEADING, _LONGEST_LINE = 110, 160


def find_total(reading: View, first_card: int, shown: int) -> int | None:
    """The number of results that the page states.

    `1,234 homes for sale`, in the heading or above the cards. A link counts some other search.
    """
    screen = reading.screen
    heading = [] if reading.heading is None else [reading.heading_text]
    pieces = range(max(first_card - REACH, 0), first_card) if first_card < len(screen.texts) else range(0)
    above = [
        " ".join(screen.texts[piece : piece + 2])
        for piece in reversed(pieces)
        if reading.has_digit[piece] and not screen.marks[screen.holders[piece]] & (HIDDEN | LINK)
    ]
    counts = (count_in(reading, text) for text in (*heading, *above, reading.document.title))
    return next((count for count in counts if count is not None and count >= shown * 0.7), None)


def count_in(reading: View, text: str) -> int | None:
    flat = flatten(text[:200])
    counts = (count[1] for count in _COUNT.finditer(flat) if reading.words.results.at(flat, count.end()))
    return next((int(re.sub(r"\D", "", count)) for count in counts), None)


def without_strays(reading: View, cards: list[Card]) -> list[Card]:
    for narrow in (_below_the_heading, _without_carousels, _without_tiles, _up_to_the_end):
        cards = narrow(reading, cards) if len(cards) > 2 else cards
    return cards


def _below_the_heading(reading: View, cards: list[Card]) -> list[Card]:
    """Drop the few cards above the heading, which belong to a menu or a banner."""
    screen = reading.screen
    below = [card for card in cards if screen.ends[card.box] > (reading.heading or 0)]
    if not len(cards) / 2 < len(below) < len(cards):
        return cards
    is_in_the_list = screen.holds(screen.parents[cards[0].box], reading.heading or 0)
    return cards if is_in_the_list else below


def _without_carousels(reading: View, cards: list[Card]) -> list[Card]:
    parents = reading.screen.parents
    rows = Counter(parents[card.box] for card in cards)
    if len(rows) < 2:
        return cards
    sliding = {row for row, count in rows.items() if count > 1 and _CAROUSEL.search(reading.naming(row, 1))}
    still = [card for card in cards if parents[card.box] not in sliding]
    return still if len(still) > 2 else cards


def _without_tiles(reading: View, cards: list[Card]) -> list[Card]:
    """Drop the cards that have another kind of link and describe no home.

    Such are a lender's or an agent's tile, and a table's header.
    """
    shapes = Counter(card.address.shape for card in cards)
    odd = [card for card in cards if shapes[card.address.shape] * 3 < len(cards)]
    if not odd:
        return cards
    have_sizes = sum(reading.has_size(card.box) for card in cards) >= len(cards) * 0.7

    def is_dwelling(card: Card) -> bool:
        text = reading.screen.text_of(card.box)
        if reading.screen.tags[card.box] == "tr" and not DIGIT.search(text.replace("m2", "")):
            return False
        if not have_sizes or reading.has_size(card.box):
            return True
        return bool(reading.words.property_types.find(text) or reading.words.streets.find(text))

    intruders = {card for card in odd if not is_dwelling(card)}
    return [card for card in cards if card not in intruders]


def _up_to_the_end(reading: View, cards: list[Card]) -> list[Card]:
    """Drop the cards after the end of the results.

    The results end at a heading that follows their pager, or that follows as many as the page states.
    """
    screen = reading.screen
    for count, (last, card) in enumerate(pairwise(cards), 1):
        between = range(screen.stops[last.box], screen.firsts[card.box])
        heading = next((piece for piece in between if screen.marks[screen.holders[piece]] & HEADING), None)
        if heading is None:
            is_a_line = between and count > 1 and not _is_a_tile(reading, between)
            if is_a_line and find_total(reading, screen.firsts[cards[0].box], 0) == count:
                return cards[:count]
            continue
        end = screen.stops[cards[-1].box]
        if _has_pager(reading, range(end, min(end + PAGER_REACH, len(screen.texts)))):
            return cards
        if count >= FEWEST_ON_A_FULL_PAGE and _has_pager(reading, range(between.start, heading)):
            return cards[:count]
        is_new_subject = not reading.words.results.find(screen.texts[heading])
        is_all = is_new_subject and find_total(reading, screen.firsts[cards[0].box], 0) == count
        return cards[:count] if is_all else cards
    return cards


def _is_a_tile(reading: View, pieces: range) -> bool:
    """Whether a text ends in something to press, as an offer of alerts does.

    Such a text introduces nothing after it.
    """
    screen = reading.screen
    if any(screen.marks[screen.holders[piece]] & (LINK | CONTROL) for piece in pieces[1:]):
        return True
    boxes = range(screen.holders[pieces.start], screen.holders[pieces.stop])
    inputs = (screen.nodes[box] for box in boxes if screen.tags[box] == "input")
    return any(node.attrs.sget("type") in ("email", "submit") for node in inputs)


def _interrupts_the_list(reading: View, cards: list[Card], piece: int) -> bool:
    """Whether a text is part of a tile between two cards of one list."""
    screen = reading.screen
    index = bisect_right(cards, piece, key=lambda card: screen.firsts[card.box])
    if not 0 < index < len(cards):
        return False
    last, card = cards[index - 1], cards[index]
    is_one_list = screen.parents[last.box] == screen.parents[card.box] or (
        not last.slots.isdisjoint(card.slots) and not screen.marks[screen.holders[piece]] & HEADING
    )
    return is_one_list and _is_a_tile(reading, range(piece, screen.firsts[card.box]))


def _has_pager(reading: View, pieces: range) -> bool:
    screen = reading.screen
    controls = [screen.texts[one] for one in pieces if screen.marks[screen.holders[one]] & (LINK | CONTROL)]
    is_numbered = sum(map(str.isdecimal, controls)) > 1
    return is_numbered or any(len(text) < 30 and reading.words.next_page.exact(text) for text in controls)


def suggestion_stretches(reading: View, cards: list[Card]) -> list[range]:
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
        if piece in in_cards or len(text) > (_LONGEST_HEADING if marks & HEADING else _LONGEST_LINE):
            continue
        is_aside = marks & HEADING and (
            words.price_roles.find(text) == "mortgage"
            or words.asides.find(text)
            or words.statistics.find(text)
        )
        if not (words.similar.find(text) or (is_aside and not reading.has_digit[piece])):
            continue
        if reading.heading is not None and screen.holds(reading.heading, box):
            continue
        if _interrupts_the_list(reading, cards, piece):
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


def _end_of_section(reading: View, heading: int, box: int, in_cards: set[int]) -> int:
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


def results_among(reading: View, cards: list[Card], suggested: list[range]) -> list[Card]:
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


def _is_row(reading: View, card: Card, whole: int, lists: dict[int, list[Card]]) -> bool:
    """Whether a card of another design takes a place in the list, unlike one in a strip of several."""
    parent = reading.screen.parents[card.box]
    return parent == whole or len(lists[parent]) == 1
