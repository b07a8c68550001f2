import pytest

from tests.support.discord import Discord
from tests.support.smtp import MailServer
from tests.support.telegram import Telegram
from tests.support.webhooks import Receiver


@pytest.fixture
async def telegram(clock):
    async with Telegram(clock) as server:
        yield server


@pytest.fixture
async def discord(clock):
    async with Discord(clock) as server:
        yield server


@pytest.fixture
async def mail():
    async with MailServer() as server:
        yield server


@pytest.fixture
async def receiver():
    async with Receiver() as server:
        yield server


@pytest.fixture
def make_sender(make_installation, clock, telegram, discord):
    """A home whose services are the stand-ins."""
    services = {"telegram_url": telegram.url, "discord_url": discord.url}
    return lambda **settings: make_installation(clock=clock, alerts=services | settings)


@pytest.fixture
def sender(make_sender):
    return make_sender()
