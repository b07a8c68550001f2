"""The day on which each row was scraped, from a column that says so or from the file's name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import cast

from doorstep import normalise
from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.notation import decide_notations
from doorstep.extract.tables.options import NAME_THE_ORDER, TableOptions
from doorstep.extract.tables.rows import Cells
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.values import as_date
from doorstep.model import UsageError
from doorstep.model.text import fold
from doorstep.normalise import Locale
from doorstep.normalise.dates import DateOrder, month_names
from doorstep.normalise.labels import split_words
from doorstep.normalise.words import languages

SCRAPED_AT = "scraped_at"

_OF_A_SCRAPE = re.compile(
    r"scrap|crawl|fetch|extra[ck]|extrai|estra[zt]|coll?ec?t|retriev|snapshot|captur|download|observ|"
    r"\bseen\b|\bas ?of\b|\b(?:run|dump) (?:date|time)|"
    r"abruf|abgeruf|opgehaald|pobran|парс|сбор|爬取|抓取|采集|取得"
)
_OF_ANOTHER_DAY = re.compile(r"first|prev|next|erst|prim")
_ANY_DAY = re.compile(r"date|day|month|timestamp|datetime|datum|data|fecha|tarih|дата|dato|日期")
_A_MONTH = re.compile(r"((?:19|20)\d\d)[-/_.](\d\d)")
_ENOUGH = 20  # rows, for one date in all of them to be no chance

_YEAR, _GAP = r"(?P<year>20\d\d|199\d)", "[-_. ]"
_IN_A_NAME = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<gap>{_GAP}?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)"
        r"(?:[-_ T]?\d\d(?:[-_.:h]?\d\d){1,2}Z?)?",
        rf"(?P<day>\d\d?){_GAP}(?P<month>\d\d?){_GAP}{_YEAR}",
        rf"(?P<month>\d\d?){_GAP}(?P<day>\d\d?){_GAP}{_YEAR}",
        rf"(?P<day>\d\d?){_GAP}?(?P<month>[^\W\d_]{{3,}}){_GAP}?{_YEAR}",
        rf"(?P<month>[^\W\d_]{{3,}}){_GAP}?(?P<day>\d\d?){_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}?(?P<month>\d\d|(?<={_GAP})\d)",
        rf"(?P<month>\d\d){_GAP}{_YEAR}",
        rf"(?P<month>[^\W\d_]{{3,}}){_GAP}?{_YEAR}",
        rf"{_YEAR}{_GAP}?(?P<month>[^\W\d_]{{3,}})",
        rf"{_YEAR}{_GAP}?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]){_GAP}?{_YEAR}",
    )
]
_DAY_FIRST, _MONTH_FIRST = 1, 2


def with_scrape_date(columns: list[Column], sample: list[list[str]], locale: Locale) -> list[Column]:
    """The columns, with the one that dates the scrape marked.

    A column named for the scrape, or a plain `Date` that all rows share or under which adverts recur.
    """
    fields = [column.field for column in columns]
    if SCRAPED_AT in fields:
        return columns
    ids = next(
        ([row[fields.index(one)] for row in sample] for one in ("url", "external_id") if one in fields), []
    )
    found = []
    for at, column in enumerate(columns):
        header = fold(split_words(column.header))
        is_named = bool(_OF_A_SCRAPE.search(header)) and not _OF_ANOTHER_DAY.search(header)
        is_free = not column.by_user and (column.field is None or column.by_values)
        if not (is_free and (is_named or _ANY_DAY.fullmatch(header))):
            continue
        days = [_day(clean(row[at]), locale, None) for row in sample]
        dated = list(filter(None, days))
        if len(dated) <= 0.8 * sum(bool(clean(row[at])) for row in sample):
            continue
        sightings = {(name, day) for name, day in zip(ids, days, strict=False) if name and day}
        recurs = len(sightings) > 1.2 * len({name for name, _ in sightings})
        if is_named or recurs or (len(dated) >= _ENOUGH and len(set(dated)) == 1):
            found.append((not is_named, at))
    best = min(found)[1] if found else None
    return [Column(one.header, SCRAPED_AT) if n == best else one for n, one in enumerate(columns)]


def scrape_days(
    cells: Cells, columns: list[Column], locale: Locale, options: TableOptions
) -> Iterator[tuple[datetime | None, str | None]]:
    """For each row, its day and any problem with that. A row that gives no day has that of the row above."""
    at = [column.field for column in columns].index(SCRAPED_AT)
    as_dates = [Column(one.header, "listed_at" if n == at else None) for n, one in enumerate(columns)]
    order = decide_notations(cells, as_dates, locale, options).get(at)
    last = next(filter(None, (_day(clean(row.cells[at]), locale, order) for row in cells.rows())), None)
    for row in cells.rows():
        day = _day(text := clean(row.cells[at]), locale, order)
        last = day or last
        yield (
            last,
            f"{columns[at].header} cannot be read as a date: {text[:80]!r}" if text and not day else None,
        )


def _day(text: str, locale: Locale, order: str | None) -> datetime | None:
    if month := _A_MONTH.fullmatch(text):
        text = f"{month[1]}-{month[2]}-01"
    text = re.sub(r"^(\d{10})\.\d+$|^(20\d{6})[_T-]?\d{6}$", r"\1\2", text)
    moment = normalise.read_datetime(as_date(text), locale, cast(DateOrder | None, order))
    return moment and datetime.combine(moment, time(), UTC)


def dates_in_names(names: list[str], order: str | None = None) -> list[tuple[datetime, str]] | None:
    """Each name's day, and the name without it. None unless one notation fits them all."""
    readings = [[_in_name(name, pattern) for name in names] for pattern in _IN_A_NAME]
    if order:
        readings[_MONTH_FIRST if order == "dmy" else _DAY_FIRST] = [None]
    day_first, month_first = readings[_DAY_FIRST], readings[_MONTH_FIRST]
    if not all(readings[0]) and all(day_first) and all(month_first) and day_first != month_first:
        raise UsageError(f"The date in {names[0]} could have the day or the month first.", NAME_THE_ORDER)
    return next((list(filter(None, found)) for found in readings if all(found)), None)


def _in_name(name: str, pattern: re.Pattern[str]) -> tuple[datetime, str] | None:
    for found in pattern.finditer(name):
        parts = found.groupdict()
        written = parts.get("month") or str(3 * int(parts["quarter"]) - 2)
        month = int(written) if written.isdecimal() else _month_named(written)
        with suppress(ValueError):
            day = datetime(int(parts["year"]), month, int(parts.get("day", 1)), tzinfo=UTC)
            rest = (name[: found.start()].rstrip("-_. /"), name[found.end() :].lstrip("-_. /"))
            return day, "_".join(filter(None, rest))
    return None


def _month_named(word: str) -> int:
    """The number of the month that a word names, in English first. 0 if none, or if languages disagree."""
    flat = normalise.flatten(word)
    months = {month_names(language).get(flat) for language in languages()} - {None}
    return month_names("en").get(flat) or (months.pop() if len(months) == 1 else 0) or 0
