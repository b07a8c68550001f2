import asyncio

from doorstep.collect.feeds import find_feeds
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.sites import lists_behind
from doorstep.jobs.watch import Watch, watch_searches
from doorstep.search.filters import Filters
from doorstep.store.schema.collect import feeds
from tests.support.agency import publish
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import QUICK
from tests.support.server import Reply, Server, server_in_thread
from tests.support.waiting import eventually

pytestmark = sqlite_only

HOME = '<nav><a href="/landlords">Landlords</a> <a href="/to-let">To let</a></nav>'


def test_sources_add_takes_a_home_page_and_says_why_another_has_no_list(doorstep, installation):
    with server_in_thread() as server, server_in_thread() as closed:
        url = publish(server, range(3))
        assert f"{url} every 15m" in doorstep("sources", "add", server.on("/", HOME)).stdout
        refused = doorstep("sources", "add", closed.on("/", Reply("Forbidden", 403)), status=1)
    assert "turns automatic visitors away" in refused.stderr
    assert [(feed.url, feed.trusted) for feed in rows(installation, feeds)] == [(url, True)]


async def test_watch_takes_a_home_page_and_goes_on_when_that_is_down(make_installation, server):
    installation, url, shown = make_installation(**QUICK), publish(server, range(3)), []
    wanted = Watch(urls=[server.on("/", HOME)], filters=Filters(transaction="rent"), details=False)
    async with open_collector(installation) as collector:
        watching = asyncio.create_task(watch_searches(collector, wanted, shown.append))
        await eventually(lambda: len(shown) == 3)
        watching.cancel()
        await asyncio.gather(watching, return_exceptions=True)
        server.on("/", Reply(status=404))
        assert [feed.url for feed in await lists_behind(collector, wanted.urls, "rent", None)] == [url]


async def test_a_search_of_the_users_own_is_never_replaced(make_installation, server):
    urls = [server.on("/find?max=900", HOME), server.on("/ely", HOME + "<script></script>")]
    publish(server, range(3))
    installation = make_installation(network={"chromium": "/no/such/chromium"})
    async with open_collector(installation, delay=0) as collector:
        assert await lists_behind(collector, urls, None, None) == urls
    assert server.paths == ["/ely"]


async def test_a_host_that_a_page_names_gains_no_trust(make_installation, server):
    async with Server() as other:
        installation = make_installation(network={"delay": 0, "allow_private": [f"127.0.0.1:{other.port}"]})
        url = publish(other, range(3))
        async with open_collector(installation) as collector:
            await lists_behind(collector, [server.on("/", f'<iframe src="{url}"></iframe>')], None, None)
    assert [(feed.url, feed.trusted) for feed in await installation.reading(find_feeds)] == [(url, False)]
