"""Reading real pages, beside BeautifulSoup merely building their trees.

python -m benchmarks.parse [--data ../shared/data] [--rounds 3]
"""

import argparse
import gc
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bs4 import BeautifulSoup

import doorstep
from benchmarks.real_pages import forget_texts, saved_pages
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.generic import read_as_results
from doorstep.extract.page.layout.cards import find_cards
from doorstep.extract.page.layout.slots import CardPage
from doorstep.extract.page.reader import read_by_template, read_page, read_uncorrected
from doorstep.extract.page.template.learned import Template
from doorstep.model import Hints
from doorstep.model.garbage import cycle_collector_paused
from doorstep.paths import installation_folder
from doorstep.profiles import load_profiles

Reader = Callable[[bytes, str], object]

READERS: dict[str, Reader] = {
    "soup": lambda content, _url: BeautifulSoup(content, "html.parser"),
    "parse": doorstep.parse,
    "generic": lambda content, url: read_page(content, url, profiles=None),
}
CARD = """<li><a href="/homes/{0}"><img src="/{0}.jpg"><h2>Flat {1} to rent</h2></a>
<p>£{1} pcm</p><p>2 beds</p><address>{1} Mill Lane, Ely</address></li>"""


def seconds(read: Reader, content: bytes, url: str) -> float:
    forget_texts()
    gc.collect()  # so that no reader pays for another's garbage
    start = time.process_time()
    read(content, url)
    return time.process_time() - start


def compare(data: Path, rounds: int) -> None:
    profiles = load_profiles(installation_folder() / "profiles")
    pages = [(page.content, page.url) for page in saved_pages(data)]
    for page in pages:  # loads each language once
        READERS["parse"](*page)
        READERS["generic"](*page)
    gc.freeze()
    times = [
        {name: min(seconds(read, *page) for _ in range(rounds)) for name, read in READERS.items()}
        for page in pages
    ]
    profiled = [row for row, (_, url) in zip(times, pages, strict=True) if profiles.for_url(url)]
    for title, rows, name, target in (
        ("doorstep.parse, all pages", times, "parse", "target 3.5"),
        ("doorstep.parse, pages with a profile", profiled, "parse", "target 8"),
        ("the generic reader alone, all pages", times, "generic", "no target"),
    ):
        report(title, rows, name, target)


def with_templates(data: Path, rounds: int) -> None:
    """Each results page by the template that it taught, and the part of that which no template can spare."""
    rows = []
    for content, url, _ in saved_pages(data):
        taught = read_uncorrected(open_document(content, url), Template(), profiles=None)
        if (
            isinstance(taught.page, CardPage)
            and taught.learned.designs
            and (cards := find_cards(taught.page.view))
        ):
            readers = {
                "soup": READERS["soup"],
                "generic": READERS["generic"],
                "template": partial(by_template, Template(taught.learned)),
                "given": partial(with_cards_given, cards),
                "unread": partial(unread, [one.external_id for one in taught.page.listings[:3]]),
            }
            del taught
            rows.append(
                {
                    name: min(seconds(read, content, url) for _ in range(rounds))
                    for name, read in readers.items()
                }
            )
    for title, name, target in (
        ("results pages, the generic reader alone", "generic", "no target"),
        ("results pages, with a learned template", "template", "target 8"),
        ("results pages, given their cards and their kind", "given", "nothing is searched for"),
        ("results pages, only their tree, text and data", "unread", "no field is read"),
    ):
        report(title, rows, name, target)


def by_template(template: Template, content: bytes, url: str) -> object:
    return read_by_template(open_document(content, url), template, profiles=None)


@cycle_collector_paused()
def with_cards_given(cards: list[Card], content: bytes, url: str) -> object:
    """The most that finding cards by their path could save."""
    page = read_as_results(View(open_document(content, url), Hints()), cards)
    return page and page.listings


@cycle_collector_paused()
def unread(ids: list[str], content: bytes, url: str) -> object:
    document = open_document(content, url)
    return len(document.screen.texts), len(document.json_ld), len(list(document.states.mentioning(ids)))


def report(title: str, rows: list[dict[str, float]], name: str, target: str) -> None:
    ours, soup = (1000 * sum(row[key] for row in rows) / len(rows) for key in (name, "soup"))
    print(f"{title} ({len(rows)}): {ours:.1f} ms a page, BeautifulSoup {soup:.1f} ms")
    print(f"    {soup / ours:.1f} times faster ({target})")


def scale(rounds: int) -> None:
    for cards in (100, 400, 1600, 6400):
        rows = "".join(CARD.format(7_000_000 + number, 500 + number) for number in range(cards))
        content, url = f"<h1>Flats to rent</h1><ul>{rows}</ul>".encode(), "https://example.co.uk/rent"
        assert len(doorstep.parse(content, url).listings) == cards
        best = min(seconds(doorstep.parse, content, url) for _ in range(rounds))
        print(
            f"{cards} cards, {len(content) // 1000} kB: {1e6 * best / cards:.0f} µs a card (target: the same)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rounds", type=int, default=3, help="each page's best time counts")
    options = parser.parse_args()
    compare(options.data, options.rounds)
    with_templates(options.data, options.rounds)
    scale(options.rounds)


if __name__ == "__main__":
    main()
