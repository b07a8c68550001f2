"""The recurring work that nobody waits for."""

import asyncio
from datetime import timedelta

from doorstep.collect.collector import Collector
from doorstep.collect.geocoder import geocode_pending
from doorstep.jobs.clock import settled_time
from doorstep.jobs.prune import prune
from doorstep.stage import Stage, recurring_stage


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

    stages = [recurring_stage(installation, "prune", tidy)]
    return (
        [*stages, recurring_stage(installation, "geocode", geocode)]
        if installation.settings.geocoder.service
        else stages
    )
