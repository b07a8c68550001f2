"""The badges and old prices that a site's template leaves in a page, hidden or struck out by its styles.

Tabs and accordions are hidden in the same way, and hold true facts. So a hidden box is a leftover only where
it says nothing but a status, or nothing but a price.
"""

import re
from collections.abc import Iterator

from doorstep.extract.page.dom.screen import HIDDEN, LEFTOVER, MENU
from doorstep.extract.page.dom.view import View
from doorstep.normalise import field_for_label, find_prices

LARGEST = 6  # pieces in a badge or a price
NEAR = 3  # pieces
LONGEST = 30  # characters in a status

_OPENS = re.compile(r"(?<![a-z])(?:tabs?|pane|tabpanel)(?![a-z])|accordion|collaps|mobile|desktop")


def mark_leftover_badges(reading: View) -> None:
    """Mark the hidden boxes that only state a status, such as `Sold`, so that no field is read from them."""
    screen = reading.screen
    short = [piece for piece, text in enumerate(screen.texts) if len(text) <= LONGEST]
    statuses = {
        piece: hit.meaning
        for piece, hit in reading.phrases_in(short, reading.words.statuses)
        if not screen.marks[screen.holders[piece]] & MENU
    }
    # A hidden `For sale` misleads only beside another status. So most pages' sheets need no parsing.
    telling = [piece for piece, meaning in statuses.items() if meaning != "available"]
    for piece in statuses.keys() & {near for one in telling for near in range(one - NEAR, one + NEAR + 1)}:
        box = _hiding_box(reading, piece)
        if box is not None and not any(reading.figures[one] for one in screen.pieces(box)):
            for inner in range(box, screen.ends[box]):
                screen.marks[inner] |= LEFTOVER


def is_leftover_price(reading: View, piece: int) -> bool:
    """Whether a piece is in a box that is hidden or struck out, and holds only a price and its label."""
    screen, styles = reading.screen, reading.document.styles
    if any(styles.strikes(screen.nodes[box]) for box in _small_boxes(reading, piece)):
        return True
    box = _hiding_box(reading, piece)
    text = "" if box is None else screen.text_of(box)
    prices = reading.remembered(find_prices, text)
    if len(prices) != 1:
        return False
    label = (text[: prices[0].span[0]] + text[prices[0].span[1] :]).strip(" :()")
    return bool(
        not label
        or reading.words.price_roles.exact(label)
        or field_for_label(label, reading.locale) == "price"
    )


def _small_boxes(reading: View, piece: int) -> Iterator[int]:
    """The boxes around a piece that hold little else, from the innermost."""
    screen, box = reading.screen, reading.screen.holders[piece]
    while box > 0 and screen.sizes[box] <= LARGEST:
        yield box
        box = screen.parents[box]


def _hiding_box(reading: View, piece: int) -> int | None:
    """The small box that hides a piece, unless it is named as a tab or a variant for one kind of screen."""
    screen, styles = reading.screen, reading.document.styles
    for box in _small_boxes(reading, piece):
        node = screen.nodes[box]
        if screen.marks[box] & ~screen.marks[screen.parents[box]] & HIDDEN or styles.hides(node):
            names = " ".join(node.attrs.sget(name) for name in ("class", "id", "role"))
            return None if _OPENS.search(names.lower()) else box
    return None
