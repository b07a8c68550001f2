"""How many results a portal says that the whole search has."""

import re

from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import HIDDEN, LINK
from doorstep.normalise import flatten

REACH = 60  # pieces above the first card

_COUNT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,' ]\d{3}){1,2}|\d{1,7})\+? ?(?=[^\W\d])")


def find_total(reading: Reading, first_card: int, shown: int) -> int | None:
    """`1,234 homes for sale`, in the heading or above the cards. A link counts some other search."""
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


def count_in(reading: Reading, text: str) -> int | None:
    flat = flatten(text[:200])
    counts = (count[1] for count in _COUNT.finditer(flat) if reading.words.results.at(flat, count.end()))
    return next((int(re.sub(r"\D", "", count)) for count in counts), None)
