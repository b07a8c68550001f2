"""Rows: homes with no page of their own, such as a building's table of units or a landlord's plain list."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK, MENU, Screen
from doorstep.extract.page.dom.view import AREA, COUNT, MONEY, View
from doorstep.extract.page.fields.icons import pictured_by
from doorstep.extract.page.fields.pairs import pairs_in_row
from doorstep.extract.page.layout.cards import grown, tag_paths
from doorstep.extract.page.layout.runs import find_runs
from doorstep.extract.page.layout.units import unit_of
from doorstep.normalise import find_counts, find_prices

LARGEST = 70  # pieces
HEADING_REACH = 12  # pieces above the first row

_SIZES = ("bedrooms", "rooms", "area_m2")
_NOT_A_DIGIT = re.compile(r"\D")


def find_rows(reading: View, stretches: list[range]) -> list[Card]:
    """The largest set of like boxes that each describe a home. Each is a card with no link."""
    screen = reading.screen
    pieces = [piece for stretch in stretches for piece in stretch if reading.figures[piece]]
    pieces = [piece for piece in pieces if not screen.marks[screen.holders[piece]] & MENU]
    roles = {piece: _role_of(reading, piece) for piece in pieces if reading.figures[piece] & MONEY}
    asked = [piece for piece, role in roles.items() if role]
    sums = [piece for piece in asked if roles[piece] != "total"]  # a home's total would be a row of its own
    sums = sums if len(sums) * 3 > len(asked) else asked
    priced = _boxes_around(reading, sums, partial(_describes_a_property, reading))
    sized = [piece for piece in pieces if reading.figures[piece] & (AREA | COUNT)]
    boxes = _paired(reading, _likest(reading, priced), sums)
    if len(boxes) == 2 and not _are_two_properties(reading, boxes, sums):
        return []
    if len(boxes) < 2 and (runs := find_runs(reading, sums)):
        return runs
    if not boxes and len(sums) < 2:
        boxes = _likest(reading, _boxes_around(reading, sized, partial(_is_particular, reading)))
    bounds = zip([-1, *boxes], boxes, [*boxes[1:], len(screen.tags)], strict=False)
    if len(boxes) > 1:
        boxes = [grown(reading, box, before, after) for before, box, after in bounds]
        boxes = _with_the_rest(reading, boxes, asked, sized)
    rows = [Card.unlinked(box) for box in _without_hidden_twins(reading, boxes)]
    return [] if rows and _are_statistics(reading, rows) else rows


def show_rows(screen: Screen, rows: list[Card]) -> None:
    """Mark rows as visible text, even under another tab or inside the button that opens their details."""
    for row in rows:
        if screen.marks[row.box] & HIDDEN:
            screen.reveal(row.box)
        around = [box for box in screen.ancestors(row.box) if screen.tags[box] == "button"]
        for button in (*screen.boxes("button", row.box), *around):
            for box in range(button, screen.ends[button]) if screen.sizes[button] > 2 else ():
                screen.marks[box] &= ~CONTROL


def _is_particular(reading: View, box: int) -> bool:
    """Whether a box gives a size and names one home, by its number or its street.

    With no price, a floor plan is only a kind of home.
    """
    return reading.screen.sizes[box] > 1 and reading.has_size(box) and _identity(reading, box) is not None


def _identity(reading: View, box: int) -> str | None:
    screen = reading.screen
    texts = (screen.texts[piece] for piece in screen.pieces(box) if reading.has_digit[piece])
    streets = (text for text in texts if len(text) < 80 and reading.words.streets.find(text))
    return unit_of(reading, Card.unlinked(box)) or next(streets, None)


def _describes_a_property(reading: View, box: int) -> bool:
    """Whether a box gives a home's size, number or street.

    The size may be in figures, in words, beside an icon or under a header.
    """
    screen = reading.screen
    if reading.has_size(box) or (screen.sizes[box] > 1 and _identity(reading, box)):
        return True
    for piece in screen.pieces(box):
        text = screen.texts[piece]
        if len(text) < 3 and pictured_by(reading, Line(text, piece, piece + 1, 0), 0):
            return True
        if (
            len(text) < 30
            and not reading.has_digit[piece]
            and "bedrooms" in reading.remembered(find_counts, text)
        ):
            return True
    named = {pair.names.field for pair in pairs_in_row(reading, box) if pair.names}
    return "price" in named and not named.isdisjoint(_SIZES)


def _boxes_around(reading: View, pieces: list[int], is_enough: Callable[[int], bool]) -> list[int]:
    """For each piece, the smallest box that says enough, or its row in a table. None holds another."""
    screen, found = reading.screen, set[int]()
    for piece in pieces:
        box = screen.holders[piece]
        while box > 0 and screen.sizes[box] <= LARGEST and box not in found:
            if screen.tags[box] not in ("td", "th") and is_enough(box):
                is_pressed = screen.marks[box] & (LINK | CONTROL) and screen.sizes[box] < 3
                is_a_filter = is_pressed or screen.tags[box] in ("label", "fieldset")
                if not is_a_filter and not screen.holds(box, reading.heading or 0):
                    found.add(box)
                break
            box = screen.parents[box]
    boxes = sorted(found)
    return [
        box for box, following in pairwise([*boxes, len(screen.tags)]) if not screen.holds(box, following)
    ]


def _likest(reading: View, boxes: list[int]) -> list[int]:
    """Of the groups of boxes with the same markup, the one with the most different texts.

    A page may draw its rows again, for another width of screen or in a dialog each.
    """
    screen, paths = reading.screen, tag_paths(reading.screen, boxes)
    groups: dict[int, list[int]] = defaultdict(list)
    for box in boxes:
        groups[paths[box]].append(box)

    def merit(group: list[int]) -> tuple[int, int, int]:
        different = len({screen.text_of(box) for box in group})
        return different, sum(not screen.marks[box] & HIDDEN for box in group), -group[0]

    best = max(groups.values(), key=merit, default=[])
    return best if not best or merit(best)[0] > 1 else best[:1]  # an advert repeats its own figures


def _are_two_properties(reading: View, boxes: list[int], sums: list[int]) -> bool:
    """Whether two boxes are two homes.

    Two parts of one advert repeat its price, or state facts of different kinds.
    """
    screen = reading.screen
    if len({_identity(reading, box) for box in boxes} - {None}) == 2:
        return True
    prices = {screen.texts[sums[bisect_left(sums, screen.firsts[box])]] for box in boxes}
    kinds = {any(reading.figures[piece] & AREA for piece in screen.pieces(box)) for box in boxes}
    return len(prices) == 2 and len(kinds) == 1 and not boxes[0] < (reading.heading or 0) < boxes[1]


def _paired(reading: View, boxes: list[int], sums: list[int]) -> list[int]:
    """Merge the boxes two by two, if each pair repeats one price.

    Each home may state its figures twice: over its photo and below it, or for two widths of screen.
    """
    screen = reading.screen
    pairs = list(zip(boxes[::2], boxes[1::2], strict=False))
    shared = [screen.common_box(*pair) for pair in pairs]

    def price_in(box: int) -> str:
        return _NOT_A_DIGIT.sub("", screen.texts[sums[bisect_left(sums, screen.firsts[box])]])[:3]

    are_apart = (
        len(boxes) % 2 == 0
        and len(pairs) > 1
        and all(screen.ends[one] <= other for one, other in pairwise(shared))
    )
    return shared if are_apart and all(price_in(one) == price_in(other) for one, other in pairs) else boxes


def _with_the_rest(reading: View, rows: list[int], sums: list[int], sized: list[int]) -> list[int]:
    """Boxes in the rows' place that lack a size, or give their price on request.

    One that only lacks its price is sold, let or not yet on offer.
    """
    screen, tag, priced = reading.screen, reading.screen.tags[rows[0]], set(sums)
    whole = screen.common_box(rows[0], rows[-1])
    pieces = (piece for piece in (*sums, *sized) if piece in screen.pieces(whole))
    around = {
        box for piece in pieces for box in screen.ancestors(screen.holders[piece]) if screen.tags[box] == tag
    }
    paths = tag_paths(screen, [*rows, *around])
    taken = {piece for row in rows for piece in screen.pieces(row)}
    least = min(screen.sizes[row] for row in rows) / 2

    def kin_of(box: int) -> tuple[int, str]:
        return screen.parents[box], screen.nodes[box].attrs.sget("class")

    kin = set(map(kin_of, rows))

    def belongs(box: int) -> bool:
        if (
            paths[box] != paths[rows[0]]
            or not least <= screen.sizes[box] <= LARGEST
            or not taken.isdisjoint(screen.pieces(box))
        ):
            return False
        if not priced.isdisjoint(screen.pieces(box)):
            return kin_of(box) in kin
        return bool(reading.words.on_request.find(screen.text_of(box))) and _is_particular(reading, box)

    return sorted([*rows, *filter(belongs, around)])


def _without_hidden_twins(reading: View, boxes: list[int]) -> list[int]:
    screen = reading.screen
    shown = {screen.text_of(box) for box in boxes if not screen.marks[box] & HIDDEN}
    return [box for box in boxes if not (screen.marks[box] & HIDDEN and screen.text_of(box) in shown)]


def _role_of(reading: View, piece: int) -> str | None:
    """What kind of price a sum is, by its own words or its label. None for a deposit or a fee."""
    screen, text = reading.screen, reading.screen.texts[piece]
    follows_a_sum = piece > 1 and reading.figures[piece - 2] & MONEY  # whose label may come after it
    is_tied = piece and screen.ties[piece] >= screen.ties[piece - 1] + bool(follows_a_sum)
    if is_tied and not reading.has_digit[piece - 1]:
        label = screen.texts[piece - 1]
        text = f"{label}\n{text}" if reading.words.price_roles.exact(label) not in (None, "other") else text
    roles = [price.role for price in reading.remembered(find_prices, text)] or ["asking"]
    return next((role for role in ("asking", "debt_free", "total") if role in roles), None)


def _are_statistics(reading: View, rows: list[Card]) -> bool:
    """Whether rows stand under a heading such as `Average rent by bedrooms`, and so are no homes."""
    screen, words = reading.screen, reading.words
    top = rows[0].pieces(screen).start
    for piece in reversed(range(max(top - HEADING_REACH, 0), top + 2)):
        text = screen.texts[min(piece, len(screen.texts) - 1)]
        if len(text) < 80 and (words.statistics.find(text) or words.asides.find(text)):
            return True
        if piece < top and screen.marks[screen.holders[piece]] & HEADING:
            break
    return False
