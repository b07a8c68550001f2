import asyncio

import pytest

from doorstep.net import Disallowed, Unreachable
from tests.support.marks import sqlite_only
from tests.support.server import Reply, redirect
from tests.support.transport import local_transport

pytestmark = sqlite_only

RULES = """\ufeffUser-agent: *\r
Disallow: /private\r
Allow: /private/open\r
Disallow: /*?sort=\r
Disallow: /*.pdf$\r
Disallow: /töölö\r
"""


async def test_wildcards_and_the_longest_match(client, server):
    server.on("/robots.txt", RULES)
    forbidden = [
        "/private/1",
        "/rent?sort=price",
        "/a/b.pdf",
        "/t%C3%B6%C3%B6l%C3%B6",
        "/a/../private",
        "/%70rivate",
    ]
    allowed = ["/private/open/1", "/rent?page=2", "/b.pdf?x"]
    for path in forbidden:
        with pytest.raises(Disallowed):
            await client.get(server.url + path)
    for path in allowed:
        await client.get(server.url + path)
    assert server.paths == allowed


async def test_rules_for_doorstep_hold_under_any_user_agent(connect, server):
    server.on("/robots.txt", "User-agent: *\nAllow: /\n\nUser-agent: doorstep\nDisallow: /")
    with pytest.raises(Disallowed):
        await (await connect(user_agents=["Mozilla/5.0"])).get(server.url)


async def test_each_hop_obeys_its_own_hosts_rules(connect, server):
    client = await connect(transport=local_transport({"a.example": server.url, "b.example": server.url}))
    server.on("b.example/robots.txt", redirect("/rules"))
    server.on("/rules", "User-agent: *\nDisallow: /")
    server.on("a.example/", redirect("https://b.example/home"))
    with pytest.raises(Disallowed, match=r"b\.example"):
        await client.get("https://a.example/")
    assert "/home" not in server.paths


@pytest.mark.parametrize(
    "reply", [Reply(RULES, 404), Reply(RULES, 403), redirect("/robots.txt"), b"\xff\0<html>"]
)
async def test_without_rules_everything_is_allowed(client, server, reply):
    server.on("/robots.txt", reply)
    assert (await client.get(server.on("/private", "ok"))).status == 200


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_nothing_is_fetched_while_robots_txt_fails(connect, server, status):
    client = await connect(retries=0)
    server.on("/robots.txt", Reply(status=status), "")
    with pytest.raises(Unreachable, match=f"{status} for its robots"):
        await client.get(server.url)
    assert server.paths == []
    await client.get(server.url)
    assert server.paths == ["/"]


async def test_it_is_read_once_a_day_and_the_old_copy_outlasts_an_outage(connect, server, clock):
    client = await connect(retries=0)
    server.on("/robots.txt", "", RULES, Reply(status=503))
    await asyncio.gather(*(client.get(f"{server.url}/private") for _ in range(5)))
    for _ in range(2):
        clock.advance(hours=24)
        with pytest.raises(Disallowed):
            await client.get(f"{server.url}/private")
    assert len(server.received) - len(server.paths) == 3


async def test_the_first_500_kib_of_a_huge_file_count(client, server):
    padding = "# padding\n" * 51_000
    server.on("/robots.txt", f"User-agent: *\n{padding}Disallow: /private\n{padding}")
    with pytest.raises(Disallowed):
        await client.get(f"{server.url}/private")


async def test_a_crawl_delay_too_long_to_wait_for_is_refused_at_once(client, server):
    server.on("/robots.txt", "User-agent: *\nCrawl-delay: 86400")
    with pytest.raises(Disallowed, match="86400 seconds"):
        await client.get(server.url)
