"""A table of records with its columns named, whatever format it came in."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from doorstep.extract.tables import Cells, Row, read_cells
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.text import clean
from doorstep.model import DoorstepError, Reject
from doorstep.records.read.column_values import Samples
from doorstep.records.read.columns import Fields, count_known, map_columns
from doorstep.records.read.html_tables import html_cells, is_html
from doorstep.records.read.notation import Dates, Unfit, dates_in, point_in
from doorstep.records.read.shapes import feature_cells, is_features, is_shapefile, shapefile_cells

Stated = dict[str, str]  # a row's fields that have a value

LONGEST_CELL = 2000
NEXT_COLUMN = "\n"  # between the cells of a field that has several
SAMPLE = 400  # rows
_DIGITS = re.compile(r"\W*\d[\W\d]*").fullmatch
_LETTER = re.compile(r"[^\W\d]").search
_WHOLE = re.compile(r"(\d+)\.(?:0|0{4,})").fullmatch  # an id or a year that a program took for a fraction
_BREAK = re.compile(r",?[ \r]*\n\s*")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d{1,2}")


class UnreadCell(Reject):
    """Tells of a cell that can't be read, in a row that is kept without it."""


@dataclass
class Tally:
    """What one pass over the rows has met."""

    lacking: list[str] = field(default_factory=list)  # the fields that matter, until a row has them
    rows: int = 0
    unread: Counter[str] = field(default_factory=Counter)  # the cells that can't be read, by field
    first_unread: dict[str, tuple[int, str]] = field(default_factory=dict)  # its row, and why

    def count(self, number: int, record: object, unread: Mapping[str, str]) -> None:
        self.rows += 1
        self.lacking = [name for name in self.lacking if getattr(record, name) is None]
        for name, reason in unread.items():
            self.unread[name] += 1
            self.first_unread.setdefault(name, (number, reason))


@dataclass
class Sheet:
    cells: Cells
    first_rows: list[list[str]]
    samples: Samples
    columns: dict[str, str]  # the field of each header that has one
    tally: Tally = field(default_factory=Tally)

    def rows(self) -> Iterator[tuple[int, Row, Stated]]:
        """Each row's place among the data rows, the row, and its fields."""
        headers = self.cells.headers
        readers: dict[str, Callable[[str], str]] = {
            "geometry": clean,
            "address": _address,
            "mail_address": _address,
        }
        places = [(headers.index(one), name, readers.get(name, _text)) for one, name in self.columns.items()]
        for number, row in enumerate(self.cells.rows(), 1):
            row = self._without_note(row) if row.problem else row
            stated: Stated = {}
            for at, name, read in places:
                if text := read(row.cells[at]):
                    stated[name] = f"{stated[name]}{NEXT_COLUMN}{text}" if name in stated else text
            if stated and row.cells != headers:  # files that were joined repeat their header
                yield number, row, stated

    def _without_note(self, row: Row) -> Row:
        """A row without its cells past the last header, if a column of numbers shows that none has moved."""
        if "cells under" not in (row.problem or ""):
            return row
        cells = [*row.cells[:-1], *row.cells[-1].split(",")]
        if any(not _LETTER(cells[at]) and _LETTER(cells[at + 1]) for at in self._anchors):
            return Row(row.line, cells[: len(row.cells)])
        return row

    @cached_property
    def _anchors(self) -> list[int]:
        """The columns of numbers that no used column comes after."""
        headers = self.cells.headers
        whole = self.first_rows
        after = range(max(map(headers.index, self.columns), default=0), len(headers))
        return [at for at in after if whole and all(_DIGITS(row[at]) for row in whole)]

    def reject(self, number: int, row: Row, reason: str) -> Reject:
        return Reject(
            row=number, reason=reason, values=dict(zip(self.cells.headers, row.cells, strict=False))
        )

    def headers_of(self, name: str) -> list[str]:
        return [header for header in self.cells.headers if self.columns.get(header) == name]

    def first_cells(self, name: str) -> Sequence[str]:
        return next((self.samples[header] for header in self.headers_of(name)), ())

    def point(self, name: str) -> str | None:
        return point_in(self.first_cells(name))

    def dates(self, name: str) -> Dates:
        places = [self.cells.headers.index(header) for header in self.headers_of(name)]
        if not places:
            return Dates()
        return dates_in(self.first_cells(name), lambda: (row.cells[places[0]] for row in self.cells.rows()))

    def other_cells(self, row: Row) -> dict[str, str] | None:
        """The cells that have no field, and the county's own words for a use, by header."""
        return {header: text for header, at in self._others if (text := _text(row.cells[at]))} or None

    @cached_property
    def _others(self) -> list[tuple[str, int]]:
        kept = (None, "land_use", "land_use_code", "homes", "delinquency", "other_ids", "last_sale_year")
        return sorted((one, at) for at, one in enumerate(self.cells.headers) if self.columns.get(one) in kept)


def open_sheet(content: bytes, name: str, fields: Fields, corrections: Mapping[str, str]) -> Sheet:
    if not content or content.isspace():
        raise DoorstepError("The file is empty. Download or export it again.")
    if is_shapefile(content):
        cells = shapefile_cells(content)
    elif is_features(content):
        cells = feature_cells(content)
    elif is_html(content):
        cells = html_cells(content)
    else:
        cells = read_cells(content, name, count_known=count_known)
    first = list(islice(cells.rows(), SAMPLE))
    whole = [row.cells for row in first if not row.problem and row.cells != cells.headers]
    samples = {header: [_text(row[at]) for row in whole] for at, header in enumerate(cells.headers)}
    return Sheet(cells, whole, samples, map_columns(samples, fields, corrections))


def _text(cell: str) -> str:
    text = clean(cell)
    if text[-1:] == "0" and "." in text and (whole := _WHOLE(text)):
        return whole[1]
    if not text or type(text) is Exact:
        return text
    return " ".join(text[:LONGEST_CELL].replace("\0", "").split())


def _address(cell: str) -> str:
    """The text of an address's cell, with a comma in place of each line break."""
    return _text(_BREAK.sub(", ", cell[:LONGEST_CELL].strip()) if "\n" in cell else cell)


def identifier(text: str, name: str) -> str:
    if _ROUNDED.fullmatch(text):
        raise Unfit(f"its {name} was rounded by a spreadsheet: {text!r}. Save that column as text")
    if len(text) > 200:
        raise Unfit(f"its {name} is over 200 characters long")
    return str(text)


def read_fields(stated: Stated, readers: Mapping[str, Callable[[str], Any]]) -> tuple[dict[str, Any], Stated]:
    """What each of these fields holds, and why any can't be read."""
    found, faults = {}, {}
    for name in filter(stated.__contains__, readers):
        try:
            found[name] = readers[name](stated[name])
        except Unfit as fault:
            faults[name] = str(fault)
    return found, faults
