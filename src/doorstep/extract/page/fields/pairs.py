"""Labels and their values, in definition lists, tables, `Label: value` and tiles, and what they claim."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from doorstep.extract.page.dom.grids import headed_cells
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LEFTOVER, LINK, MENU, STRUCK
from doorstep.extract.page.dom.view import AREA, DIGIT, MONEY, View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.normalise import Label, match_label

LONGEST_LABEL = 48
MOST_PIECES_IN_VALUE = 8
MOST_ROWS = 20

_INLINE = re.compile(r"([^:：\d]{2,40}?(?:m2\)?)?) ?[:：] ?(?!//)(\S.*)")
_NUMBERED = re.compile(r"(\D{3,30}) \d:?")
_NAME_AND_FIGURE = re.compile(r"(\D{4,24}) (\d\d[\d.,/]*)")  # with neither colon nor unit
_SEVERAL = re.compile(r"[∙·•|]|\D:")
_BARE_FIGURE = re.compile(r"\W{0,4}\d[\d.,' ]*[^\d:]{0,9}")

MOST_ATTRIBUTES = 150
LONGEST_ATTRIBUTE = 200

_NOT_FROM_LABELS = ("url", "photos", "source", "external_id", "title", "latitude", "longitude")
_LONGEST = {"address": 140, "city": 50, "neighbourhood": 60, "postcode": 12, "agent": 80, "reference": 40}
_IN_WORDS = ("description", "agent", "address", "city", "neighbourhood")
_COUNTS = ("bedrooms", "bathrooms")
_TABULAR = frozenset(["dt", "th", "td"])


class Pair(NamedTuple):
    label: str
    value: str
    names: Label | None  # the field that the label names, if any
    pieces: range  # of the value
    is_below: bool = False  # under its label in a table


def pairs_in(reading: View, pieces: range) -> Iterator[Pair]:
    screen, has_digit, locale = reading.screen, reading.has_digit, reading.locale
    texts, marks, holders = screen.texts, screen.marks, screen.holders
    free_from = pieces.start  # the pieces before this one already have a label, or are one
    for piece in pieces:
        text = texts[piece]
        if piece < free_from or marks[holders[piece]] & MENU:
            continue
        if (":" in text or "：" in text) and (inline := _INLINE.fullmatch(text)):
            if len(text) < 140 and not _SEVERAL.search(inline[2]):
                yield Pair(inline[1], inline[2], match_label(inline[1], locale), range(piece, piece + 1))
                free_from = piece + 1
            continue
        if has_digit[piece] and len(text) < 32 and (named := _NAME_AND_FIGURE.fullmatch(text)):
            names = match_label(named[1], locale)
            if names and names.field in ("price", "area_m2", "plot_m2") and not reading.figures[piece]:
                yield Pair(named[1], named[2], names, range(piece, piece + 1))
        if len(text) > LONGEST_LABEL or (has_digit[piece] and not _may_be_a_label(reading, piece)):
            continue
        names = match_label(text, locale)
        if names and screen.tags[holders[piece]] == "h1":  # "Offer" and "Rent" name a part of the site
            continue
        if names is None and text[-1] not in ":：" and not _stands_as_label(reading, piece, pieces.stop):
            continue
        if (cell := _cell_below(reading, piece)) is not None:
            is_its_own = screen.sizes[cell] <= MOST_PIECES_IN_VALUE and screen.stops[cell] <= pieces.stop
            value_pieces = screen.pieces(cell) if is_its_own else None
        else:
            value_pieces = (names and _in_next_column(reading, piece, pieces.stop)) or _value_of(
                reading, piece, range(free_from, pieces.stop), may_follow=_may_follow_its_figure(names)
            )
        if value_pieces:
            if names and names.field == "price":
                value_pieces = _current_price(reading, value_pieces, pieces.stop)
            written = " ".join(
                [texts[one] for one in value_pieces if ~marks[holders[one]] & LEFTOVER]
            ).lstrip(":： ")
            yield Pair(text.rstrip(":： "), written, names, value_pieces, cell is not None)
            if value_pieces.start <= piece + 1:
                free_from = max(value_pieces.stop, piece + 1)


def _may_be_a_label(reading: View, piece: int) -> bool:
    """Whether a piece with a digit may still be a label: `Area (m2)`, or `Bedroom 2` before its size."""
    text = reading.screen.texts[piece]
    if numbered := _NUMBERED.fullmatch(text):
        is_a_room = reading.words.counts.exact(numbered[1]) or reading.words.area_roles.exact(numbered[1])
        return bool(is_a_room) and _stands_as_label(reading, piece, len(reading.figures), tabular=True)
    return "m2" in text and not DIGIT.search(text.replace("m2", ""))


def _current_price(reading: View, value: range, stop: int) -> range:
    """The pieces of a price's value, past any old price that it starts with."""
    screen, first = reading.screen, value.start
    while first < min(stop, value.stop + 2) and reading.is_superseded(first):
        first += 1
    is_followed = value.start < first < stop and screen.ties[first] >= screen.ties[value.start]
    return _value_from(reading, first, stop) if is_followed and reading.figures[first] & MONEY else value


