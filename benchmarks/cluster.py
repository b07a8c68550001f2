"""What a cluster gets through with one worker and with two, beside `serve` alone on the same PostgreSQL.

The simulator's portals are crawled with no delay: every search page, then every listing's own page, and
each listing is matched. A second pass reads the unchanged search pages. CPU time is that of the processes,
after a warm-up. The raw store is a folder, photos are left out, and PostgreSQL does not wait for its disk.
Release 0.1.0 then does the same.
"""

import argparse
import asyncio
import os
import re
from collections import Counter

from benchmarks.cluster_runners import HEADER, running_cluster, show
from benchmarks.release import RELEASE, checked_out, output_of
from doorstep.demo.server import Simulator
from doorstep.store import work
from doorstep.store.schema.collect import feeds
from tests.support.listings import rows
from tests.support.postgres import running_postgres
from tests.support.services import Redis

RUNNERS = {"serve": [["serve", "--port", "0"]], "1 worker": [["worker"]], "2 workers": [["worker"]] * 2}
NEW_A_SECOND = 10_000_000 / 365 / 86_400  # ten million listings are a year's worth
SWEEPS_A_SECOND = 4 / 86_400
RELEASE_ROW = re.compile(r"(?P<runner>.+?) +new .* (?P<held_cpu>[\d.]+) +(?P<held>[\d.]+) \(\d+% of the time")
LOCK_TARGET = 0.25  # of the time that the release holds it for


def sweep_again(installation):
    known = rows(installation, feeds)
    with installation.db.write() as connection:
        for feed in known:
            work.enqueue(connection, "sweep", [feed.id], installation.now(), lane=str(feed.id))


async def measure(postgres, redis, portals, commands):
    """For each pass: how many listings it was about, and what it spent."""
    with running_cluster(postgres, redis, portals, commands) as cluster:
        new = await cluster.crawl()
        crawled = await cluster.spent_when_settled()
        sweep_again(cluster.installation)
        swept = await cluster.spent_when_settled()
    return {"new": new, "unchanged": swept - crawled + Counter(listings=swept["listings"])}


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
    """Returns what each runner spent on new listings."""
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.\n{HEADER}")
    new = {}
    with running_postgres() as postgres, Redis() as redis:
        async with Simulator(size=size) as portals:
            for runner, commands in RUNNERS.items():
                passes = await measure(postgres, redis, portals, commands)
                new[runner] = passes["new"]
                for name, spent in passes.items():
                    show(runner, name, spent)
    show_sizing(passes)
    print(f"Load {os.getloadavg()[0]:.1f}. 'A second' and 'held' are only fair on an idle machine.")
    return new


def compare_with_release(size, new):
    print(f"\nRelease {RELEASE}:\n{HEADER}", flush=True)
    shares = []
    with checked_out() as checkout:
        for line in output_of("cluster", "--listings", size, checkout=checkout):
            if found := RELEASE_ROW.match(line):
                print(line, end="", flush=True)
                spent = new[found["runner"]]
                cpu, held = (
                    spent[name] * 1000 / spent["listings"] / float(found[name])
                    for name in ("held_cpu", "held")
                )
                shares.append(f"  {found['runner']:10} {cpu:.2f} in CPU time, {held:.2f} by the clock")
    print(f"\nTime under the lock for a new listing, as a share of the release's (target {LOCK_TARGET}):")
    print(*shares, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listings", type=int, default=1000, help="about how many adverts are live")
    parser.add_argument("--no-release", action="store_true", help="leave out release 0.1.0")
    options = parser.parse_args()
    new = asyncio.run(run(options.listings))
    if not options.no_release:
        compare_with_release(options.listings, new)


if __name__ == "__main__":
    main()
