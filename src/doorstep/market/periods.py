"""Weeks, months and quarters in UTC, each numbered from the one that holds 1 January 1970."""

from datetime import date, datetime, timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from doorstep.store.schema.columns import EPOCH, MICROSECOND

Span = Literal["week", "month", "quarter"]
Array = NDArray[Any]

SPANS: tuple[Span, ...] = ("week", "month", "quarter")
IN_A_YEAR: dict[Span, int] = {"week": 52, "month": 12, "quarter": 4}
DAY = timedelta(days=1) // MICROSECOND
NEVER = 2**62  # later than any moment, with room to add to it

_FIRST_MONDAY = date(1969, 12, 29)
_MONTHS = {"month": 1, "quarter": 3}


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def numbers_at(span: Span, moments: Array) -> Array:
    """The period that holds each moment."""
    days: Array = moments // DAY
    if span == "week":
        weeks: Array = (days + 3) // 7
        return weeks
    if not days.size:
        return days
    # The calendar is slow, so it is asked once for each day.
    calendar = np.arange(days.min(), days.max() + 1).astype("datetime64[D]").astype("datetime64[M]")
    numbers: Array = (calendar.astype(np.int64) // _MONTHS[span])[days - days.min()]
    return numbers


def number_of(span: Span, day: date) -> int:
    if span == "week":
        return (day - _FIRST_MONDAY).days // 7
    return ((day.year - 1970) * 12 + day.month - 1) // _MONTHS[span]


def first_day(span: Span, number: int) -> date:
    if span == "week":
        return _FIRST_MONDAY + timedelta(weeks=number)
    years, month = divmod(number * _MONTHS[span], 12)
    return date(1970 + years, month + 1, 1)


def last_day(span: Span, day: date) -> date:
    """The last day of the period that holds a day."""
    return first_day(span, number_of(span, day) + 1) - timedelta(days=1)


def first_moment(span: Span, number: int) -> int:
    return (first_day(span, number) - EPOCH.date()).days * DAY


def day_of(moment: int) -> date:
    return EPOCH.date() + timedelta(days=moment // DAY)
