import pytest

from tests.support.portal import QUICK
from tests.support.server import Server


@pytest.fixture
async def server():
    async with Server() as started:
        yield started


@pytest.fixture
def home(make_home, clock):
    return make_home(clock=clock, **QUICK)
