"""A table of listings: finds its language, columns and notation before any row is converted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath

from doorstep import normalise
from doorstep.extract.tables.cells import read_cells
from doorstep.extract.tables.columns import Column, label_of, map_columns
from doorstep.extract.tables.contents import is_page, share
from doorstep.extract.tables.context import context_of
from doorstep.extract.tables.exported import export_columns, export_reader, is_export
from doorstep.extract.tables.listings import Table
from doorstep.extract.tables.magnitudes import area_unit
from doorstep.extract.tables.notation import decide_notations
from doorstep.extract.tables.options import TableOptions
from doorstep.extract.tables.rows import Cells, Content
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.values import CellFields, cell_reader, holds_positions
from doorstep.model import DoorstepError, Hints, Listing, Page, Transaction
from doorstep.normalise import Locale, locale_for

_SAMPLE_ROWS = 200
_ESSENTIAL = frozenset(["price", "url", "title", "description", "address", "external_id", "area_m2"])
_NO_OPTIONS = TableOptions()


def with_second_price(
    columns: list[Column], sample: list[list[str]], locale: Locale
) -> tuple[list[Column], dict[int, Transaction]]:
    """Also gives each of the two columns' transaction; nothing for a table with one price."""
    deals = {
        at: normalise.read_transaction(column.header, locale) or "sale"
        for at, column in enumerate(columns)
        if column.field in ("price", None)
        and (label := label_of(column.header, locale))
        and label.field == "price"
    }
    first = next((at for at in deals if columns[at].field), None)
    for second in deals:
        if first is not None and deals[second] != deals[first] and _take_turns(sample, first, second):
            both = [*columns[:second], Column(columns[second].header, "price"), *columns[second + 1 :]]
            return both, {at: deals[at] for at in (first, second)}
    return columns, {}


def stating(transaction: Transaction, read: Callable[[str], CellFields]) -> Callable[[str], CellFields]:
    def read_with_transaction(cell: str) -> CellFields:
        found = read(cell)
        return found._replace(values=found.values | {"transaction": transaction}) if found.values else found

    return read_with_transaction


def _take_turns(sample: list[list[str]], first: int, second: int) -> bool:
    ones, others = (
        {n for n, row in enumerate(sample) if clean(row[at]).strip("0.")} for at in (first, second)
    )
    return bool(others) and ones.isdisjoint(others)


def read_table(
    content: Content, name: str, hints: Hints = Hints(), options: TableOptions = _NO_OPTIONS
) -> Table:
    """Raises DoorstepError, before the first record, for a file that cannot be read without guessing."""
    return table_from(open_cells(content, name, options), name, hints, options)


def table_page(
    content: Content, name: str, hints: Hints = Hints(), options: TableOptions = _NO_OPTIONS
) -> Page:
    page = Page(kind="table")
    for record in read_table(content, name, hints, options).records():
        if isinstance(record, Listing):
            page.listings.append(record)
        else:
            page.rejects.append(record)
    return page


def open_cells(content: Content, name: str, options: TableOptions = _NO_OPTIONS) -> Cells:
    return read_cells(content, name, options.columns, partial(_count_known, options=options))


def table_from(cells: Cells, name: str, hints: Hints = Hints(), options: TableOptions = _NO_OPTIONS) -> Table:
    sample = [row.cells for row in islice(cells.rows(), _SAMPLE_ROWS)]
    samples = [[text for row in sample if (text := clean(row[at]))] for at in range(len(cells.headers))]
    own_export = is_export(cells.headers) and not options.mapping
    deals: dict[int, Transaction] = {}
    if own_export:
        locale, columns = locale_for("en", hints.country, hints.currency), export_columns(cells.headers)
    else:
        header_locale, locale = _locales(cells.headers, samples, hints)
        columns = map_columns(cells.headers, samples, header_locale, locale, options, hints.transaction)
        columns = _with_position(columns, sample)
        _require_listing_columns(columns, has_rows=bool(sample))
        columns, deals = with_second_price(columns, sample, header_locale)
        hints = hints if deals else _with_transaction_of_header(hints, columns, header_locale)
        locale = _with_currency_of_prices(locale, columns, samples)
    notations = decide_notations(cells, columns, locale, options) if not own_export else {}
    by_field = {column.field: values for column, values in zip(columns, samples, strict=True) if column.field}
    unit = area_unit({column.field: column.header for column in columns if column.field}, by_field, locale)
    readers = [cell_reader(column, locale, notations.get(at), unit) for at, column in enumerate(columns)]
    readers = [stating(deals[at], read) if at in deals else read for at, read in enumerate(readers)]
    if own_export:
        readers = [export_reader(*pair, is_csv=cells.is_csv) for pair in zip(columns, readers, strict=True)]
    return Table(
        cells=cells,
        columns=columns,
        readers=readers,
        locale=locale,
        hints=hints,
        source=options.source,
        fallback_source=PurePath(name).stem,
        is_export=own_export,
        context=context_of({} if own_export else by_field, options.city, locale),
    )


