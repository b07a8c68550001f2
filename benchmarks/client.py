"""What politeness and the guard cost: CPU for each request, beside bare aiohttp on the same pages.

The simulated portals run in another process, so only the client's CPU is counted.
"""

import argparse
import asyncio
import multiprocessing
import tempfile
import time
from pathlib import Path

import aiohttp

from doorstep.demo.server import Simulator
from doorstep.net import open_client
from doorstep.settings import Settings
from doorstep.store.home import open_home

AT_ONCE = 8


def serve(pipe, pages):
    async def run():
        async with Simulator(size=600) as portals:
            adverts = portals.adverts("canalside")
            pipe.send([portals.url_of(adverts[n % len(adverts)]) for n in range(pages)])
            await asyncio.Event().wait()

    asyncio.run(run())


async def cpu_seconds(fetch, urls):
    remaining, started = iter(urls), time.process_time()

    async def work():
        for url in remaining:
            assert await fetch(url)

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    return time.process_time() - started


async def compare(home, urls):
    async with aiohttp.ClientSession() as session, open_client(home, trusted=urls[:1]) as client:

        async def bare(url):
            async with session.get(url) as response:
                return await response.read()

        async def polite(url):
            return (await client.get(url)).body

        rounds = [(await cpu_seconds(bare, urls), await cpu_seconds(polite, urls)) for _ in range(3)]
    return map(min, zip(*rounds, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000)
    pages = parser.parse_args().pages
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs, pages), daemon=True)
    server.start()
    settings = Settings(database_url=None, raw_url=None, network={"delay": 0, "concurrency": AT_ONCE})
    with tempfile.TemporaryDirectory() as folder, open_home(Path(folder), settings=settings) as home:
        bare, polite = asyncio.run(compare(home, ours.recv()))
    server.terminate()
    print(f"{pages:,} pages, best of 3 rounds, in CPU time for each request")
    print(f"  bare aiohttp  {bare / pages * 1000:.3f} ms")
    print(f"  Doorstep      {polite / pages * 1000:.3f} ms, {polite / bare:.1f} times as much")


if __name__ == "__main__":
    main()
