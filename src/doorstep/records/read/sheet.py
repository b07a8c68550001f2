"""A table of records with its columns named, whatever format it came in."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice

from doorstep.extract.tables import Cells, Row, read_cells
from doorstep.extract.tables.rows import Exact
from doorstep.extract.tables.text import clean
from doorstep.model import DoorstepError, Reject
from doorstep.model.text import fold
from doorstep.places.address.doors import read_doors
from doorstep.records.read.columns import Fields, Samples, count_known, map_columns
from doorstep.records.read.headers import bare
from doorstep.records.read.html_tables import html_cells, is_html
from doorstep.records.read.shapes import feature_cells, is_features, is_shapefile, shapefile_cells

Stated = dict[str, str]  # a row's fields that have a value

LONGEST_CELL = 2000
NEXT_COLUMN = "\n"  # between the cells of a field that has several
NOT_YET_KNOWN = re.compile(
    r"t\.?b\.?[ad]\.?|to be \w+|pending|hidden|not (?:set|available)|postponed|continued|adjourned|stayed",
    re.I,
)
SAMPLE = 200
_DIGITS = re.compile(r"\W*\d[\W\d]*").fullmatch
_LETTER = re.compile(r"[^\W\d]").search
_NUMBERED = re.compile(r"\d+(?!\d|st|nd|rd|th)", re.I)  # and not 5TH AVE
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d{1,2}")
_POINT_DECIMAL = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?|\d(?:\.\d+)?e\+?\d\d?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_COMMA_DECIMAL = re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+),\d{1,2}|\d{1,3}(?:\.\d{3}){2,}")


class Unfit(Exception):
    """A row doesn't meet the contract."""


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
    samples: Samples
    columns: dict[str, str]  # the field of each header that has one
    tally: Tally = field(default_factory=Tally)

    def rows(self) -> Iterator[tuple[int, Row, Stated]]:
        """Each row's place among the data rows, the row, and its fields."""
        headers = self.cells.headers
        places = [(headers.index(header), name) for header, name in self.columns.items()]
        for number, row in enumerate(self.cells.rows(), 1):
            row = self._without_note(row) if row.problem else row
            stated: Stated = {}
            for at, name in places:
                if text := clean(row.cells[at]):
                    if type(text) is not Exact and name != "geometry":
                        text = " ".join(text[:LONGEST_CELL].replace("\0", "").split())
                    stated[name] = f"{stated[name]}{NEXT_COLUMN}{text}" if name in stated else text
            if stated and row.cells != headers:  # files that were joined repeat their header
                yield number, row, stated

    def _without_note(self, row: Row) -> Row:
        """A cell past the last header does no harm if a column of numbers shows that none has moved."""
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
        whole = [row.cells for row in islice(self.cells.rows(), SAMPLE) if not row.problem]
        after = range(max(map(headers.index, self.columns), default=0), len(headers))
        return [at for at in after if whole and all(_DIGITS(row[at]) for row in whole)]

    def reject(self, number: int, row: Row, reason: str) -> Reject:
        return Reject(
            row=number, reason=reason, values=dict(zip(self.cells.headers, row.cells, strict=False))
        )

    def unused(self, corrections: Mapping[str, str]) -> list[str]:
        return [one for one in self.cells.headers if one not in self.columns and bare(one) not in corrections]


def open_sheet(content: bytes, name: str, fields: Fields, corrections: Mapping[str, str]) -> Sheet:
    if not content or content.isspace():
        raise DoorstepError("The file is empty.")
    if is_shapefile(content):
        cells = shapefile_cells(content)
    elif is_features(content):
        cells = feature_cells(content)
    elif is_html(content):
        cells = html_cells(content)
    else:
        cells = read_cells(content, name, count_known=count_known)
    first = [row.cells for row in islice(cells.rows(), SAMPLE)]
    samples = {
        header: [text[:LONGEST_CELL] for row in first if (text := clean(row[at]))]
        for at, header in enumerate(cells.headers)
    }
    sheet = Sheet(cells, samples, map_columns(samples, fields, corrections))
    if not {"address", "street"} & set(sheet.columns.values()):
        shaped = (header for header in sheet.unused(corrections) if _are_addresses(samples[header]))
        if header := next(shaped, None):
            sheet.columns[header] = "address"
    return sheet


def _are_addresses(texts: Sequence[str]) -> bool:
    doors = (door for text in texts for door in read_doors(text)[:1])
    return sum(bool(door.numbers and door.street.type) for door in doors) > len(texts) / 2


def address_of(stated: Stated) -> str | None:
    """Whole, from however many columns it is spread over."""
    address, number = stated.get("address"), stated.get("house_number", "").removesuffix(".0").lstrip("0")
    if not address or (
        number and not address.lstrip("0").startswith(number) and not _NUMBERED.match(address)
    ):
        address = _put_together(number, stated.get("street") or address, stated)
    if address and (unit := stated.get("unit")) and not address.endswith(f" {unit}"):
        street_line, comma, rest = address.partition(",")
        address = f"{street_line} {unit if ' ' in unit or '#' in unit else f'#{unit}'}{comma}{rest}"
    return address


def fullest_address(stated: Stated) -> str | None:
    """The parts, where they say all that the whole address does and more."""
    whole = address_of(stated)
    if not whole or "address" not in stated or "street" not in stated:
        return whole
    parts = address_of({field: text for field, text in stated.items() if field != "address"}) or ""
    return parts if set(whole.upper().split()) < set(parts.upper().split()) else whole


def _put_together(number: str, street: str | None, stated: Stated) -> str | None:
    if not street:
        return None
    fraction, words = stated.get("fraction", ""), street.upper().split()
    number += f" {fraction}" if "/" in fraction else fraction
    before, kind, after = (stated.get(part, "") for part in ("direction", "street_type", "direction_after"))
    # The street's own column may have these too.
    before = "" if len(words) > 1 and words[0] == before.upper() else before
    kind, after = ("" if word.upper() in words[1:][-2:] else word for word in (kind, after))
    return " ".join(filter(None, (number, before, street, kind, after)))


def identifier(stated: Stated, field: str) -> str | None:
    text = stated.get(field)
    if text and _ROUNDED.fullmatch(text):
        raise Unfit(f"its {field} was rounded by a spreadsheet: {text!r}. Save that column as text")
    if text and len(text) > 200:
        raise Unfit(f"its {field} is over 200 characters long")
    return text and str(text)


def money(stated: Stated, field: str) -> Decimal | None:
    if (text := stated.get(field)) is None:
        return None
    digits = text if text.isascii() and text.isdigit() else re.sub(r"[\s$]|usd", "", fold(text))
    if digits in ("", "-") or NOT_YET_KNOWN.fullmatch(text):  # a dash is how an accountant writes nothing
        return None
    if _EITHER_WAY.fullmatch(digits) and type(text) is not Exact:
        raise Unfit(f"its {field} could have decimals or thousands: {text!r}")
    if _COMMA_DECIMAL.fullmatch(digits):
        digits = digits.replace(".", "").replace(",", ".")
    if not digits.isascii() or not _POINT_DECIMAL.fullmatch(digits):
        raise Unfit(f"its {field} is not a sum of money: {text[:80]!r}")
    amount = Decimal(digits.replace(",", ""))
    if amount >= 10**13:
        raise Unfit(f"its {field} is too large to be true: {text[:80]!r}")
    return round(amount, 2)
