"""Market figures in words, the same on the Market page, in the report and in its message."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from doorstep.market.changes import Change
from doorstep.market.overview import size_label
from doorstep.market.periods import Span, number_of
from doorstep.market.rows import M2_IN_A_FT2, MarketRow
from doorstep.market.summary import Line, Summary
from doorstep.market.terms import PriceTerms, area_unit, country_of
from doorstep.market.yields import Yield
from doorstep.normalise.display import UNKNOWN, counted, money, number, percent

_MANY_UNDATED = 0.25  # from this share on, days on the market are said to be too few


class Figure(NamedTuple):
    label: str
    value: float | None  # what it sorts by
    text: str
    note: str = ""
    is_noise: bool = False


def period_name(span: Span, start: date) -> str:
    if span == "week":
        return f"the week from {start.day} {start:%b %Y}"
    return f"{start:%B %Y}" if span == "month" else f"Q{(start.month + 2) // 3} {start.year}"


def terms_name(terms: PriceTerms) -> str:
    name = terms.transaction.capitalize() if terms.transaction else "Rent or sale"
    name += f" per {terms.price_period}" if terms.price_period else ""
    return f"{name}, {terms.currency}" if terms.currency else name


def describe(row: MarketRow) -> str:
    """Name a row's terms, size and period, for a table whose rows differ in those."""
    parts = terms_name(row.terms), size_label(row.bedrooms, row.rooms), period_name(row.period, row.week)
    return " · ".join(filter(None, parts))


def amount(value: float | None, row: MarketRow) -> str:
    return money(value, row.currency, country_of(row.place_key))


def headlines(summary: Summary) -> list[Figure]:
    """A summary's headline figures in words: the median, then those of the others that are known."""
    row, earlier = summary.whole.row, summary.trend.earlier
    median, change, per_area, active, days, supply, cuts, gross = _figures(
        summary.whole, area_unit(row.place_key)
    )
    interval = f"{median.note}, from {counted(row.priced, 'home')}" if row.median else "Too few homes to tell"
    has_moved = earlier or row.new or row.removed
    figures = [
        median._replace(label="Median rent" if row.transaction == "rent" else "Median price", note=interval),
        per_area._replace(note=f"Median; {per_area.note}"),
        active._replace(note=f"{number(row.new)} new, {number(row.removed)} gone" if has_moved else "Homes"),
        days._replace(label="Days on the market", note=_about_days(row)),
        supply._replace(note="At the pace that homes left"),
        cuts._replace(note="Of the homes"),
        gross._replace(note=f"Like for like; {gross.note}"),
    ]
    if earlier:
        is_next = number_of(row.period, row.week) - number_of(row.period, earlier.week) == 1
        since = f"on the {row.period} before" if is_next else f"since {period_name(row.period, earlier.week)}"
        if change.is_noise:
            change = change._replace(text="Not clear", note=f"{change.text} could be chance: {change.note}")
        figures.insert(1, change._replace(label=f"Change {since}"))
    return [figures[0], *(one for one in figures[1:] if one.text != UNKNOWN)]


def figure_table(lines: Sequence[Line]) -> tuple[list[str], list[tuple[Line, list[Figure]]]]:
    """The headings, and each line with its figures. A column with nothing in it is left out."""
    rows = [_figures(line, area_unit(lines[0].row.place_key)) for line in lines]
    kept = [
        n for n, column in enumerate(zip(*rows, strict=True)) if not n or any(_says(one) for one in column)
    ]
    headings = [rows[0][n].label for n in kept]
    return headings, [(line, [row[n] for n in kept]) for line, row in zip(lines, rows, strict=True)]


def yield_figure(found: Yield | None) -> Figure:
    if found is None:
        return Figure("Gross yield", None, UNKNOWN)
    interval = f"{found.low:.1%} to {found.high:.1%}"
    return Figure("Gross yield", found.gross_yield, f"{found.gross_yield:.1%}", interval)


def _says(figure: Figure) -> bool:
    return figure.text != UNKNOWN


def _figures(line: Line, unit: str) -> list[Figure]:
    row = line.row
    per_area, scale = (row.median_per_ft2, M2_IN_A_FT2) if unit == "ft²" else (row.median_per_m2, 1)
    # One look at a market, with no dates of the portal's own, can't tell how long homes stay or are cut.
    days = None if is_first_look(row) else row.median_days_on_market
    cuts = None if is_first_look(row) else row.price_cut_share
    return [
        Figure(
            "Median", row.median, amount(row.median, row), _interval(row.median_low, row.median_high, row)
        ),
        _change(line.change),
        Figure(
            f"Per {unit}",
            per_area,
            amount(per_area, row),
            _interval(row.median_per_m2_low, row.median_per_m2_high, row, scale),
        ),
        Figure("On the market", row.active, number(row.active)),
        Figure("Median days", days, number(days and round(days))),
        Figure("Months of supply", row.months_of_supply, number(row.months_of_supply)),
        Figure("Price cuts", cuts, percent(cuts)),
        yield_figure(line.gross_yield),
    ]


def is_first_look(row: MarketRow) -> bool:
    return row.undated_share == 1 and (row.mean_days_on_market or 0) <= 7 and not row.price_cut_share


def _interval(low: float | None, high: float | None, row: MarketRow, scale: float = 1) -> str:
    return f"{amount(low * scale, row)} to {amount(high * scale, row)}" if low and high else ""


def _change(change: Change | None) -> Figure:
    if change is None:
        return Figure("Change", None, UNKNOWN)
    share, low, high = (percent(one, signed=True) for one in change[:3])
    value = change.share if change.significant else None
    return Figure("Change", value, share, f"{low} to {high}", not change.significant)


def _about_days(row: MarketRow) -> str:
    text = f"Median; the mean is {row.mean_days_on_market or 0:,.0f}"
    if (row.undated_share or 0) >= _MANY_UNDATED:
        text += f". At least: {percent(row.undated_share)} were there when collecting began"
    return text
