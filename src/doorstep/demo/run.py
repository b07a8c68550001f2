"""`doorstep demo`: the whole product on simulated portals, in an installation that is thrown away."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aiohttp import web
from sqlalchemy import Connection

from doorstep.accounts.links import make_link, setup_link
from doorstep.accounts.passwords import set_up
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import save_search
from doorstep.collect.city.cities import add_city
from doorstep.collect.collector import Collector
from doorstep.collect.feeds import add_feed, find_feeds, schedule_feed, update_feed
from doorstep.commute.saved import save_commute
from doorstep.demo import chat
from doorstep.demo.county import load_county
from doorstep.demo.history import load_history
from doorstep.demo.listings import PORTAL_NAMES, SimulatedListing, asking_price
from doorstep.demo.renter import set_up_renter
from doorstep.demo.routers import simulated_routers
from doorstep.demo.server import Simulator, serving
from doorstep.demo.town import CITY, READABLE, USELESS, Town
from doorstep.installation import Installation, open_installation, system_time
from doorstep.jobs.discovery import start_discovery
from doorstep.jobs.pipeline import open_collector
from doorstep.market import update_market
from doorstep.market.valuation import refresh_estimates
from doorstep.model.commute import Mode
from doorstep.search.filters import Filters
from doorstep.settings import Settings
from doorstep.settings.sections import AlertSettings, CommuteSettings, DiscoverySettings, NetworkSettings
from doorstep.store.users import operator_id
from doorstep.web.pages.render import say_on_every_page
from doorstep.web.server import serve

SECONDS_APART = 20

LIVE_LISTINGS = 600
DAYS = 140
NOTICE = "This is a demo. Its homes, prices and portals are made up."
EMAIL = "demo@doorstep.example"
AGENTS = (*READABLE, *USELESS)
POLL_EVERY = timedelta(seconds=10)
COMMUTES: dict[str, tuple[tuple[float, float], Mode]] = {
    "Work": ((52.3389, 4.8730), "bicycle"),
    "College": ((52.3637, 4.9119), "transit"),
}
SEARCHES = {
    "Two bedrooms under €2,500": Filters(transaction="rent", min_bedrooms=2, max_price=Decimal(2500)),
    "A short ride to work": Filters(transaction="rent", max_commute=("Work=15",)),
    "Buying in Zuid": Filters(transaction="sale", places=("nl/amsterdam/zuid",)),
}


async def keep_arriving(installation: Installation, portals: Simulator) -> None:
    # What a feed's first sweep finds is no news, so nothing happens until every feed has had one.
    while not all(feed.primed_at or feed.is_site for feed in await installation.reading(find_feeds)):
        await asyncio.sleep(0.5)
    await installation.writing(_read_details_from_now_on)
    dice = Random(portals.market.seed)
    for turn in count():
        first, second = dice.sample(PORTAL_NAMES, 2)
        if turn % 3 == 0:  # one that suits a saved search, on two portals: it makes one alert
            area, price = dice.randint(62, 78), dice.randrange(1900, 2500, 25)
            facts = {"property_type": "apartment", "bedrooms": 2, "bathrooms": 1, "area_m2": area}
            portals.add(second, same_property_as=portals.add(first, price=price, **facts))
        else:
            portals.add(first, transaction="rent" if dice.random() < 0.7 else "sale")
            _cut_price(portals, dice.choice(portals.listings(second)[:10]))
        await asyncio.sleep(SECONDS_APART)


def _cut_price(portals: Simulator, listing: SimulatedListing) -> None:
    portals.reprice(listing, asking_price(listing.property, listing.price_at(portals.now()) * 0.95))


def _read_details_from_now_on(connection: Connection) -> None:
    for feed in find_feeds(connection):
        update_feed(connection, feed, details=True)


def _discover_the_town(connection: Connection, collector: Collector) -> None:
    """Start finding the made-up town's sites, but not its portals: those that Doorstep knows are real."""
    start_discovery(connection, collector, add_city(connection, CITY), ["rent"])


class Entrance(NamedTuple):
    link: str  # works once
    email: str
    password: str
    chat: str  # the address of the simulated Telegram chat


