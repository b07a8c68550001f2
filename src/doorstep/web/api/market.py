"""Market figures, as the workers last brought them up to date."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from doorstep import market
from doorstep.market import IndexPoint, MarketRow, PriceTerms, Span
from doorstep.model import Period, Transaction
from doorstep.web.api.shapes import Input, Line, Output
from doorstep.web.security import Reader
from doorstep.web.site import TheInstallation

router = APIRouter(prefix="/market", tags=["market"])

Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2200, 1, 1))]


class Figures(Output):
    """One place, period and set of terms. Rows with different terms can't be compared."""

    week: date
    """The period's first day."""
    period: Span
    partial: bool
    place: str
    place_key: str
    level: str
    transaction: Transaction | None
    currency: str | None
    price_period: Period | None
    bedrooms: int | None
    property_type: str | None
    active: int
    new: int
    removed: int
    p25: float | None
    median: float | None
    p75: float | None
    p90: float | None
    median_per_m2: float | None
    mean_days_on_market: float | None
    price_cut_share: float | None
    change_on_period: float | None
    change_on_year: float | None
    not_collected: list[str]


class IndexValue(Output):
    week: date
    price_index: float | None
    homes: int


class SeriesQuery(Input):
    place: Line
    """A name, an alias or a key, or a country."""
    period: Span = "week"
    since: Day | None = None
    split: bool = False
    """Add the rows by bedrooms and by type."""


class PlacesQuery(Input):
    place: Line | None = None
    """Without it, the countries."""
    period: Span = "week"
    day: Day | None = None
    """Without it, the latest period that has figures."""
    split: bool = False


class IndexQuery(Input):
    place: Line
    period: Span = "month"
    transaction: Transaction
    currency: str = Field(pattern="^[A-Z]{3}$")
    price_period: Period | None = None


@router.get("")
async def market_series(
    query: Annotated[SeriesQuery, Query()], installation: TheInstallation, _: Reader
) -> list[Figures]:
    """A place's figures over time, the oldest first."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place)
        return market.series(db, key, query.period, since=query.since, split=query.split)

    return [Figures.model_validate(row) for row in await installation.reading(read)]


@router.get("/places")
async def market_places(
    query: Annotated[PlacesQuery, Query()], installation: TheInstallation, _: Reader
) -> list[Figures]:
    """The places directly inside a place, for one period."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place) if query.place else ""
        day = query.day or market.latest_period(db, key, query.period)
        return market.children(db, key, day, query.period, split=query.split) if day else []

    return [Figures.model_validate(row) for row in await installation.reading(read)]


@router.get("/index")
async def market_index(
    query: Annotated[IndexQuery, Query()], installation: TheInstallation, _: Reader
) -> list[IndexValue]:
    """A price index, which allows for changes in the mix of homes on offer."""

    def read(db: Connection) -> list[IndexPoint]:
        terms = PriceTerms(query.transaction, query.currency, query.price_period)
        return market.price_index(db, market.find_place_key(db, query.place), terms, query.period)

    return [IndexValue.model_validate(point) for point in await installation.reading(read)]
