"""Pieces of text put together as a reader would take them: one statement a line."""

from collections.abc import Iterator
from typing import NamedTuple

from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import HIDDEN, STRUCK


class Line(NamedTuple):
    text: str
    first: int
    stop: int
    marks: int


def lines_in(reading: Reading, pieces: range) -> list[Line]:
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


def _statements(reading: Reading, first: int, stop: int) -> Iterator[range]:
    """Style sheets set neighbouring spans apart. The way that they are grouped shows where."""
    screen, has_digit = reading.screen, reading.has_digit
    texts, ties, marks, holders = screen.texts, screen.ties, screen.marks, screen.holders
    loosest, closest = min(ties[first + 1 : stop]), max(ties[first + 1 : stop])
    start, seen_digit = first, has_digit[first]
    for piece in range(first + 1, stop):
        before, text = texts[piece - 1], texts[piece]
        is_new_group = ties[piece] == loosest < closest and seen_digit and len(text) > 0
        if (
            (marks[holders[piece]] ^ marks[holders[piece - 1]]) & (HIDDEN | STRUCK)
            or (
                has_digit[piece - 1]
                and has_digit[piece]
                and before[-1] not in "-–/"
                and text[0] not in "-–/(.,"
            )
            or (len(text) <= 2 and has_digit[piece] and reading.words.property_types.exact(before))
            or (is_new_group and _group_has_digit(reading, piece, stop))
            or (
                len(before) > 30
                and len(text) > 3
                and holders[piece] != holders[piece - 1]
                and has_digit[piece]
            )
        ):
            yield range(start, piece)
            start, seen_digit = piece, False
        seen_digit = seen_digit or has_digit[piece]
    yield range(start, stop)


def _group_has_digit(reading: Reading, first: int, stop: int) -> bool:
    ties = reading.screen.ties
    for piece in range(first, min(stop, first + 4)):
        if piece > first and ties[piece] <= ties[first]:
            break
        if reading.has_digit[piece]:
            return True
    return False


def caption_of(reading: Reading, lines: list[Line], index: int) -> tuple[str, str]:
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
        is_closer_before = ties[line.first] > ties[line.stop]
        return (
            (before, after if len(after) < 12 else "")
            if is_closer_before
            else (before * (len(before) < 5), after)
        )
    return before, after


def _is_caption(reading: Reading, line: Line, figure: Line) -> bool:
    return (
        len(line.text) <= 40
        and not (line.marks ^ figure.marks) & HIDDEN
        and (not any(reading.has_digit[line.first : line.stop]) or line.text == "m2")
    )