async def run_demo(
    port: int, on_ready: Callable[[Entrance], object], on_alert: Callable[[str], object]
) -> None:
    """Serve the demo until it is cancelled, and leave nothing behind."""
    say_on_every_page(NOTICE)
    async with (
        Simulator(size=LIVE_LISTINGS, clock=system_time) as portals,
        Town(AGENTS) as town,
        _webhook(on_alert) as webhook_url,
        simulated_routers() as routers,
        chat.simulated_chat() as chat_url,
    ):
        with scratch_installation(portals, routers, town, chat_url) as installation:
            await _prepare(installation, portals)
            password = secrets.token_urlsafe(9)
            path = await _make_admin(installation, password)
            await installation.writing(follow_portals, installation, portals)
            await installation.writing(save_commutes, installation)
            await installation.writing(save_searches, installation, webhook_url, chat.URL)
            await installation.writing(set_up_renter, installation)
            async with open_collector(installation) as collector:
                await installation.writing(_discover_the_town, collector)
                arrivals = asyncio.create_task(keep_arriving(installation, portals))
                try:
                    await serve(
                        collector,
                        "127.0.0.1",
                        port,
                        lambda url: on_ready(Entrance(url + path, EMAIL, password, chat_url)),
                    )
                finally:
                    arrivals.cancel()


async def _prepare(installation: Installation, portals: Simulator) -> None:
    steps = (
        lambda: load_history(installation, portals, DAYS),
        lambda: load_county(installation),
        lambda: update_market(installation),
        lambda: refresh_estimates(installation, limit=len({one.property.id for one in portals.listings()})),
    )
    for step in steps:
        running = asyncio.ensure_future(asyncio.to_thread(step))
        try:
            await asyncio.shield(running)
        finally:
            await running  # a thread can't be cancelled, and must end before its folder goes


async def _make_admin(installation: Installation, password: str) -> str:
    """Give the operator the demo's account, and return the path that signs them in."""
    setup = await installation.writing(setup_link, installation.now())
    assert setup is not None
    session = await set_up(installation, setup.rpartition("/")[2], EMAIL, password)
    return await installation.writing(make_link, "enter", session.user.id, installation.now())


@asynccontextmanager
async def _webhook(on_alert: Callable[[str], object]) -> AsyncIterator[str]:
    """Serve a webhook that passes each alert's text to `on_alert`, and yield its URL."""

    async def receive(request: web.Request) -> web.Response:
        on_alert((await request.json())["text"])
        return web.Response(status=204)

    app = web.Application()
    app.router.add_post("/alerts", receive)
    async with serving(app) as url:
        yield f"{url}/alerts"


@contextmanager
def scratch_installation(
    portals: Simulator, routers: CommuteSettings, town: Town, chat_url: str
) -> Iterator[Installation]:
    """Open an installation in a temporary folder, set up for the simulated services.

    Its settings come from no file and no variable, so it can't reach the user's own database.
    """
    network = NetworkSettings(delay=0.1, allow_private=(*map(_host, portals.urls), *town.hosts))
    discovery = DiscoverySettings(directories=("openstreetmap",), overpass_url=town.overpass_url)
    alerts = AlertSettings(telegram_url=chat_url)
    settings = Settings.model_construct(network=network, commute=routers, discovery=discovery, alerts=alerts)
    with (
        TemporaryDirectory(prefix="doorstep-demo-") as folder,
        open_installation(Path(folder), settings=settings) as installation,
    ):
        _name_portals(installation.folder / "profiles", portals)
        yield installation


def follow_portals(connection: Connection, installation: Installation, portals: Simulator) -> None:
    """Put each simulated portal's searches on the schedule, without their adverts' own pages.

    The history holds those already, so the first sweep reads the cards alone.
    """
    for name, site in portals.sites.items():
        for url in (site.search_url("rent"), site.search_url("sale")):
            feed = add_feed(connection, url, name, installation.now(), trusted=True, country="NL")
            update_feed(connection, feed, newest_first=True)
            schedule_feed(connection, feed, POLL_EVERY, installation.now(), details=False)


def save_commutes(connection: Connection, installation: Installation) -> None:
    owner_id = operator_id(connection, installation.now())
    for name, (point, mode) in COMMUTES.items():
        save_commute(connection, installation, owner_id, name, point, mode)


def save_searches(connection: Connection, installation: Installation, *urls: str) -> None:
    owner_id = operator_id(connection, installation.now())
    sent_to = [
        n
        for url in urls
        for n in add_destination(connection, owner_id, url, installation.now(), trusted=True)
    ]
    for name, filters in SEARCHES.items():
        save_search(connection, owner_id, name, filters, sent_to, now=installation.now())


def _name_portals(folder: Path, portals: Simulator) -> None:
    """Write each portal a profile that gives only its name and ids. The generic reader does the rest."""
    folder.mkdir()
    for name, site in portals.sites.items():
        profile = f'hosts = ["{_host(site.url)}"]\ncountry = "NL"\nlisting_urls = [\'^/property/(\\d+)\']\n'
        (folder / f"{name}.toml").write_text(profile, encoding="utf-8")


def _host(url: str) -> str:
    return url.removeprefix("http://")
