"""Every filter as a command-line option, for any command that takes a `Filters`."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import typer

from doorstep.cli.console import progress
from doorstep.model import Period, Transaction, UsageError
from doorstep.search.filters import Filters

_AMOUNT = re.compile(
    r"(?P<whole>\d+|[1-9]\d{0,2}(?P<mark>[,. _])(?:\d{2,3}(?P=mark))*\d{3})(?:[.,](?P<part>\d\d?))?"
    r"|(?P<short>\d+(?:\.\d+|,\d\d?)?) ?(?P<scale>[km])",
    re.ASCII,
)
_WHOLE_PROPERTIES = ["apartment", "house"]


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `filters: Filters` parameter with the options. Put it under `@app.command()`."""
    own = [one for one in inspect.signature(command).parameters.values() if one.name != "filters"]
    options = inspect.signature(_read_filters).parameters

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        filters = _read_filters(**{name: given.pop(name) for name in options})
        if filters.asks_for_estimates:
            value_what_is_due()
        command(filters=filters, **given)

    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *options.values())]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options


def value_what_is_due() -> None:
    """With no server running, nothing else keeps the stored estimates up to date."""
    from doorstep.installation import open_installation
    from doorstep.market.valuation import refresh_estimates

    with open_installation() as installation, progress("Valuing") as report:
        refresh_estimates(installation, report=report)


def read_amount(text: str) -> Decimal:
    """`1500`, `1,500`, `1.500,50`, `450k` or `4.5m`."""
    found = _AMOUNT.fullmatch(text.strip().lower())
    if not found:
        raise typer.BadParameter(f"write '{text}' as a number, like 1500, 1,500 or 450k")
    if found["scale"]:
        return Decimal(found["short"].replace(",", ".")) * {"k": 1000, "m": 1_000_000}[found["scale"]]
    return Decimal(re.sub(r"\D", "", found["whole"]) + (f".{found['part']}" if found["part"] else ""))


def _read_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"write '{text}' as year-month-day, like 2027-03-01") from None


def _read_points(text: str) -> list[list[float]]:
    try:
        numbers = [float(number) for number in re.split(r"[\s,;]+", text.strip())]
        return [[north, east] for north, east in zip(numbers[::2], numbers[1::2], strict=True)]
    except ValueError:
        raise UsageError(f"Write '{text}' as latitude,longitude, like 52.37,4.89.") from None


def _amount(help: str) -> Any:
    return typer.Option(parser=read_amount, metavar="AMOUNT", help=help)


def _read_percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        raise typer.BadParameter(f"write '{text}' as a percentage, like 5 or -10") from None


def _percent(help: str) -> Any:
    return typer.Option(parser=_read_percent, metavar="PERCENT", help=help)


def _date(help: str) -> Any:
    return typer.Option(parser=_read_date, metavar="DATE", help=help)


def _many(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} Repeatable.")


def _read_filters(
    transaction: Annotated[Transaction | None, typer.Option(help="Homes for rent, or for sale.")] = None,
    min_price: Annotated[Decimal | None, _amount("The lowest price or rent.")] = None,
    max_price: Annotated[Decimal | None, _amount("The highest price or rent.")] = None,
    min_price_per_m2: Annotated[Decimal | None, _amount("The lowest price or rent per m².")] = None,
    max_price_per_m2: Annotated[Decimal | None, _amount("The highest price or rent per m².")] = None,
    max_monthly_cost: Annotated[Decimal | None, _amount("Rent and service charge, a month.")] = None,
    min_over_estimate: Annotated[float | None, _percent("At least this far over its estimate.")] = None,
    max_over_estimate: Annotated[float | None, _percent("At most this far over: -10 is 10% under.")] = None,
    currency: Annotated[
        str | None, typer.Option(metavar="XXX", help="Only prices in this. Default: the country's own.")
    ] = None,
    period: Annotated[
        Period | None, typer.Option("--per", help="The period of those rents. Default: the country's usual.")
    ] = None,
    min_bedrooms: Annotated[int | None, typer.Option(metavar="N", help="A studio has 0.")] = None,
    max_bedrooms: Annotated[int | None, typer.Option(metavar="N")] = None,
    min_rooms: Annotated[float | None, typer.Option(metavar="N")] = None,
    max_rooms: Annotated[float | None, typer.Option(metavar="N")] = None,
    min_area: Annotated[float | None, typer.Option(metavar="M2")] = None,
    max_area: Annotated[float | None, typer.Option(metavar="M2")] = None,
    property_types: Annotated[
        list[str] | None,
        _many("--type", "TYPE", "room, studio, apartment, house, home (the last two), land and so on."),
    ] = None,
    furnished: Annotated[bool | None, typer.Option("--furnished/--unfurnished")] = None,
    available_from: Annotated[date | None, _date("Comes free on or after this day.")] = None,
    available_by: Annotated[date | None, _date("Comes free on or before this day.")] = None,
    attributes: Annotated[
        list[str] | None, _many("--attribute", "TEST", "Such as balcony, energy_class=A or 'floor>=2'.")
    ] = None,
    places: Annotated[list[str] | None, _many("--place", "NAME", "A place, and all that it holds.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LAT,LON", help="The centre for --radius.")] = None,
    radius: Annotated[float | None, typer.Option(metavar="KM", help="How far from --near.")] = None,
    polygon: Annotated[str | None, typer.Option(metavar="'LAT,LON ...'", help="An area's corners.")] = None,
    sources: Annotated[list[str] | None, _many("--source", "NAME", "Advertised on this source.")] = None,
    words: Annotated[list[str] | None, _many("--with", "WORDS", "A word or phrase to require.")] = None,
    without_words: Annotated[list[str] | None, _many("--without", "WORDS", "One to rule out.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="An unknown value fails its filter.")] = False,
) -> Filters:
    given = dict(locals())
    del given["radius"]
    if (near is None) != (radius is None):
        raise UsageError("--near and --radius go together, as in --near 52.37,4.89 --radius 3.")
    kinds = [kind.strip().lower() for listed in property_types or () for kind in listed.split(",")]
    given |= {
        "currency": currency and currency.upper(),
        "property_types": [
            one for kind in kinds for one in (_WHOLE_PROPERTIES if kind == "home" else [kind])
        ],
        "available_from": available_from and available_from.isoformat(),
        "available_by": available_by and available_by.isoformat(),
        "near": near and [*(number for point in _read_points(near) for number in point), radius],
        "polygon": polygon and _read_points(polygon),
    }
    filters = Filters.from_json(given)
    return replace(filters, places=_place_keys(filters.places)) if filters.places else filters


def _place_keys(names: tuple[str, ...]) -> tuple[str, ...]:
    from doorstep.installation import open_installation
    from doorstep.places.stored import place_keys

    with open_installation() as installation, installation.db.read() as connection:
        return place_keys(connection, names)
