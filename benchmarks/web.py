"""The API's response times, over HTTP from `doorstep serve`, while it crawls three simulated portals.

One client asks in turn. The peer is the same question as one plain SQL query, with no server and no crawl.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import httpx2
import psycopg
from sqlalchemy import func, select

from benchmarks.made_up_catalog import PLACES, fill
from benchmarks.made_up_listings import PORTALS, WORDS
from doorstep.accounts.api_keys import create_key
from doorstep.accounts.users import get_user
from doorstep.collect.feeds import add_feed, schedule_feed
from doorstep.installation import Installation, open_installation
from doorstep.market import update_market
from doorstep.search.checks import matching
from doorstep.search.filters import FILTERS, Filters
from doorstep.search.geometry import haversine
from doorstep.search.values import Circle
from doorstep.settings import Settings
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings, properties
from doorstep.store.users import operator_id
from tests.support.postgres import running_postgres
from tests.support.simulator import simulator_in_thread

TARGET_MS, TARGET_RATIO = 100, 2
READING_SECONDS = 0.5  # between two pages of results, which are stored after their answer
PEER_ROUNDS = 20
KINDS = ("search", "text", "nearby", "map", "market", "cards")
CARDS, CARDS_TARGET_MS = 30, 200
Question = tuple[str, str, dict[str, Any]]  # kind, path, query
Location = tuple[Path, str | None]  # a home's folder, and its PostgreSQL URL
Stock = list[tuple[Any, ...]]  # the id, address, price and area of adverts
Times = dict[str, list[float]]  # milliseconds, by kind


def questions(chance: random.Random) -> Iterator[Question]:
    """One of each kind, with filters, places and words drawn afresh."""
    place = chance.choice(PLACES)
    assert place.centre
    latitude, longitude = (degrees + chance.gauss(0, 0.005) for degrees in place.centre)
    city = "/".join(place.key.split("/")[:2])
    filters = chance.choice(
        [
            {},
            {"transaction": "rent", "max_price": chance.randrange(1200, 3000, 100)},
            {
                "transaction": "sale",
                "min_bedrooms": 2,
                "max_price": chance.randrange(350_000, 700_000, 50_000),
            },
        ]
    )
    filters |= chance.choice(
        [
            {},
            {},
            {"features": ["pets", "balcony"], "without_features": ["temporary"]},
            {"without_places": [chance.choice(PLACES).key], "without_agents": [chance.choice(WORDS[:200])]},
            {"without_sources": [PORTALS[0]], "without_words": [f"{chance.choice(WORDS[100:])}*"]},
        ]
    )
    where = chance.choice([{}, {"places": [city]}, {"places": [place.key]}])
    sort = chance.choice(["newest", "newest", "cheapest", "dearest", "largest"])
    yield "search", "/properties", filters | where | {"sort": sort, "limit": 24}
    word = WORDS[int(len(WORDS) ** chance.random())]  # the common and the rare alike
    yield "text", "/properties", filters | {"q": chance.choice([word, f"{word}straat"]), "limit": 24}
    yield (
        "nearby",
        "/properties/nearby",
        filters | {"latitude": latitude, "longitude": longitude, "limit": 24},
    )
    half = chance.choice([0.005, 0.02, 0.1, 1.5])  # from a few streets to the country
    edges = (longitude - 2 * half, latitude - half, longitude + 2 * half, latitude + half)
    yield "map", "/properties/map", filters | {"bbox": ",".join(f"{edge:.5f}" for edge in edges)}
    yield "market", chance.choice(["/market", "/market/places"]), {"place": city}


def results_page(chance: random.Random, stock: Stock) -> dict[str, Any]:
    """As the browser extension sends it, for a contributor. All of its cards are stored listings."""
    origin = f"https://{PORTALS[0]}"
    cards = {f"{origin}/property?id={n}": rest for n, *rest in chance.sample(stock, CARDS)}
    html = "".join(
        f'<article class="card"><h2><a href="{link}">Apartment for rent</a></h2><p>{address}</p>'
        f"<strong>€{price:,.0f} per month</strong><ul><li>{area} m²</li></ul></article>"
        for link, (address, price, area) in cards.items()
    )
    html = (
        f'<html lang="en-NL"><title>Homes for rent</title><main><h1>Homes for rent</h1>{html}</main></html>'
    )
    return {"url": f"{origin}/rent", "html": html, "links": list(cards), "age_seconds": 0}


def live_rentals(installation: Installation) -> Stock:
    query = select(*listings.c["external_id", "address", "price", "area_m2"]).join_from(listings, sources)
    query = query.where(sources.c.name == PORTALS[0], listings.c.price.is_not(None))
    with installation.db.read() as connection:
        found = connection.execute(
            query.where(listings.c.status == "active", listings.c.transaction == "rent")
        )
        return [tuple(row) for row in found]


@contextmanager
def serving(installation: Installation, delay: float, **settings: str) -> Iterator[tuple[str, str]]:
    """Yields the API's URL and a key."""
    with installation.db.write() as connection:
        operator = get_user(connection, operator_id(connection, installation.now()))
        key = create_key(connection, operator, "benchmark", ["read", "extension"], installation.now()).secret
    url = installation.settings.database_url
    environment = os.environ | {
        "DOORSTEP_HOME": str(installation.folder),
        "DOORSTEP_DATABASE_URL": url.get_secret_value() if url else "",
        "DOORSTEP_WEB__SIGNED_IN_LIMIT": "1000000/minute",
        **settings,
    }
    command = [sys.executable, "-m", "doorstep.cli", "serve", "--port", "0", "--delay", str(delay)]
    log = installation.folder / "serve.log"
    with (
        log.open("w") as said,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=said, text=True) as server,
    ):
        try:
            assert server.stdout
            yield f"{server.stdout.readline().split()[-1]}/api/v1", key
        finally:
            server.terminate()
            for line in log.read_text().splitlines():
                if "fail" in line or "error" in line.lower():
                    print(line, file=sys.stderr)


