"""Market figures on the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from doorstep.cli.shared.console import note, say, show_table
from doorstep.exports.table import Table
from doorstep.market.overview import Line, Section
from doorstep.market.terms import area_unit

_PRICES = ("", "active", "new", "removed", "p25", "median", "95% interval", "p75")
_PACE = ("days", "median days", "supply", "cut", "change", "year", "trend")
_PLACES_SHOWN = 12
_BARS = "▁▂▃▄▅▆▇█"


def show_plainly(table: Table) -> None:
    if rows := [[row[name] for name in table.names] for row in table.rows]:
        show_table(table.names, rows)
    else:
        note("There are too few comparable homes to tell.")


def show_sections(sections: Sequence[Section], *, every_place: bool) -> None:
    for section in sections:
        _show_section(section, every_place)
    if not sections:
        note("No homes were on the market there and then. See: doorstep crawl, doorstep import")


def _show_section(section: Section, every_place: bool) -> None:
    whole = section.lines[0].row
    inner = sum(line.row.place_key != whole.place_key for line in section.lines)  # last, the largest first
    left_out = inner - _PLACES_SHOWN if inner > _PLACES_SHOWN + 1 and not every_place else 0
    when = f"{whole.period} of {whole.week}" + (", partial" if whole.partial else "")
    say(f"{whole.place}: {whole.terms.describe()}; {when}")
    lines = section.lines[: len(section.lines) - left_out]
    _show_columns([(*_PRICES, f"per {area_unit(whole.place_key)}", *_PACE), *map(_cells, lines)])
    if left_out:
        say(f"and {left_out:,} smaller places, which --inside shows")
    if len(section.price_index) > 1:
        first, last = section.price_index[0], section.price_index[-1]
        trend = sparkline([point.price_index for point in section.price_index[-26:]])
        say(f"Price index: {last.price_index:.1f} on {last.week} (100 on {first.week})  {trend}")
    if one := section.gross_yield:
        say(f"Gross yield, like for like: {one.gross_yield:.1%} ({one.low:.1%} to {one.high:.1%})")
    if any(
        False in (row.change_on_period_significant, row.change_on_year_significant) for _, row, _ in lines
    ):
        say("A change in brackets could be chance.")
    if whole.not_collected:
        say(f"Not collected in this {whole.period}: {', '.join(whole.not_collected)}")
    say("")


def _cells(line: Line) -> list[str]:
    row = line.row
    return [
        line.label,
        *(f"{count:,}" for count in (row.active, row.new, row.removed)),
        *map(_amount, (row.p25, row.median)),
        f"{_amount(row.median_low)}–{_amount(row.median_high)}" if row.median else "",
        _amount(row.p75),
        _amount(row.median_per_ft2 if area_unit(row.place_key) == "ft²" else row.median_per_m2),
        *(_shown(days, ".0f") for days in (row.mean_days_on_market, row.median_days_on_market)),
        _shown(row.months_of_supply, ".1f"),
        _shown(row.price_cut_share, ".0%"),
        _change(row.change_on_period, row.change_on_period_significant),
        _change(row.change_on_year, row.change_on_year_significant),
        sparkline(line.medians),
    ]


def _show_columns(lines: Sequence[Sequence[str]]) -> None:
    """Print a table with its figures to the right, never folded. A column with nothing in it is left out."""
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    widths = [max(map(cell_len, column)) for column in columns]
    for label, *figures in zip(*columns, strict=True):
        padded = (cell.rjust(width) for cell, width in zip(figures, widths[1:], strict=True))
        say("  ".join([label + " " * (widths[0] - cell_len(label)), *padded]).rstrip())


def sparkline(values: Sequence[float | None]) -> str:
    """Draw values as a line of bars. Its full height is at least 5%, so that a flat market looks flat."""
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return ""
    middle = (min(known) + max(known)) / 2
    height = max(max(known) - min(known), middle * 0.05)
    steps = (None if value is None else round(((value - middle) / height + 0.5) * 7) for value in values)
    return "".join(" " if step is None else _BARS[step] for step in steps)


def _change(share: float | None, significant: bool | None) -> str:
    text = _shown(share, "+.1%")
    return f"({text})" if significant is False else text


def _amount(value: float | None) -> str:
    return _shown(value, ",.2f" if value and value < 100 else ",.0f")


def _shown(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)
