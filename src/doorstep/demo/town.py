"""A made-up Delft, whose agents each have a site on loopback, and an Overpass server that knows them."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from decimal import Decimal
from hashlib import blake2s
from itertools import count
from random import Random
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from doorstep.demo.agents import BROCHURE, DESIGNS, own_site
from doorstep.demo.platforms import PLATFORMS, platform_site
from doorstep.demo.portals import frame
from doorstep.demo.server import serving
from doorstep.demo.site import BLOCK_PAGE
from doorstep.model import Listing, Transaction

CITY = "Delft"
READABLE = (*DESIGNS, *PLATFORMS)
USELESS = ("blocked", "challenged", "forbidden", "dead", "brochure", "elsewhere")

_CHALLENGE = BLOCK_PAGE.replace("</head>", "<script></script></head>")
_TREES = (
    "Linde",
    "Wilge",
    "Beuke",
    "Eike",
    "Berke",
    "Iepe",
    "Elze",
    "Esse",
    "Hazel",
    "Vlier",
    "Kerse",
    "Note",
)
_WAYS = ("nstraat", "nlaan", "ngracht", "nkade", "nplein", "nsingel")
_TRADES = ("Makelaars", "Vastgoed", "Wonen", "Verhuur", "Beheer")
_POSTCODES = {CITY: 2611, "Groningen": 9711}


@dataclass
class Agent:
    name: str
    kind: str  # of `READABLE` or `USELESS`; it can be made `blocked` or `dead` while it is served
    homes: list[Listing] = field(default_factory=list)  # newest first
    is_mapped: bool = True  # in OpenStreetMap
    sends_etags: bool = False
    url: str = ""
    log: list[str] = field(default_factory=list)  # the paths that were asked for

    @property
    def host(self) -> str:
        return self.url.removeprefix("http://")


class Town:
    """`async with Town(["tiles", "realworks", "dead"]) as town:` serves an agent of each kind."""

    def __init__(self, kinds: Sequence[str], *, homes_each: tuple[int, int] = (3, 8), seed: int = 1) -> None:
        self._dice, self._ids, self._servers = Random(seed), count(1), AsyncExitStack()
        self.queries: list[str] = []  # that Overpass was sent
        self.overpass_url = ""
        self.agents = [
            Agent(f"De {_TREES[n % len(_TREES)]} {_TRADES[n % len(_TRADES)]}", kind, sends_etags=n % 3 == 0)
            for n, kind in enumerate(kinds)
        ]
        for agent in self.agents:
            city, least = ("Groningen", 6) if agent.kind == "elsewhere" else (CITY, 0)
            for n in range(max(self._dice.randint(*homes_each), least)):
                self.advertise(self.new_home("sale" if n % 4 == 3 else "rent", city=city), agent)

    async def __aenter__(self) -> Self:
        overpass = web.Application()
        overpass.router.add_post("/api/interpreter", self._overpass)
        self.overpass_url = await self._servers.enter_async_context(serving(overpass)) + "/api/interpreter"
        for agent in self.agents:
            agent.url = await self._servers.enter_async_context(serving(_site_of(agent)))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._servers.aclose()

    @property
    def hosts(self) -> tuple[str, ...]:
        """The host and port of each agent's site, for `network.allow_private`."""
        return tuple(agent.host for agent in self.agents)

    def new_home(self, transaction: Transaction = "rent", *, city: str = CITY, **facts: Any) -> Listing:
        dice, number = self._dice, next(self._ids)
        area = dice.randint(35, 130)
        price = round(area * dice.uniform(17, 25) / 25) * 25 if transaction == "rent" else area * 5000
        street = number % (len(_TREES) * len(_WAYS))
        home = Listing(
            address=f"{_TREES[street % len(_TREES)]}{_WAYS[street // len(_TREES)]} {number // 72 * 2 + 1}",
            postcode=f"{_POSTCODES[city] + street % 4} {'ABCDEGHJKLMN'[street % 12]}{'ABCDEG'[street // 12]}",
            city=city,
            transaction=transaction,
            price=Decimal(price),
            currency="EUR",
            area_m2=area,
            bedrooms=1 + area // 45,
        )
        return replace(home, **facts)

    def advertise(self, home: Listing, *agents: Agent) -> None:
        for agent in agents:
            agent.homes.insert(0, replace(home, external_id=str(100_000 + next(self._ids))))

    async def _overpass(self, request: web.Request) -> web.Response:
        if not request.headers.get("User-Agent", "").startswith("Doorstep/"):
            return web.Response(status=406)
        self.queries.append(query := str((await request.post())["data"]))
        mapped = [agent for agent in self.agents if agent.is_mapped and f'[name="{CITY}"]' in query]
        tags = [
            {
                "office": "estate_agent",
                "name": agent.name,
                "contact:website" if n % 3 else "website": agent.url,
            }
            for n, agent in enumerate(mapped)
        ]
        elements = [
            {"type": "node", "id": n, "lat": 52.01, "lon": 4.36, "tags": one} for n, one in enumerate(tags)
        ]
        return web.json_response({"version": 0.6, "elements": elements})


def _site_of(agent: Agent) -> web.Application:
    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        agent.log.append(request.path_qs)
        is_robots = request.path == "/robots.txt"
        if agent.kind == "dead":
            return web.Response(status=404, text="No site is set up for this domain.")
        if agent.kind == "challenged" or (agent.kind == "blocked" and not is_robots):
            return frame.html(_CHALLENGE, 403)
        if is_robots:
            return web.Response(
                text=f"User-agent: *\nDisallow: /{'' if agent.kind == 'forbidden' else 'beheer/'}"
            )
        response = await handler(request)
        if agent.sends_etags and isinstance(response, web.Response) and isinstance(response.body, bytes):
            etag = f'"{blake2s(response.body, digest_size=8).hexdigest()}"'
            response = web.Response(status=304) if request.headers.get("If-None-Match") == etag else response
            response.headers["ETag"] = etag
        return response

    if agent.kind in PLATFORMS:
        app = platform_site(agent.kind, lambda: agent.homes, agent.name)
    else:
        design = BROCHURE if agent.kind == "brochure" else DESIGNS.get(agent.kind, DESIGNS["tiles"])
        app = own_site(design, lambda: agent.homes, agent.name)
    app.middlewares.append(answer)
    return app
