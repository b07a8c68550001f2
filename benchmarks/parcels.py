"""Matching made-up signals to a made-up roll, at two sizes of roll, in one run.

Each step runs in a process of its own, through the stages that `records roll` and `records add` run, so its
peak memory is its own. The signals spell their addresses another way than the roll, a twentieth with a slip,
and a fifth name a house that the roll lacks although it has the neighbours. The peer is an exact look-up of
the address in a dictionary, which is faster and finds less. Lists are then made on each roll,
beside one pass over the roll's file.
"""

import argparse
import asyncio
import csv
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from sqlalchemy import select

from benchmarks.memory import peak_megabytes
from doorstep.exports.lists import new_batch
from doorstep.installation import open_installation
from doorstep.records.collect.load import read_file
from doorstep.records.lists.batches import next_batch
from doorstep.records.lists.parcel_search import search_parcels
from doorstep.records.lists.rows import list_page
from doorstep.records.lists.saved import save_list, try_rule
from doorstep.records.stages import land_files, reading_stages, refresh_lists
from doorstep.settings import Settings
from doorstep.stage import work_once
from doorstep.store.schema.records import parcels, signals
from doorstep.store.users import operator_id

TARGET_MB, TARGET_RATIO = 1000, 2
HOUSES_A_STREET, HOUSES_A_BLOCK = 100, 25
SYLLABLES = [
    first + second for first in "bcdfghjklmnprstvw" for second in ("a", "el", "in", "or", "us", "ay")
]
TYPES = {"ST": "Street", "AVE": "Avenue", "DR": "Drive", "RD": "Road", "CT": "Court"}


