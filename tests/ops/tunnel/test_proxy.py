"""The internet here is two loopback servers: the proxy's look-ups and dialling are the test's."""

import asyncio
import socket
import ssl
from base64 import b64encode
from types import SimpleNamespace

import pytest
import trustme

from doorstep.model import UsageError
from doorstep.net import Refused, Transport, Unreachable, open_client
from doorstep.ops.tunnel import proxy as proxy_module
from doorstep.ops.tunnel.proxy import Portals, Proxy
from doorstep.store.schema.collect import feeds, sources
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.server import Server
from tests.support.transport import SEEMS_PUBLIC

pytestmark = sqlite_only


async def resolve(host, port):
    if host == "lost.example":
        raise socket.gaierror(socket.EAI_NONAME, "unknown")
    return ["127.0.0.1" if host == "router.example" else SEEMS_PUBLIC]


def add_feed(installation, url):
    with installation.db.write() as connection:
        added = connection.execute(
            sources.insert().values(name=url, kind="portal", created_at=installation.now())
        )
        row = {"url": url, "trusted": True, "details": True, "created_at": installation.now()}
        connection.execute(feeds.insert().values(source_id=added.inserted_primary_key[0], **row))


@pytest.fixture
async def tunnel(installation):
    authority, serving, dialled = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    authority.issue_cert("portal.example").configure_cert(serving)
    add_feed(installation, "https://www.portal.example/rent?max=1800")
    async with Server() as plain, Server(tls=serving) as secure:
        plain.on("*", "plain")
        secure.on("/rent", b"secure" * 100_000)

        async def dial(address, port):
            dialled.append(address)
            return await asyncio.open_connection("127.0.0.1", {80: plain.port, 443: secure.port}[port])

        named = ["router.example", "lost.example", "127.0.0.1"]
        proxy = Proxy(Portals(installation, named), resolve=resolve, dial=dial)
        async with proxy.listening(0) as port:
            yield SimpleNamespace(
                url=proxy.url(f"127.0.0.1:{port}"),
                port=port,
                password=proxy.password,
                plain=plain,
                dialled=dialled,
                authority=authority,
            )


async def ask(tunnel, request, password=None):
    """Sends a raw request, with the password after its first line, and returns the answer's status."""
    credentials = b64encode(f"doorstep:{password or tunnel.password}".encode()).decode()
    reader, writer = await asyncio.open_connection("127.0.0.1", tunnel.port)
    first_line, _, rest = request.partition("\r\n")
    writer.write(f"{first_line}\r\nProxy-Authorization: Basic {credentials}\r\n{rest}\r\n".encode())
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status


def client_of(tunnel, make_installation, **sections):
    trusting = ssl.create_default_context()
    tunnel.authority.configure_trust(trusting)

    async def only_the_proxy(request, send):
        if request.proxy is None:
            raise Refused("It would have gone direct.")
        return await send(request)

    transport = Transport(resolve=resolve, tls=trusting, middlewares=(only_the_proxy,))
    return open_client(make_installation(**sections), delay=0, transport=transport)


async def test_curl_gets_through_by_http_and_by_connect(tunnel):
    with tunnel.authority.cert_pem.tempfile() as certificate:
        curl = await asyncio.create_subprocess_exec(
            *(program("curl"), "-q", "--silent", "--proxy", tunnel.url, "--cacert", certificate),
            *("http://portal.example/a?b=%2C", "http://www.portal.example/c", "https://portal.example/rent"),
            stdout=asyncio.subprocess.PIPE,
        )
        assert (await curl.communicate())[0] == b"plainplain" + b"secure" * 100_000
    assert tunnel.plain.paths == ["/a?b=%2C", "/c"]
    assert not any("Proxy-Authorization" in request.headers for request in tunnel.plain.received)
    assert set(tunnel.dialled) == {SEEMS_PUBLIC}


@pytest.mark.parametrize("given_in", ["environment", "network", "source"])
async def test_doorstep_gets_through(tunnel, make_installation, monkeypatch, given_in):
    sections = {
        "network": {"network": {"proxy": tunnel.url}},
        "source": {"sources": {"p": {"proxy": tunnel.url}}},
    }
    if given_in == "environment":
        monkeypatch.setenv("HTTP_PROXY", tunnel.url)
        monkeypatch.setenv("https_proxy", tunnel.url)
    async with client_of(tunnel, make_installation, **sections.get(given_in, {})) as client:
        assert (await client.get("http://portal.example/", source="p")).body == b"plain"
        assert (await client.get("https://portal.example/rent", source="p")).body.startswith(b"secure")


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_the_proxys_refusal_is_not_taken_for_the_portals_answer(tunnel, make_installation, scheme):
    stale = tunnel.url.replace(tunnel.password, "0ld-password")
    async with client_of(
        tunnel, make_installation, network={"proxy": tunnel.url}, sources={"p": {"proxy": stale}}
    ) as client:
        with pytest.raises(Unreachable, match="proxy answered 403"):
            await client.get(f"{scheme}://other.example/")
        with pytest.raises(Unreachable, match="proxy answered 407") as caught:
            await client.get(f"{scheme}://portal.example/", source="p")
        assert "0ld-password" not in str(caught.value)


async def test_it_is_never_an_open_proxy(tunnel):
    assert await ask(tunnel, "CONNECT portal.example:443 HTTP/1.1", password="guéss") == 407
    assert await ask(tunnel, "GET http://portal.example/ HTTP/1.1", password="guess") == 407
    statuses = {
        "CONNECT other.example:443": 403,
        "CONNECT portal.example.other.example:443": 403,
        "CONNECT intranet.portal.example:443": 403,
        "CONNECT portal.example:22": 403,
        "CONNECT router.example:80": 403,
        "CONNECT 0x7f.1:80": 403,
        "CONNECT lost.example:443": 502,
        "CONNECT portal.example@other.example:443": 400,
        "GET http://portal.example@other.example/": 403,
        "GET http://portal.example:8080/": 403,
        "GET http://router.example/": 403,
        "GET ftp://portal.example/": 400,
        "GET /": 400,
    }
    assert {line: await ask(tunnel, f"{line} HTTP/1.1") for line in statuses} == statuses
    assert tunnel.dialled == []


async def test_only_the_request_that_was_checked_is_passed_on(tunnel):
    post = "POST http://portal.example/one HTTP/1.1\r\nHost: other.example\r\n"
    smuggled = "GET /two HTTP/1.1\r\nHost: other.example\r\n"
    assert await ask(tunnel, f"{post}Content-Length: 2\r\n\r\nhi{smuggled}") == 200
    assert await ask(tunnel, f"{post}Transfer-Encoding: chunked\r\n") == 411
    assert await ask(tunnel, f"{post}X: a\nHost: other.example\r\n") == 400
    assert await ask(tunnel, f"{post}Content-Length: 2000000\r\n") == 413
    assert [(each.host, each.path, each.body) for each in tunnel.plain.received] == [
        ("portal.example", "/one", b"hi")
    ]


async def test_a_feed_added_later_is_carried(installation, monkeypatch):
    monkeypatch.setattr(proxy_module, "FRESH_SECONDS", 0)
    portals = Portals(installation, ["https://WWW.Photos.example/a.jpg"])
    assert await portals.hosts() == {"photos.example"}
    add_feed(installation, "https://new.example/rent")
    assert await portals.include("www.new.example")


@pytest.mark.parametrize("host", ["*.example.com", "a.example,b.example", "a.example:8080", ""])
def test_allow_takes_one_host(installation, host):
    with pytest.raises(UsageError, match="one host"):
        Portals(installation, [host])
