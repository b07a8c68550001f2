"""A search's URL without the price or the order, which is often all that a robots.txt forbids."""

import re
from collections.abc import Iterator
from itertools import combinations
from urllib.parse import unquote

from yarl import URL

MOST_PARTS = 6

_PRICE = "pri(?:ce|js|x|s)|pre(?:is|cio|zzo|co)|cena|hinta|budget|(?:min|max)[_-]?(?:rent|huur|miete)"
_ORDER = r"sort|order|orden|ordina|\btri\b"
_NAME = re.compile(f"{_PRICE}|{_ORDER}", re.IGNORECASE)
# `preis:500:900`, `price-to-900`, `0-1800` and `sort-newest`, but not a town called `prisdorf`.
_SEGMENT = re.compile(rf"[\w-]*(?:{_PRICE})\D*\d.*|\d+-\d+|(?:{_ORDER})\w*[-_:=].+", re.IGNORECASE)


def plainer_urls(url: URL) -> Iterator[URL]:
    """Yield versions of a URL without some of the parts that name a price or an order, the nearest first."""
    segments, pairs = url.raw_path.split("/"), url.raw_query_string.split("&")
    parts = [("path", n) for n, one in enumerate(segments) if _SEGMENT.fullmatch(unquote(one)[:100])]
    parts += [("query", n) for n, one in enumerate(pairs) if _NAME.search(unquote(one.partition("=")[0]))]
    parts = parts[:MOST_PARTS]
    for size in range(1, len(parts) + 1):
        for dropped in combinations(parts, size):
            path = "/".join(one for n, one in enumerate(segments) if ("path", n) not in dropped)
            query = "&".join(one for n, one in enumerate(pairs) if ("query", n) not in dropped)
            yield URL(f"{url.origin()}{path or '/'}{'?' if query else ''}{query}", encoded=True)
