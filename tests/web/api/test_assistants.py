"""The SDK's own client uses every tool, over both transports, and gets what the API gives."""

import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from doorstep.market import update_market
from doorstep.search.filters import FILTERS
from doorstep.web.api import market
from tests.support.api import ORIGIN, answer, open_site, refusal
from tests.support.browsing import served
from tests.support.command import Command
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.needs import SCRIPTS

pytestmark = sqlite_only

WHERE = {"city": "Amsterdam", "country": "NL", "property_type": "apartment"}
TERMS = {"transaction": "rent", "currency": "EUR", "price_period": "month"}
HOME = {"property_id": 21}
# Each tool's arguments, and its route.
CALLS = {
    "search_properties": ({"max_price": 1100, "places": ["Amsterdam"], "limit": 3}, "/properties"),
    "count_properties": ({"max_price": 1100}, "/properties/count"),
    "get_property": (HOME, "/properties/21"),
    "get_property_history": (HOME, "/properties/21/history"),
    "value_stored_property": (HOME, "/properties/21/valuation"),
    "value_described_property": (WHERE | {"transaction": "rent", "area_m2": 60}, "/valuation"),
    **{route.name: ({"place": "NL"}, route.path) for route in market.router.routes},
    "market_index": (TERMS | {"place": "Amsterdam"}, "/market/index"),
}


@pytest.fixture
async def stocked(make_installation):
    """On the real clock, which the command reads too."""
    installation = make_installation()
    homes = (
        make_listing(n, 1000 + 25 * n, area_m2=40 + n, address=f"Laan {n + 1}", **WHERE) for n in range(41)
    )
    store(installation, *homes)
    update_market(installation)
    async with open_site(installation) as site:
        yield site


@asynccontextmanager
async def over_http(client, url=ORIGIN, **options):
    async with Client(streamable_http_client(f"{url}/mcp", http_client=client), **options) as assistant:
        yield assistant


def over_stdio(installation, **variables):
    environment = Command(installation.folder).environment | variables
    return Client(StdioServerParameters(command=str(SCRIPTS / "doorstep"), args=["mcp"], env=environment))


async def use_every_tool(assistant, api):
    tools = {tool.name: tool for tool in (await assistant.list_tools()).tools}
    assert tools.keys() == CALLS.keys()
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert tools["search_properties"].input_schema["properties"].keys() > FILTERS.keys()
    got = {}
    for name, (arguments, path) in CALLS.items():
        result = await assistant.call_tool(name, arguments)
        assert not result.is_error, result.content
        query = {} if arguments is HOME else arguments
        expected = answer(
            await (api.post(path, json=query) if path == "/valuation" else api.get(path, params=query))
        )
        got[name] = result.structured_content
        assert got[name] == ({"items": expected} if isinstance(expected, list) else expected), name
    assert got["count_properties"] == {"sure": 5, "possible": 0}
    assert got["market_series"]["items"][-1]["median"] == 1500
    assert 1400 < got["value_described_property"]["estimate"] < 1600


async def test_every_tool_over_stdio_as_the_operator(stocked):
    async with over_stdio(stocked.installation) as assistant:
        await use_every_tool(assistant, stocked.person())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_over_http(stocked, mode):
    key = stocked.key(stocked.person(), "read")
    async with over_http(key, mode=mode) as assistant:
        await use_every_tool(assistant, key)


async def test_the_real_server_answers(stocked):
    key = stocked.key(stocked.person(), "read")
    with served(stocked.installation) as url:
        async with (
            httpx2.AsyncClient(headers=key.headers, trust_env=False) as client,
            over_http(client, url) as assistant,
        ):
            assert (await assistant.call_tool("count_properties", {})).structured_content["sure"] == 41


async def test_a_bad_call_is_told_its_cause(site):
    async with over_http(site.person()) as assistant:
        for name, arguments, cause in [
            ("search_properties", {"max_prize": 1}, "max_prize"),
            ("search_properties", {"q": "a\0b"}, "NUL"),
            ("get_property", {"property_id": 7}, "7"),
            ("get_property", {"property_id": 10**30}, "property_id"),
            ("market_series", {"place": "Nowhere"}, "Nowhere"),
            ("delete_property", {}, "search_properties"),
        ]:
            result = await assistant.call_tool(name, arguments)
            assert result.is_error
            assert cause in result.content[0].text


async def test_http_needs_the_right_to_read_and_keeps_the_apis_limit(make_site):
    site = await make_site(web={"signed_in_limit": "2/minute"})
    ping, member = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, site.person()
    refusal(await site.anonymous.post(f"{ORIGIN}/mcp", json=ping), 401)
    assert "'read'" in refusal(await site.key(member, "write").post(f"{ORIGIN}/mcp", json=ping), 403)
    key = site.key(member, "read")
    assert answer(await key.post(f"{ORIGIN}/mcp", json=ping))["result"] == {}
    refusal(await key.post(f"{ORIGIN}/mcp", json=ping), 429)


async def test_stdio_with_a_key_reads_as_its_owner_until_it_is_revoked(stocked):
    ada = stocked.person()
    key = stocked.key(ada, "read").made
    async with over_stdio(stocked.installation, DOORSTEP_API_KEY=key.secret) as assistant:
        assert (await assistant.call_tool("count_properties", {})).structured_content["sure"] == 41
        answer(await ada.delete(f"/keys/{key.key.id}"), 204)
        assert "revoked" in (await assistant.call_tool("count_properties", {})).content[0].text


async def test_without_the_extra_the_answer_names_it(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "'assistants' extra" in refusal(await site.person().post(f"{ORIGIN}/mcp", json={}), 424)
