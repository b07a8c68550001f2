"""Dates as they are written. There is no clock here, so `yesterday` and `3 March` stay unknown."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

from doorstep.normalise.locales import Locale
from doorstep.normalise.terms import LETTER, flatten
from doorstep.places.conventions import conventions
from doorstep.places.countries import country_facts

DateOrder = Literal["dmy", "mdy"]

NUMERIC_DATE = re.compile(r"(?<![\d.])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[./年-] ?(\d{1,2})[./月-] ?(\d{1,2})(?!\d)")
_MONTH = r"([^\s\d.,/-]{3,12})"
_DAY_FIRST = re.compile(
    rf"(?<!\d)(\d{{1,2}})(?:st|nd|rd|th|er|o|\.)?[ /-]?(?:de |of )?{_MONTH}"
    r"\.?,?[ /-](?:del? )?(\d{4}|\d\d(?!:))(?!\d)"
)
_MONTH_FIRST = re.compile(rf"(?<!{LETTER}){_MONTH}\.? (\d{{1,2}})(?:st|nd|rd|th)?,? (\d{{4}})(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))? ?(am|pm)?")
_YEAR = re.compile(r"(?<![\d.,])(1[0-9]\d\d|20\d\d)(?!\d)")


def read_date(text: str, locale: Locale, order: DateOrder | None = None) -> date | None:
    """Read a date. `order` settles `03/04/2025`; without it the country's habit does."""
    flat = " ".join(flatten(text[:200]).split())
    if found := _YEAR_FIRST.search(flat):
        return _date(found[1], int(found[2]), int(found[3]))
    if found := NUMERIC_DATE.search(flat):
        day, month = int(found[1]), int(found[3])
        is_month_first = month > 12 or (country_facts(locale.country).month_first and day <= 12)
        if order == "mdy" or (order is None and is_month_first):
            day, month = month, day
        return _date(found[4], month, day)
    for pattern, day_group, month_group in ((_DAY_FIRST, 1, 2), (_MONTH_FIRST, 2, 1)):
        for found in pattern.finditer(flat):
            if named := month_names(locale.language).get(found[month_group]):
                return _date(found[3], named, int(found[day_group]))
    return None


def read_datetime(text: str, locale: Locale, order: DateOrder | None = None) -> datetime | None:
    """Read a moment, in UTC. A time with no zone is taken as UTC, and a bare date as its midnight."""
    text = text.strip()
    if text.isascii() and text.isdigit() and len(text) in (10, 13):  # Unix seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC) if text[0] in "12" else None
    if stamp := _ISO_TIME.search(text[:200]):
        try:
            moment = datetime.fromisoformat(stamp[0].replace(" +", "+"))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            return None
        return moment if 1900 <= moment.year <= 2200 else None
    day = read_date(text, locale, order)
    if day is None:
        return None
    hour = minute = second = 0
    if clock := _CLOCK.search(text[:200].lower()):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        hour = hour % 12 + 12 * (clock[4] == "pm") if clock[4] else hour
    return datetime(day.year, day.month, day.day, hour, minute, second, tzinfo=UTC)


def read_year(text: str) -> int | None:
    """Read a year. None for a span such as `1960-1970`."""
    years = _YEAR.findall(flat := flatten(text))
    return int(years[0]) if years and not re.search(r"\d{4} ?- ?\d{4}", flat) else None


def _date(year: str, month: int, day: int) -> date | None:
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
    try:
        return date(full_year, month, day) if 1900 <= full_year <= 2200 else None
    except ValueError:
        return None


@lru_cache(maxsize=64)
def month_names(language: str) -> dict[str, int]:
    names = {"sept": 9}
    for name in ("en", language):
        names |= {flatten(word).rstrip("."): number for word, number in conventions(name).months.items()}
    return names
