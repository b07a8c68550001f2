"""One screen being read, with its main heading and what has been worked out about its pieces of text."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, compress
from operator import add
from typing import Any, TypeVar

from doorstep.extract.page.data.keys import keys_in
from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.grids import headed_cells
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK, MENU, STRUCK, Screen
from doorstep.model import Hints
from doorstep.normalise import Locale, find_prices, flatten, match_label, read_field
from doorstep.normalise.amounts import money_words
from doorstep.normalise.terms import Hit, Terms

MOST_CANDIDATES = 20
FURTHEST = 600  # pieces from the top

_WORD = re.compile(r"\w+")

MONEY, AREA, COUNT, STOREY = 1, 2, 4, 8
_PERIODIC = 16  # a number and a period, which is a rent if the number is large enough
LONGEST_FACT = 160  # a longer text is prose

Value = TypeVar("Value")

DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"\d(?<![mt]2)[\d.,]*")
_FLOOR_PLAN = re.compile(r"9(?:(?<=\b[tfv]9)\b| ?\+ ?(?:9|kk)|s?l?d?k\b| ?h\b)")
_LARGE_NUMBER = re.compile(r"9(?: ?(?:lakh|lac|cr|crore|l)\b|,?-(?!\w))")
_NAMED_AS_PRICE = re.compile("price|preis|prix|prijs|pris|precio|preco|prezzo|cena")
_BARE_SUM = re.compile(r"\d{1,3}(?:[.,' ]\d{3})+|\d{3,9}")
_SUPERSEDED = re.compile(r"(?<![a-z])(?:old|prev|previous|was|original|strike|crossed)(?![a-z])|oldprice")
_HEADED = {"price": MONEY, "area_m2": AREA, "plot_m2": AREA, "bedrooms": COUNT, "rooms": COUNT}
_DESCRIBING = ("class", "id", "itemprop", "data-testid", "data-test", "data-cy", "data-qa", "aria-label")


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


def _names_an_old_price(classes: str, _locale: Locale) -> bool:
    return bool(_SUPERSEDED.search(classes.lower()))


class View:
    def __init__(self, document: Document, hints: Hints, screen: Screen | None = None) -> None:
        self.document, self.hints = document, hints
        self.screen = screen or document.screen
        self.locale = document.locale(hints)
        self.words = self.locale.words
        self._signs = money_words(self.locale)
        self.keys = keys_in(self.locale)
        self.marked_as_place: dict[tuple[str, str, str], bool] = {}  # by text, tag and parent's tag
        self.starting_prices: set[int] = set()  # the pieces with the price that a calculator starts from
        self._remembered: defaultdict[object, dict[str, Any]] = defaultdict(dict)
        self._fields: dict[tuple[object, ...], Mapping[str, Any]] = {}
        self._kinds_of_text: dict[str, int] = {}
        self._kinds_of_shape: dict[str, int] = {}

    def remembered(self, read: Callable[[str, Locale], Value], text: str) -> Value:
        """Return `read(text, locale)`, worked out once a page: cards repeat their wording."""
        known = self._remembered[read]
        if text not in known:
            known[text] = read(text, self.locale)
        return known[text]  # type: ignore[no-any-return]

    def field(self, name: str, raw: object, label: str = "") -> Mapping[str, Any]:
        """Return what `read_field` gives, worked out once a page."""
        key = (name, type(raw), raw, label)
        values = self._fields.get(key)
        if values is None:
            values = self._fields[key] = read_field(name, raw, self.locale, label)
        return values

    def phrases_in(self, pieces: list[int], terms: Terms) -> Iterator[tuple[int, Hit]]:
        """Yield each of the phrases in these pieces, after its piece. One search does for them all."""
        texts = list(map(self.screen.texts.__getitem__, pieces))
        ends = list(accumulate([len(text) + 1 for text in texts]))
        for hit in terms.scan(flatten("|".join(texts))):
            yield pieces[bisect_right(ends, hit.start)], hit

    def kinds_in(self, text: str) -> int:
        """Which kinds of figure a text may hold. Texts that differ only in digits share the answer."""
        kinds = self._kinds_of_text.get(text)
        if kinds is None:
            shape = _DIGITS.sub("9", text)
            if shape not in self._kinds_of_shape:
                self._kinds_of_shape[shape] = self._kinds(flatten(shape))
            kinds = self._kinds_of_shape[shape]
            if kinds & _PERIODIC:
                kinds = kinds - _PERIODIC | MONEY * bool(self.remembered(find_prices, text))
            self._kinds_of_text[text] = kinds
        return kinds

    def _kinds(self, flat: str) -> int:
        words = self.words
        # "9r" is a flat's number, as the rand stands before its sum.
        is_money = self._signs.occurs(flat.replace("9r", "9")) or _LARGE_NUMBER.search(flat)
        is_periodic = not is_money and "9" in flat and (words.periods.occurs(flat) or words.per.occurs(flat))
        return (
            (MONEY if is_money else _PERIODIC * is_periodic)
            | AREA * words.units.occurs(flat)
            | COUNT * bool(words.counts.occurs(flat) or _FLOOR_PLAN.search(flat))
            | STOREY * words.storey.occurs(flat)
        )

    @cached_property
    def has_digit(self) -> list[bool]:
        return list(map(bool, map(DIGIT.search, self.screen.texts)))

    @cached_property
    def figures(self) -> list[int]:
        """For each piece, the kinds of figure in it. A bare number takes the kind of a word beside it."""
        texts, has_digit = self.screen.texts, self.has_digit
        kinds, bare = [0] * len(texts), []
        for piece in compress(range(len(texts)), has_digit):
            if len(text := texts[piece]) <= LONGEST_FACT:
                kinds[piece] = self.kinds_in(text)
                if not kinds[piece] and len(text) < 16:
                    for beside in (piece - 1, piece + 1):
                        if 0 <= beside < len(texts) and len(texts[beside]) < 16 and not has_digit[beside]:
                            kinds[piece] |= self.kinds_in(texts[beside])
                    if not kinds[piece] and len(text) > 2 and text[-1].isdigit():
                        bare.append(piece)
        for piece in bare:
            if (
                piece + 1 < len(texts)
                and len(texts[piece + 1]) < 16
                and not self.screen.starts_line[piece + 1]
            ):
                kinds[piece] = self.kinds_in(f"{texts[piece]} {texts[piece + 1]}") & MONEY
        for table in self.screen.boxes("table"):
            for piece, kind in self._headed_figures(table):
                kinds[piece] = kinds[piece] if kinds[piece] & kind else kind
        if len(bare) * 2 > kinds.count(MONEY):
            for piece in filter(self.is_bare_price, bare):
                kinds[piece] = MONEY
        return kinds

    def _headed_figures(self, table: int) -> Iterator[tuple[int, int]]:
        """The numbers in a table's columns of prices and sizes. Their unit may be only in the header."""
        screen = self.screen
        for row in screen.boxes("tr", table):
            cells = [(match_label(label, self.locale), cell) for label, cell in headed_cells(screen, row)]
            named = [(_HEADED.get(label.field), cell) for label, cell in cells if label]
            if cells and len(named) < 2:
                return
            for kind, cell in named:
                numbers = (piece for piece in screen.pieces(cell) if screen.texts[piece][0].isdigit())
                if kind and (piece := next(numbers, None)) is not None and len(screen.texts[piece]) < 16:
                    yield piece, kind

    def is_superseded(self, piece: int) -> bool:
        """Whether a piece is struck out, or in a box that is named for an old price."""
        box = self.screen.holders[piece]
        classes = self.screen.nodes[box].attrs.sget("class")
        return bool(
            self.screen.marks[box] & STRUCK or (classes and self.remembered(_names_an_old_price, classes))
        )

    def is_bare_price(self, piece: int) -> bool:
        """Whether a piece is a number in a box that is named for the price. Its currency may be an icon."""
        screen = self.screen
        is_sum = _BARE_SUM.fullmatch(screen.texts[piece])
        return bool(is_sum and _NAMED_AS_PRICE.search(self.naming(screen.holders[piece], 1)))

    @cached_property
    def _sums_before(self) -> list[int]:
        return [0, *accumulate([kinds & MONEY for kinds in self.figures])]

    @cached_property
    def _sizes_before(self) -> list[int]:
        return [0, *accumulate([1 if kinds & (AREA | COUNT) else 0 for kinds in self.figures])]

    @cached_property
    def figures_before(self) -> list[int]:
        """For each piece, how many before it show a price or a size."""
        return list(map(add, self._sums_before, self._sizes_before))

    def sums_in(self, pieces: range) -> int:
        return self._sums_before[pieces.stop] - self._sums_before[pieces.start]

    def has_money(self, box: int) -> bool:
        return self._sums_before[self.screen.stops[box]] > self._sums_before[self.screen.firsts[box]]

    def has_size(self, box: int) -> bool:
        return self._sizes_before[self.screen.stops[box]] > self._sizes_before[self.screen.firsts[box]]

    @cached_property
    def heading(self) -> int | None:
        return main_heading(self.screen, f"{self.document.title} {self.document.meta.get('og:title', '')}")

    @cached_property
    def heading_text(self) -> str:
        return "" if self.heading is None else self.screen.text_of(self.heading)

    def is_stated(self, piece: int) -> bool:
        """Whether a piece is plain visible text, unlike a filter's links, buttons and labels."""
        screen = self.screen
        box = screen.holders[piece]
        is_option = "label" in (screen.tags[box], screen.tags[screen.parents[box]])
        return not (is_option or screen.marks[box] & (HIDDEN | LINK | CONTROL | MENU))

    def top_of(self, stretches: list[range]) -> int:
        """The piece at which an advert starts: its heading, or else the first figure that it states."""
        if self.heading is not None:
            return self.screen.firsts[self.heading]
        pieces = (piece for stretch in stretches for piece in stretch)
        return next((piece for piece in pieces if self.figures[piece] and self.is_stated(piece)), 0)

    @cached_property
    def has_pins(self) -> bool:
        return "data-lat" in self.document.source

    def naming(self, box: int, reach: int = 2) -> str:
        """What the page's author called a box and the boxes closely around it, in lower case."""
        screen, size = self.screen, self.screen.sizes[box]
        names: list[str] = []
        while box >= 0 and reach >= 0 and screen.sizes[box] <= size + 2:
            attributes = screen.nodes[box].attributes
            names += filter(None, map(attributes.get, _DESCRIBING))
            box, reach = screen.parents[box], reach - 1
        return " ".join(names).lower()
