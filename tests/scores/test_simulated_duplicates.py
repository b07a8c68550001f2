"""Duplicate detection from the simulated portals' cards alone, with no advert's own page."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from math import comb

import aiohttp
import pytest

from doorstep import parse
from doorstep.demo.listings import property_id
from doorstep.demo.server import Simulator
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import property_ids


async def cards(seed):
    simulator = Simulator(seed=seed, size=500, page_size=50, clock=lambda: datetime(2026, 6, 1, tzinfo=UTC))
    async with simulator, aiohttp.ClientSession() as session:
        for name, site in simulator.sites.items():
            for url in map(site.search_url, ("rent", "sale")):
                while url:
                    async with session.get(url) as response:
                        page = parse(await response.read(), url)
                    yield [replace(listing, source=name) for listing in page.listings]
                    url = page.next_url


def pairs(labels):
    return sum(comb(count, 2) for count in Counter(labels).values())


@sqlite_only
@pytest.mark.parametrize("seed", [4, 5, 6])
async def test_nearly_all_true_pairs_merge_and_hardly_any_other(installation, seed):
    truth = []
    async for page in cards(seed):
        store(installation, *page)
        truth += [property_id(listing.external_id) for listing in page]
    found = property_ids(installation)
    right = pairs(zip(truth, found, strict=True))
    print(f"{right} of {pairs(truth)} true pairs merged, and {pairs(found) - right} false ones")
    assert right / pairs(truth) >= 0.95
    assert right / pairs(found) >= 0.99
