"""Speed and accuracy of locating real Lagos addresses, beside one fuzzy search of every name."""

import argparse
import csv
import random
from itertools import cycle, islice
from pathlib import Path
from time import process_time

from rapidfuzz import fuzz, process, utils

from benchmarks.memory import peak_megabytes
from doorstep.model import Listing
from doorstep.places import Gazetteer, learn, locate


def doorstep_locator():
    gazetteer = Gazetteer()

    def places(address):
        listing = Listing(address=address, country="NG")
        gazetteer.add(learn(listing, gazetteer))
        locate(listing, gazetteer)
        return listing.places

    return places


def rapidfuzz_locator():
    """The usual short script, given the same gazetteer."""
    gazetteer = Gazetteer()
    chains = {
        utils.default_process(name): [link.name for link in gazetteer.chain(place.key)]
        for place in gazetteer.within("ng/lagos")[1:]
        for name in (place.name, *place.aliases)
    }

    def places(address):
        best = process.extractOne(
            utils.default_process(address), chains.keys(), scorer=fuzz.WRatio, score_cutoff=85
        )
        return chains[best[0]] if best else []

    return places


def with_a_typo(row, rng):
    """One letter of the labelled area is lost, doubled or changed, wherever the area is named."""
    name = row["neighbourhood"].lower()
    at = rng.choice([n for n, letter in enumerate(name) if letter.isalpha()])
    slip = name[:at] + rng.choice(["", name[at] * 2, rng.choice("aeioumnrst")]) + name[at + 1 :]
    return row | {"address": row["address"].lower().replace(name, slip)}


def share_right(places, rows):
    return sum(row["neighbourhood"] in places(row["address"]) for row in rows) / len(rows)


def microseconds_a_row(places, addresses):
    start = process_time()
    count = sum(places(address) is not None for address in addresses)
    return (process_time() - start) / count * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rows", type=int, default=400_000)
    options = parser.parse_args()
    with (options.data / "places" / "nigeria-addresses.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rng = random.Random(1)
    misspelt = [with_a_typo(row, rng) for row in rows]

    # The peer has no cache, so its cost a row is the same at any size.
    for name, locator, count in (
        ("doorstep", doorstep_locator, options.rows),
        ("rapidfuzz", rapidfuzz_locator, 6000),
    ):
        right, right_misspelt = share_right(locator(), rows), share_right(locator(), misspelt)
        repeated = microseconds_a_row(locator(), (row["address"] for row in islice(cycle(rows), count)))
        numbered = (f"{n % 997} {row['address']}" for n, row in enumerate(islice(cycle(rows), count)))
        distinct = microseconds_a_row(locator(), numbered)
        print(
            f"{name:10} right {right:.3f} (target 0.97), with a typo {right_misspelt:.3f}; {count:,} rows at "
            f"{repeated:.0f} µs when they repeat, {distinct:.0f} µs when all differ"
        )
    print(f"peak memory {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
