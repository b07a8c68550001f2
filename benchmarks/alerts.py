"""How fast alerts are: matching beside a plain loop, and the time from a page landing to the first send.

The searches are made up, and all of them are for the one city that the simulated portals cover.
That is the hard case for an index, as no search is ruled out by being for another town.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from aiohttp import web
from sqlalchemy import select

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.index import SearchIndex, search_index
from doorstep.alerts.searches import save_search
from doorstep.collect.crawl.feed import Reach
from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.jobs.once import crawl, feeds_for
from doorstep.jobs.pipeline import open_collector
from doorstep.net import Transport
from doorstep.search.checks import match
from doorstep.search.filters import Filters
from doorstep.search.properties import load_properties
from doorstep.search.values import Circle
from doorstep.settings import Settings
from doorstep.store.schema.history import properties
from doorstep.store.users import operator_id

PORTAL = "canalside"


def made_up_searches(count, subjects):
    """Each is for something like a home that exists, so they crowd where the market does."""
    chance = random.Random(1)
    places = sorted({one.facts["place_key"] for one in subjects} - {None})
    agents = sorted({listing["agent"] or "Makelaars" for one in subjects for listing in one.listings})

    def sometimes(share, value, otherwise=None):
        return value if chance.random() < share else otherwise

    for _ in range(count):
        like, where = chance.choice(subjects).facts, chance.random()
        price = int(like["price"] or 2000)
        centre = (like[axis] + chance.uniform(-0.01, 0.01) for axis in ("latitude", "longitude"))
        circle = like["latitude"] and Circle(*centre, chance.choice([1, 2, 3]))
        yield Filters(
            transaction=like["transaction"],
            max_price=Decimal(round(price * chance.uniform(1, 1.25), -1)),
            min_price=sometimes(0.5, Decimal(round(price * 0.7, -1))),
            min_bedrooms=sometimes(0.7, like["bedrooms"]),
            min_area=sometimes(0.5, like["area_m2"] and round(like["area_m2"] * 0.85)),
            furnished=sometimes(0.2, chance.random() < 0.5),
            places=tuple(chance.sample(places, chance.randint(1, 3))) if where < 0.7 else (),
            near=circle if 0.7 <= where < 0.9 else None,
            words=sometimes(0.05, ("balcony",), ()),
            without_words=sometimes(0.1, (chance.choice(["students only", "ruil*"]),), ()),
            features=sometimes(0.2, (chance.choice(["pets", "balcony", "garden", "lift"]),), ()),
            without_features=sometimes(0.3, ("temporary", "students_only")[: chance.randint(1, 2)], ()),
            without_places=sometimes(0.1, tuple(chance.sample(places, chance.randint(1, 2))), ()),
            without_agents=sometimes(0.03, (chance.choice(agents),), ()),
            without_sources=sometimes(0.03, ("elsewhere",), ()),
            strict=chance.random() < 0.1,
        )


def compare_matching(count, subjects, sample):
    searches = dict(enumerate(made_up_searches(count, subjects), 1))
    started = time.process_time()
    index = SearchIndex()
    index.update(searches)
    built = time.process_time() - started
    indexed = looped = matched = 0
    for one in sample:
        started = time.process_time()
        found = {n for n, _, _ in index.matches(*one)}
        between = time.process_time()
        expected = {n for n, filters in searches.items() if match(filters, *one) is not None}
        indexed, looped = indexed + between - started, looped + time.process_time() - between
        assert found == expected
        matched += len(found)
    print(f"{count:,} searches, {len(sample)} homes, {matched / len(sample):,.0f} matches a home")
    print(f"  index  {indexed / len(sample) * 1000:8.1f} ms of CPU a home (built in {built:.1f} s)")
    print(f"  loop   {looped / len(sample) * 1000:8.1f} ms")
    print(f"  {looped / indexed:.0f} times faster (target: 20)")


def subscribe(connection, installation, searches, url):
    owner_id = operator_id(connection, installation.now())
    for number, filters in enumerate(searches):
        ids = add_destination(connection, owner_id, f"{url}/{number}", installation.now(), trusted=True)
        save_search(connection, owner_id, f"search {number}", filters, ids, now=installation.now())


async def start_receiver(arrivals):
    async def receive(request):
        arrivals.append(time.perf_counter())
        await request.read()
        return web.Response(status=204)

    runner = web.ServerRunner(web.Server(receive, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return runner


async def measure(installation, portals, options):
    url, landings, arrivals = portals[PORTAL].search_url("rent"), [], []

    async def note_landing(request, send):
        response = await send(request)
        if str(request.url) == url:
            landings.append(time.perf_counter())
        return response

    receiver = await start_receiver(arrivals)
    async with open_collector(
        installation, delay=0, transport=Transport(middlewares=(note_landing,))
    ) as collector:

        async def read(pages):
            feeds = await installation.writing(feeds_for, collector, [url], "NL")
            await crawl(collector, feeds, Reach(max_pages=pages, details=True), lambda feed, run: None)

        await read(pages=100)
        with installation.db.read() as connection:
            subjects = list(
                load_properties(connection, connection.scalars(select(properties.c.id)).all()).values()
            )
        if options.matching_searches:
            compare_matching(options.matching_searches, subjects, subjects[: options.homes])
        hook = f"http://127.0.0.1:{receiver.addresses[0][1]}"
        await installation.writing(
            subscribe, installation, made_up_searches(options.searches, subjects), hook
        )
        await installation.reading(search_index, installation)
        firsts, lasts, sends = [], [], 0
        for _ in range(options.pages):
            arrivals.clear()
            portals.add(PORTAL)
            await read(pages=1)
            if arrivals:
                firsts.append(arrivals[0] - landings[-1])
                lasts.append(arrivals[-1] - landings[-1])
                sends += len(arrivals)
    await receiver.cleanup()
    print(f"{options.searches:,} searches, each with its own webhook; {len(firsts)} pages that owed alerts")
    for name, seconds in (("first send (target: p95 under 1 s)", firsts), ("last send", lasts)):
        p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
        print(f"  page landing to {name}: median {statistics.median(seconds):.2f} s, p95 {p95:.2f} s")
    print(f"  {sends / len(firsts):,.0f} sends a page")


async def run(options):
    with (
        tempfile.TemporaryDirectory() as folder,
        open_installation(Path(folder), settings=Settings()) as installation,
    ):
        async with Simulator(size=300) as portals:
            await measure(installation, portals, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=10_000, help="saved, for the time to the first send")
    parser.add_argument("--pages", type=int, default=40, help="each with one new advert")
    parser.add_argument("--matching-searches", type=int, default=100_000)
    parser.add_argument("--homes", type=int, default=20, help="matched against them")
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
