"""Which box is a page's main heading."""

import re

from doorstep.extract.screen import CONTROL, HEADING, HIDDEN, LINK, MENU, Screen
from doorstep.normalise import flatten

MOST_CANDIDATES = 20
FURTHEST = 600  # pieces from the top

_WORD = re.compile(r"\w+")


def main_heading(screen: Screen, title: str) -> int | None:
    """The `h1`. A logo may be one too, so the title decides between several, or finds a stand-in."""
    words = set(_WORD.findall(flatten(title[:600])))
    boxes = [box for box in screen.boxes("h1") if screen.sizes[box]][:MOST_CANDIDATES]

    def merit(box: int) -> tuple[bool, int]:
        shared = words.intersection(_WORD.findall(flatten(screen.text_of(box)[:300])))
        return not screen.marks[box] & HIDDEN, len(shared)

    return max(boxes, key=merit) if boxes else _repeating_title(screen, words)


def _repeating_title(screen: Screen, title: set[str]) -> int | None:
    best, best_merit = None, 2.5
    for text, box in zip(screen.texts[:FURTHEST], screen.holders, strict=False):
        if 10 <= len(text) <= 200 and not screen.marks[box] & (HIDDEN | MENU | CONTROL | LINK):
            words = set(_WORD.findall(flatten(text)))
            merit = 2 * len(words & title) - len(words) + bool(screen.marks[box] & HEADING)
            if merit > best_merit and screen.sizes[box] <= 5:
                best, best_merit = box, merit
    return best
