"""What a search's URLs and results say about its order and its next page."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from urllib.parse import unquote

_NUMBER = re.compile(r"(\d+)")
_NEWEST = re.compile(
    r"(sort|order)\w*[=/][^&/]*(new|recent|latest|(date|created|published|added|time)[^&/]*(desc|down))", re.I
)
PINNED = 3  # cards that a portal may hold at the top, whatever the order


def page_after(previous: str, current: str) -> str | None:
    """The page after one that couldn't be read, where the URLs count pages or results."""
    before, parts = _NUMBER.split(previous), _NUMBER.split(current)
    numbers = range(1, len(parts), 2)
    if before[::2] == parts[::2]:
        steps = {n: int(parts[n]) - int(before[n]) for n in numbers if parts[n] != before[n]}
    else:  # the first page's URL had no number
        added = [n for n in numbers if parts[1::2].count(parts[n]) > before[1::2].count(parts[n])]
        steps = {n: 1 if int(parts[n]) <= 2 else int(parts[n]) for n in added}
    if len(steps) != 1:
        return None
    [(position, step)] = steps.items()
    parts[position] = str(int(parts[position]) + step)
    return "".join(parts) if step > 0 else None


def asks_for_newest_first(url: str) -> bool:
    return bool(_NEWEST.search(unquote(url)))


def dated_newest_first(dates: Sequence[datetime | None]) -> bool | None:
    steps = [(a, b) for a, b in pairwise(date for date in dates[PINNED:] if date) if a != b]
    return sum(a > b for a, b in steps) >= 0.9 * len(steps) if len(steps) >= 5 else None


def arrived_at_the_top(new_positions: Sequence[int], page_size: int, shown: int) -> bool | None:
    """Whether the listings that were new to a feed stood where a newest-first order puts them."""
    if len(new_positions) in (0, shown):
        return None
    # In a short search the bottom is near the top, so most of the older cards must come after the new ones.
    pinned = min(PINNED, (shown - len(new_positions)) // 3)
    if max(new_positions) < len(new_positions) + pinned:
        return True
    # An older advert whose price falls into the search's range appears lower down in any order.
    below_first_page = sum(position >= len(new_positions) + page_size for position in new_positions)
    return False if below_first_page > len(new_positions) / 2 else None
