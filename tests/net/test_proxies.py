"""The local server plays the proxy. Requests through a real one are tested with the tunnel."""

import pytest

from doorstep.model import UsageError
from doorstep.net import Refused, Transport
from doorstep.net.proxies import Proxies
from doorstep.net.urls import read_url
from doorstep.settings import Settings
from tests.support.marks import sqlite_only
from tests.support.server import Server
from tests.support.transport import SEEMS_PUBLIC


def chosen(url, source=None, **sections):
    proxy = Proxies(Settings(**sections)).for_portal(read_url(url), source)
    return proxy and proxy.host


def test_a_sources_proxy_comes_before_the_setting_and_that_before_the_environment(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "environment:3128")
    sections = {"network": {"proxy": "http://setting:1"}, "sources": {"own": {"proxy": "http://source:1"}}}
    assert chosen("https://a.example", "own", **sections) == "source"
    assert chosen("https://a.example", "other", **sections) == "setting"
    assert chosen("https://a.example") == "environment"
    assert chosen("http://a.example") is None
    assert (
        Proxies(Settings(**sections)).from_environment(read_url("https://api.example")).host == "environment"
    )


def test_no_proxy_and_local_addresses_go_direct(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://environment:3128")
    monkeypatch.setenv("NO_PROXY", "direct.example, .also.example")
    direct = ["direct.example", "www.also.example", "127.0.0.1:8000", "localhost", "192.168.1.5"]
    assert [chosen(f"http://{host}") for host in direct] == [None] * 5
    assert chosen("http://indirect.example") == "environment"


@pytest.mark.parametrize(
    "proxy", ["socks5://me:hunter2@a:1", "http://me:12/hunter2@a:1", "http://me:hunter2@:x"]
)
def test_a_proxy_that_cannot_be_used_is_named_but_not_quoted(proxy):
    with pytest.raises(UsageError, match=r"network\.proxy") as caught:
        chosen("https://a.example", network={"proxy": proxy})
    assert "hunter2" not in str(caught.value)


@sqlite_only
async def test_the_guard_comes_before_the_proxy(connect, server):
    async def resolve(host, port):
        return [SEEMS_PUBLIC if host == "portal.example" else "127.0.0.1"]

    async with Server() as proxy:
        sources = {"p": {"proxy": proxy.url.replace("//", "//me:p%40ss@")}}
        client = await connect(sources=sources, transport=Transport(resolve=resolve))
        for host in ("intranet.example", "127.0.0.1"):
            with pytest.raises(Refused):
                await client.get(f"http://{host}:{proxy.port}/", source="p")
        assert proxy.received == []

        await client.get("http://portal.example/rent", source="p")
        last = proxy.received[-1]
        assert (last.host, last.headers["Proxy-Authorization"]) == ("portal.example", "Basic bWU6cEBzcw==")
