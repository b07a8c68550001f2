"""The number that a home has in its building."""

import re

from doorstep.extract.page.dom.grids import headed_cells
from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.view import MONEY, View
from doorstep.normalise import Locale

_UNIT = re.compile(
    r"(?:([^\W\d_]{2,16})[.:]? ?(?:-?[Nn][or]\.? ?)?)?(#? ?)([A-Z]{0,3}-?\d[\dA-Z./-]{0,9})(?![\w,])"
)


def unit_of(reading: View, row: Card) -> str | None:
    """The number that a home has in its building: `Apt 4B`, `#1204`, or the cell under `Unit`."""
    screen = reading.screen
    pieces = row.pieces(screen)
    for label, cell in headed_cells(screen, row.box) if row.part is None else ():
        if _names_a_unit(reading, label) and (found := _UNIT.fullmatch(screen.texts[screen.stops[cell] - 1])):
            return found[3]
    for piece in pieces:
        if reading.has_digit[piece] and not reading.figures[piece] & MONEY:
            before = screen.texts[piece - 1] if piece > pieces.start else ""
            text = screen.texts[piece]
            text = f"{before} {text}" if len(text) < 8 and _names_a_unit(reading, before) else text
            if unit := reading.remembered(_unit_in, text[:60]):
                return unit
    return None


def _names_a_unit(reading: View, label: str) -> bool:
    names = re.findall(r"[^\W\d_]+", label[:40])
    return label == "#" or (0 < len(names) <= 2 and all(map(reading.words.unit.exact, names)))


def _unit_in(text: str, locale: Locale) -> str | None:
    words = locale.words
    for found in _UNIT.finditer(text):
        rest = text[found.end() :].lstrip(" -").lower()
        is_named = "#" in found[2] or (found[1] and words.unit.exact(found[1]))
        if is_named and not (words.units.at(rest, 0) or words.counts.at(rest, 0)):
            return found[3].rstrip("./-")
    return None
