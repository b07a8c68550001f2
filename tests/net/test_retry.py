from datetime import UTC, datetime, timedelta
from time import monotonic

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.net import Paused, Response
from doorstep.net.retry import retry_after
from tests.support.marks import sqlite_only
from tests.support.server import Reply

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def asked(value, **headers):
    return retry_after(Response(url="", status=429, headers={"Retry-After": value} | headers), NOON)


def test_retry_after_is_seconds_or_a_date_on_the_servers_clock():
    assert [asked(text) for text in ("120", " 1.5 ", "-5", "soon", "", "²", "nan")] == [
        120,
        1.5,
        0,
        0,
        0,
        0,
        0,
    ]
    assert asked("Mon, 02 Mar 2026 12:01:00 GMT") == asked("Mon Mar  2 12:01:00 2026") == 60
    assert asked("Mon, 02 Mar 2026 11:00:00 GMT") == 0
    assert asked("Mon, 02 Mar 2026 11:00:00 GMT", Date="Mon, 02 Mar 2026 10:59:30 GMT") == 30


@given(st.text() | st.from_regex(r"Mon, \d{1,3} Mar \d{1,12} \d\d:\d\d:\d\d [+-]\d{1,12}", fullmatch=True))
def test_any_retry_after_is_a_wait(text):
    assert asked(text) >= 0


@sqlite_only
async def test_overload_is_retried_a_bounded_number_of_times(client, server):
    recovers = server.on("/recovers", Reply(status=429), Reply(status=502), "ok")
    urls = [recovers, server.on("/down", Reply(status=503)), server.on("/blocked", Reply(status=403))]
    assert [(await client.get(url)).status for url in urls] == [200, 503, 403]
    assert server.paths == ["/recovers"] * 3 + ["/down"] * 3 + ["/blocked"]


async def test_a_short_retry_after_is_waited_out_by_every_client(connect, server):
    first, second = await connect(retries=0), await connect()
    before = monotonic()
    await first.get(server.on("/busy", Reply(status=429, headers={"Retry-After": "1"})))
    await second.get(server.url)
    assert monotonic() - before >= 1  # a least wait, which a slow machine only makes truer


async def test_a_long_retry_after_pauses_the_host_for_every_client(connect, server, clock):
    url = server.on("/", Reply(status=429, headers={"Retry-After": "600"}), "ok")
    clients = [await connect(), await connect()]
    for client in clients * 2:
        with pytest.raises(Paused) as caught:
            await client.get(url)
        assert caught.value.until == clock() + timedelta(minutes=10)
    assert server.paths == ["/"]
    clock.advance(minutes=10)
    assert (await clients[1].get(url)).body == b"ok"


async def test_a_pause_outlives_its_client_and_is_never_shortened(connect, server, clock):
    for seconds in (10**20, 60):
        client = await connect()
        client.pause(server.url, seconds)
        await client.aclose()
    with pytest.raises(Paused) as caught:
        await (await connect()).get(server.url)
    assert caught.value.until == clock() + timedelta(days=1)
    assert server.received == []