def measure(installation: Installation, rounds: int, delay: float) -> Times:
    stock = live_rentals(installation)
    with simulator_in_thread(size=3000) as portals:
        with installation.db.write() as connection:
            for name, site in portals.sites.items():
                for transaction in ("rent", "sale"):
                    feed = add_feed(
                        connection, site.search_url(transaction), name, installation.now(), trusted=True
                    )
                    schedule_feed(connection, feed, timedelta(seconds=5), installation.now())

        def fetched() -> int:
            return sum(len(site.log) for site in portals.sites.values())

        # The client has a process of its own, so that it never waits for the simulator's thread.
        with serving(installation, delay) as api, ProcessPoolExecutor(1, get_context("spawn")) as client:
            while fetched() < 30:  # until the crawl is under way, and the server is warm
                client.submit(ask, *api, stock, rounds=5, seed=fetched() + 2).result()
            before, started = fetched(), time.monotonic()
            times = client.submit(ask, *api, stock, rounds=rounds, seed=1).result()
            pace = (fetched() - before) / (time.monotonic() - started)
    print(f"  the crawl fetched {pace:.0f} pages a second; the machine's load was {os.getloadavg()[0]:.1f}")
    return times


def ask(url: str, key: str, stock: Stock, *, rounds: int, seed: int) -> Times:
    chance, times, headers = random.Random(seed), defaultdict(list), {"Authorization": f"Bearer {key}"}
    with httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
        for kind, path, query in (one for _ in range(rounds) for one in questions(chance)):
            asked = time.perf_counter()
            client.get(path, params=query).raise_for_status()
            times[kind].append((time.perf_counter() - asked) * 1000)
        for page in (results_page(chance, stock) for _ in range(rounds)):
            time.sleep(READING_SECONDS)
            asked = time.perf_counter()
            cards = client.post("/extension/pages", json=page).raise_for_status().json()["cards"]
            times["cards"].append((time.perf_counter() - asked) * 1000)
            assert sum(bool(card["badges"]) for card in cards) == CARDS, "every card is known"
    return times


