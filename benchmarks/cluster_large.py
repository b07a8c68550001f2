"""The cluster beside a large catalog: new listings a second, alert delay and search times.

Each runner gets its own copy of the catalog. First it crawls as fast as it can. Then one new advert after
another is polled for and told to a webhook, while a client searches through `serve`. An alert's delay runs
from the storing of its card until it has been sent, so it includes fetching its page, and matching.
The `upkeep` queue is not worked, as valuing a catalog for the first time would take the whole machine.
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import httpx2
from sqlalchemy import select

from benchmarks.cluster_runners import HEADER, running_cluster, show
from benchmarks.large_catalog import fill_by_copying
from benchmarks.web import p95, questions, serving
from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.settings import Settings
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import events
from tests.support.alerting import subscribe
from tests.support.cluster import read_now
from tests.support.postgres import running_postgres
from tests.support.server import Reply, Server
from tests.support.services import Redis

WORKER = ["worker", "--queues", "collect,match,alerts"]
RUNNERS = {"1 worker": [WORKER], "2 workers": [WORKER] * 2}
SERVER = {"shared_buffers": "2GB", "maintenance_work_mem": "512MB", "max_wal_size": "4GB"}
SECONDS_AN_ADVERT = 1
WARMING_ROUNDS = 10


def search(url, key, rounds, seed):
    """Milliseconds, by the kind of question."""
    chance, times, headers = random.Random(seed), defaultdict(list), {"Authorization": f"Bearer {key}"}
    with httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
        for kind, path, query in (one for _ in range(rounds) for one in questions(chance)):
            if kind != "market":
                asked = time.perf_counter()
                client.get(path, params=query).raise_for_status()
                times[kind].append((time.perf_counter() - asked) * 1000)
    return times


async def publish(cluster, count):
    for name in islice(cycle(cluster.urls), count):
        cluster.portals.advance(seconds=SECONDS_AN_ADVERT)
        cluster.portals.add(name)
        await asyncio.to_thread(read_now, cluster.installation, {name: cluster.urls[name]})
        await asyncio.sleep(SECONDS_AN_ADVERT)
    await cluster.spent_when_settled()


def alert_delays(installation):
    sent = select(events.c.recorded_at, deliveries.c.sent_at).join_from(
        deliveries, events, deliveries.c.event_id == events.c.id
    )
    with installation.db.read() as connection:
        rows = connection.execute(sent.where(deliveries.c.status == "sent")).all()
    return [(row.sent_at - row.recorded_at).total_seconds() * 1000 for row in rows]


async def alert_and_search(cluster, redis, adverts, rounds):
    loop = asyncio.get_running_loop()
    async with Server() as webhook:
        webhook.on("/alerts", Reply(status=204))
        subscribe(cluster.installation, f"{webhook.url}/alerts")
        # The client has a process of its own, so that it never waits for the simulator.
        with (
            serving(cluster.installation, 0, DOORSTEP_BROKER_URL=redis.url) as api,
            ProcessPoolExecutor(1, get_context("spawn")) as client,
        ):
            await loop.run_in_executor(client, search, *api, WARMING_ROUNDS, 2)
            times, _ = await asyncio.gather(
                loop.run_in_executor(client, search, *api, rounds, 1), publish(cluster, adverts)
            )
    return {"alert": alert_delays(cluster.installation), **times}


def build(postgres, stored):
    for name, value in SERVER.items():
        postgres.execute(f"ALTER SYSTEM SET {name} = '{value}'")
    postgres.stop()
    postgres.start()
    postgres.execute("CREATE DATABASE catalog")
    started, settings = time.monotonic(), Settings(database_url=postgres.url("catalog"))
    with (
        tempfile.TemporaryDirectory() as folder,
        open_installation(Path(folder), settings=settings) as installation,
    ):
        fill_by_copying(installation, stored)
    print(f"Stored {stored:,} listings in {time.monotonic() - started:.0f} s.", flush=True)


async def run_large(stored, size, adverts, rounds):
    with running_postgres() as postgres, Redis() as redis:
        build(postgres, stored)
        for runner, commands in RUNNERS.items():
            async with Simulator(size=size) as portals:
                with running_cluster(
                    postgres, redis, portals, commands, template="catalog", stored=stored
                ) as cluster:
                    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.\n{HEADER}")
                    show(runner, "new", await cluster.crawl())
                    for kind, times in (await alert_and_search(cluster, redis, adverts, rounds)).items():
                        median = statistics.median(times)
                        print(
                            f"  {kind:7} median {median:5.0f} ms, p95 {p95(times):5.0f} ms, of {len(times)}",
                            flush=True,
                        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, default=1_000_000, help="listings in the catalog at the start")
    parser.add_argument("--listings", type=int, default=1000, help="about how many adverts the portals have")
    parser.add_argument("--alerts", type=int, default=60, help="adverts that are told of")
    parser.add_argument("--rounds", type=int, default=200, help="searches of each kind")
    options = parser.parse_args()
    asyncio.run(run_large(options.stored, options.listings, options.alerts, options.rounds))


if __name__ == "__main__":
    main()
