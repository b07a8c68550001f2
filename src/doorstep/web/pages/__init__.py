"""The dashboard. A route reads its request, calls the functions that the API calls, and fills a template."""

from fastapi import FastAPI

from doorstep.web.errors import render_errors_with
from doorstep.web.pages import (
    account,
    bookmarklet,
    destinations,
    first_run,
    health,
    homes,
    importing,
    links,
    lists,
    maps,
    market,
    one_home,
    records,
    review,
    searches,
    signing_in,
    sources,
    submissions,
    users,
)
from doorstep.web.pages.assets import static_files
from doorstep.web.pages.rendering import error_page

_MODULES = (
    *(first_run, maps, homes, one_home, market, review, submissions, searches, destinations),
    *(lists, records),
    *(sources, importing, bookmarklet, health, users, account, signing_in, links),
)


def install(app: FastAPI) -> None:
    app.mount("/static", static_files())
    for module in _MODULES:
        app.include_router(module.router, include_in_schema=False)
    render_errors_with(app, error_page)
