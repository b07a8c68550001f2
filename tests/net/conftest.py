from contextlib import AsyncExitStack

import pytest

from doorstep.net import open_client
from tests.support.server import Server


@pytest.fixture
async def server():
    async with Server() as running:
        yield running


@pytest.fixture
async def connect(make_home, clock, server):
    """`await connect(retries=0)` opens a client that trusts `server`, with these network settings."""
    async with AsyncExitStack() as opened:

        async def make(*, transport=None, sources=None, **network):
            home = make_home(clock=clock, network={"delay": 0} | network, sources=sources or {})
            return await opened.enter_async_context(
                open_client(home, trusted=[server.url], transport=transport)
            )

        yield make


@pytest.fixture
async def client(connect):
    return await connect()
