"""From a portal's search URL, or a city's name, to alerts."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import Connection

from doorstep.collect import amendments
from doorstep.collect.city.cities import add_city
from doorstep.collect.crawl.preview import preview
from doorstep.collect.feeds import feed_at
from doorstep.jobs.discovery import start_discovery
from doorstep.jobs.follow import follow_feed, follow_portals
from doorstep.model import Transaction, UsageError
from doorstep.net import FetchError
from doorstep.search.overview import has_begun
from doorstep.web.errors import on_a_page
from doorstep.web.pages.formats import Country, country_names
from doorstep.web.pages.render import fragment, go_to, page
from doorstep.web.pages.render import url as with_query
from doorstep.web.security import Admin, SignedIn
from doorstep.web.site import Checkbox, Text, TheCollector, TheInstallation

router = APIRouter()


@router.get("/")
async def front_page(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    is_new = caller.may("admin") and not await installation.reading(has_begun)
    return go_to(request, "/start" if is_new else "/homes")


@router.get("/start")
async def start(request: Request, installation: TheInstallation, caller: Admin, url: str = "") -> Response:
    """Show the first-run page. With the `url` of a feed that is followed, its preview is fetched at once."""
    is_first = not await installation.reading(has_begun)
    feed = await installation.reading(feed_at, url)
    return await page(request, "start/index.html", is_first=is_first, countries=country_names(), feed=feed)


@router.post("/start/preview")
async def show_preview(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    url: Annotated[str, Form()],
    country: Country = None,
    is_first: Annotated[bool, Form()] = False,
    slot: Annotated[str, Form()] = "",
    field: Annotated[str, Form()] = "",
    not_a_home: Annotated[str, Form()] = "",
    undo: Annotated[int | None, Form()] = None,
) -> Response:
    """Fetch a search URL and show what is read in it, after making or undoing any correction in the form."""
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    feed = await installation.reading(feed_at, url)
    said = amendments.Amendments([(slot, field)] if slot else [], [not_a_home] if not_a_home else [])
    if undo is not None:
        await asyncio.to_thread(amendments.undo, installation, undo)
    try:
        found = await preview(
            installation, url, trusted=bool(feed and feed.trusted), country=country, amendments=said
        )
    except FetchError as error:
        raise UsageError(on_a_page(error)) from None
    return fragment(
        request,
        "start/preview.html",
        preview=found,
        country=country,
        is_first=is_first,
        is_followed=bool(feed and feed.every_seconds),
        is_mending=bool(slot or (feed and not not_a_home)),
    )


@router.post("/start")
async def follow(
    request: Request,
    collector: TheCollector,
    caller: Admin,
    url: Text,
    every: Text = "normal",
    country: Country = None,
    is_first: Checkbox = False,
) -> Response:
    feed = await collector.installation.writing(follow_feed, collector, url, every, country=country)
    return go_to(
        request, "/searches/new?first_run=1" if is_first else "/sources", f"Reading {feed.source} now."
    )


@router.post("/start/city")
async def follow_a_city(
    request: Request,
    collector: TheCollector,
    caller: Admin,
    city: Annotated[str, Form(min_length=1, max_length=100)],
    transaction: Annotated[Transaction, Form()],
    country: Country = None,
    is_first: Checkbox = False,
) -> Response:
    def begin(connection: Connection) -> int:
        known = add_city(connection, city, country)
        follow_portals(connection, collector, known, transaction)
        start_discovery(connection, collector, known, [transaction])
        return known.id

    city_id = await collector.installation.writing(begin)
    return go_to(request, with_query(f"/cities/{city_id}", first_run=1 if is_first else None))
