"""Pieces of text put together as a reader would take them: one statement a line."""

from collections.abc import Iterator
from dataclasses import dataclass

from doorstep.extract.page.dom.screen import CONTROL, HIDDEN, LINK, STRUCK, Screen
from doorstep.extract.page.dom.view import View


@dataclass(slots=True)
class Line:
    text: str
    first: int
    stop: int
    marks: int


def lines_in(reading: View, pieces: range) -> list[Line]:
    screen = reading.screen
    texts, starts_line, marks, holders = screen.texts, screen.starts_line, screen.marks, screen.holders
    starts = [piece for piece in pieces if starts_line[piece] or piece == pieces.start]
    lines = []
    for first, stop in zip(starts, [*starts[1:], pieces.stop], strict=False):
        if stop - first == 1:
            lines.append(Line(texts[first], first, stop, marks[holders[first]]))
            continue
        for part in _statements(reading, first, stop):
            text = " ".join(texts[part.start : part.stop]).replace(" ,", ",")
            lines.append(Line(text, part.start, part.stop, marks[holders[part.start]]))
    return lines


def pieces_of(reading: View, line: Line) -> list[Line]:
    screen = reading.screen
    return [
        Line(screen.texts[piece], piece, piece + 1, screen.marks[screen.holders[piece]])
        for piece in range(line.first, line.stop)
    ]


def _statements(reading: View, first: int, stop: int) -> Iterator[range]:
    """Split a line into statements, by how its spans are grouped. A style sheet sets such groups apart."""
    ties, has_digit = reading.screen.ties, reading.has_digit
    loosest, closest = min(ties[first + 1 : stop]), max(ties[first + 1 : stop])
    start, seen_digit = first, has_digit[first]
    for piece in range(first + 1, stop):
        is_new_group = seen_digit and ties[piece] == loosest < closest
        if _stands_apart(reading, piece) or (is_new_group and _group_has_digit(reading, piece, stop)):
            yield range(start, piece)
            start, seen_digit = piece, False
        seen_digit = seen_digit or has_digit[piece]
    yield range(start, stop)


def _stands_apart(reading: View, piece: int) -> bool:
    """Whether a piece cannot be the continuation of the one before it."""
    screen, has_digit = reading.screen, reading.has_digit
    before, text = screen.texts[piece - 1], screen.texts[piece]
    if (screen.marks[screen.holders[piece]] ^ screen.marks[screen.holders[piece - 1]]) & (HIDDEN | STRUCK):
        return True
    if not has_digit[piece]:
        return False
    if has_digit[piece - 1]:
        if before[-1].isdigit() and not text[0].isdigit() and _is_set_off(screen, piece - 1):
            return False  # <b>2</b> beds, 1 bath
        return before[-1] not in "-–/" and text[0] not in "-–/(.,"
    if len(text) <= 2:
        inner = screen.holders[piece] + 1
        has_icon = inner < screen.ends[inner - 1] and screen.firsts[inner] == screen.stops[inner] == piece
        return has_icon or reading.words.property_types.exact(before) is not None  # "Studio", then its baths
    return len(before) > 30 and screen.holders[piece] != screen.holders[piece - 1]


def _is_set_off(screen: Screen, piece: int) -> bool:
    """Whether a piece is a short emphasis within the text that follows it."""
    return len(screen.texts[piece]) < 8 and screen.parents[screen.holders[piece]] == screen.holders[piece + 1]


def _group_has_digit(reading: View, first: int, stop: int) -> bool:
    ties = reading.screen.ties
    for piece in range(first, min(stop, first + 4)):
        if piece > first and ties[piece] <= ties[first]:
            break
        if reading.has_digit[piece]:
            return True
    return False


def caption_of(reading: View, lines: list[Line], index: int) -> tuple[str, str]:
    """The short wordy lines before and after a figure that belong with it, not with their other side."""
    ties, line = reading.screen.ties, lines[index]
    before = after = ""
    if index > 0 and _is_caption(reading, earlier := lines[index - 1], line):
        is_free = index == 1 or ties[earlier.first] <= ties[line.first]
        before = earlier.text if is_free else ""
    if index + 1 < len(lines) and _is_caption(reading, later := lines[index + 1], line):
        onward = ties[later.stop] if index + 2 < len(lines) else -1
        is_free = onward < ties[later.first] or (
            onward == ties[later.first] and not (before and reading.has_digit[later.stop])
        )
        after = later.text if is_free else ""
    if before and after and ties[line.first] != ties[line.stop]:
        # The further one stays only if it is short enough to be a currency or a period.
        if ties[line.first] > ties[line.stop]:
            return before, after if len(after) < 12 else ""
        return before if len(before) < 5 else "", after
    return before, after


def _is_caption(reading: View, line: Line, figure: Line) -> bool:
    return (
        len(line.text) <= 40
        and not (line.marks ^ figure.marks) & (HIDDEN | CONTROL | LINK)
        and (not any(reading.has_digit[line.first : line.stop]) or line.text == "m2")
    )
