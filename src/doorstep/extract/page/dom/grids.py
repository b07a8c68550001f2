"""Rows under a header, in a table or in boxes that a style sheet lays out as one."""

import re

from doorstep.extract.page.dom.screen import Screen

MOST_IN_HEADER = 40  # pieces

_DIGIT = re.compile(r"(?<!m)\d")
_SPANS = {str(span): span for span in range(2, 20)}


def headed_cells(screen: Screen, row: int) -> list[tuple[str, int]]:
    """Each cell of a row that has text, after its column's header. Empty for a box that is no such row."""
    top = _header_of(screen, row)
    if top is None or top == row or screen.sizes[top] > MOST_IN_HEADER:
        return []
    headers, cells = list(screen.children(top)), list(screen.children(row))
    if len(headers) != len(cells):
        headers, cells = _by_column(screen, headers), _by_column(screen, cells)
    pairs = zip(headers, cells, strict=True) if len(headers) == len(cells) else ()
    return [(screen.text_of(header), cell) for header, cell in pairs if screen.sizes[cell]]


def _header_of(screen: Screen, row: int) -> int | None:
    if screen.tags[row] == "tr":
        table = next((box for box in screen.ancestors(row) if screen.tags[box] == "table"), None)
        return None if table is None else next(screen.boxes("tr", table))
    body = screen.parents[row]
    for holder in (body, screen.parents[body]) if body > 0 and screen.sizes[row] > 2 else ():
        top = holder + 1
        if (
            2 < screen.sizes[top] <= MOST_IN_HEADER
            and not screen.holds(top, row)
            and not _DIGIT.search(screen.text_of(top))
        ):
            return top
    return None


def _by_column(screen: Screen, cells: list[int]) -> list[int]:
    """Each cell once for every column that it spans."""
    spans = (screen.nodes[cell].attrs.sget("colspan") for cell in cells)
    return [cell for cell, span in zip(cells, spans, strict=True) for _ in range(_SPANS.get(span, 1))]
