"""A table of listings: finds its language, columns and notation before any row is converted."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from doorstep import normalise
from doorstep.extract.tables.by_values import (
    counts_rows,
    days_on_market_at,
    has_small_ids,
    price_scale,
    reconsider,
)
from doorstep.extract.tables.cells import read_cells
from doorstep.extract.tables.columns import Column, label_of, map_columns
from doorstep.extract.tables.contents import is_page, share
from doorstep.extract.tables.context import Context, context_of
from doorstep.extract.tables.deals import deal_by_words, decide_deal
from doorstep.extract.tables.exported import export_columns, export_reader, is_export
from doorstep.extract.tables.listings import Table
from doorstep.extract.tables.magnitudes import area_unit, customary_scale, lacks_its_scale, scale_in
from doorstep.extract.tables.notation import decide_notations
from doorstep.extract.tables.options import TableOptions
from doorstep.extract.tables.price_levels import hard_currency, scale_of_sales
from doorstep.extract.tables.rows import Cells, Content
from doorstep.extract.tables.scrape_dates import SCRAPED_AT, scrape_days, with_scrape_date
from doorstep.extract.tables.text import clean, with_signs_mended
from doorstep.extract.tables.values import CellFields, cell_reader, holds_positions
from doorstep.extract.tables.whereabouts import (
    Decided,
    decide_city,
    decide_country,
    own_country,
    spans_countries,
)
from doorstep.model import DoorstepError, Hints, Listing, Page, Remedy, Transaction
from doorstep.normalise import Locale, locale_for
from doorstep.places.countries import country_facts

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 200
_ESSENTIAL = frozenset(["price", "url", "title", "description", "address", "external_id", "area_m2"])
_JUDGED_ROWS = 70
_BARE_DOLLAR = re.compile(r"(?<![A-Z])\$(?!.*[A-Z]{3})")
_NO_OPTIONS = TableOptions()


class _File(NamedTuple):
    cells: Cells
    name: str
    options: TableOptions
    sample: list[list[str]]  # its first rows
    samples: list[list[str]]  # by column, the values in those rows

    @property
    def labels(self) -> list[str]:
        return [PurePath(self.name).stem, *self.cells.headers]


def with_second_price(
    columns: list[Column], sample: list[list[str]], locale: Locale
) -> tuple[list[Column], dict[int, Transaction]]:
    """Take both columns as the price where a table has one for rents and one for sales.

    Also returns each of the two columns' transaction, or nothing for a table with one price.
    """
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
    """Open a file as a table of listings.

    Raises DoorstepError, before the first record, for a file that cannot be read without guessing.
    """
    return table_from(open_cells(content, name, options), name, hints, options)


def table_page(
    content: Content, name: str, hints: Hints = Hints(), options: TableOptions = _NO_OPTIONS
) -> Page:
    page = Page(kind="table")
    table = read_table(content, name, hints, options)
    say_decisions(table)
    for record in table.records():
        if isinstance(record, Listing):
            page.listings.append(record)
        else:
            page.rejects.append(record)
    return page


def say_decisions(table: Table) -> None:
    if table.decisions:
        log.info(
            "Decided for this file: %s. An option such as --country overrules that.",
            "; ".join(table.decisions),
        )


def open_cells(content: Content, name: str, options: TableOptions = _NO_OPTIONS) -> Cells:
    return read_cells(content, name, options.columns, partial(_count_known, options=options))


def table_from(cells: Cells, name: str, hints: Hints = Hints(), options: TableOptions = _NO_OPTIONS) -> Table:
    sample = [row.cells for row in islice(cells.rows(), _SAMPLE_ROWS)]
    samples = [[text for row in sample if (text := clean(row[at]))] for at in range(len(cells.headers))]
    file = _File(cells, name, options, sample, samples)
    if is_export(cells.headers) and not options.mapping:
        return _export(file, hints)
    header_locale, locale = _locales(cells.headers, samples, hints)
    headed = _columns(file, header_locale, locale, hints)
    _require_listing_columns(headed, has_rows=bool(sample))

    # Each step reads the sample again with what the steps before it decided.
    said: list[str] = []
    columns, local = reconsider(headed, headed, sample, locale), locale
    listings = _sampled(file, _table(file, columns, header_locale, locale, hints))
    is_abroad = not locale.country and spans_countries(listings)
    if not (locale.country or is_abroad) and (found := _country(listings, locale, _prices(columns, samples))):
        said.append(f"the country is {found.value} (from the {found.why})")
        header_locale, local = _locales(cells.headers, samples, replace(hints, country=found.value))
        columns = reconsider(headed, _columns(file, header_locale, local, hints), sample, local)
    elif locale.country and not hints.country:
        said.append(f"the country is {locale.country} (from the URLs or the country column)")
    if counts_rows(headed, sample):
        columns = [Column(one.header, "ignore") if one.field == "external_id" else one for one in columns]
        said.append("the ids only count the rows, so each URL gives the id")
    columns = with_scrape_date(columns, sample, local)
    if country_facts(local.country).homes_priced_in and not hints.currency:
        bare = (
            one
            for one in _sampled(file, _table(file, columns, header_locale, local, hints))
            if not one.currency
        )
        local = replace(
            local, currency=hard_currency(list(bare), local.country, local.currency) or local.currency
        )
    columns, scale = _scaled(file, columns, _table(file, columns, header_locale, local, hints))
    if scale > 1:
        said.append(f"the prices are in units of {scale:,}")
    notations = decide_notations(cells, with_second_price(columns, sample, header_locale)[0], local, options)
    table = _table(file, columns, header_locale, local, hints, notations, scale)
    context = table.context._replace(
        rows_tell_country=is_abroad or local.country != locale.country,
        days_on_market_at=days_on_market_at(columns),
    )
    by_headers = None
    if columns != headed or local.country != locale.country:
        kept = {at: mark for at, mark in notations.items() if columns[at] == headed[at]}
        by_headers = _table(file, headed, *_locales(cells.headers, samples, hints), hints, kept)
    table = replace(
        table, context=context, by_headers=by_headers, has_small_ids=has_small_ids(headed, sample)
    )
    if any(column.field == SCRAPED_AT for column in columns):
        table = replace(table, days=partial(scrape_days, cells, columns, local, options))
    return _with_decisions(file, table, said)


def _columns(file: _File, header_locale: Locale, locale: Locale, hints: Hints) -> list[Column]:
    headers = file.cells.headers
    columns = map_columns(headers, file.samples, header_locale, locale, file.options, hints.transaction)
    return _with_position(columns, file.sample)


def _table(
    file: _File,
    columns: list[Column],
    header_locale: Locale,
    locale: Locale,
    hints: Hints,
    notations: dict[int, str] | None = None,
    scale: int = 1,
) -> Table:
    columns, deals = with_second_price(columns, file.sample, header_locale)
    hints = hints if deals else _with_transaction_of_header(hints, columns, header_locale)
    locale = _with_currency_of_prices(locale, columns, file.samples)
    by_field = {one.field: values for one, values in zip(columns, file.samples, strict=True) if one.field}
    unit = area_unit({column.field: column.header for column in columns if column.field}, by_field, locale)
    readers = [
        cell_reader(one, locale, (notations or {}).get(at), unit, scale) for at, one in enumerate(columns)
    ]
    return Table(
        cells=file.cells,
        columns=columns,
        readers=[stating(deals[at], read) if at in deals else read for at, read in enumerate(readers)],
        locale=locale,
        hints=hints,
        source=file.options.source,
        fallback_source=PurePath(file.name).stem,
        is_export=False,
        context=context_of(by_field, file.options.city, locale),
    )


def _export(file: _File, hints: Hints) -> Table:
    locale, columns = locale_for("en", hints.country, hints.currency), export_columns(file.cells.headers)
    by_field = {one.field: values for one, values in zip(columns, file.samples, strict=True) if one.field}
    unit = area_unit({column.field: column.header for column in columns if column.field}, by_field, locale)
    return Table(
        cells=file.cells,
        columns=columns,
        readers=[
            export_reader(one, cell_reader(one, locale, None, unit), is_csv=file.cells.is_csv)
            for one in columns
        ],
        locale=locale,
        hints=hints,
        source=file.options.source,
        fallback_source=PurePath(file.name).stem,
        is_export=True,
        context=Context(city=file.options.city),
    )


def _sampled(file: _File, table: Table) -> list[Listing]:
    """Enough of the sample's rows to judge the file by, each with only what it says itself."""
    read = table.row_reader()
    rows = file.sample[:: len(file.sample) // _JUDGED_ROWS + 1]
    return [listing for listing, _ in map(read, rows) if not normalise.problem_with(listing)]


def _prices(columns: list[Column], samples: list[list[str]]) -> list[str]:
    return next((samples[at] for at, column in enumerate(columns) if column.field == "price"), [])


def _country(listings: list[Listing], locale: Locale, prices: list[str]) -> Decided | None:
    if not locale.currency and share(lambda text, _: bool(_BARE_DOLLAR.search(text)), prices, locale) > 0.5:
        # Read as US dollars so far, which would put Bogotá in New Jersey.
        return decide_country([replace(one, currency=None) for one in listings], "$", locale.language)
    currencies = Counter(one.currency for one in listings if one.currency)
    currency = locale.currency or max(currencies, key=currencies.__getitem__, default=None)
    return decide_country(listings, currency, locale.language)


def _scaled(file: _File, columns: list[Column], table: Table) -> tuple[list[Column], int]:
    """The columns, and the factor for their prices. A column that lacks a needed factor is not the price."""
    at = next((at for at, column in enumerate(columns) if column.field == "price"), None)
    if at is None or columns[at].by_user or any(column.field == "price_unit" for column in columns):
        return columns, 1
    header, prices, locale = columns[at].header, file.samples[at], table.locale
    if scale_in(header, locale) > 1:
        return columns, 1
    listings = _sampled(file, table)
    stated = {one.transaction for one in listings} - {None}
    if not stated and (worded := deal_by_words(listings, file.labels, locale)):
        stated = {worded.usual}
    transaction = table.hints.transaction or (stated.pop() if len(stated) == 1 else None)
    scale = price_scale(columns, file.sample, locale)
    scale = scale if scale > 1 else customary_scale(prices, locale, transaction)
    if scale == 1 and transaction == "sale":
        scale = scale_of_sales(listings, locale.currency)
    if scale == 1 and lacks_its_scale(header, prices, locale, transaction):
        return [*columns[:at], Column(header, None), *columns[at + 1 :]], 1
    return columns, scale


def _with_decisions(file: _File, table: Table, said: list[str]) -> Table:
    """Adds the transaction and the city for rows that state none, and says all that was decided."""
    listings, locale, context = _sampled(file, table), table.locale, table.context
    if (
        locale.currency
        and not table.hints.currency
        and any(one.price and not one.currency for one in listings)
    ):
        said.append(f"prices with no currency are in {locale.currency}")
    for one in listings:
        one.country = one.country or (
            own_country(one, None) if context.rows_tell_country and not locale.country else None
        )
        normalise.finish(one, locale, table.hints, features=False)
    deal = None if table.hints.transaction else decide_deal(listings, file.labels, locale)
    if deal and not all(one.transaction for one in listings):
        said.append(f"homes are for {deal.usual or 'rent or sale'} (from {deal.why})")
    has_cities = file.options.city or any(column.field == "city" for column in table.columns)
    if city := None if has_cities or not locale.country else decide_city(listings):
        said.append(f"rows that name no town are in {city.value} (from the {city.why})")
    context = context._replace(deal=deal, usual_city=city and city.value)
    return replace(table, context=context, decisions=tuple(said))


def _count_known(row: list[str], options: TableOptions) -> int:
    locale = locale_for(normalise.language_of_labels(row, "en"))
    mapped = {header.casefold() for header, _ in options.mapping}
    names = {cell.strip() for cell in row if cell.strip()}
    return sum(name.casefold() in mapped or label_of(name, locale) is not None for name in names)


def _locales(headers: list[str], samples: list[list[str]], hints: Hints) -> tuple[Locale, Locale]:
    """The locales of the header and of the values, as scrapers often put English headers over local text."""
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
    """The file's country, if a country column names just one, or else all its URLs are in one."""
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
        raise DoorstepError("This file holds no table. Choose one with a row of headers, and rows under it.")
    headers = [column.header for column in columns]
    values_as_headers = sum(any(map(str.isdigit, name[:3])) or "://" in name for name in headers)
    if values_as_headers >= max(2, len(headers) / 3) or _ESSENTIAL.isdisjoint(
        column.field for column in columns
    ):
        raise DoorstepError(
            f"No header of a table of listings was found; the nearest is: {', '.join(headers)[:200]}.",
            Remedy(
                "Name the columns if the file has no header, or else say what each one holds.",
                in_terminal="Name the columns with --columns a,b,c if the file has no header, or else with "
                "--map HEADER=FIELD.",
                on_page="Fill in “Names for the columns” if the file has no header, or else correct them "
                "under “Columns”.",
            ),
        )


def _with_currency_of_prices(locale: Locale, columns: list[Column], samples: list[list[str]]) -> Locale:
    """Give a locale with no currency the only one that the prices name.

    Among prices such as `₦45M`, and none in another currency, `800k` and `N2m` are in naira too.
    """
    if locale.currency:
        return locale
    texts = (with_signs_mended(text[:80]) for text in _prices(columns, samples))
    named = {price.currency for text in texts for price in normalise.find_prices(text, locale)}
    return replace(locale, currency=named.pop()) if len(named) == 1 else locale


def _with_transaction_of_header(hints: Hints, columns: list[Column], locale: Locale) -> Hints:
    """Take rent or sale from the price column's header, such as `Rent`, unless the hints have it."""
    header = next((column.header for column in columns if column.field == "price"), "")
    return replace(hints, transaction=hints.transaction or normalise.read_transaction(header, locale))
