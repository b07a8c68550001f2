"""Slots: the places in a card's design, each with the line that it holds in every card of a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import lt
from typing import NamedTuple

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.screen import HEADING, HIDDEN, STRUCK
from doorstep.extract.page.dom.view import AREA, COUNT, MONEY, STOREY, View
from doorstep.model import Listing, Page

LONGEST_FIGURE = 32  # characters; a longer line is text, whatever figures it quotes
MOST_LINES = 80  # of one card, and
MOST_SLOTS = 200  # of one design; the rest have no slot
MOST_VARIANTS = 12  # of a slot's styles and wordings

_FIGURES = ((MONEY, "sum"), (AREA, "area"), (STOREY, "floor"))
_VAGUE = frozenset(("text", "number"))  # "Studio" may stand where "2 beds" does
_EMPHASIS = frozenset(("b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u"))
_NUMBER = re.compile(r"\d[\d.,]*")

_Pairs = tuple[int, int, "_Pairs"] | None  # a line, its place, and the pairs before them


@dataclass(slots=True, kw_only=True)
class CardPage(Page):
    """A results page that still knows the box of each listing's card, for templates and corrections."""

    view: View = field(repr=False, compare=False)
    cards: list[tuple[Listing, int]] = field(repr=False, compare=False)

    def plain(self) -> Page:
        """The same page without the document's tree, which is large."""
        return Page(**{one.name: getattr(self, one.name) for one in fields(Page)})


class Look(NamedTuple):
    """What tells a line from the others of its card, without its value."""

    tags: str  # from the card down to the line
    style: str  # the classes of its box and of the box around that
    holds: str  # text, number, sum, area, floor, or what it counts
    wording: str  # how it starts, with every number as 9


@dataclass(slots=True)
class Place:
    """The looks that one slot's lines have had. It is plain data, and holds for other pages too."""

    tags: list[str] = field(default_factory=list)
    styles: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)

    def add(self, look: Look) -> None:
        for known, seen in zip((self.tags, self.styles, self.holds, self.wordings), look, strict=True):
            if seen not in known and len(known) < MOST_VARIANTS:
                known.append(seen)

    def has_held(self, look: Look) -> bool:
        """Whether this place has held a line that looks exactly like this one.

        A figure must be worded as before too, as only its label tells a rent from a deposit.
        """
        is_worded = look.holds == "text" or look.wording in self.wordings
        return is_worded and look.tags in self.tags and look.style in self.styles and look.holds in self.holds

    def likeness(self, look: Look) -> int:
        """How well a line fits this place.

        Zero if the line cannot stand here. Classes only add, as a site may scramble them.
        """
        is_styled = bool(look.style) and look.style in self.styles
        is_placed, is_worded = look.tags in self.tags, look.wording in self.wordings
        if not (is_placed or (is_styled and (is_worded or look.holds in self.holds))):
            return 0
        if look.holds not in self.holds and not (look.holds in _VAGUE or _VAGUE.issuperset(self.holds)):
            return 0
        return 1 + is_placed + 4 * is_styled + 3 * (look.holds in self.holds) + 3 * is_worded


@dataclass(slots=True, eq=False)
class Slot:
    place: Place
    lines: list[Line | None]  # one for each card, None where the card has nothing here
    path: str = ""  # such as `div/ul/li:bedrooms`. It names no class, and counts only slots of its own kind

    @property
    def values(self) -> list[str | None]:
        return [line.text if line else None for line in self.lines]


def align_slots(reading: View, cards: Sequence[int], lines: Sequence[list[Line]] | None = None) -> list[Slot]:
    """The slots of the cards in these boxes, in reading order. `lines` are each card's, if they are known."""
    lines = lines or [lines_in(reading, reading.screen.pieces(card)) for card in cards]
    alike: dict[tuple[Look, ...], list[int]] = defaultdict(list)
    for number, card in enumerate(cards):
        alike[looks_of(reading, card, lines[number])].append(number)
    slots: list[Slot] = []
    for looks in sorted(alike, key=len, reverse=True):  # the fullest card shows best what comes where
        fitted = fit([slot.place for slot in slots], looks)
        merged, passed = list[Slot](), 0
        for row, (look, index) in enumerate(zip(looks, fitted, strict=True)):
            if index is not None:
                merged += slots[passed : index + 1]
                passed = index + 1
            elif len(merged) + len(slots) - passed < MOST_SLOTS:
                merged.append(Slot(Place(), [None] * len(cards)))
            else:
                continue
            merged[-1].place.add(look)
            for number in alike[looks]:
                merged[-1].lines[number] = lines[number][row]
        slots = merged + slots[passed:]
    _name(slots)
    return slots