def measure_peer(installation: Installation, rounds: int) -> Times:
    chance, times = random.Random(1), defaultdict(list)
    for kind, _, query in (one for _ in range(rounds) for one in questions(chance)):
        if kind != "market":
            asked = time.perf_counter()
            with installation.db.read() as connection:
                connection.execute(_plain_sql(query)).all()
            times[kind].append((time.perf_counter() - asked) * 1000)
    stock = live_rentals(installation)
    both = select(listings, properties).join_from(
        listings, properties, listings.c.property_id == properties.c.id
    )
    for _ in range(rounds):
        ids, asked = [int(card[0]) for card in chance.sample(stock, CARDS)], time.perf_counter()
        with installation.db.read() as connection:
            connection.execute(both.where(listings.c.id.in_(ids))).all()
        times["cards"].append((time.perf_counter() - asked) * 1000)
    return times


def _plain_sql(query: dict[str, Any]) -> Any:
    given = {name: query[name] for name in FILTERS if name in query}
    given |= {"words": [f"{query['q']}*"]} if "q" in query else {}
    property = properties.c
    found = select(properties).where(
        property.status == "active", matching(Filters.from_json(given), properties)
    )
    if "bbox" in query:
        west, south, east, north = map(float, query["bbox"].split(","))
        cells = [
            func.round(property[name] * (12 / (north - south))).label(f"{name}_cell")
            for name in ("latitude", "longitude")
        ]
        boxed = found.where(property.latitude.between(south, north), property.longitude.between(west, east))
        return boxed.with_only_columns(*cells, func.count()).group_by("latitude_cell", "longitude_cell")
    if "latitude" in query:
        circle = Circle(query["latitude"], query["longitude"], 2)
        return found.order_by(haversine(func, circle, property.latitude, property.longitude)).limit(24)
    orders = {
        "cheapest": property.comparable_price,
        "dearest": property.comparable_price.desc(),
        "largest": property.area_m2.desc(),
    }
    return found.order_by(orders.get(query.get("sort", ""), property.on_market_since.desc())).limit(24)


def build(folder: Path, url: str | None, size: int) -> None:
    with open_installation(folder, settings=Settings(database_url=url)) as installation:
        fill(installation, size)
        update_market(installation)
    if url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")  # as autovacuum would have, long since
            connection.execute("CHECKPOINT")


@contextmanager
def catalogs(databases: list[str], sizes: list[int]) -> Iterator[dict[tuple[str, int], Location]]:
    """All are built side by side, before anything is timed."""
    with ExitStack() as opened:
        scratch = Path(opened.enter_context(tempfile.TemporaryDirectory()))
        server = opened.enter_context(running_postgres()) if "postgresql" in databases else None
        built = {}
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as builders:
            jobs = []
            for size, database in product(sorted(sizes, reverse=True), databases):
                url = opened.enter_context(server.database()) if server and database == "postgresql" else None
                built[database, size] = location = scratch / f"{database}-{size}", url
                jobs.append(builders.submit(build, *location, size))
            for job in jobs:
                job.result()
        os.sync()  # or the disk would still be busy with them
        yield built


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def report(times: Times, peer: Times, smallest: dict[str, float]) -> None:
    for kind in KINDS:
        slow = p95(times[kind])
        target = CARDS_TARGET_MS if kind == "cards" else TARGET_MS
        ratio = slow / smallest.setdefault(kind, slow)
        print(
            f"  {kind:7} median {statistics.median(times[kind]):5.0f} ms, p95 {slow:5.0f} ms "
            f"(target {target}), {ratio:.1f}x the smallest size (target {TARGET_RATIO})"
            + (f"; plain SQL p95 {p95(peer[kind]):.0f} ms" if kind in peer else ""),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[40_000, 400_000])
    parser.add_argument(
        "--databases", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"]
    )
    parser.add_argument("--rounds", type=int, default=200, help="requests of each kind")
    parser.add_argument("--delay", type=float, default=0.2, help="between the crawl's requests to one portal")
    options = parser.parse_args()
    with catalogs(options.databases, options.sizes) as built:
        for database in options.databases:
            smallest: dict[str, float] = {}
            for size in sorted(options.sizes):
                print(f"{database}, {size:,} listings", flush=True)
                folder, url = built[database, size]
                with open_installation(folder, settings=Settings(database_url=url)) as installation:
                    peer, times = (
                        measure_peer(installation, PEER_ROUNDS),
                        measure(installation, options.rounds, options.delay),
                    )
                report(times, peer, smallest)


if __name__ == "__main__":
    main()