def pairs_in_row(reading: View, row: int) -> Iterator[Pair]:
    """The cells of a table's row, each under its column's header."""
    screen = reading.screen
    for label, cell in headed_cells(screen, row):
        if names := match_label(label, reading.locale):
            pieces = screen.pieces(cell)
            current = _current_price(reading, pieces, pieces.stop) if names.field == "price" else pieces
            written = " ".join(screen.texts[current.start : current.stop])
            yield Pair(label, screen.text_of(cell) if current == pieces else written, names, current, True)


def heads_a_series(reading: View, pair: Pair) -> bool:
    """Whether the value is only the first of several under a column's header, as in a price history."""
    screen = reading.screen
    if not pair.is_below:
        return False
    row = next(box for box in screen.ancestors(screen.holders[pair.pieces.start]) if screen.tags[box] == "tr")
    below = screen.ends[row]
    if below >= screen.ends[screen.parents[row]] or not screen.sizes[below]:
        return False
    return reading.figures_before[screen.stops[below]] > reading.figures_before[screen.firsts[below]]


def _stands_as_label(reading: View, piece: int, stop: int, *, tabular: bool = False) -> bool:
    """Whether the layout alone makes a piece a label: a term, a header cell, or one of two in a row."""
    screen = reading.screen
    if piece + 1 >= stop:
        return False
    box = screen.holders[piece]
    if screen.marks[box] & (LINK | CONTROL | HEADING):
        return False
    while screen.parents[box] >= 0 and screen.sizes[screen.parents[box]] == 1:
        box = screen.parents[box]
    if screen.tags[box] in ("dt", "th") or screen.texts[piece + 1][0] == ":":
        return True
    row = screen.parents[box]
    is_first_of_two = row >= 0 and screen.firsts[row] == piece and screen.sizes[row] == 2
    return is_first_of_two and (screen.tags[box] == "td" or (reading.has_digit[piece + 1] and not tabular))


def _may_follow_its_figure(names: Label | None) -> bool:
    """Whether a label may stand after its value, as in `2`, `Bedrooms`.

    A figure is no description, and names no place or person.
    """
    return names is not None and names.field not in _IN_WORDS


def _value_of(reading: View, label: int, free: range, *, may_follow: bool) -> range | None:
    screen = reading.screen
    before = screen.ties[label] if label > 0 else -1
    after = screen.ties[label + 1] if label + 1 < free.stop else -1
    introduces = screen.texts[label][-1] in ":：" or screen.tags[screen.holders[label]] in ("dt", "th")
    follows_figure = label > free.start and _BARE_FIGURE.fullmatch(screen.texts[label - 1])
    leans_back = may_follow and follows_figure and (before > after or (before == after and not introduces))
    if leans_back and not reading.words.streets.find(screen.texts[label - 1]):  # `12 Mill Lane`, then `Bed`
        return range(label - 1, label)
    if after < 0 or (after < before and not introduces):
        return None
    following = screen.holders[label + 1]
    if (screen.marks[following] & CONTROL and not introduces) or screen.tags[following] == "dt":
        return None
    first = label + 1 + (screen.texts[label + 1] in (":", "：") and label + 2 < free.stop)
    return range(label + 1, _value_from(reading, first, free.stop).stop)


