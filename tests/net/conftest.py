from contextlib import AsyncExitStack

import pytest

from doorstep.net import open_client


@pytest.fixture
async def connect(make_installation, clock, server):
    """`await connect(retries=0)` opens a client that trusts `server`, with these network settings."""
    async with AsyncExitStack() as opened:

        async def make(*, transport=None, sources=None, **network):
            installation = make_installation(
                clock=clock, network={"delay": 0} | network, sources=sources or {}
            )
            return await opened.enter_async_context(
                open_client(installation, trusted=[server.url], transport=transport)
            )

        yield make


@pytest.fixture
async def client(connect):
    return await connect()
