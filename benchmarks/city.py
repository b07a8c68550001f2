"""The real `watch --city` command on 300 simulated agents' sites: memory, CPU, delay and requests.

It runs on its own schedule, in real time. The peer is a loop that fetches the same lists as often with
aiohttp, and only hashes them.
"""

import argparse
import asyncio
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from decimal import Decimal
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.watching import cpu_shares, running
from doorstep.demo.town import READABLE, Town
from tests.support.server import Server
from tests.support.town import replace_portals

PEER = """
import asyncio, hashlib, json, random, sys, aiohttp
async def poll(session, url, every):
    await asyncio.sleep(random.uniform(0, every))
    while True:
        async with session.get(url + "?peer") as reply:
            hashlib.sha256(await reply.read()).digest()
        await asyncio.sleep(every)
async def main():
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(poll(session, *feed) for feed in json.loads(sys.argv[1])))
asyncio.run(main())
"""
NEW_HOMES = 20


def ask(folder, query):
    with closing(sqlite3.connect(f"file:{folder}/doorstep.db?mode=ro", uri=True)) as connection:
        return connection.execute(query).fetchall()


async def until_swept(folder, watch, town):
    """Returns the most memory that it took."""
    unsettled = "SELECT 1 FROM feeds WHERE primed_at IS NULL UNION SELECT 1 FROM work WHERE kind = 'match'"
    most = 0
    while not (town.queries and ask(folder, "SELECT 1 FROM feeds")) or ask(folder, unsettled):
        if watch.poll() is not None:
            raise SystemExit(f"watch ended with status {watch.returncode}")
        most = max(most, watch.memory_info().rss)
        await asyncio.sleep(1)
    return most


def requests(town):
    return sum(not path.endswith("?peer") for agent in town.agents for path in agent.log)


async def measure(folder, sites, seconds, details):
    async with Town(list(islice(cycle(READABLE), sites)), homes_each=(2, 14)) as town, Server() as webhook:
        told = []

        async def receive(request):
            told.append((time.monotonic(), await request.text()))
            return "ok"

        replace_portals(Path(folder))
        command = f"watch --city Delft --rent --notify {webhook.on('/', receive)}"
        with running(
            *("-m", "doorstep.cli", *command.split(), "--details" if details else "--no-details"),
            DOORSTEP_HOME=folder,
            DOORSTEP_DISCOVERY__DIRECTORIES='["openstreetmap"]',
            DOORSTEP_DISCOVERY__OVERPASS_URL=town.overpass_url,
            DOORSTEP_NETWORK__ALLOW_PRIVATE=json.dumps(town.hosts),
        ) as watch:
            started = time.monotonic()
            most = await until_swept(folder, watch, town)
            while ask(folder, "SELECT 1 FROM work WHERE kind IN ('detail', 'match')"):
                most = max(most, watch.memory_info().rss)
                await asyncio.sleep(1)
            feeds = ask(folder, "SELECT url, every_seconds FROM feeds")
            gaps = [every / 60 for _, every in feeds]
            print(
                f"Swept {len(feeds)} lists of {sites} sites in {time.monotonic() - started:.0f} s, with "
                f"{requests(town):,} requests and {sum(watch.cpu_times()[:2]):.0f} s of CPU"
            )
            print(
                f"Polled every {min(gaps):.0f} to {max(gaps):.0f} minutes, {median(gaps):.0f} at the median"
            )
            await asyncio.sleep(max(0, median(gaps) * 60 / 2 - (time.monotonic() - started) / 2))

            appeared = {}
            for agent in town.agents[:: max(1, sites // NEW_HOMES + 1)]:
                town.advertise(town.new_home(price=Decimal(1500)), agent)
                appeared[f"{agent.url}/"] = time.monotonic()
            before, polled = requests(town), "SELECT count(*) FROM runs WHERE kind = 'poll'"
            [(polls_before,)] = ask(folder, polled)
            with running("-c", PEER, json.dumps(feeds)) as peer:
                await asyncio.sleep(3)
                ours, theirs = await cpu_shares([watch, peer], seconds)
                most, peers = max(most, watch.memory_info().rss), peer.memory_info().rss
            polls, due = ask(folder, polled)[0][0] - polls_before, sum(seconds / every for _, every in feeds)

    print(f"Resident MB at most: {most / 1e6:.0f} (target: under 250); the peer {peers / 1e6:.0f}")
    print(f"CPU over {seconds} s: {ours:.1%} of a core (target: under 5%); the peer {theirs:.1%}")
    print(f"  in {polls} polls, where the intervals make {due:.0f} in the long run")
    a_day = (requests(town) - before) * 86_400 / seconds
    print(f"Requests a day, at that rate: {a_day:,.0f}, or {a_day / sites:.0f} for each site")
    delays = [at - since for site, since in appeared.items() for at, body in told if site in body]
    print(f"Alerts for {len(delays)} of {len(appeared)} new homes, which appeared as the measuring began")
    if delays:
        print(f"  delay: {median(delays):.0f} s at the median, {max(delays):.0f} s at most")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=1200, help="of steady watching")
    parser.add_argument("--no-details", action="store_true", help="fetch no advert's own page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(folder, options.sites, options.seconds, not options.no_details))


if __name__ == "__main__":
    main()
