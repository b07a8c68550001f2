"""One simulated portal as a web application, with its switches and its log."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from hashlib import blake2s
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from aiohttp import web
from aiohttp.typedefs import Handler

from doorstep.demo.habits import Habits, first_id
from doorstep.demo.listings import SimulatedListing
from doorstep.demo.market import Market
from doorstep.demo.photos import photo
from doorstep.demo.portals import frame
from doorstep.demo.search import search
from doorstep.model import Transaction

Fault = Literal["outage", "blocked", "not_found"]

BLOCK_PAGE = f"""<!doctype html><html lang="en"><head><title>Just a moment...</title></head><body>
<h1>Verify you are human</h1><p>Complete the security check to continue.</p>
<p>{frame.NOTICE}</p></body></html>"""


class Visit(NamedTuple):
    path: str  # with its query
    status: int


class Site:
    def __init__(
        self, portal: frame.Portal, market: Market, now: Callable[[], datetime], page_size: int
    ) -> None:
        self.name = portal.name
        self.url = ""  # known once it is served
        self.page_size = page_size
        self.robots = "User-agent: *\nDisallow: /account/\n"
        self.fault: Fault | None = None  # answers for everything but robots.txt
        self.habits = Habits()
        self.log: list[Visit] = []
        self._portal, self._market, self._now = portal, market, now

    def search_url(self, transaction: Transaction = "rent", **query: int | str) -> str:
        """The URL of a search. The query takes the names in `search.FILTERS`, `sort="price"` and `page`."""
        return f"{self.url}/{transaction}/amsterdam" + (f"?{urlencode(query)}" if query else "")

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._answer])
        app.router.add_get("/", self._search)
        app.router.add_get("/robots.txt", self._robots)
        app.router.add_get("/{transaction:rent|sale}/amsterdam", self._search)
        app.router.add_get(r"/property/{id:\d{1,12}}/{slug:.+}", self._detail)
        app.router.add_get(r"/photos/{id:\d{1,12}}/{number:\d}.jpg", self._photo)
        return app

    @web.middleware
    async def _answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = self._faulty(request) or await handler(request)
        except web.HTTPNotFound:
            response = frame.not_found(self.name.capitalize())
        if isinstance(response, web.Response) and isinstance(response.body, bytes) and response.status == 200:
            etag = f'"{blake2s(response.body, digest_size=8).hexdigest()}"'
            if request.headers.get("If-None-Match") == etag:
                response = web.Response(status=304)
            response.headers["ETag"] = etag
        self.log.append(Visit(request.path_qs, response.status))
        return response

    def _faulty(self, request: web.Request) -> web.Response | None:
        if self.fault is None or request.path == "/robots.txt":
            return None
        if self.fault == "not_found":
            raise web.HTTPNotFound
        if self.fault == "blocked":
            return frame.html(BLOCK_PAGE, 403)
        return web.Response(status=503, text="Service unavailable")

    async def _robots(self, request: web.Request) -> web.Response:
        return web.Response(text=self.robots)

    async def _search(self, request: web.Request) -> web.Response:
        habits, transaction = self.habits, request.match_info.get("transaction", "rent")
        moment = habits.cached_at or self._now()
        live = habits.in_order(self._market.live(moment))
        if habits.hiccups and request.query.get("page", "1") != "1":
            habits.hiccups, live = habits.hiccups - 1, []
        try:
            results = search(live, self.name, transaction, request.rel_url, moment, self.page_size)
        except ValueError:
            return web.Response(status=400, text="A filter takes a whole number.")
        if habits.most_pages:
            shown = results.listings if results.page <= habits.most_pages else []
            results = replace(results, listings=shown, pages=min(results.pages, habits.most_pages))
        return frame.html(habits.with_links(self._portal.search_page(results, moment, _origin(request))))

    async def _detail(self, request: web.Request) -> web.Response:
        listing, moment, habits = self._listing(request), self._now(), self.habits
        if listing.is_live(moment) and request.match_info["id"] != habits.public_id(listing.id):
            return web.Response(status=301, headers={"Location": habits.with_links(listing.path)})
        if habits.serves_another and not listing.is_live(moment):
            listing = next((one for one in self._market.live(moment) if one.portal == self.name), listing)
        if listing.is_live(moment):
            return frame.html(habits.with_links(self._portal.detail_page(listing, moment, _origin(request))))
        return self._portal.ended(listing, moment, _origin(request))

    async def _photo(self, request: web.Request) -> web.Response:
        property, number = self._listing(request).property, int(request.match_info["number"])
        body = photo(self._market.seed, property.id, number, self._portal.photo_width)
        return web.Response(body=body, content_type="image/jpeg")

    def _listing(self, request: web.Request) -> SimulatedListing:
        listing = self._market.find(first_id(request.match_info["id"]), self._now())
        if listing is None or listing.portal != self.name:
            raise web.HTTPNotFound
        return listing


def _origin(request: web.Request) -> str:
    """The portal's origin as the visitor spelt it, so that it can be reached under a host name too."""
    return f"{request.headers.get('X-Forwarded-Proto', request.scheme)}://{request.host}"
