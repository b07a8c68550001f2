"""A year of weekly figures: a rebuild beside a per-week Python loop, a weekly update, and reading.

The catalog is filled by bulk inserts. The rebuild runs in a process of its own, for its peak memory.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy.ma  # noqa: F401  (else numpy loads it within the first timed step)

from benchmarks.market_data import END, START, WEEK, fill
from benchmarks.market_loop import weekly_loop
from benchmarks.memory import peak_megabytes
from doorstep.installation import open_installation
from doorstep.market import PriceTerms, children, every_row, price_index, series, update_market
from doorstep.market.valuation import refresh_estimates, value_property
from doorstep.settings import Settings

SECOND = timedelta(seconds=1)


def opened(folder: Path, now):
    return open_installation(folder, settings=Settings(), clock=lambda: now)


def timed(work: Callable[[], object]) -> tuple[float, object]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def in_its_own_process(work: Callable, *arguments: object):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def fill_up_to(folder: Path, size: int, after, until) -> None:
    with opened(folder, until) as installation:
        fill(installation, size, after, until)


def rebuild(folder: Path, now) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    with opened(folder, now) as installation:
        seconds, _ = timed(lambda: update_market(installation, ["week"], rebuild=True))
    return seconds, peak_megabytes()


def figures_of(installation) -> dict[tuple, tuple]:
    figures = attrgetter(
        *("active", "new", "removed", "p25", "median", "p75", "p90", "median_per_m2"),
        *("mean_days_on_market", "price_cut_share", "median_days_on_market", "median_low", "median_high"),
        *("median_per_m2_low", "median_per_m2_high", "months_of_supply"),
    )
    with installation.db.read() as connection:
        return {
            (row.week, row.place_key, row.transaction, row.bedrooms, row.property_type): figures(row)
            for row in every_row(connection)
        }


def disagreements(ours: dict[tuple, tuple], theirs: dict[tuple, tuple]) -> int:
    """Rows that one side lacks, or that differ by more than their rounding."""

    def alike(one: tuple, other: tuple) -> bool:
        pairs = zip(one, other, strict=True)
        return all(a is b if None in (a, b) else abs(a - b) < 0.0101 for a, b in pairs)

    return len(ours.keys() ^ theirs.keys()) + sum(
        not alike(ours[k], theirs[k]) for k in ours.keys() & theirs.keys()
    )


def report_reading(installation) -> None:
    rent, last = PriceTerms("rent", "EUR", "month"), END.date() - WEEK
    times = defaultdict(list)
    for n in range(20):
        city = f"nl/city-{n % 5}"
        reads = {
            "a city's series": lambda c, city=city: series(c, city),
            "a city's series, split": lambda c, city=city: series(c, city, split=True),
            "a city's children": lambda c, city=city: children(c, city, last),
            "a city's index": lambda c, city=city: price_index(c, city, rent),
            "the country's index": lambda c: price_index(c, "nl", rent),
            "one valuation": lambda c, n=n: value_property(c, 1 + 97 * n),
        }
        for name, read in reads.items():
            with installation.db.read() as connection:
                times[name].append(timed(lambda read=read, connection=connection: read(connection))[0])
    for name, seconds in times.items():
        print(f"  {name}: p95 {statistics.quantiles(seconds, n=20, method='inclusive')[-1] * 1000:.0f} ms")
    seconds, count = timed(lambda: refresh_estimates(installation, limit=2000))
    print(f"  stored estimates: {seconds / count * 1000:.1f} ms a home")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=400_000)
    size = parser.parse_args().listings
    a_week_before, now = END - WEEK - SECOND, END - SECOND
    with TemporaryDirectory() as name:
        folder = Path(name)
        in_its_own_process(fill_up_to, folder, size, START, a_week_before)
        in_its_own_process(rebuild, folder, a_week_before)
        in_its_own_process(fill_up_to, folder, size, a_week_before, now)
        with opened(folder, now) as installation:
            weekly, _ = timed(lambda: update_market(installation, ["week"]))
            whole, megabytes = in_its_own_process(rebuild, folder, now)
            loop, theirs = timed(lambda: weekly_loop(installation, START, 52))
            ours = figures_of(installation)
            print(f"{size:,} listings, 52 weeks, {len(ours):,} rows; CPU time")
            print(f"  rebuild: {whole:.2f} s, {megabytes:.0f} MB (target: under 1,000 MB)")
            print(f"  per-week loop: {loop:.1f} s, {loop / whole:.1f} times as long (target: 10)")
            print(f"  rows on which the two disagree: {disagreements(ours, theirs)}")
            print(f"  weekly update: {weekly:.2f} s, {weekly / whole:.3f} of a rebuild (target: under 0.1)")
            del ours, theirs
            report_reading(installation)


if __name__ == "__main__":
    main()