def fit(places: Sequence[Place], looks: Sequence[Look]) -> list[int | None]:
    """For each line of a card, the index of its place: the likest pairing that keeps both in order."""
    if len(places) == len(looks) and all(map(Place.has_held, places, looks)):
        return list(range(len(looks)))
    scores = [
        [one.likeness(look) if look.tags in one.tags or look.style in one.styles else 0 for one in places]
        for look in looks
    ]
    likest = [row.index(max(row)) if any(row) else None for row in scores]
    taken = [index for index in likest if index is not None]
    return likest if all(map(lt, taken, taken[1:])) else _best_in_order(scores)


def _best_in_order(scores: list[list[int]]) -> list[int | None]:
    """For each row, a column further on than the last row's, so that their scores add up to the most."""
    # best[n] is the best pairing so far within the first n places, as its score and its last pair.
    best: list[tuple[int, _Pairs]] = [(0, None)] * (len(scores[0]) + 1)
    for row, likenesses in enumerate(scores):
        before, running = best.copy(), best[0]
        for index, likeness in enumerate(likenesses):
            if before[index + 1][0] > running[0]:
                running = before[index + 1]
            if likeness and before[index][0] + likeness > running[0]:
                running = before[index][0] + likeness, (row, index, before[index][1])
            best[index + 1] = running
    fitted: list[int | None] = [None] * len(scores)
    chain = best[-1][1]
    while chain:
        row, index, chain = chain
        fitted[row] = index
    return fitted


def looks_of(reading: View, card: int, lines: Sequence[Line]) -> tuple[Look, ...]:
    screen, paths, looks = reading.screen, {card: ""}, []
    tags, parents, nodes = screen.tags, screen.parents, screen.nodes

    def path_to(box: int) -> str:
        trail = []
        while box not in paths and box > card:
            trail.append(box)
            box = parents[box]
        path = paths.get(box, "")
        for inner in reversed(trail):
            path = paths[inner] = path if tags[inner] in _EMPHASIS else f"{path}/{tags[inner]}"
        return path

    for line in lines[:MOST_LINES]:
        box = screen.holders[line.first]
        state = " struck" if line.marks & STRUCK else " hidden" if line.marks & HIDDEN else ""
        around = nodes[parents[box]].attrs.sget("class") if parents[box] > card else ""
        style = f"{around}>{nodes[box].attrs.sget('class')}".strip(">")
        wording = _NUMBER.sub("9", line.text[:24])[:6]
        looks.append(Look(path_to(box)[1:] + state, style and style + state, _holds(reading, line), wording))
    return tuple(looks)


def _holds(reading: View, line: Line) -> str:
    text, start = line.text, reading.screen.texts[line.first]
    if len(text) > LONGEST_FIGURE and len(start) <= LONGEST_FIGURE and reading.kinds_in(start) & MONEY:
        text = start  # a price, with badges run on after it
    if len(text) > LONGEST_FIGURE or True not in reading.has_digit[line.first : line.stop]:
        return "text"
    kinds = reading.kinds_in(text)
    if line.marks & HEADING and not kinds & MONEY:
        return "text"
    if kinds & COUNT and not kinds & MONEY:
        return reading.words.counts.find(text) or "rooms"
    figure = next((name for kind, name in _FIGURES if kinds & kind), None)
    return figure or ("text" if sum(map(str.isalpha, text)) > 2 else "number")


def _name(slots: list[Slot]) -> None:
    """Give each slot a name, from its tag and what it holds.

    The slots that most cards fill are numbered first, so that a rare badge renames none of them.
    """
    taken = Counter[str]()
    for slot in sorted(slots, key=lambda slot: slot.lines.count(None)):
        holds = min(slot.place.holds, key=lambda one: (one in _VAGUE, one))
        name = f"{slot.place.tags[0]}:{holds}"
        taken[name] += 1
        slot.path = name if taken[name] == 1 else f"{name}:{taken[name]}"
