"""The recurring work that nobody waits for."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta

from doorstep.collect.collector import Collector
from doorstep.collect.geocoder import geocode_pending
from doorstep.installation import Installation
from doorstep.jobs.clock import settled_time
from doorstep.jobs.prune import prune
from doorstep.stage import Commit, Stage
from doorstep.store import work


def upkeep_stages(collector: Collector) -> list[Stage]:
    installation = collector.installation

    async def geocode() -> timedelta:
        await geocode_pending(installation, collector.client)
        return timedelta(minutes=1)

    async def tidy() -> timedelta:
        await asyncio.to_thread(
            prune, installation, as_of=await installation.reading(settled_time, installation.now())
        )
        return timedelta(hours=22)

    stages = [_recurring(installation, "prune", tidy)]
    return (
        [*stages, _recurring(installation, "geocode", geocode)]
        if installation.settings.geocoder.service
        else stages
    )


def market_stages(installation: Installation) -> list[Stage]:
    """For a server, whose pages show these figures. A command works them out when it is asked."""
    from doorstep.market import update_market
    from doorstep.market.valuation import refresh_estimates

    async def market() -> timedelta:
        await asyncio.to_thread(update_market, installation)
        return timedelta(minutes=10)

    async def estimates() -> timedelta:
        # A thread can't be cancelled, so each turn is short.
        done = await asyncio.to_thread(
            refresh_estimates, installation, on_market_only=True, limit=2000, seconds=1
        )
        return timedelta(seconds=5) if done else timedelta(minutes=3)

    return [_recurring(installation, "market", market), _recurring(installation, "estimates", estimates)]


def _recurring(installation: Installation, kind: str, job: Callable[[], Awaitable[timedelta]]) -> Stage:
    """`job` returns how long to wait before its next turn."""

    async def prepare(held: work.Claim) -> Commit:
        wait = await job()
        return lambda connection: installation.now() + wait

    return Stage(kind, prepare, recurring=True)
