"""Each row into exactly one listing or one reject."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from doorstep import normalise
from doorstep.extract.tables.absurd import absurdity, set_placeholders_aside
from doorstep.extract.tables.address_parts import PARTS, whole_address
from doorstep.extract.tables.content_id import content_key
from doorstep.extract.tables.context import Context, fill_place, fill_transaction
from doorstep.extract.tables.exported import ATTRIBUTE
from doorstep.extract.tables.headline import fill_from_headline
from doorstep.extract.tables.mapping import Column
from doorstep.extract.tables.rows import Cells, Row
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.values import Reading
from doorstep.model import Hints, Listing, Reject
from doorstep.normalise import Locale

_UNIT_OF = {"area_unit": "area_m2", "plot_unit": "plot_m2"}
_SUMMARIES = frozenset(
    ["total", "totals", "grand total", "subtotal", "sum", "average", "totaal", "summe", "gesamt"]
)


@dataclass(slots=True, kw_only=True)
class RejectedRow(Reject):
    listing: Listing = field(default_factory=Listing)  # as far as it could be read


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    cells: Cells
    columns: list[Column]
    readers: list[Callable[[str], Reading]]
    locale: Locale
    hints: Hints
    source: str | None  # the user's, which overrides a column
    fallback_source: str
    is_export: bool
    context: Context

    def records(self) -> Iterator[Listing | RejectedRow]:
        """Streams the file, from its start on each call."""
        occurrences: Counter[tuple[str | None, str]] = Counter()
        plan = self._plan()
        fields = [column.field for column in self.columns]
        units = [
            (fields.index(area), fields.index(unit))
            for unit, area in _UNIT_OF.items()
            if unit in fields and area in fields
        ]
        telling = [at for at, field in enumerate(fields) if field in ("property_type", "availability")]
        parts = {field: at for at, field in enumerate(fields) if field in PARTS}
        headers = {column.field: column.header for column in self.columns}
        for number, row in enumerate(self.cells.rows(), 1):
            cells = row.cells
            for area_at, unit_at in units:
                cells = _with_unit(cells, area_at, unit_at)
            listing, problem = self._read(cells, plan)
            if parts:
                split = {part: cells[at] for part, at in parts.items()}
                listing.address = whole_address(listing.address, split, self.locale)
            if not self.is_export:
                set_placeholders_aside(listing, headers)
                if not self.hints.transaction:
                    fill_transaction(listing, [cells[at] for at in telling], self.context, self.locale)
            fill_place(listing, self.context)
            problem = row.problem or self._is_no_listing(row) or problem or normalise.problem_with(listing)
            listing.row = number
            normalise.finish(listing, self.locale, self.hints)
            if not self.is_export:
                problem = problem or absurdity(listing)
            if listing.external_id is None:
                key = content_key(listing)
                occurrences[listing.source, key] += 1
                listing.external_id = f"{key}-{occurrences[listing.source, key]}"
            yield self._reject(row, listing, problem) if problem else listing

    def _plan(self) -> list[tuple[int, str, str | None, Callable[[str], Reading]]]:
        return [
            (at, column.header.removeprefix(ATTRIBUTE), column.field, read)
            for at, (column, read) in enumerate(zip(self.columns, self.readers, strict=True))
            if column.field not in ("ignore", *_UNIT_OF, *PARTS)
        ]

    def _read(
        self, cells: list[str], plan: list[tuple[int, str, str | None, Callable[[str], Reading]]]
    ) -> tuple[Listing, str | None]:
        values: dict[str, Any] = {}
        attributes: dict[str, Any] = {}
        first_problem = None
        for at, header, own_field, read in plan:
            if not cells[at]:
                continue
            found, leftover, problem = read(cells[at])
            if own_field == "price" and "price" in values:  # of two price columns, the first
                found, leftover = {}, clean(cells[at])
            for name, value in found.items():
                if name == "attributes":
                    attributes |= value
                elif name == "photos":
                    values[name] = [*values.get(name, ()), *value]
                elif name == own_field or name not in values:  # a field's own column wins
                    values[name] = value
            if leftover:
                attributes[header] = leftover
            first_problem = first_problem or problem
        if not values:
            first_problem = first_problem or "nothing in this row describes a listing"
        listing = Listing(**values, attributes=attributes)
        listing.source = self.source or listing.source or self.fallback_source
        if not self.is_export:
            fill_from_headline(
                listing, self.locale, trust_transaction=not (self.hints.transaction or listing.price_period)
            )
        return listing, first_problem

    def _is_no_listing(self, row: Row) -> str | None:
        if row.cells == self.cells.headers:
            return "this row repeats the header"
        if row.cells[0].strip(" :").lower() in _SUMMARIES:
            return "this row sums up the others"
        if len(row.cells) > 3 and not any(row.cells[1:]) and "://" not in row.cells[0]:
            return "this row is a note: only its first cell is filled"
        return None

    def _reject(self, row: Row, listing: Listing, reason: str) -> RejectedRow:
        return RejectedRow(
            row=listing.row,
            reason=reason,
            values=dict(zip(self.cells.headers, map(str, row.cells), strict=False)),
            source=listing.source,
            external_id=listing.external_id,
            listing=listing,
        )


def _with_unit(cells: list[str], area_at: int, unit_at: int) -> list[str]:
    area = cells[area_at].strip()
    with_unit = f"{area} {clean(cells[unit_at]).replace('_', ' ')}" if area[-1:].isdigit() else area
    return [*cells[:area_at], with_unit, *cells[area_at + 1 :]]
