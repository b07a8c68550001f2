"""Any table file as a header and rows of text. Knows nothing about listings."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import PurePath

from doorstep.extract.tables.blm import blm_cells, is_blm
from doorstep.extract.tables.delimited import delimited_rows
from doorstep.extract.tables.json_rows import json_cells
from doorstep.extract.tables.rows import (
    Cells,
    Content,
    CountKnown,
    Row,
    encoding_of,
    open_bytes,
    open_text,
    undecodable,
)
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.workbook import sheets
from doorstep.files import check_size
from doorstep.model import DoorstepError, Remedy, UsageError

log = logging.getLogger(__name__)

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".psv",
    ".blm",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".jsonl",
    ".ndjson",
    ".geojson",
)
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{]|null))')
_VALUE = re.compile(r"\W{0,3}\d|https?://")
_HEADER_WITHIN = 40
MOST_COLUMNS = 16_384  # as in a spreadsheet


def is_table(name: str, first_bytes: bytes) -> bool:
    """Whether a file is a table, by its name and its first bytes.

    False for HTML and PDF. JSON counts as a table, though with a URL it may be a portal's reply.
    """
    if first_bytes.startswith(_WORKBOOKS) or PurePath(name).suffix.lower() in _SUFFIXES:
        return True
    start = first_bytes.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith((b"<", b"%PDF")) or PurePath(name).suffix.lower() in (".html", ".htm"):
        return False
    return start.startswith((b"[", b"{")) or any(start.count(mark) > 1 for mark in b",;\t|")


def read_cells(
    content: Content, name: str, columns: Sequence[str] = (), count_known: CountKnown = lambda _: 0
) -> Cells:
    """Read any table file as headers and rows of text.

    The format is told from the content. `columns` names the columns of a file with no header.
    """
    check_size(name, len(content) if isinstance(content, bytes) else content.stat().st_size)
    with open_bytes(content) as file:
        is_workbook = file.read(4) in _WORKBOOKS
    if is_workbook:
        return _workbook_cells(content, columns, count_known)
    encoding = encoding_of(content)
    try:
        with open_text(content, encoding) as text:
            start = text.read(1000)
            if is_blm(start):
                return blm_cells(start + text.read())
        if _JSON_START.match(start):
            return json_cells(content, encoding, name, count_known)
        if start.lstrip().startswith(("//", "/*", "```", "#")) and re.search(r"\n\s*[\[{]", start):
            raise DoorstepError("JSON can have no comment or code fence around it. Remove the first line.")
    except UnicodeError as error:
        raise undecodable(error) from error
    return replace(_under_header(delimited_rows(content, encoding), columns, count_known), is_csv=True)


def _workbook_cells(content: Content, columns: Sequence[str], count_known: CountKnown) -> Cells:
    """The sheet with the best header, followed by any others with the same header."""
    found = {name: _under_header(rows, columns, count_known) for name, rows in sheets(content).items()}
    if not found:
        raise DoorstepError("This workbook is empty. Choose one that holds the table.")
    headers = max((cells.headers for cells in found.values()), key=lambda row: (count_known(row), len(row)))
    if others := [name for name, cells in found.items() if cells.headers != headers]:
        log.warning("Sheets with other columns were not read: %s", ", ".join(others))
    alike = [cells for cells in found.values() if cells.headers == headers]
    return Cells(headers, lambda: chain.from_iterable(cells.rows() for cells in alike))


def _under_header(
    all_rows: Callable[[], Iterator[Row]], columns: Sequence[str], count_known: CountKnown
) -> Cells:
    def filled_rows() -> Iterator[Row]:
        return (row for row in all_rows() if "".join(row.cells).strip())

    top = [row.cells for row in islice(filled_rows(), _HEADER_WITHIN)]
    if not top:
        return Cells(list(columns), filled_rows)
    if max(map(len, top)) > MOST_COLUMNS:
        raise DoorstepError(
            f"This table is over the limit of {MOST_COLUMNS:,} columns. Delete those that you don't need."
        )
    at = _header_index(top, count_known)
    if columns:
        width = Counter(map(_width, top)).most_common(1)[0][0]
        if not width <= len(columns) <= max(map(len, top)):
            raise UsageError(
                f"{len(columns)} columns are named, but the file has {width}.",
                Remedy(
                    "Give one name for each.",
                    in_terminal="Give --columns one name for each.",
                    on_page="Give one for each under “Names for the columns”.",
                ),
            )
        has_header = not any(map(_VALUE.match, top[at])) and count_known(top[at]) > 1
        headers, first = _distinct(columns), at + 1 if has_header else 0
    else:
        headers, first = _distinct(top[at]), at + 1
        if _is_units_row(top[first : first + 2]):
            pairs = zip_longest(top[at], top[first], fillvalue="")
            headers = _distinct(
                [f"{name} ({unit})" if (unit := clean(cell.strip(" ()[]"))) else name for name, cell in pairs]
            )
            first += 1
    return Cells(headers, lambda: (_fitted(row, len(headers)) for row in islice(filled_rows(), first, None)))


def _header_index(top: list[list[str]], count_known: CountKnown) -> int:
    """The first row that is about as full as the data and names columns. Rows above it are titles."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    usual = sorted(filled)[len(filled) * 3 // 4]
    full = [index for index, count in enumerate(filled) if count > usual / 2]
    wordy = [
        index for index in full if sum(bool(_VALUE.match(cell)) for cell in top[index]) < filled[index] / 3
    ]
    return max(wordy[:4], key=lambda index: count_known(top[index]), default=full[0])


def _is_units_row(rows: list[list[str]]) -> bool:
    """True if the first row has only short words such as `EUR` and `m²`, each above a number."""
    if len(rows) < 2 or all(rows[0]):
        return False
    pairs = [(clean(unit), value) for unit, value in zip_longest(*rows, fillvalue="") if clean(unit)]
    return bool(pairs) and all(
        len(unit) < 12 and not _VALUE.match(unit) and _VALUE.match(value) for unit, value in pairs
    )


def _width(cells: list[str]) -> int:
    return max(index for index, cell in enumerate(cells, 1) if cell.strip())


def _distinct(names: Sequence[str]) -> list[str]:
    headers: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        header = " ".join(name.split()) or f"column {number}"
        while header in headers:
            header = f"{header} ({number})"
        headers[header] = None
    return list(headers)


def _fitted(row: Row, width: int) -> Row:
    """Pad or cut a row to the headers' width. Extra cells are joined to the last, and noted as a problem."""
    cells = row.cells
    if len(cells) == width:
        return row
    if _width(cells) <= width:
        return row._replace(cells=[*cells, *[""] * width][:width])
    problem = f"{_width(cells)} cells under {width} headers; a separator inside a cell needs quotes"
    return Row(row.line, [*cells[: width - 1], ",".join(cells[width - 1 :])], row.problem or problem)
