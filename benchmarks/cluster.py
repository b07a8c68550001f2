"""What a cluster gets through with one worker and with two, beside `serve` alone on the same PostgreSQL.

The simulator's portals are crawled with no delay: every search page, then every listing's own page, and
each listing is matched. A second pass reads the unchanged search pages. CPU time is that of the processes,
after a warm-up. The raw store is a folder, photos are left out, and PostgreSQL does not wait for its disk.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.lock_probe import HOLDS
from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.settings import Settings
from doorstep.store import work
from doorstep.store.schema.collect import feeds
from doorstep.store.schema.history import listings
from tests.support.cluster import name_portals, read_now, settled
from tests.support.listings import rows
from tests.support.postgres import running_postgres
from tests.support.services import Redis

SETTINGS = "network = {delay = 0}\nmatching = {photos = 0}\n"
RUNNERS = {"serve": [["serve", "--port", "0"]], "1 worker": [["worker"]], "2 workers": [["worker"]] * 2}
NEW_A_SECOND = 10_000_000 / 365 / 86_400  # ten million listings are a year's worth
SWEEPS_A_SECOND = 4 / 86_400
HEADER = """\
                                           CPU, ms a listing         the catalog's lock, for each listing
runner     pass       listings  a second   ours  database     broker holds  statements  CPU ms  held ms"""


def cpu_seconds(pid):
    """With its children, those that have ended included."""
    process = psutil.Process(pid)
    seconds = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def start(stack, words, environment):
    command = [sys.executable, "-m", "benchmarks.lock_probe", *words]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def sweep_again(installation):
    known = rows(installation, feeds)
    with installation.db.write() as connection:
        for feed in known:
            work.enqueue(connection, "sweep", [feed.id], installation.now(), lane=str(feed.id))


async def settle(installation):
    while not await asyncio.to_thread(settled, installation):
        await asyncio.sleep(0.2)


async def measure(postgres, redis, portals, commands):
    """For each pass: how many listings it was about, and what it spent."""
    urls = {name: site.url for name, site in portals.sites.items()}
    postmaster = int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres.database())
        name_portals(folder, urls)
        (folder / "doorstep.toml").write_text(SETTINGS)
        installation = stack.enter_context(open_installation(folder, settings=Settings(database_url=url)))
        broker = redis.url if commands[0] == ["worker"] else ""
        own = {"DOORSTEP_HOME": str(folder), "DOORSTEP_DATABASE_URL": url, "DOORSTEP_BROKER_URL": broker}
        processes = [start(stack, words, os.environ | own) for words in commands]
        assert all(process.stdout.readline() for process in processes), "a runner did not start"

        async def spent_when_settled():
            await settle(installation)
            spent = Counter(
                wall=time.monotonic(),
                ours=sum(cpu_seconds(process.pid) for process in processes),
                database=cpu_seconds(postmaster),
                broker=cpu_seconds(redis.process.pid),
                listings=len(rows(installation, listings, listings.c.detailed_at.is_not(None))),
            )
            for line in (folder / HOLDS).read_text().splitlines():
                spent.update(json.loads(line))
            return spent

        read_now(installation, {"keyring": urls["keyring"]}, ["sale"])
        warm = await spent_when_settled()
        read_now(installation, urls, ["rent", "sale"])
        crawled = await spent_when_settled()
        assert crawled["listings"] == len(portals.listings()), "the crawl is incomplete"
        sweep_again(installation)
        swept = await spent_when_settled()
    return {"new": crawled - warm, "unchanged": swept - crawled + Counter(listings=swept["listings"])}


def show(runner, name, spent):
    count = spent["listings"]
    ms = Counter({what: seconds * 1000 / count for what, seconds in spent.items()})
    share = spent["database"] / (spent["ours"] + spent["database"] + spent["broker"])
    print(
        f"{runner:10} {name:10} {count:8} {count / spent['wall']:9.1f} {ms['ours']:6.1f} "
        f"{ms['database']:6.1f} ({share:3.0%}) {ms['broker']:6.2f} {spent['holds'] / count:5.2f} "
        f"{spent['statements'] / count:11.1f} {ms['held_cpu']:7.1f} {ms['held']:8.1f}"
        f" ({spent['held'] / spent['wall']:.0%} of the time)",
        flush=True,
    )


def show_sizing(passes):
    """By CPU time, which is the least that the lock can be held for."""

    def each(name, what):
        return passes[name][what] / passes[name]["listings"]

    print(f"\nThe lock allows at most {1 / each('new', 'held_cpu'):.0f} new listings a second.")
    print("Ten million listings, by the costs with two workers. Target: the lock is held well under 100%.")
    for live in (1_000_000, 10_000_000):
        ours, database, lock = (
            NEW_A_SECOND * each("new", what) + live * SWEEPS_A_SECOND * each("unchanged", what)
            for what in ("ours", "database", "held_cpu")
        )
        print(
            f"{live:12,} live: {ours:.2f} cores of workers, {database:.2f} of PostgreSQL, "
            f"and the lock held {lock:.0%} of the time"
        )


async def run(size):
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.\n{HEADER}")
    with running_postgres() as postgres, Redis() as redis:
        async with Simulator(size=size) as portals:
            for runner, commands in RUNNERS.items():
                passes = await measure(postgres, redis, portals, commands)
                for name, spent in passes.items():
                    show(runner, name, spent)
    show_sizing(passes)
    print(f"Load {os.getloadavg()[0]:.1f}. 'A second' and 'held' are only fair on an idle machine.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=1000, help="about how many adverts are live")
    asyncio.run(run(parser.parse_args().listings))


if __name__ == "__main__":
    main()
