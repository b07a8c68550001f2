"""Doorstep's two entries: fetching, landing and extracting; and the whole pipeline."""

import asyncio
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import orjson
from sqlalchemy import func, select
from yarl import URL

from benchmarks.real_pages import forget_texts
from doorstep.collect import collector as collector_module
from doorstep.collect.collector import read_landed
from doorstep.collect.crawl.details import detail_stages
from doorstep.collect.crawl.fetch import fetch_page
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.history.intake import store_sightings
from doorstep.history.sightings import Sighting
from doorstep.installation import open_installation
from doorstep.jobs.pipeline import alert_stages, alongside, open_collector
from doorstep.model import Hints, Listing
from doorstep.model.heap import share_one_heap
from doorstep.model.plain import plain_listing
from doorstep.net import Transport
from doorstep.settings import Settings
from doorstep.store.schema.history import listings

AT_ONCE = 8
CARDS_A_PAGE = 25
SETTINGS = Settings(database_url=None, raw_url=None)


def extract(folder: Path, warm_up: dict[str, str], urls: dict[str, str]) -> float:
    return asyncio.run(_cpu_seconds(_extract, folder, warm_up, urls))


def pipeline(folder: Path, warm_up: dict[str, str], urls: dict[str, str]) -> float:
    return asyncio.run(_cpu_seconds(_pipeline, folder, warm_up, urls))


async def _cpu_seconds(crawl, folder, warm_up, urls):
    def read_afresh(*arguments, **options):
        forget_texts()
        return read_landed(*arguments, **options)

    share_one_heap()  # as every command does
    _set_up(folder)
    collector_module.read_landed = read_afresh  # for good, as the process ends with this entry
    with open_installation(folder, settings=SETTINGS) as installation:
        async with open_collector(
            installation, delay=0, transport=_to_the_portal(warm_up | urls)
        ) as collector:
            await crawl(collector, list(warm_up))
            start = time.process_time()
            await crawl(collector, list(urls))
            return time.process_time() - start


def _set_up(folder):
    """In a process of its own, as only the first command that an installation meets makes its tables."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_make_tables, folder).result()


def _make_tables(folder):
    with open_installation(folder, settings=SETTINGS):
        pass


def _to_the_portal(local_urls):
    """Profiles and countries go by the real URL. Every request goes to the local portal all the same."""
    local = {URL(url): URL(local_url) for url, local_url in local_urls.items()}
    robots = next(iter(local.values())).with_path("/robots.txt")

    async def reroute(request, send):
        request.url = robots if request.url.path == robots.path else local[URL(str(request.url))]
        return await send(request)

    async def resolve(host, port):
        raise OSError(f"{host} is not the local portal")

    return Transport(resolve=resolve, middlewares=(reroute,))


async def _extract(collector, urls):
    remaining = iter(urls)

    async def work(output):
        for url in remaining:
            fetched = await fetch_page(collector, url, source_name(url, collector.profiles), Hints())
            assert fetched.page.kind == "listing", url
            output.write(orjson.dumps(plain_listing(fetched.page.listings[0])) + b"\n")

    with (collector.installation.folder / "homes.jsonl").open("ab") as output:
        await asyncio.gather(*(work(output) for _ in range(AT_ONCE)))


async def _pipeline(collector, urls):
    """From cards, as a sweep stores them, to matched properties. Like the peer, it fetches no photos."""
    installation, profiles = collector.installation, collector.profiles

    def keep_cards(connection, urls):
        cards = [
            Listing(source=source_name(url, profiles), external_id=listing_id(url, profiles), url=url)
            for url in urls
        ]
        store_sightings(
            connection,
            installation,
            cards,
            Sighting(via="card", at=installation.now(), silent=True, details_follow=True),
        )

    async def sweep():
        by_portal = sorted(urls)
        for start in range(0, len(urls), CARDS_A_PAGE):
            await installation.writing(keep_cards, by_portal[start : start + CARDS_A_PAGE])

    def finished():
        with installation.db.read() as connection:
            done = listings.c.detailed_at.is_not(None), listings.c.property_id.is_not(None)
            return connection.scalar(select(func.count()).where(*done))

    before = finished()
    details = [stage for stage in detail_stages(collector) if stage.kind != "photos"]
    await alongside(installation, [*alert_stages(collector), *details], sweep())
    assert finished() - before == len(urls), finished() - before
