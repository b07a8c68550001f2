import pytest

from tests.support.api import NO_LIMITS, open_site
from tests.support.routers import STOPS, Motis


@pytest.fixture
async def motis(clock):
    async with Motis(clock, STOPS) as server:
        yield server


@pytest.fixture
def installation(make_installation, clock, motis):
    routers = {"motis_url": motis.url, "motis_gap": 0, "contact": "me@example.com"}
    return make_installation(clock=clock, web=NO_LIMITS, commute=routers)


@pytest.fixture
async def site(installation):
    async with open_site(installation) as opened:
        yield opened
