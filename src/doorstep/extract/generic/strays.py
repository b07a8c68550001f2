"""Cards that are drawn like a search's results, under no telling heading, and yet are not among them."""

import re
from collections import Counter
from itertools import pairwise

from doorstep.extract.generic.links import Card
from doorstep.extract.generic.reading import DIGIT, Reading
from doorstep.extract.generic.totals import find_total
from doorstep.extract.screen import CONTROL, HEADING, LINK

FEWEST_ON_A_FULL_PAGE = 5
PAGER_REACH = 40  # pieces after the last card

_CAROUSEL = re.compile("carousel|slider|swiper|slick|splide|owl-")


def without_strays(reading: Reading, cards: list[Card]) -> list[Card]:
    for narrow in (_below_the_heading, _without_carousels, _without_tiles, _up_to_the_end):
        cards = narrow(reading, cards) if len(cards) > 2 else cards
    return cards


def _below_the_heading(reading: Reading, cards: list[Card]) -> list[Card]:
    """A menu or a banner may show a few adverts above it."""
    screen = reading.screen
    below = [card for card in cards if screen.ends[card.box] > (reading.heading or 0)]
    if not len(cards) / 2 < len(below) < len(cards):
        return cards
    is_in_the_list = screen.holds(screen.parents[cards[0].box], reading.heading or 0)
    return cards if is_in_the_list else below


def _without_carousels(reading: Reading, cards: list[Card]) -> list[Card]:
    parents = reading.screen.parents
    rows = Counter(parents[card.box] for card in cards)
    if len(rows) < 2:
        return cards
    sliding = {row for row, count in rows.items() if count > 1 and _CAROUSEL.search(reading.naming(row, 1))}
    still = [card for card in cards if parents[card.box] not in sliding]
    return still if len(still) > 2 else cards


def _without_tiles(reading: Reading, cards: list[Card]) -> list[Card]:
    """A lender's or an agent's tile, or a table's header, has another kind of link and describes no home."""
    shapes = Counter(card.address.shape for card in cards)
    odd = [card for card in cards if shapes[card.address.shape] * 3 < len(cards)]
    if not odd:
        return cards
    have_sizes = sum(reading.has_size(card.box) for card in cards) >= len(cards) * 0.7

    def is_home(card: Card) -> bool:
        text = reading.screen.text_of(card.box)
        if reading.screen.tags[card.box] == "tr" and not DIGIT.search(text.replace("m2", "")):
            return False
        if not have_sizes or reading.has_size(card.box):
            return True
        return bool(reading.words.property_types.find(text) or reading.words.streets.find(text))

    intruders = {card for card in odd if not is_home(card)}
    return [card for card in cards if card not in intruders]


def _up_to_the_end(reading: Reading, cards: list[Card]) -> list[Card]:
    """The results end at a heading that follows their pager, or that follows as many as the page states."""
    screen = reading.screen
    for count, (last, card) in enumerate(pairwise(cards), 1):
        between = range(screen.stops[last.box], screen.firsts[card.box])
        heading = next((piece for piece in between if screen.marks[screen.holders[piece]] & HEADING), None)
        if heading is None:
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


def _has_pager(reading: Reading, pieces: range) -> bool:
    screen = reading.screen
    controls = [screen.texts[one] for one in pieces if screen.marks[screen.holders[one]] & (LINK | CONTROL)]
    is_numbered = sum(map(str.isdecimal, controls)) > 1
    return is_numbered or any(len(text) < 30 and reading.words.next_page.exact(text) for text in controls)