def _count_known(row: list[str], options: TableOptions) -> int:
    locale = locale_for(normalise.language_of_labels(row, "en"))
    mapped = {header.casefold() for header, _ in options.mapping}
    names = {cell.strip() for cell in row if cell.strip()}
    return sum(name.casefold() in mapped or label_of(name, locale) is not None for name in names)


def _locales(headers: list[str], samples: list[list[str]], hints: Hints) -> tuple[Locale, Locale]:
    """For the header and for the values: scrapers often put English headers over local text."""
    country = hints.country or _only_country(headers, samples)
    local = locale_for(country=country).language
    header_language = normalise.language_of_labels(headers, local)
    language = header_language if header_language != "en" else local
    if language == "en" and country is None:
        language = (
            normalise.language_of(" ".join(text[:200] for column in samples for text in column[:8])) or "en"
        )
    locale = locale_for(language, country, hints.currency)
    return (locale if header_language == "en" else replace(locale, language=header_language)), locale


def _only_country(headers: list[str], samples: list[list[str]]) -> str | None:
    """The country, if a country column names just one, or else all URLs are in one."""
    locale = locale_for()
    for header, values in zip(headers, samples, strict=True):
        if values and (label := label_of(header, locale)) and label.field == "country":
            found = set(map(normalise.country_code, values))
            return found.pop() if len(found) == 1 else None
    columns = (values for values in samples if share(is_page, values[:10], locale) > 0.7)
    found = {normalise.country_of_host(normalise.source_of(url)) for url in next(columns, ())}
    return found.pop() if len(found) == 1 else None


def _with_position(columns: list[Column], sample: list[list[str]]) -> list[Column]:
    if {"latitude", "position"}.isdisjoint(column.field for column in columns):
        for at, (header, field) in enumerate((column.header, column.field) for column in columns):
            cells = [row[at] for row in sample if clean(row[at])]
            if field in (None, "address") and holds_positions(header, cells):
                return [*columns[:at], Column(header, "position"), *columns[at + 1 :]]
    return columns


def _require_listing_columns(columns: list[Column], *, has_rows: bool) -> None:
    if not columns and not has_rows:
        raise DoorstepError("This file holds no table.")
    headers = [column.header for column in columns]
    values_as_headers = sum(any(map(str.isdigit, name[:3])) or "://" in name for name in headers)
    if values_as_headers >= max(2, len(headers) / 3) or _ESSENTIAL.isdisjoint(
        column.field for column in columns
    ):
        raise DoorstepError(
            f"No header of a table of listings was found; the nearest is: {', '.join(headers)[:200]}. "
            "Name the columns with --columns a,b,c if the file has no header, or else with "
            "--map HEADER=FIELD."
        )


def _with_currency_of_prices(locale: Locale, columns: list[Column], samples: list[list[str]]) -> Locale:
    """Among prices such as `₦45M`, and none in another currency, `800k` and `N2m` are in naira too."""
    prices = next((samples[at] for at, column in enumerate(columns) if column.field == "price"), [])
    if locale.currency:
        return locale
    named = {price.currency for text in prices for price in normalise.find_prices(text[:80], locale)}
    return replace(locale, currency=named.pop()) if len(named) == 1 else locale


def _with_transaction_of_header(hints: Hints, columns: list[Column], locale: Locale) -> Hints:
    """A price column that is headed `Rent` holds rents."""
    header = next((column.header for column in columns if column.field == "price"), "")
    return replace(hints, transaction=hints.transaction or normalise.read_transaction(header, locale))
