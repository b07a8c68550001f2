"""No test here connects to anything but its own loopback server: names are resolved by the test."""

import socket
from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.net import Refused, Transport, Unreachable
from doorstep.net.guard import is_public, public_addresses
from doorstep.net.urls import endpoint, read_url
from tests.support.marks import sqlite_only
from tests.support.server import Server, redirect

PRIVATE = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192
    198.18.0.1 168.63.129.16 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fd00:ec2::254
    fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:7f00:1:: 2001::1 2001:db8::1
"""


def resolving(**names):
    async def resolve(host, port):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return names[host]

    return resolve


def test_only_public_addresses_are_public():
    assert [address for address in PRIVATE.split() if is_public(ip_address(address))] == []
    public = ["1.2.3.4", "172.32.0.1", "2a00:1450::1", "::ffff:1.2.3.4", "64:ff9b::1.2.3.4"]
    assert all(is_public(ip_address(address)) for address in public)


@given(st.ip_addresses(v=4))
def test_an_address_is_the_same_in_every_spelling(address):
    a, b, c, d = address.packed
    spellings = [
        int(address),
        hex(int(address)),
        f"0{a:o}.0x{b:x}.{c}.{d}",
        f"{a}.{b}.{c << 8 | d}",
        f"{address}.",
    ]
    assert {IPv4Address(read_url(f"http://{host}/").host) for host in spellings} == {address}
    for carrier in (f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{a << 8 | b:x}:{c << 8 | d:x}::1"):
        assert is_public(ip_address(carrier)) == is_public(address)


@given(st.sampled_from(["", "http://", "https://a.example", "http://[", "http://u:p@"]), st.text())
def test_any_text_is_a_sendable_url_or_is_refused(start, rest):
    try:
        url = read_url(start + rest)
    except Refused:
        return
    assert str(url).isascii()
    assert " " not in str(url)
    assert endpoint(read_url(str(url))) == endpoint(url)


def test_escapes_are_kept_and_what_lacks_them_gets_them():
    url = read_url(" https://Bücher.example:443/a%2Cb/é?q=a%2Cb&w=De Pijp&x[]=1#top\n")
    assert str(url) == "https://xn--bcher-kva.example/a%2Cb/%C3%A9?q=a%2Cb&w=De%20Pijp&x[]=1"
    assert read_url("http://a.example/open/../shut%20in/%C3%A9").raw_path == "/shut%20in/%C3%A9"


async def test_one_private_answer_among_public_ones_is_refused():
    with pytest.raises(Refused):
        await public_addresses("mixed", 80, resolving(mixed=["1.2.3.4", "10.0.0.1"]))


@sqlite_only
async def test_loopback_is_refused_however_it_is_named(connect):
    client = await connect(
        transport=Transport(resolve=resolving(inside=["127.0.0.1"], localhost=["127.0.0.1"]))
    )
    hosts = [
        "127.0.0.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "127.1",
        "１２７。０。０。１",
        "[::ffff:127.0.0.1]",
    ]
    async with Server() as private:
        for host in [*hosts, "inside", "localhost", "LOCALHOST.", "portal.example@127.0.0.1"]:
            with pytest.raises(Refused, match="private address"):
                await client.get(f"http://{host}:{private.port}/")
            with pytest.raises(Refused, match="private address"):
                await client.send("POST", f"http://{host}:{private.port}/", trusted=False)
        assert private.received == []


@sqlite_only
async def test_trust_covers_one_host_and_port_and_not_where_it_redirects(client, server):
    async with Server() as private:
        url = server.on("/", redirect(private.on("/admin", "secret")))
        with pytest.raises(Refused):
            await client.get(url)
        assert private.received == []
        client.trust(private.url)
        assert (await client.get(url)).body == b"secret"


@sqlite_only
async def test_a_members_webhook_gets_no_exemption_and_no_exempt_connection(connect, server):
    transport = Transport(resolve=resolving(nas=["127.0.0.1"]))
    client = await connect(allow_private=[f"nas:{server.port}"], transport=transport)
    server.on("/", "ok")
    for url in (f"http://nas:{server.port}/", server.url):
        assert (await client.get(url)).status == 200
        assert (await client.send("POST", url, trusted=True)).status == 200
        with pytest.raises(Refused):
            await client.send("POST", url, trusted=False)
    assert len(server.paths) == 4


@sqlite_only
async def test_the_address_that_was_checked_is_the_one_connected_to(connect, server, monkeypatch):
    """A name that turns private on a second look-up gains nothing, as there is none."""
    answers, dialled = iter([["1.2.3.4"], ["127.0.0.1"]]), []

    async def rebinding(host, port):
        return next(answers)

    async def dial(addr_infos, **_):
        dialled.extend(info[4][0] for info in addr_infos)
        raise ConnectionRefusedError

    monkeypatch.setattr("aiohappyeyeballs.start_connection", dial)
    client = await connect(transport=Transport(resolve=rebinding))
    with pytest.raises(Unreachable):
        await client.send("GET", f"http://rebind.example:{server.port}/", trusted=False)
    assert dialled == ["1.2.3.4"]


@sqlite_only
async def test_only_http_is_fetched(client, server):
    for url in ("file:///etc/hostname", "ftp://a.example/", "javascript:1", "http://[", "http://a..b/"):
        with pytest.raises(Refused):
            await client.get(server.on("/", redirect(url)))
