"""Each row into exactly one listing or one reject."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import blake2b
from itertools import repeat
from typing import Any

from doorstep import normalise
from doorstep.extract.tables.address_parts import PARTS, whole_address
from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.context import (
    Context,
    fill_area,
    fill_from_headline,
    fill_place,
    fill_transaction,
    mend,
)
from doorstep.extract.tables.deals import transaction_of
from doorstep.extract.tables.exported import ATTRIBUTE
from doorstep.extract.tables.rows import Cells, Row
from doorstep.extract.tables.scrape_dates import SCRAPED_AT
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.values import CellFields
from doorstep.extract.tables.whereabouts import names_no_town, own_country
from doorstep.model import Hints, Listing, Reject
from doorstep.model.listing import copied
from doorstep.model.plain import MAPPING_KEYS
from doorstep.model.text import fold
from doorstep.normalise import Locale, find_prices, locale_for

# No advert in these asks ten billion. In rupiah or rial, plenty do.
_DEAR_CURRENCIES = frozenset(["EUR", "USD", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD"])
_MOST_IN_DEAR_CURRENCY = 10**10
_LARGEST_FLAT_M2 = 50_000

_MAY_HOLD_PRICE = re.compile(r"\d[ .,]?\d{3}|[€$£₦₹#]|\d ?(?:[kKmM]\b|[Cc]r|[Ll]a[ck])")

_UNIT_OF = {"area_unit": "area_m2", "plot_unit": "plot_m2", "price_unit": "price"}
_IN_A_KEY = (
    *("title", "description", "reference", "address", "postcode", "neighbourhood", "city", "country"),
    *("property_type", "bedrooms", "rooms", "bathrooms", "floor", "area_m2", "plot_m2"),
)
_DAYS = re.compile(r"([0-9]{1,4})(?:\.0)?(?: days?)?")
_SUMMARIES = frozenset(
    ["total", "totals", "grand total", "subtotal", "sum", "average", "totaal", "summe", "gesamt"]
)


def set_placeholders_aside(listing: Listing, headers: dict[str | None, str]) -> None:
    """Empty the fields whose values only stand for "unknown".

    A price or floor area of 1 means "not given", as 0 does. So do no bedrooms, unless in a studio.
    `headers` are by field.
    """
    for name in ("price", "area_m2"):
        if getattr(listing, name) == 1:
            setattr(listing, name, None)
            listing.attributes[headers.get(name, name)] = "1"
    if listing.bedrooms == 0 and listing.property_type != "studio":
        if listing.bathrooms == 0:
            listing.bedrooms = listing.bathrooms = None
        elif listing.property_type == "house":
            listing.bedrooms = None


def absurdity(listing: Listing) -> str | None:
    """Why a finished listing's price or area can't be true, or None."""
    if listing.currency in _DEAR_CURRENCIES and (listing.price or 0) >= _MOST_IN_DEAR_CURRENCY:
        return f"price cannot be {listing.price} {listing.currency}"
    if listing.property_type in ("apartment", "studio", "room") and (listing.area_m2 or 0) > _LARGEST_FLAT_M2:
        return f"area_m2 cannot be {listing.area_m2:g} for one {listing.property_type}"
    return None


def content_key(listing: Listing) -> str:
    """A key for an advert that is the same in every dump, as it leaves out the price, dates and attributes.

    Its first 16 characters follow from the words alone, so they survive a figure that cannot be read.
    """
    headline = listing.title or (listing.description or "")[:200]
    if listing.reference and any(map(str.isdigit, listing.reference)):
        headline = ""  # the reference tells adverts apart, and outlasts a rewording
    if _MAY_HOLD_PRICE.search(headline):
        for price in reversed(find_prices(headline, locale_for(country=listing.country))):
            headline = headline[: price.span[0]] + headline[price.span[1] :]
    words = (
        headline,
        listing.address,
        listing.postcode,
        listing.neighbourhood,
        listing.city,
        listing.reference,
    )
    figures = (
        listing.bedrooms,
        listing.rooms,
        listing.bathrooms,
        listing.floor,
        listing.area_m2,
        listing.plot_m2,
    )
    rest = ["" if figure is None else f"{figure:g}" for figure in figures]
    return f"row-{_digest(fold(text or '') for text in words)}{_digest([listing.property_type or '', *rest])}"


def _digest(parts: Iterable[str]) -> str:
    return blake2b("|".join(parts).encode(errors="replace"), digest_size=6).hexdigest()


@dataclass(slots=True, kw_only=True)
class RejectedRow(Reject):
    listing: Listing = field(default_factory=Listing)  # as far as it could be read


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    cells: Cells
    columns: list[Column]
    readers: list[Callable[[str], CellFields]]
    locale: Locale
    hints: Hints
    source: str | None  # the user's, which overrides a column
    fallback_source: str
    is_export: bool
    context: Context
    by_headers: "Table | None" = None  # the same file with nothing decided from its values
    decisions: tuple[str, ...] = ()
    has_small_ids: bool = False  # they may be the scraper's own count of its rows
    today: datetime | None = None  # what days on the market are counted back from, in undated rows
    days: Callable[[], Iterator[tuple[datetime | None, str | None]]] | None = None  # see `scrape_days`

    def records(self) -> Iterator[Listing | RejectedRow]:
        """Yield each row's listing or reject. Every call streams the file from its start."""
        return (record for record, _ in replace(self, days=None).dated_records())

    def dated_records(self) -> Iterator[tuple[Listing | RejectedRow, datetime | None]]:
        """Yield each listing or reject with the day of its scrape, if the file says."""
        occurrences: Counter[tuple[str | None, str]] = Counter()
        read = self.row_reader()
        # What is decided for a file may differ from one dump to the next, and a row's id must not.
        read_plainly = self.by_headers and self.by_headers.row_reader(only=_IN_A_KEY)
        fields = [column.field for column in self.columns]
        bedrooms_at = fields.index("bedrooms") if "bedrooms" in fields else None
        has_features = self.is_export and "total_cost" in fields  # an older export has yet to gain them
        days = self.days() if self.days else repeat((None, None))
        for number, (row, (day, undated)) in enumerate(zip(self.cells.rows(), days, strict=False), 1):
            listing, problem = read(row.cells)
            problem = row.problem or self._is_no_listing(row) or problem or normalise.problem_with(listing)
            problem = problem or undated
            listing.row = number
            key = None
            if listing.external_id is None and not (listing.url and normalise.is_web_url(listing.url)):
                plain = read_plainly(row.cells)[0] if read_plainly else listing
                locale = (self.by_headers or self).locale
                key = content_key(normalise.finish(copied(plain), locale, features=False))
            if not self.is_export:
                mend(listing, "" if bedrooms_at is None else row.cells[bedrooms_at], self.locale.country)
                fill_area(listing, self.locale)
                self._fill_from_file(listing, row.cells, day or self.today)
            normalise.finish(listing, self.locale, self.hints, features=not has_features)
            if not self.is_export:
                problem = problem or absurdity(listing)
            if listing.external_id is None:
                key = key or content_key(listing)
                occurrences[listing.source, key] += 1
                listing.external_id = f"{key}-{occurrences[listing.source, key]}"
            yield self._reject(row, listing, problem) if problem else listing, day

    def row_reader(self, only: Collection[str] = ()) -> Callable[[list[str]], tuple[Listing, str | None]]:
        """A function that reads a row's own cells into a listing and any problem, or `only` some fields."""
        plan = [step for step in self._plan() if not only or step[2] in only]
        fields = [column.field for column in self.columns]
        units = [
            (fields.index(measure), fields.index(unit))
            for unit, measure in _UNIT_OF.items()
            if unit in fields and measure in fields
        ]
        telling = [at for at, field in enumerate(fields) if field in ("property_type", "availability")]
        parts = {field: at for at, field in enumerate(fields) if field in PARTS}
        headers = {column.field: column.header for column in self.columns}

        def read(cells: list[str]) -> tuple[Listing, str | None]:
            for measure_at, unit_at in units:
                cells = _with_unit(cells, measure_at, unit_at)
            listing, problem = self._read(cells, plan)
            if parts:
                split = {part: cells[at] for part, at in parts.items()}
                listing.address = whole_address(listing.address, split, self.locale)
            if not self.is_export:
                set_placeholders_aside(listing, headers)
                if not (self.hints.transaction or only):
                    fill_transaction(listing, [cells[at] for at in telling], self.context, self.locale)
            fill_place(listing, self.context)
            return listing, problem

        return read

    def _fill_from_file(self, listing: Listing, cells: list[str], today: datetime | None) -> None:
        """Fill in what a row leaves unsaid, such as its country, from what was decided for its file."""
        context, usual = self.context, self.locale.country
        if context.rows_tell_country and not listing.country:
            listing.country = own_country(listing, usual)
        listing.country = listing.country or usual
        if context.usual_city and listing.country == usual and names_no_town(listing):
            listing.city = context.usual_city
        if context.deal and not (listing.transaction or listing.price_period):
            if listing.price and not listing.currency:
                abroad = listing.country != usual and normalise.currency_of(listing.country)
                listing.currency = (self.hints.currency or "").upper() or abroad or self.locale.currency
            listing.transaction = transaction_of(listing, context.deal)
        at = context.days_on_market_at
        if today and at is not None and (days := _DAYS.fullmatch(cells[at].strip())):
            midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
            listing.listed_at = midnight - timedelta(days=int(days[1]))

    def _plan(self) -> list[tuple[int, str, str | None, Callable[[str], CellFields]]]:
        return [
            (at, column.header.removeprefix(ATTRIBUTE), column.field, read)
            for at, (column, read) in enumerate(zip(self.columns, self.readers, strict=True))
            if column.field not in ("ignore", SCRAPED_AT, *_UNIT_OF, *PARTS)
        ]

    def _read(
        self, cells: list[str], plan: list[tuple[int, str, str | None, Callable[[str], CellFields]]]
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
                elif name in MAPPING_KEYS:
                    values[name] = values.get(name, {}) | value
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
