"""The REST API. Each module has a `router` for one kind of thing."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request

from doorstep.model import UsageError
from doorstep.web.api import (
    account,
    auth,
    commutes,
    destinations,
    keys,
    listings,
    lists,
    market,
    market_report,
    marks,
    properties,
    records,
    review,
    searches,
    sources,
    submissions,
    users,
    valuation,
)
from doorstep.web.errors import MEDIA_TYPE, Problem

PREFIX = "/api/v1"
_MODULES = (
    *(properties, listings, marks, market, market_report, valuation, searches, destinations, commutes),
    *(lists, records, review, submissions, sources, auth, account, keys, users),
)
_PROBLEM: dict[str, Any] = {
    "description": "The request was refused, and `detail` says why.",
    "model": Problem,
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


def install(app: FastAPI) -> None:
    for module in _MODULES:
        include(app, module.router)


def include(app: FastAPI, router: APIRouter) -> None:
    app.include_router(
        router, prefix=PREFIX, responses={"4XX": _PROBLEM}, dependencies=[Depends(_no_stray_query)]
    )


async def _no_stray_query(request: Request) -> None:
    """Refuse a query string on a route that takes none. Other routes' models refuse unknown names."""
    if request.query_params and not request.scope["route"].dependant.query_params:
        raise UsageError("This route takes no query parameters.")