def make_files(folder, size, count, seed=1):
    """The roll is in the order of its ids: block by block, and so not street by street."""
    chance = random.Random(seed)
    names = set()
    while len(names) < max(1, size // HOUSES_A_STREET):
        names.add("".join(chance.choices(SYLLABLES, k=3)).upper())
    streets = [
        (name, chance.choice(list(TYPES)), f"{45000 + at % 300}") for at, name in enumerate(sorted(names))
    ]
    blocks = [(street, first) for street in streets for first in range(0, HOUSES_A_STREET, HOUSES_A_BLOCK)]
    chance.shuffle(blocks)
    with (folder / "roll.csv").open("w", newline="") as file:
        roll = csv.writer(file)
        roll.writerow(["PARID", "SITUS", "SITUS_ZIP", "OWNER", "MAIL_ADDR1", "MAIL_ADDR2", "MARKET_VALUE"])
        for block, ((name, kind, postcode), first) in enumerate(blocks):
            for lot in range(HOUSES_A_BLOCK):
                address = f"{house_number(first + lot)} {name} {kind}"
                owner = " ".join("".join(chance.choices(SYLLABLES, k=2)).upper() for _ in range(2))
                post = address if chance.random() < 0.7 else f"PO BOX {chance.randrange(1, 999)}"
                value = chance.randrange(50_000, 500_000)
                roll.writerow(
                    [parcel_id(block, lot), address, postcode, owner, post, f"ELM OH {postcode}", value]
                )
    with (folder / "signals.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["signal_id", "case", "date", "address", "truth"])
        for at in range(count):
            block, lot = chance.randrange(len(blocks)), chance.randrange(HOUSES_A_BLOCK)
            (name, kind, postcode), first = blocks[block]
            is_absent = chance.random() < 0.2
            if chance.random() < 0.05:
                name = name[:-2] + name[-1] + name[-2]
            kind = TYPES[kind] if chance.random() < 0.5 else kind
            address = f"{house_number(first + lot) + 2 * is_absent} {name.title()} {kind}, Elm, OH {postcode}"
            table.writerow(
                [at, f"CV-{at}", "2026-01-05", address, "" if is_absent else parcel_id(block, lot)]
            )


def house_number(place):
    return 100 + 4 * place


def parcel_id(block, lot):
    return f"R{block // 1000:02} {block % 1000:05} {lot + 1:04}"


def load(folder, name, holds):
    with open_installation(folder / "home", settings=Settings()) as installation:
        files = [(name, (folder / name).read_bytes())]
        [file_id] = land_files(
            installation, files, county="made up", holds=holds, source=name, corrections={}
        )
        del files
        read_file(installation, file_id)


def match(folder):
    async def drain(installation):
        _, stage, _ = reading_stages(installation)
        while await work_once(installation, stage):
            pass

    with open_installation(folder / "home", settings=Settings()) as installation:
        asyncio.run(drain(installation))


def look_up_exactly(folder):
    with (folder / "roll.csv").open() as roll, (folder / "signals.csv").open() as table:
        ids = {row[1]: row[0] for row in csv.reader(roll)}
        return {
            row[0]: found for row in csv.reader(table) if (found := ids.get(row[3].partition(",")[0].upper()))
        }


def use_a_list(folder):
    """Seconds of CPU for each thing that a person waits for."""
    rule, seconds = "absentee and lien and value > 100k and not public body", {}

    def timed(label, step, *arguments, **options):
        started = time.process_time()
        result = step(*arguments, **options)
        seconds[label] = time.process_time() - started
        return result

    with open_installation(folder / "home", settings=Settings()) as installation:
        now = installation.now()
        timed("first refresh", refresh_lists, installation)
        with installation.db.write() as db:
            timed("count", try_rule, db, rule, None, now, owners=True)
            saved = timed("save", save_list, db, operator_id(db, now), "leads", rule, now)
            timed("page", list_page, db, saved, now, owners=True, limit=50)
            timed("count the new", next_batch, db, saved, owners=True)
            timed("search by owner", search_parcels, db, "no such name", owners=True, limit=50)
        timed(f"batch of {saved['size']:,}", new_batch, installation, saved, owners=True, by_owner=True)
        timed(
            "peer: one pass",
            lambda: sum(1 for _ in csv.reader((folder / "roll.csv").read_text().splitlines())),
        )
    return seconds


def matches(folder):
    query = select(signals.c.external_id, parcels.c.parcel_id).join_from(signals, parcels)
    with (
        open_installation(folder / "home", settings=Settings()) as installation,
        installation.db.read() as connection,
    ):
        return dict(connection.execute(query).all())


def accuracy(folder, found):
    with (folder / "signals.csv").open() as file:
        truth = {row["signal_id"]: row["truth"] for row in csv.DictReader(file) if row["truth"]}
    right = sum(truth.get(signal) == parcel for signal, parcel in found.items())
    return f"precision {right / (len(found) or 1):.4f}, recall {right / (len(truth) or 1):.4f}"


def measured(step, *arguments):
    started = time.process_time()
    result = step(*arguments)
    peak = peak_megabytes()
    return time.process_time() - started, peak, result


def alone(label, count, step, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, peak, result = pool.submit(measured, step, *arguments).result()
    print(
        f"  {label:<22}{seconds:7.1f} s of CPU {seconds / count * 1e6:7.0f} µs each {peak:6.0f} MB",
        flush=True,
    )
    return seconds, peak, result


def run(size, count):
    print(f"{size:,} parcels, {count:,} signals")
    with tempfile.TemporaryDirectory() as scratch:
        make_files(folder := Path(scratch), size, count)
        _, roll_peak, _ = alone("load the roll", size, load, folder, "roll.csv", "roll")
        _, signal_peak, _ = alone("load the signals", count, load, folder, "signals.csv", "lien")
        seconds, peak, _ = alone("match", count, match, folder)
        _, _, exact = alone("peer: exact look-up", count, look_up_exactly, folder)
        print(f"  Doorstep: {accuracy(folder, matches(folder))}. Peer: {accuracy(folder, exact)}.")
        print("  Lists:", ", ".join(f"{label} {took:.2f} s" for label, took in use_a_list(folder).items()))
    return seconds, max(roll_peak, signal_peak, peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parcels", type=int, default=1_000_000, help="the smaller roll has a tenth of these"
    )
    parser.add_argument("--signals", type=int, default=100_000)
    options = parser.parse_args()
    (small, _), (large, peak) = (
        run(size, options.signals) for size in (options.parcels // 10, options.parcels)
    )
    print(f"Time a signal, large roll over small: {large / small:.2f} (target: at most {TARGET_RATIO})")
    print(f"Most memory in any step: {peak:.0f} MB (target: under {TARGET_MB})")


if __name__ == "__main__":
    main()
