from contextlib import AsyncExitStack

import pytest

from doorstep.bot.reader import bot_stages
from doorstep.hosted.stages import hosting_stages
from doorstep.jobs.pipeline import alert_stages
from doorstep.jobs.schedule import start_schedule
from tests.support.alerting import run_due
from tests.support.api import NO_LIMITS, open_site
from tests.support.openid import Provider
from tests.support.smtp import MailServer
from tests.support.stripe import Stripe
from tests.support.telegram import Telegram


@pytest.fixture
async def make_site(make_installation, clock):
    """Its `work()` does all that is due, the nightly job included."""
    async with AsyncExitStack() as opened:

        async def make(web=None, **sections):
            installation = make_installation(
                clock=clock, web=NO_LIMITS | {"session_length": "999d"} | (web or {}), **sections
            )
            site = await opened.enter_async_context(open_site(installation))
            stages = [*hosting_stages(site.collector), *bot_stages(site.collector)]
            await installation.writing(
                start_schedule, [stage for stage in stages if stage.recurring], installation.now()
            )
            site.work = lambda: run_due(installation, [*stages, *alert_stages(site.collector)])
            return site

        yield make


@pytest.fixture
async def stripe(clock):
    async with Stripe(clock) as server:
        yield server


@pytest.fixture
async def provider():
    async with Provider() as server:
        yield server


@pytest.fixture
async def telegram(clock):
    async with Telegram(clock) as server:
        yield server


@pytest.fixture
async def mail():
    async with MailServer() as server:
        yield server
