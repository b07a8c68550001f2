"""What the browser extension calls, and the page that hands it out and pairs it."""

from fastapi import FastAPI

from doorstep.web.api import include
from doorstep.web.extension import api, pages


def install(app: FastAPI) -> None:
    include(app, api.router)
    app.include_router(pages.router, include_in_schema=False)
