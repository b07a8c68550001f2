"""Import time and memory at two sizes, beside release 0.1.0 and pandas' read_csv and to_sql.

Each measurement is a process of its own. The rows are made up: text as scrapers save it, in which half
the rows have a URL and half have no id at all.
"""

import argparse
import asyncio
import csv
import json
import random
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.memory import peak_megabytes
from benchmarks.release import RELEASE, checked_out, output_of

LEAST_SPEED = 2  # times the release's
MOST_GROWTH = 1.1  # in time per row: 11-fold for ten times the rows
MOST_MEGABYTES = 400

CITIES = ("Amsterdam", "Rotterdam", "Utrecht", "Den Haag", "Eindhoven", "Groningen", "Leiden", "Haarlem")
SYLLABLES = ("al", "ber", "dam", "eik", "gra", "hof", "ker", "lin", "mol", "noor", "os", "prin", "ros", "ven")
KINDS = ("Apartment", "Apartment", "House", "Studio", "Room")


def write_rows(path: Path, count: int) -> None:
    chance = random.Random(count)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Title", "Location", "Price", "Area", "Bedrooms", "Interior", "Garden", "URL"])
        for n in range(count):
            street = "".join(chance.choices(SYLLABLES, k=4)).title() + chance.choice(
                ("straat", "weg", "laan")
            )
            postcode = f"{chance.randint(1011, 9999)} {''.join(chance.choices('ABCDEGHJKLMNP', k=2))}"
            area = chance.randint(18, 180)
            writer.writerow(
                [
                    f"{chance.choice(KINDS)} {street}",
                    f"{street} {chance.randint(1, 300)}, {postcode} {chance.choice(CITIES)}",
                    f"€{round(area * chance.uniform(14, 34) / 5) * 5:,} per month",
                    f"{area} m²",
                    max(1, area // 35),
                    chance.choice(("Furnished", "Unfurnished", "")),
                    chance.choice(("yes", "no", "")),
                    f"https://homes.example/for-rent/{10_000_000 + n}" if n % 2 else "",
                ]
            )


def so_far() -> dict[str, float]:
    return {"cpu": time.process_time(), "wall": time.monotonic(), "megabytes": peak_megabytes()}


def report(step: str, before: dict[str, float]) -> dict[str, float]:
    now = so_far()
    spent = {name: now[name] - before[name] for name in ("cpu", "wall")}
    print(json.dumps({"step": step, "megabytes": now["megabytes"]} | spent), flush=True)
    return now


def run_doorstep(path: Path, *, matching: bool) -> None:
    from doorstep.collect.files.importer import import_file
    from doorstep.collect.files.options import File, ImportOptions, Placing
    from doorstep.installation import open_installation
    from doorstep.jobs.pipeline import settle
    from doorstep.model import Hints
    from doorstep.settings import Settings

    with open_installation(
        path.with_suffix(".home"), settings=Settings(database_url=None, raw_url=None)
    ) as installation:
        start = so_far()
        reading = ImportOptions(hints=Hints(country="NL", transaction="rent"))
        counts = import_file(installation, File(path.name, path, reading), Placing()).counts
        assert counts["new"] == counts["rows"] == int(path.stem), counts
        loaded = report("loading", start)
        if matching:
            asyncio.run(settle(installation))
            report("matching", loaded)


def run_pandas(path: Path) -> None:
    import pandas

    start = so_far()
    with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
        pandas.read_csv(path).to_sql("listings", database)
    report("pandas (raw text only)", start)


def measure(size: int, who: str, label: str = "", **where: Path) -> dict[str, dict[str, float]]:
    """Each step's figures. `where` may name another checkout, whose own copy of this file then runs."""
    steps = {}
    with TemporaryDirectory() as scratch:
        write_rows(path := Path(scratch) / f"{size}.csv", size)
        for figures in map(json.loads, output_of("importing", "--measure", who, path, **where)):
            steps[figures["step"]] = figures
            print(
                f"{size:>9,} rows  {label + figures['step']:<23} {figures['cpu']:7.1f} s CPU "
                f"{figures['wall']:7.1f} s wall {figures['megabytes']:5.0f} MB peak",
                flush=True,
            )
    return steps


def total(steps: dict[str, dict[str, float]], clock: str = "cpu") -> float:
    return sum(figures[clock] for figures in steps.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[40_000, 400_000], metavar="ROWS")
    parser.add_argument("--no-matching", action="store_true", help="stop once the rows are stored")
    parser.add_argument("--no-release", action="store_true", help="leave out release 0.1.0")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        who, path = options.measure[0], Path(options.measure[1])
        return run_pandas(path) if who == "pandas" else run_doorstep(path, matching=who == "both")
    who, results = "loading" if options.no_matching else "both", []
    with ExitStack() as stack:
        checkout = None if options.no_release else stack.enter_context(checked_out())
        for size in options.sizes:
            measure(size, "pandas")
            results.append(ours := measure(size, who))
            if checkout:
                theirs = measure(size, who, f"{RELEASE} ", checkout=checkout)
                cpu, wall = (total(theirs, clock) / total(ours, clock) for clock in ("cpu", "wall"))
                print(f"{size:>9,} rows  {cpu:.2f} times as fast in CPU time, {wall:.2f} by the clock")
    small, large = results
    for step in large:
        print(f"{step}: CPU time grows {large[step]['cpu'] / small[step]['cpu']:.1f}-fold")
    print(f"in all: CPU time grows {total(large) / total(small):.1f}-fold")
    allowed = MOST_GROWTH * options.sizes[1] / options.sizes[0]
    print(f"Targets: {LEAST_SPEED} times the release, at most {allowed:g}-fold, under {MOST_MEGABYTES} MB")
    return None


if __name__ == "__main__":
    main()
