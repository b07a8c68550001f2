"""Crawling real detail pages from a local portal, beside Scrapy; and how soon each one's commands start.

python -m benchmarks.crawling [--data ../shared/data] [--copies 30]

Each entry runs in a process of its own, whose CPU time counts once every page has been read once.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.memory import peak_megabytes
from benchmarks.real_pages import saved_pages

SPAWN = multiprocessing.get_context("spawn")
MOST_COPIES = 800


def run_entry(module, name, *arguments):
    """Imported only here, so that no entry's memory holds another's libraries."""
    entry = getattr(import_module(f"benchmarks.crawling_{module}"), name)
    with tempfile.TemporaryDirectory() as folder:
        return entry(Path(folder), *arguments), peak_megabytes()


def serve(*arguments):
    import_module("benchmarks.crawling_portal").serve(*arguments)


def measure(module, name, warm_up, urls):
    with ProcessPoolExecutor(1, SPAWN) as process:
        seconds, memory = process.submit(run_entry, module, name, warm_up, urls).result()
    return len(urls) / seconds, memory


def compare(title, copies, entries):
    warm_up, urls = copies[0], {url: local for copy in copies[1:] for url, local in copy.items()}
    print(f"{title}: {len(warm_up)} real pages under {len(urls):,} URLs, in pages a CPU-second", flush=True)
    peer, memory = measure("scrapy", "crawl", list(warm_up.values()), list(urls.values()))
    print(f"  {'Scrapy: fetch, five fields':45}{peer:5.0f}, {memory:4.0f} MB", flush=True)
    for name, label, target in entries:
        ours, memory = measure("doorstep", name, warm_up, urls)
        print(f"  {label:45}{ours:5.0f}, {memory:4.0f} MB; {ours / peer:.2f} of Scrapy's{target}", flush=True)


def compare_crawls(data, copies):
    ours, theirs = SPAWN.Pipe()
    portal = SPAWN.Process(target=serve, args=(data, copies + 1, theirs), daemon=True)
    portal.start()
    theirs.close()
    try:
        listings = ours.recv()

        def urls(has_profile):
            return [{url: local for url, local, has in copy if has == has_profile} for copy in listings]

        extract = ("extract", "Doorstep: fetch, land, every field")
        pipeline = ("pipeline", "Doorstep: the same, stored and matched")
        targets = [(*extract, " (target 1)"), (*pipeline, " (target 0.6, in under 200 MB)")]
        compare("Portals with no profile", urls(False), targets)
        compare("Portals with a profile", urls(True), [(*extract, ""), (*pipeline, "")])
    finally:
        portal.terminate()


def compare_starts(data, rounds=9):
    page = min((page for page in saved_pages(data) if page.kind == "listing"), key=lambda p: len(p.content))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "page.html").write_bytes(page.content)
        commands = {
            "scrapy version": [],
            "doorstep --help": [],
            "doorstep parse": ["page.html", "--url", page.url],
        }

        def wall_seconds(name):
            program, *words = name.split()
            command = [Path(sys.executable).with_name(program), *words, *commands[name]]
            environment = os.environ | {"DOORSTEP_HOME": folder}
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - start

        times = [[wall_seconds(name) for name in commands] for _ in range(rounds)]
    print(f"Start to exit, the median of {rounds} runs; the page has {len(page.content) // 1000} kB")
    for name, seconds in zip(commands, map(statistics.median, zip(*times, strict=True)), strict=True):
        target = " (target: sooner than Scrapy)" if name.startswith("doorstep") else ""
        print(f"  {name:18}{seconds * 1000:4.0f} ms{target}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--copies", type=int, default=30, help="how many URLs each page is served under")
    options = parser.parse_args()
    if not 1 <= options.copies <= MOST_COPIES:
        parser.error(f"--copies must be from 1 to {MOST_COPIES}")
    compare_crawls(options.data, options.copies)
    compare_starts(options.data)


if __name__ == "__main__":
    main()
