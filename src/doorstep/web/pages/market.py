"""The market page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from doorstep.market.periods import Span
from doorstep.web.pages.market_view import MOST_COMPARED, Asked, market_view
from doorstep.web.pages.rendering import page
from doorstep.web.site import TheHome

router = APIRouter()


@router.get("/market")
async def market(
    request: Request,
    home: TheHome,
    compare: Annotated[list[str], Query(default_factory=list)],
    place: str | None = None,
    terms: str = "",
    span: Span = "week",
    bedrooms: Annotated[str, Query(pattern=r"^[0-9]{0,2}$")] = "",
) -> Response:
    asked = Asked(place or None, terms, span, int(bedrooms) if bedrooms else None, compare)
    if (view := await home.reading(market_view, asked)) is None:
        return await page(request, "market/empty.html", asked=asked)
    return await page(request, "market/index.html", most_compared=MOST_COMPARED, **view)
