"""What the table of check intervals saves, beside a flat two days, and what it costs in delay.

A seeded market of constant size, in which each listing that leaves is replaced. One check run a day drives
the real scheduler on a real database. No feed confirms a listing, which is the table's worst case.
"""

import argparse
import math
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from doorstep.collect.crawl.check_results import CheckResult
from doorstep.collect.crawl.checks import keep_results
from doorstep.collect.runs import start_run
from doorstep.history.due import due_listings
from doorstep.history.intake import store_sightings
from doorstep.history.removals import Proof, mark_stale
from doorstep.history.sightings import Sighting
from doorstep.installation import open_installation
from doorstep.model import Listing
from doorstep.settings import Settings
from doorstep.settings.sections import CheckSettings
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.schema.history import listings

START = datetime(2026, 1, 1, 12, tzinfo=UTC)
DAY = timedelta(days=1)
MEAN_LIFE = 60
TABLE = CheckSettings().intervals
UNCAPPED = 10**9


class Life(NamedTuple):
    """In days from the start."""

    listed: float
    found: int
    ends: float


@dataclass
class Result:
    requests: int = 0
    delays: list[float] = field(default_factory=list)  # days from a removal to its being noticed
    stale: int = 0
    checks: Counter = field(default_factory=Counter)  # by the table's row
    longest_wait: Counter = field(default_factory=Counter)  # in days, whether or not a check ended it


def lives(size, days, seed=1):
    chance, made = random.Random(seed), []
    for _ in range(size):
        listed, ends = -chance.expovariate(1 / MEAN_LIFE), 0
        while ends < days:
            found, ends = math.ceil(ends), ends + chance.expovariate(1 / MEAN_LIFE)
            if ends > found:
                made.append(Life(listed, found, ends))
            listed = ends
    return made


def flat(market, days, every=2):
    """Needs no database. A test holds it to what the scheduler does with a table of one row."""
    result = Result()
    for life in market:
        for day in range(life.found + every, days + 1, every):
            result.requests += 1
            if day >= life.ends:
                result.delays.append(day - life.ends)
                break
    return result


def simulate(market, days, *, cap=UNCAPPED, intervals=TABLE):
    arrivals = defaultdict(list)
    for number, life in enumerate(market):
        url, listed_at = f"https://portal.example/{number}", START + life.listed * DAY
        arrivals[life.found].append(
            Listing(source="portal", external_id=str(number), url=url, listed_at=listed_at)
        )
    settings = Settings(database_url=None, raw_url=None, checks={"intervals": intervals})
    result, known, day = Result(), {}, 0
    with (
        tempfile.TemporaryDirectory() as folder,
        open_installation(Path(folder), settings=settings, clock=lambda: START + day * DAY) as installation,
    ):
        for day in range(days + 1):
            with installation.db.write() as connection:
                _note_waits(connection, installation.now(), result)
                _check(connection, installation, known, day, cap, result)
                ids = store_sightings(
                    connection,
                    installation,
                    arrivals[day],
                    Sighting(via="card", at=installation.now(), silent=True),
                ).ids
                for listing in arrivals[day]:
                    known[ids["portal", listing.external_id]] = listing, market[int(listing.external_id)]
    return result


def _check(connection, installation, known, day, cap, result):
    now, answers = installation.now(), []
    for listing_id, _ in due_listings(connection, now, cap):
        listing, life = known[listing_id]
        result.checks[_row_for(day - life.listed)] += 1
        if gone := day >= life.ends:
            result.delays.append(day - life.ends)
        verdict = CheckResult(gone=Proof("unknown", "HTTP 404")) if gone else CheckResult(live=listing)
        row = {"id": listing_id, "source": listing.source, "external_id": listing.external_id}
        answers.append((row, verdict))
    run, held = start_run(connection, "check", now), work.seize(connection, "check", 0, now, DAY)
    for batch in batches(answers, 1000):
        keep_results(connection, installation, run, batch, held)
    work.finish(connection, held, now)
    result.requests += len(answers)
    result.stale += mark_stale(connection, installation, UNCAPPED)


def _note_waits(connection, now, result):
    active = select(listings.c.on_market_since, listings.c.last_seen_at).filter_by(status="active")
    for since, seen in connection.execute(active):
        row = _row_for((seen - since) / DAY)
        result.longest_wait[row] = max(result.longest_wait[row], (now - seen) / DAY)


def _row_for(age):
    return sum(age >= row.from_days for row in TABLE[1:])


def _line(name, result):
    mean, p95 = statistics.mean(result.delays), statistics.quantiles(result.delays, n=20)[-1]
    return (
        f"  {name:<22} {result.requests:>9,} requests; removal noticed after {mean:.1f} days (p95 {p95:.1f})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=10_000, help="on the market at any time")
    parser.add_argument("--days", type=int, default=180)
    options = parser.parse_args()
    market, days, cap = lives(options.listings, options.days), options.days, options.listings // 10
    peer, table = flat(market, days), simulate(market, days)
    print(f"{options.listings:,} listings at a time ({len(market):,} in all), {days} days")
    print(_line("flat 2 days", peer), _line("the table", table), sep="\n")
    print(f"  {1 - table.requests / peer.requests:.1%} fewer requests (target: at least 55%)", flush=True)
    capped = simulate(market, days, cap=cap)
    print(_line(f"capped at {cap:,} a day", capped))
    for number, row in enumerate(TABLE):
        wait, share = capped.longest_wait[number], capped.checks[number] / table.checks[number]
        print(
            f"    from day {row.from_days:<3g} {share:.0%} of its uncapped checks; "
            f"longest wait {wait:.0f} days, {wait / row.every_days:.1f} intervals"
        )
    print(f"    gone stale for want of a check: {capped.stale:,} (target: no age group starves)")


if __name__ == "__main__":
    main()
