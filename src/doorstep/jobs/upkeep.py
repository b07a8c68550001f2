"""The recurring work that nobody waits for."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta

from doorstep.collect.geocode import geocode_pending
from doorstep.collect.landing import Collector
from doorstep.jobs.clock import settled_time
from doorstep.jobs.pruning import prune
from doorstep.jobs.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.home import Home


def upkeep_stages(collector: Collector) -> list[Stage]:
    home = collector.home

    async def geocode() -> timedelta:
        await geocode_pending(home, collector.client)
        return timedelta(minutes=1)

    async def tidy() -> timedelta:
        await asyncio.to_thread(prune, home, as_of=await home.reading(settled_time, home.now()))
        return timedelta(hours=22)

    stages = [_recurring(home, "prune", tidy)]
    return [*stages, _recurring(home, "geocode", geocode)] if home.settings.geocoder.service else stages


def market_stages(home: Home) -> list[Stage]:
    """For a server, whose pages show these figures. A command works them out when it is asked."""
    from doorstep.market import update_market
    from doorstep.market.valuation import refresh_estimates

    async def market() -> timedelta:
        await asyncio.to_thread(update_market, home)
        return timedelta(minutes=10)

    async def estimates() -> timedelta:
        # A thread can't be cancelled, so each turn is short.
        done = await asyncio.to_thread(refresh_estimates, home, on_market_only=True, limit=2000, seconds=1)
        return timedelta(seconds=5) if done else timedelta(minutes=3)

    return [_recurring(home, "market", market), _recurring(home, "estimates", estimates)]


def _recurring(home: Home, kind: str, job: Callable[[], Awaitable[timedelta]]) -> Stage:
    """`job` returns how long to wait before its next turn."""

    async def prepare(held: work.Claim) -> Commit:
        wait = await job()
        return lambda connection: home.now() + wait

    return Stage(kind, prepare, recurring=True)
