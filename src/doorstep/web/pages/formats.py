"""Values as people read them. These are the templates' filters."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import cycle
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from babel import Locale
from babel.dates import format_timedelta
from babel.numbers import format_currency
from fastapi import Form
from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from doorstep.normalise import currency_of, is_web_url
from doorstep.normalise.display import UNKNOWN, counted, money, number, percent, short_money
from doorstep.search.estimates import against_estimate

Country = Annotated[str | None, Form(pattern="^[A-Z]{2}$")]


@cache
def country_names() -> dict[str, str]:
    """Countries' English names by code, in the order of the names."""
    known = Locale("en").territories.items()
    return dict(sorted(((code, name) for code, name in known if currency_of(code)), key=lambda pair: pair[1]))


def exact_money(amount: Decimal, currency: str) -> str:
    """Format an amount to the cent, for what somebody is charged."""
    return format_currency(amount, currency, locale="en")


def length_of_time(seconds: float) -> str:
    return format_timedelta(timedelta(seconds=seconds), threshold=1.5, locale="en")


@pass_context
def ago(context: Context, moment: datetime | None) -> str:
    if moment is None:
        return UNKNOWN
    gap = moment - context["now"]
    if abs(gap) < timedelta(minutes=1):
        return "just now" if gap <= timedelta() else "in a moment"
    return format_timedelta(gap, threshold=1, add_direction=True, locale="en")


@pass_context
def day(context: Context, moment: date | None) -> str:
    if moment is None:
        return UNKNOWN
    moment = _on_their_clock(context, moment) if isinstance(moment, datetime) else moment
    return f"{moment.day} {moment:%b %Y}"


@pass_context
def day_and_time(context: Context, moment: datetime) -> str:
    return f"{day(context, moment)}, {_on_their_clock(context, moment):%H:%M}"


@pass_context
def time_to_edit(context: Context, moment: datetime | None) -> str:
    """Format a moment on the user's clock, as a `datetime-local` field takes it."""
    return f"{_on_their_clock(context, moment):%Y-%m-%dT%H:%M}" if moment else ""


def web_url(url: str | None) -> str | None:
    """The URL if it is a web address, else None. Portals' links and images pass it, to bar `javascript:`."""
    return url if url and is_web_url(url) else None


def property_name(property: Mapping[str, Any]) -> str:
    name: str = property["title"] or property["address"] or (property["property_type"] or "home").capitalize()
    return name


def property_place(property: Mapping[str, Any]) -> str:
    """The address, and those of its neighbourhood and city that the address leaves out."""
    address: str = property["address"] or ""
    around = (
        name
        for name in (property["neighbourhood"], property["city"])
        if name and name.lower() not in address.lower()
    )
    return ", ".join(dict.fromkeys(filter(None, (address, *around))))


def labelled_cells(rows: Markup, headings: Sequence[str]) -> Markup:
    """Gives each cell of a table its column's heading, for a screen too narrow for columns."""
    labels = cycle(heading.lstrip("#") for heading in headings)

    def labelled(cell: re.Match[str]) -> str:
        return Markup('<td data-label="{}"{}').format(next(labels), " data-blank" if cell["blank"] else "")

    return Markup(re.sub(rf"<td\b(?=(?P<blank>[^>]*>\s*{UNKNOWN}?\s*</td>)?)", labelled, rows))


def _on_their_clock(context: Context, moment: datetime) -> datetime:
    zone = context["me"] and context["me"].user.time_zone
    return moment.astimezone(ZoneInfo(zone) if zone else None)


FILTERS = (
    *(money, short_money, number, counted, percent, length_of_time, ago, day, day_and_time),
    *(time_to_edit, exact_money, web_url, property_name, property_place, against_estimate, labelled_cells),
)