def _value_from(reading: View, first: int, stop: int) -> range:
    """The pieces of a value: the rest of its box, and its line up to the next label or figure."""
    screen, has_digit = reading.screen, reading.has_digit
    tie, end = screen.ties[first], first + 1
    while end < min(stop, first + MOST_PIECES_IN_VALUE):
        text = screen.texts[end]
        is_inside = screen.ties[end] > tie
        is_alongside = screen.ties[end] == tie and not screen.starts_line[end]
        if not (is_inside or is_alongside) or ":" in text or (has_digit[end] and has_digit[end - 1]):
            break
        if is_alongside and len(text) > 5 and match_label(text, reading.locale):
            break
        end += 1
    return range(first, end)


def _in_next_column(reading: View, label: int, stop: int) -> range | None:
    """A label's value, where all the labels come first and then as many values.

    Each of the two groups is in one box or in an unbroken run.
    """
    if label + 2 >= stop or (reading.has_digit[label - 1] and reading.has_digit[label + 1]):
        return None
    count = _labels_in_run(reading, label, stop) or _labels_in_box(reading, label, stop)
    return range(label + count, label + count + 1) if count else None


def _labels_in_run(reading: View, label: int, stop: int) -> int:
    screen = reading.screen
    first, end = label, label + 1
    while first > label - MOST_ROWS and first > 0 and match_label(screen.texts[first - 1], reading.locale):
        first -= 1
    while end < min(label + MOST_ROWS, stop) and match_label(screen.texts[end], reading.locale):
        end += 1
    run = end - first
    return run if run > 2 and end + run <= stop and all(reading.has_digit[end : end + run]) else 0


def _labels_in_box(reading: View, label: int, stop: int) -> int:
    screen = reading.screen
    box = screen.holders[label]
    while box > 0 and screen.sizes[box] == 1:
        box = screen.parents[box]
    size, beside = screen.sizes[box], screen.ends[box]
    if (
        not 2 <= size <= MOST_ROWS
        or beside >= screen.ends[screen.parents[box]]
        or screen.sizes[beside] != size
    ):
        return 0
    labels, values = screen.pieces(box), screen.pieces(beside)
    if values.stop > stop or True in reading.has_digit[labels.start : labels.stop]:
        return 0
    figures = sum(reading.has_digit[values.start : values.stop])
    known = sum(match_label(screen.texts[piece], reading.locale) is not None for piece in labels)
    return size if min(figures, known) * 2 > size else 0


def _cell_below(reading: View, label: int) -> int | None:
    """The cell under a label, in a table with a row of headers above one row of values."""
    screen = reading.screen
    cell = screen.holders[label]
    cell = cell if screen.tags[cell] in ("th", "td") else screen.parents[cell]
    if cell < 0 or screen.tags[cell] not in ("th", "td"):
        return None
    row = screen.parents[cell]
    if row < 0 or screen.sizes[row] > 30:
        return None
    headers = list(screen.children(row))
    is_header_row = all(screen.tags[box] == "th" for box in headers) or (
        len(headers) > 2 and all(match_label(screen.text_of(box), reading.locale) for box in headers[:3])
    )
    below = screen.ends[row]
    below += below < len(screen.tags) and screen.tags[below] == "tbody"
    if not is_header_row or len(headers) < 2 or below >= len(screen.tags) or screen.tags[below] != "tr":
        return None
    cells = list(screen.children(below))
    return cells[headers.index(cell)] if len(cells) == len(headers) else None


