from contextlib import AsyncExitStack

import pytest

from tests.support.api import NO_LIMITS, open_site


@pytest.fixture
async def make_site(make_installation, clock):
    async with AsyncExitStack() as opened:

        async def make(web=None, **sections):
            installation = make_installation(clock=clock, web=NO_LIMITS | (web or {}), **sections)
            return await opened.enter_async_context(open_site(installation))

        yield make


@pytest.fixture
async def site(make_site):
    return await make_site()
