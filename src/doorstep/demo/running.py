"""`doorstep demo`: the whole product on simulated portals, in a home that is thrown away."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web

from doorstep.accounts.links import make_link, setup_link
from doorstep.accounts.signing_in import set_up
from doorstep.demo.arrivals import keep_arriving
from doorstep.demo.county import load_county
from doorstep.demo.history import load_history
from doorstep.demo.installation import follow_portals, save_searches, scratch_home
from doorstep.demo.server import Simulator
from doorstep.jobs.pipeline import open_collector
from doorstep.market import update_market
from doorstep.market.valuation import refresh_estimates
from doorstep.store.home import Home, system_time
from doorstep.web.pages.rendering import say_on_every_page
from doorstep.web.serving import serve

LIVE_ADVERTS = 600
DAYS = 140
NOTICE = "This is a demo. Its homes, prices and portals are made up."
EMAIL = "demo@doorstep.example"


class Entrance(NamedTuple):
    link: str  # works once
    email: str
    password: str


async def run_demo(
    port: int, on_ready: Callable[[Entrance], object], on_alert: Callable[[str], object]
) -> None:
    """Runs until it is cancelled, and leaves nothing behind."""
    say_on_every_page(NOTICE)
    async with Simulator(size=LIVE_ADVERTS, clock=system_time) as portals, _webhook(on_alert) as webhook_url:
        with scratch_home(portals) as home:
            await _prepare(home, portals)
            password = secrets.token_urlsafe(9)
            path = await _make_admin(home, password)
            await home.writing(follow_portals, home, portals)
            await home.writing(save_searches, home, webhook_url)
            async with open_collector(home) as collector:
                arrivals = asyncio.create_task(keep_arriving(home, portals))
                try:
                    await serve(
                        collector,
                        "127.0.0.1",
                        port,
                        lambda url: on_ready(Entrance(url + path, EMAIL, password)),
                    )
                finally:
                    arrivals.cancel()


async def _prepare(home: Home, portals: Simulator) -> None:
    steps = (
        lambda: load_history(home, portals, DAYS),
        lambda: load_county(home),
        lambda: update_market(home),
        lambda: refresh_estimates(home, limit=len({one.home.id for one in portals.adverts()})),
    )
    for step in steps:
        running = asyncio.ensure_future(asyncio.to_thread(step))
        try:
            await asyncio.shield(running)
        finally:
            await running  # a thread can't be cancelled, and must end before its folder goes


async def _make_admin(home: Home, password: str) -> str:
    """Returns the path that signs them in."""
    setup = await home.writing(setup_link, home.now())
    assert setup is not None
    session = await set_up(home, setup.rpartition("/")[2], EMAIL, password)
    return await home.writing(make_link, "enter", session.user.id, home.now())


@asynccontextmanager
async def _webhook(on_alert: Callable[[str], object]) -> AsyncIterator[str]:
    """A real destination for the saved searches."""

    async def receive(request: web.Request) -> web.Response:
        on_alert((await request.json())["text"])
        return web.Response(status=204)

    app = web.Application()
    app.router.add_post("/alerts", receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/alerts"
    finally:
        await runner.cleanup()
