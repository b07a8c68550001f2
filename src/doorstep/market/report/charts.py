"""Where the marks of the report's charts go. charts.html draws them as SVG, so they need no script."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

from doorstep.market.changes import Estimate
from doorstep.market.periods import Span, number_of
from doorstep.market.wording import period_name

WIDTH, HEIGHT = 340, 170
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 26, 8, 22
_LEAST_RANGE = 0.1  # of the highest value, so that a flat market looks flat
_MOST_DATES = 4


class Mark(NamedTuple):
    x: float
    y: float
    low: float
    high: float


class TimeChart(NamedTuple):
    stretches: list[list[Mark]]  # each of periods that follow one another: between them is a gap
    levels: list[tuple[float, str]]
    dates: list[tuple[float, str]]
    left: float = _LEFT
    width: float = WIDTH
    height: float = HEIGHT


def time_chart(
    points: Sequence[tuple[date, Estimate]],
    span: Span,
    write: Callable[[float], str],
    *,
    from_zero: bool = False,
) -> TimeChart | None:
    """Lay out a chart of values over time. None with fewer than two points."""
    if len(points) < 2:
        return None
    ends = [end for _, one in points for end in (one.low, one.high)]
    levels = round_steps(0 if from_zero else min(ends), max(ends))
    y = _scale(levels[0], levels[-1], HEIGHT - _BOTTOM, _TOP)
    numbers = [number_of(span, day) for day, _ in points]
    x = _scale(numbers[0], numbers[-1], _LEFT + 10, WIDTH - _RIGHT)
    marks = [Mark(x(n), *map(y, one)) for n, (_, one) in zip(numbers, points, strict=True)]
    runs = groupby(range(len(marks)), lambda n: numbers[n] - n)
    dates: list[tuple[float, str]] = []
    for mark, (day, _) in reversed(list(zip(marks, points, strict=True))):
        if not dates or dates[-1][0] - mark.x >= (WIDTH - _LEFT) / (_MOST_DATES + 1):
            dates.append((mark.x, _date_name(span, day)))
    return TimeChart(
        [[marks[n] for n in run] for _, run in runs], [(y(one), write(one)) for one in levels], dates
    )


def bars(estimates: Sequence[Estimate | None]) -> list[Estimate | None]:
    """Scale estimates to percentages of a bar's width, which runs from zero to a little past the dearest."""
    most = max((one.value for one in estimates if one), default=1) * 1.25
    return [one and Estimate(*(round(min(100, 100 * part / most), 1) for part in one)) for one in estimates]


def round_steps(least: float, most: float) -> list[float]:
    """A few evenly spaced round values for an axis that covers `least` to `most`."""
    lacking = max(0, most * _LEAST_RANGE - (most - least)) / 2
    least, most = least - lacking, max(most + lacking, least + 1)
    unit = 10 ** floor(log10((most - least) / 4))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= (most - least) / 4)
    return [n * step for n in range(floor(least / step), ceil(most / step) + 1)]


def _scale(least: float, most: float, start: float, stop: float) -> Callable[[float], float]:
    return lambda value: round(start + (stop - start) * (value - least) / (most - least), 1)


def _date_name(span: Span, day: date) -> str:
    if span == "quarter":
        return period_name(span, day)
    return f"{day:%b %Y}" if span == "month" else f"{day.day} {day:%b %y}"
