"""Market figures, as the workers last brought them up to date."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from doorstep import market
from doorstep.market import IndexPoint, MarketRow, PriceTerms, Span
from doorstep.model import Period, Transaction
from doorstep.web.api.shapes import Input, Line
from doorstep.web.security import Reader
from doorstep.web.site import TheInstallation

router = APIRouter(prefix="/market", tags=["market"])

Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2200, 1, 1))]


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
) -> list[MarketRow]:
    """A place's figures over time, the oldest first."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place)
        return market.series(db, key, query.period, since=query.since, split=query.split)

    return await installation.reading(read)


@router.get("/places")
async def market_places(
    query: Annotated[PlacesQuery, Query()], installation: TheInstallation, _: Reader
) -> list[MarketRow]:
    """The places directly inside a place, for one period."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place) if query.place else ""
        day = query.day or market.latest_period(db, key, query.period)
        return market.children(db, key, day, query.period, split=query.split) if day else []

    return await installation.reading(read)


@router.get("/index")
async def market_index(
    query: Annotated[IndexQuery, Query()], installation: TheInstallation, _: Reader
) -> list[IndexPoint]:
    """A price index, which allows for changes in the mix of homes on offer."""

    def read(db: Connection) -> list[IndexPoint]:
        terms = PriceTerms(query.transaction, query.currency, query.price_period)
        return market.price_index(db, market.find_place_key(db, query.place), terms, query.period)

    return await installation.reading(read)