def claim_pair(reading: View, pair: Pair, claims: Claims, prominence: float) -> bool:
    """Claim the field that a label and its value give. False if there is none, so it becomes an attribute."""
    screen = reading.screen
    box = screen.holders[pair.pieces.start]
    evidence = Evidence(Origin.LABEL, pair.label, pair.pieces.start)
    values = {} if screen.marks[box] & STRUCK else _values_of(reading, pair)
    if not values or pair.names is None:
        if pair.names and pair.names.field == "price" and not screen.marks[box] & HIDDEN:
            claims.add("on_request", reading.words.on_request.find(pair.value), evidence)
        has_room = len(claims.attributes) < MOST_ATTRIBUTES
        if has_room and 0 < len(pair.value) <= LONGEST_ATTRIBUTE and not screen.marks[box] & HIDDEN:
            claims.attributes.setdefault(pair.label, pair.value)
        return False
    field, stated = pair.names.field, evidence
    evidence = evidence.of("label.stated").times(
        (1 - min(pair.names.rank, 30) / 100) * (0.3 + 0.7 * prominence)
    )
    evidence = evidence.of("label.hidden", screen.marks[box] & HIDDEN)
    evidence = evidence.of("label.typed_in_the_description", pair.label[0] in "-–•*")
    if field == "address":  # further down, it may be the agent's
        is_one_word = pair.value.isalpha() and pair.value.isascii()
        evidence = evidence.times(prominence).of("label.one_word_address", is_one_word)
    elif field == "price":
        if "total" in reading.words.price_roles.meanings(pair.label):
            claims.totals.add(values["price"])
        transaction = reading.words.transactions.find(pair.label)
        claims.add("transaction", transaction, stated.of("label.transaction").times(prominence))
    elif field in ("deposit", "service_charge"):
        claims.other_sums.add(values[field])
    claims.add_all(values, evidence)
    return True


def _values_of(reading: View, pair: Pair) -> Mapping[str, Any]:
    field = pair.names.field if pair.names else None
    if field is None or field in _NOT_FROM_LABELS or len(pair.value) > _LONGEST.get(field, 100_000):
        return {}
    if field in ("address", "city", "neighbourhood") and not _could_be_place(pair.value):
        return {}
    if field in ("agent", "address") and reading.words.contact.find(pair.value):
        return {}
    screen = reading.screen
    if (
        field == "address"
        and not pair.is_below
        and screen.marks[screen.holders[pair.pieces.start - 1]] & LINK
    ):
        return {}  # a tab named "Location"
    values = reading.field(field, pair.value, pair.label)
    is_count = values.get("price", 50) < 50 and not any(
        reading.figures[piece] & MONEY for piece in pair.pieces
    )
    return {} if is_count else values


def _could_be_place(text: str) -> bool:
    """Whether a label's value reads as the name of a place. `Location` also heads a tab or a paragraph."""
    words = text.split()
    is_name = len(words) <= 7 and sum(not word[0].islower() for word in words) * 2 > len(words)
    return ":" not in text and not text.isdigit() and ("," in text or is_name)


def is_about_something_else(reading: View, pair: Pair) -> bool:
    """Whether a label shows that its figure is not the home's price or floor area.

    `Balcony: 8 m²` is no floor area. A badge or a street before a figure is no label, though.
    """
    screen, words = reading.screen, reading.words
    label = max(pair.pieces.start - 1, 0)
    box = screen.holders[label]
    has_colon = ":" in screen.texts[label] + screen.texts[pair.pieces.start]
    is_of_one_room = pair.names and pair.names.field in _COUNTS and reading.figures[pair.pieces.start] == AREA
    if (pair.names and not is_of_one_room) or not (
        has_colon or _TABULAR & {screen.tags[box], screen.tags[screen.parents[box]]}
    ):
        return False
    return words.price_roles.find(pair.label) != "asking" and words.area_roles.find(pair.label) != "floor"
