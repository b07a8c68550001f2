"""Market figures. They follow an import at once, and a large catalog's crawls within minutes."""

import asyncio
from collections.abc import Callable
from datetime import date
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from doorstep import market
from doorstep.installation import Installation
from doorstep.market import IndexPoint, MarketRow, PriceTerms, Span, Yield
from doorstep.model import Period, Transaction
from doorstep.web.api.shapes import Input, Line
from doorstep.web.security import Reader
from doorstep.web.site import TheInstallation

router = APIRouter(prefix="/market", tags=["market"])

T = TypeVar("T")
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2200, 1, 1))]


class SeriesQuery(Input):
    place: Line
    """A name, an alias or a key, or a country."""
    period: Span = "week"
    since: Day | None = None
    split: bool = False
    """Add the rows by bedrooms and by type."""
    by_rooms: bool = False
    """Add the rows by rooms."""


class PlacesQuery(Input):
    place: Line | None = None
    """Without it, the countries."""
    period: Span = "week"
    day: Day | None = None
    """Without it, the latest period that has data."""
    split: bool = False
    by_rooms: bool = False


class YieldsQuery(Input):
    place: Line
    period: Span = "month"
    day: Day | None = None
    """Without it, the latest period that has data."""


class IndexQuery(Input):
    place: Line
    period: Span = "month"
    transaction: Transaction
    currency: str = Field(pattern="^[A-Z]{3}$")
    price_period: Period | None = None


async def read_figures(installation: Installation, read: Callable[[Connection], T]) -> T:
    await asyncio.to_thread(market.catch_up, installation)
    return await installation.reading(read)


@router.get("")
async def market_series(
    query: Annotated[SeriesQuery, Query()], installation: TheInstallation, _: Reader
) -> list[MarketRow]:
    """A place's figures over time, the oldest first."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place)
        return market.series(
            db, key, query.period, since=query.since, split=query.split, by_rooms=query.by_rooms
        )

    return await read_figures(installation, read)


@router.get("/places")
async def market_places(
    query: Annotated[PlacesQuery, Query()], installation: TheInstallation, _: Reader
) -> list[MarketRow]:
    """The places directly inside a place, for one period."""

    def read(db: Connection) -> list[MarketRow]:
        key = market.find_place_key(db, query.place) if query.place else ""
        day = query.day or market.last_collected(db, key, query.period)
        return (
            market.children(db, key, day, query.period, split=query.split, by_rooms=query.by_rooms)
            if day
            else []
        )

    return await read_figures(installation, read)


@router.get("/index")
async def market_index(
    query: Annotated[IndexQuery, Query()], installation: TheInstallation, _: Reader
) -> list[IndexPoint]:
    """A price index, which allows for changes in the mix of homes on offer."""

    def read(db: Connection) -> list[IndexPoint]:
        terms = PriceTerms(query.transaction, query.currency, query.price_period)
        return market.price_index(db, market.find_place_key(db, query.place), terms, query.period)

    return await read_figures(installation, read)


@router.get("/yields")
async def market_yields(
    query: Annotated[YieldsQuery, Query()], installation: TheInstallation, _: Reader
) -> list[Yield]:
    """Gross rental yields between like homes: overall, by size, then in each place inside."""

    def read(db: Connection) -> list[Yield]:
        key = market.find_place_key(db, query.place)
        day = query.day or market.last_collected(db, key, query.period)
        return market.rental_yields(db, key, day, query.period) if day else []

    return await read_figures(installation, read)
