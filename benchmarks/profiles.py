"""CPU time of `doorstep.parse` on real pages that have a profile, beside BeautifulSoup building its tree."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from bs4 import BeautifulSoup

import doorstep
from doorstep.extract.document import open_document
from doorstep.extract.profiled.listing import _recently_read
from doorstep.sources import load_profiles

TARGET = 8
PEER = "BeautifulSoup (html.parser), tree only"
READERS = {
    PEER: lambda content, url: BeautifulSoup(content, "html.parser"),
    "doorstep.parse": doorstep.parse,
    "of which decoding and the tree": lambda content, url: open_document(content, url).tree,
}


def cpu_seconds(read, content, url):
    _recently_read.cache_clear()  # a repeat must not profit from having seen the page's texts
    started = time.process_time()
    read(content, url)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run of each page counts")
    options = parser.parse_args()
    folder, profiles = options.data / "pages", load_profiles()
    labels = map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines())
    pages = [page for page in labels if profiles.for_url(page["url"]) and page["kind"] != "blocked"]

    seconds = Counter()
    for page in pages:
        content = (folder / page["file"]).read_bytes()
        for name, read in READERS.items():
            seconds[name] += min(cpu_seconds(read, content, page["url"]) for _ in range(options.repeats))

    print(f"{len(pages)} pages; the target for doorstep.parse is {TARGET} times the peer's speed")
    for name, total in seconds.items():
        print(f"{name:40} {total / len(pages) * 1000:6.1f} ms a page {seconds[PEER] / total:6.1f}x")


if __name__ == "__main__":
    main()
