"""Crawl to alert on three workers while things break, beside one calm process on SQLite."""

import asyncio
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import pairwise

import aiohttp

from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.server import keep_serving
from doorstep.settings import Settings
from doorstep.store.raw import RawStore
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import documents
from doorstep.store.schema.history import events, listings, properties
from tests.support.alerting import subscribe
from tests.support.cluster import logs, name_portals, read_now, settled, workers
from tests.support.listings import rows
from tests.support.server import Reply, Server
from tests.support.services import pooled
from tests.support.waiting import eventually

DELAY = 0.05
# One request at a time: a gap is then counted from the last reply, so no load can make it look short.
SETTINGS = """
network = {{delay = {delay}, concurrency = 1}}
schedule = {{lease = "3s", detail_wait = "5m"}}
matching = {{photos = 1}}
"""
STATED = ("title", "price", "currency", "bedrooms", "area_m2", "address", "place_key", "status")


class Outside:
    """What one installation sees: its own doors to the portals, and a receiver of its alerts."""

    def __init__(self):
        self.urls = {}
        self.arrivals = defaultdict(list)  # for each portal: when, and from which worker
        self.alert_ids = []
        self.mishaps = []  # (the start of a path, what happens while the next such request is in flight)

    @asynccontextmanager
    async def open(self, portals):
        async with AsyncExitStack() as stack:
            session = await stack.enter_async_context(aiohttp.ClientSession())
            for name, site in portals.sites.items():
                door = await stack.enter_async_context(Server())
                door.on("*", self._forwarder(session, site))
                self.urls[name] = door.url
            self.webhook = (await stack.enter_async_context(Server())).on("/alerts", self._take_alert)
            yield self

    def _forwarder(self, session, site):
        async def forward(request):
            self.arrivals[site.name].append((time.monotonic(), request.headers["User-Agent"]))
            await self._interfere(request)
            async with session.get(site.url + request.path_qs, headers={"Host": request.host}) as reply:
                return Reply(
                    await reply.read(), reply.status, {"Content-Type": reply.headers["Content-Type"]}
                )

        return forward

    async def _take_alert(self, request):
        self.alert_ids.append(request.headers["webhook-id"])
        await self._interfere(request)
        return Reply(status=204)

    async def _interfere(self, request):
        if self.mishaps and request.path_qs.startswith(self.mishaps[0][0]):
            await asyncio.to_thread(self.mishaps.pop(0)[1], request)


def install(folder, outside, delay):
    name_portals(folder, outside.urls)
    (folder / "doorstep.toml").write_text(SETTINGS.format(delay=delay))


def outcome(installation):
    """Listings, properties, events and alerts, free of ids and times, which no two runs share."""
    adverts = {row.id: row for row in rows(installation, listings)}
    name = {row.id: row.external_id for row in adverts.values()}
    members = defaultdict(frozenset)
    for row in adverts.values():
        members[row.property_id] |= {row.external_id}
    subjects = rows(installation, properties, properties.c.status != "merged")
    return {
        "listings": {
            name[n]: (row.description, *map(row._mapping.get, STATED)) for n, row in adverts.items()
        },
        "properties": {members[row.id]: (row.price, row.listing_count, row.status) for row in subjects},
        "events": Counter(
            (name[row.listing_id], row.kind, row.old_price, row.new_price, row.silent)
            for row in rows(installation, events)
        ),
        "alerts": Counter(
            (members[adverts[row.listing_id].property_id], row.kind, row.price, row.status)
            for row in rows(installation, deliveries)
        ),
    }


def move_the_market(portals):
    """Three new homes on two portals each, and two price cuts: five alerts."""
    alone = Counter(listing.property.id for listing in portals.listings(transaction="rent"))
    for listing in [one for one in portals.listings(transaction="rent") if alone[one.property.id] == 1][:2]:
        portals.reprice(listing, listing.price_at(portals.now()) - 200)
    names = list(portals.sites)
    for first, second in pairwise([*names, names[0]]):
        portals.add(second, same_property_as=portals.add(first))


@asynccontextmanager
async def calm_process(folder, outside):
    install(folder, outside, delay=0)
    with open_installation(folder) as installation:
        async with open_collector(installation) as collector:
            serving = asyncio.create_task(keep_serving(collector))
            try:
                yield installation
            finally:
                serving.cancel()
                await asyncio.wait([serving])


async def test_a_cluster_in_trouble_ends_up_where_one_calm_process_does(
    tmp_path, folder, postgres, database_url, redis, bucket
):
    def kill_the_asker(request):
        running[int(request.headers["User-Agent"])].kill()

    def flush_redis(_):
        redis.client.flushall()
        redis.client.client_kill_filter(_type="normal")

    def restart_postgres(_):
        postgres.stop()
        postgres.start()

    async def read_everywhere():
        read_now(calm, quiet.urls)
        read_now(cluster, stormy.urls)
        await eventually(lambda: not stormy.mishaps and settled(calm) and settled(cluster))

    async with (
        Simulator(size=50, page_size=5) as portals,
        Outside().open(portals) as quiet,
        Outside().open(portals) as stormy,
        calm_process(tmp_path / "calm", quiet) as calm,
    ):
        install(folder, stormy, DELAY)
        with (
            pooled(postgres, database_url) as url,
            open_installation(folder, settings=Settings(database_url=database_url)) as cluster,
            workers(
                cluster,
                {"DOORSTEP_DATABASE_URL": url, "DOORSTEP_BROKER_URL": redis.url, "DOORSTEP_RAW_URL": bucket},
                3,
            ) as running,
        ):
            subscribe(calm, quiet.webhook)
            subscribe(cluster, stormy.webhook)
            await eventually(lambda: logs(cluster).count("Working on") == 3)
            stormy.mishaps = [("/rent/amsterdam?page=2", kill_the_asker), ("/property", flush_redis)]
            await read_everywhere()

            move_the_market(portals)
            stormy.mishaps = [("/rent", flush_redis), ("/property", restart_postgres)]
            stormy.mishaps += [("/alerts", restart_postgres)]
            await read_everywhere()

            expected, found = outcome(calm), outcome(cluster)
            assert len(expected["listings"]) == len(portals.listings(transaction="rent"))
            assert all(description for description, *_ in expected["listings"].values())
            assert Counter(kind for _, kind, *_ in expected["alerts"]) == {"new": 3, "price_drop": 2}
            assert found == expected

            # The alert that was in flight may come twice, under one id.
            assert set(stormy.alert_ids) == {row.key for row in rows(cluster, deliveries)}
            assert {row.hash for row in rows(cluster, documents)} <= set(RawStore(bucket).hashes())
            for arrivals in stormy.arrivals.values():
                assert min(later - earlier for (earlier, _), (later, _) in pairwise(arrivals)) >= DELAY
            assert any(len({who for _, who in arrivals}) > 1 for arrivals in stormy.arrivals.values())

            survivors = [process for process in running if process.poll() is None]
            for process in survivors:
                process.terminate()
            assert [await asyncio.to_thread(process.wait) for process in survivors] == [0, 0]
