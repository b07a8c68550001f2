"""How matching scales: a bulk import, one decision beside Splink, and a tower of similar flats.

python -m benchmarks.matching                      # 40,000 and 400,000 listings
python -m benchmarks.matching --sizes 4000 40000   # a quick run
"""

import argparse
import csv
import logging
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from math import comb
from pathlib import Path
from statistics import median

from benchmarks.made_up_listings import COLUMNS, FileRow, market, repost, tower
from benchmarks.memory import peak_megabytes

PROBES = 200
SPLINK_PROBES = 30


def write_file(path: Path, make: Callable[[int], list[FileRow]], size: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(make(size))


def import_file(folder: Path, make: Callable[[int], list[FileRow]], size: int) -> tuple[float, float]:
    """The real command's CPU seconds and peak megabytes."""
    folder.mkdir()
    # A child's peak starts at its parent's size, so the rows are made in another process.
    writer = multiprocessing.Process(target=write_file, args=(folder / "listings.csv", make, size))
    writer.start()
    writer.join()
    command = [sys.executable, "-m", "doorstep.cli", "import", str(folder / "listings.csv")]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DOORSTEP_")}
    process = subprocess.Popen(
        command,
        env=environment | {"DOORSTEP_HOME": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    said = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The import failed: {said}")
    return usage.ru_utime + usage.ru_stime, peak_megabytes(usage)


def merges(folder: Path, members: Sequence[FileRow]) -> str:
    """So that speed is not bought by matching nothing."""
    from sqlalchemy import select

    from doorstep.installation import open_installation
    from doorstep.settings import Settings
    from doorstep.store.schema.history import listings

    with (
        open_installation(folder, settings=Settings(database_url=None)) as installation,
        installation.db.read() as connection,
    ):
        stored = dict(connection.execute(select(listings.c.external_id, listings.c.property_id)).all())
    properties = [(listing["home"], stored[listing["external_id"]]) for listing in members]
    right, wanted, merged = (
        sum(comb(count, 2) for count in Counter(map(key, properties)).values())
        for key in (tuple, lambda pair: pair[0], lambda pair: pair[1])
    )
    return f"{right:,} of {wanted:,} true pairs merged, and {merged - right:,} false ones"


def newcomers(listings: Sequence[FileRow]) -> list[FileRow]:
    """Every other one is a stored home on a new portal."""
    chance = random.Random(2)
    known = chance.sample(listings, PROBES // 2)
    pairs = zip(known, market(PROBES // 2, seed=3), strict=True)
    return [repost(chance, listing, "newcomer") for pair in pairs for listing in pair]


def milliseconds(decide: Callable[[FileRow], object], probes: Sequence[FileRow]) -> float:
    """Elapsed time, as Splink uses every core. The median for duplicates and that for new homes, averaged."""
    decide(probes[-1])
    taken = []
    for probe in probes:
        started = time.perf_counter()
        decide(probe)
        taken.append(1000 * (time.perf_counter() - started))
    return (median(taken[0::2]) + median(taken[1::2])) / 2


def doorstep_decides(folder: Path, probes: Sequence[FileRow]) -> float:
    from doorstep.installation import open_installation
    from doorstep.match import decide
    from doorstep.model import Listing
    from doorstep.settings import Settings

    def decide_one(probe: FileRow) -> object:
        listing = Listing(**{name: probe[name] for name in COLUMNS} | {"price": Decimal(probe["price"])})
        with installation.db.read() as connection:
            return decide(connection, installation, listing)

    with open_installation(folder, settings=Settings(database_url=None)) as installation:
        return milliseconds(decide_one, probes)


def splink_decides(listings: Sequence[FileRow], probes: Sequence[FileRow]) -> float:
    """In memory, with two blocking rules and no descriptions. Training would not change its speed."""
    import duckdb
    import pandas as pd
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    names = ["external_id", "title", "price", "rooms", "area_m2", "floor", "address", "city", "agent"]

    def frame(rows: Sequence[FileRow]) -> "pd.DataFrame":
        return pd.DataFrame(rows, columns=names).astype({"floor": float, "area_m2": float})

    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="external_id",
        blocking_rules_to_generate_predictions=[block_on("address"), block_on("city", "price", "rooms")],
        comparisons=[
            compare.JaroWinklerAtThresholds("title"),
            *(
                compare.ExactMatch(name)
                for name in ("price", "rooms", "area_m2", "floor", "address", "agent")
            ),
        ],
    )
    connection, table = duckdb.connect(), frame(listings)
    connection.register("given", table)
    connection.execute("CREATE TABLE adverts AS SELECT * FROM given")
    database = DuckDBAPI(connection)
    stored = database.register("adverts")
    linker = Linker(stored, settings, log_level=logging.ERROR)

    def decide_one(probe: FileRow) -> object:
        new = database.register(frame([probe]))
        return linker.inference.predict_between(stored, new, warning_mode="never").as_record_list()

    return milliseconds(decide_one, probes[:SPLINK_PROBES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs=2, default=(40_000, 400_000), metavar=("SMALL", "LARGE"))
    parser.add_argument("--tower", type=int, default=2000)
    options = parser.parse_args()
    (small, large), flats = options.sizes, options.tower
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        towers = {n: import_file(folder / f"tower-{n}", tower, n)[0] for n in (1, flats // 4, flats)}
        imports = {size: import_file(folder / str(size), market, size) for size in (small, large)}

        quarter, whole = (towers[n] - towers[1] for n in (flats // 4, flats))
        print(f"Tower of {flats:,}: {whole:.1f} CPU s; {merges(folder / f'tower-{flats}', tower(flats))}")
        print(f"  {whole / quarter:.1f} times a tower of {flats // 4:,} (linear is 4, quadratic 16)")
        decisions = {}
        for size, (seconds, megabytes) in imports.items():
            listings = market(size)
            print(f"Import of {size:,}: {seconds:.1f} CPU s, {megabytes:.0f} MB (target: under 1,000 MB)")
            print(f"  {merges(folder / str(size), listings)}")
            decisions[size] = doorstep_decides(folder / str(size), newcomers(listings))
        growth = imports[large][0] / imports[small][0]
        print(f"Import time grows {growth:.1f}-fold for {large / small:g} times the rows (target: 12 for 10)")
        peer = splink_decides(listings, newcomers(listings))
    print(f"One decision among {large:,}: {decisions[large]:.2f} ms; Splink {peer:.1f} ms")
    print(f"  {peer / decisions[large]:.1f} times faster (target: 10)")
    slowdown = decisions[large] / decisions[small]
    print(f"  {slowdown:.2f} times the {decisions[small]:.2f} ms among {small:,} (target: 2)")


if __name__ == "__main__":
    main()
