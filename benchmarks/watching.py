"""The memory of the real `watch` command on ten simulated feeds, and its CPU while nothing is due.

New adverts appear as it polls. The peer is a Python process that only imports aiohttp and sleeps.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import cycle, islice

import psutil

from doorstep.demo.server import Simulator

FEEDS = 10
PEER = "import asyncio, aiohttp; asyncio.run(asyncio.sleep(10**6))"


@contextmanager
def running(*words, **environment):
    own = {name: value for name, value in os.environ.items() if not name.startswith("DOORSTEP_")}
    process = psutil.Popen(
        [sys.executable, *words],
        env=own | environment | {"no_proxy": "127.0.0.1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def watching(folder, urls, every):
    return running(
        "-m", "doorstep.cli", "watch", *urls, "--every", every, "--delay", "0", DOORSTEP_HOME=folder
    )


def polls(portals):
    """Requests for a search's first page."""
    paths = (visit.path for site in portals.sites.values() for visit in site.log)
    return sum("/amsterdam?" in path and "page=" not in path for path in paths)


async def until_polled(portals, watch, count):
    while polls(portals) < count:
        if watch.poll() is not None:
            raise SystemExit(f"watch ended with status {watch.returncode}")
        await asyncio.sleep(0.25)


async def until_quiet(portals, seconds=5):
    """Idle means that no detail page or photo is still owed."""
    before = None
    while before != (before := sum(len(site.log) for site in portals.sites.values())):
        await asyncio.sleep(seconds)


async def cpu_shares(processes, seconds):
    before = [sum(process.cpu_times()[:2]) for process in processes]
    await asyncio.sleep(seconds)
    return [(sum(one.cpu_times()[:2]) - then) / seconds for one, then in zip(processes, before, strict=True)]


async def measure(folder, peer, wanted, idle_seconds):
    async with Simulator(size=300) as portals:
        sites, memory = cycle(portals.sites.values()), []
        urls = [
            site.search_url("rent", sort="newest", min_price=n)
            for n, site in enumerate(islice(sites, FEEDS), 1)
        ]
        with watching(folder, urls, "1s") as watch:
            for tenth in range(1, 11):
                await until_polled(portals, watch, FEEDS + wanted * tenth // 10)
                memory.append(watch.memory_info().rss / 1e6)
                for site in islice(sites, 5):
                    portals.add(site.name)
        print(f"Resident MB after each tenth of {wanted:,} polls: {', '.join(f'{mb:.1f}' for mb in memory)}")
        print(f"  most {max(memory):.0f} (target: under 200); the peer {peer.memory_info().rss / 1e6:.0f}")
        print(f"  growth over the second half: {memory[-1] - memory[4]:+.1f} (target: flat)")
        with watching(folder, urls, "1h") as watch:
            await until_polled(portals, watch, polls(portals) + FEEDS)
            await until_quiet(portals)
            ours, theirs = await cpu_shares([watch, peer], idle_seconds)
        print(
            f"Idle CPU over {idle_seconds} s: {ours:.2%} of a core (target: near zero); the peer {theirs:.2%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polls", type=int, default=1000)
    parser.add_argument("--idle", type=int, default=30, help="seconds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running("-c", PEER) as peer:
        asyncio.run(measure(folder, peer, options.polls, options.idle))


if __name__ == "__main__":
    main()
