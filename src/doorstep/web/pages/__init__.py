"""The dashboard. A route reads its request, calls the functions that the API calls, and fills a template."""

from fastapi import FastAPI

from doorstep.web.errors import render_errors_with
from doorstep.web.pages import (
    account,
    applications,
    cities,
    commutes,
    destinations,
    first_run,
    health,
    imports,
    lists,
    mailboxes,
    maps,
    market,
    market_report,
    one_property,
    properties,
    records,
    review,
    searches,
    sign_in,
    users,
)
from doorstep.web.pages.render import error_page, static_files

_MODULES = (
    *(first_run, maps, properties, one_property, market, review, searches, destinations, commutes),
    *(
        market_report,
        applications,
        lists,
        records,
        imports,
        health,
        cities,
        mailboxes,
        users,
        account,
        sign_in,
    ),
)


def install(app: FastAPI) -> None:
    app.mount("/static", static_files())
    for module in _MODULES:
        app.include_router(module.router, include_in_schema=False)
    render_errors_with(app, error_page)
