import asyncio
import gzip
import logging
import socket
import ssl
import traceback

import pytest
import trustme
from aiohttp import web

from doorstep.net import FetchError, Refused, TooLarge, Transport, Unreachable
from tests.support.marks import sqlite_only
from tests.support.server import Reply, Server, redirect
from tests.support.transport import local_transport

pytestmark = sqlite_only


async def hang(request):
    await asyncio.Event().wait()


def streaming(chunk, pause):
    async def stream(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause)

    return stream


async def test_redirects_are_followed_with_cookies_and_reported(client, server):
    start = server.on("/old", Reply(status=301, headers={"Location": "mid", "Set-Cookie": "seen=a/b"}))
    server.on("/mid", redirect("/new?q=De Pijp"))
    server.on("/new", Reply("gone", 410))

    response = await client.get(start)

    assert (response.status, response.body, response.url) == (410, b"gone", f"{server.url}/new?q=De%20Pijp")
    assert response.redirects == (start, f"{server.url}/mid")
    assert response.content_type == response.headers["content-type"] == "text/html; charset=utf-8"
    assert server.received[-1].headers["Cookie"] == "seen=a/b"


async def test_a_redirect_loop_is_refused(client, server):
    with pytest.raises(Refused, match="redirected more than 10"):
        await client.get(server.on("/loop", redirect("/loop")))
    assert len(server.paths) == 11


async def test_validators_go_to_their_own_url_only(client, server):
    date = "Mon, 02 Mar 2026 10:00:00 GMT"
    url = server.on(
        "/a", Reply("a", headers={"ETag": '"1"', "Last-Modified": date}), Reply(status=304), redirect("/")
    )
    first = await client.get(url)

    again = await client.get(url, etag=first.etag, last_modified=first.last_modified)
    sent = server.received[-1].headers
    assert (again.status, sent["If-None-Match"], sent["If-Modified-Since"]) == (304, '"1"', date)

    await client.get(url, etag=first.etag, last_modified=first.last_modified)
    assert server.paths[-1] == "/"
    assert not {"If-None-Match", "If-Modified-Since"} & set(server.received[-1].headers)


async def test_the_user_agent_is_honest_unless_the_operator_lists_some(connect, server):
    await (await connect()).get(server.url)
    assert server.received[-1].headers["User-Agent"].startswith("Doorstep/")
    rotating = await connect(user_agents=["A", "B"])
    for _ in range(3):
        await rotating.get(server.url)
    assert [request.headers["User-Agent"] for request in server.received[-4:]] == ["A", "B", "A", "B"]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"x" * 100_001),
        streaming(b"x" * 8192, 0),
        Reply(gzip.compress(bytes(20_000_000)), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["oversized", "endless", "compression bomb"],
)
async def test_a_body_is_capped(client, server, reply):
    with pytest.raises(TooLarge, match="100,000 bytes"):
        await client.get(server.on("/big", reply), max_bytes=100_000)
    assert len((await client.get(server.on("/fits", b"x" * 100_000), max_bytes=100_000)).body) == 100_000


@pytest.mark.parametrize("reply", [hang, streaming(b"x", 0.02)], ids=["silent", "dripping"])
async def test_time_is_capped(connect, server, reply):
    client = await connect(timeout=0.3, retries=0)
    with pytest.raises(Unreachable, match="in time") as caught:
        await client.get(server.on("/slow", reply))
    assert not caught.value.offline


async def test_a_body_that_breaks_off_is_fetched_again_and_never_returned(client, server):
    async def cut(request):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(request)
        await response.write(b"half")
        request.transport.close()
        return response

    assert (await client.get(server.on("/", cut, "whole"))).body == b"whole"


async def test_a_name_that_does_not_resolve_is_offline_but_a_closed_port_is_not(connect):
    async def resolve(host, port):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    client = await connect(transport=Transport(resolve=resolve), retries=0)
    with pytest.raises(Unreachable, match=r"Can't find portal\.example") as caught:
        await client.get("https://portal.example/")
    assert caught.value.offline
    with socket.socket() as closed, pytest.raises(Unreachable, match="refused") as caught:
        closed.bind(("127.0.0.1", 0))
        await client.send("GET", f"http://127.0.0.1:{closed.getsockname()[1]}", trusted=True)
    assert not caught.value.offline


async def test_tls_is_verified(connect):
    authority, serving, trusting = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(),
    )
    authority.issue_cert("right.example").configure_cert(serving)
    authority.configure_trust(trusting)

    async def resolve(host, port):
        return ["127.0.0.1"]

    async with Server(tls=serving) as server:
        right, wrong = (f"{name}.example:{server.port}" for name in ("right", "wrong"))
        server.on("/", "private")
        stranger = await connect(allow_private=[right], transport=Transport(resolve=resolve))
        friend = await connect(
            allow_private=[right, wrong], transport=Transport(resolve=resolve, tls=trusting)
        )
        for client, host in ((stranger, right), (friend, wrong)):
            with pytest.raises(Unreachable, match="certificate"):
                await client.get(f"https://{host}/")
        assert server.received == []
        assert (await friend.get(f"https://{right}/")).body == b"private"


async def test_send_is_one_bare_request(client, server):
    await client.get(server.on("/login", Reply(headers={"Set-Cookie": "a=b"})))
    server.received.clear()
    url = server.on("/hook", Reply(status=503), redirect("/elsewhere"))

    first = await client.send("POST", url, json={"text": "é"}, headers={"user-agent": "Bot"}, trusted=True)
    second = await client.send("PUT", url, data={"a": "b c"}, trusted=True)

    assert (first.status, second.status) == (503, 302)
    posted, put = server.received
    assert (posted.json, posted.headers.getall("User-Agent"), put.body) == ({"text": "é"}, ["Bot"], b"a=b+c")
    assert "Cookie" not in posted.headers


async def test_a_token_never_reaches_an_error_or_a_log(connect, server, caplog):
    caplog.set_level(logging.DEBUG, "doorstep")
    client, token = await connect(timeout=0.2, max_bytes=10, transport=local_transport({})), "s3" + "cret"
    attempts = [
        (server.on(f"/{token}/slow", hang), {}),
        (server.on(f"/{token}/big", "x" * 11), {}),
        (f"https://127.0.0.1:{server.port}/{token}", {}),
        (f"http://{token}:{token}@[/{token}", {}),
        (f"tgram://{token}", {}),
        (server.url, {"Authorization": f"{token}\r\nX: y"}),
    ]
    for url, headers in attempts:
        with pytest.raises(FetchError) as caught:
            await client.send("POST", url, headers=headers, trusted=True)
        assert token not in "".join(traceback.format_exception(caught.value))
    assert token not in repr(await client.send("GET", f"{server.url}/{token}", trusted=True))
    assert not any(token in record.getMessage() for record in caplog.records if "doorstep" in record.name)


async def test_the_test_transport_serves_mapped_hosts_and_no_others(connect, server):
    client = await connect(transport=local_transport({"www.portal.example": server.url}))
    server.on("www.portal.example/a", "mapped")
    response = await client.get("https://www.portal.example/a")
    assert (response.url, response.body) == ("https://www.portal.example/a", b"mapped")
    with pytest.raises(Refused, match="not mapped"):
        await client.get("https://other.example/a")
