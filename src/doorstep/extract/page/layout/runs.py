"""Homes that are typed into one box, as in a blog's editor, and so have no box each."""

from bisect import bisect_left
from itertools import pairwise

from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.view import AREA, COUNT, View
from doorstep.extract.page.layout.cards import tag_paths

LONGEST = 70  # pieces

_RUN_STARTS = ("h2", "h3", "h4", "h5", "hr", "strong", "b")


def find_runs(reading: View, sums: list[int]) -> list[Card]:
    """Cut the text of one box into a card for each home.

    Each starts at a heading, a rule or a bold line, or has a line to itself. `sums` are the prices.
    """
    screen = reading.screen
    sums = list(filter(reading.is_stated, sums))
    if len(sums) < 2:
        return []
    holder = screen.common_box(screen.holders[sums[0]], screen.holders[sums[-1]])
    pieces = screen.pieces(holder)
    marks = [[screen.firsts[box] for box in screen.boxes(tag, holder)] for tag in _RUN_STARTS]
    marks.append([piece for piece in pieces if screen.starts_line[piece]])
    best: list[range] = []
    for tag, starts in zip((*_RUN_STARTS, ""), marks, strict=True):
        starts = [piece for piece in starts if piece < pieces.stop and screen.starts_line[piece]]
        starts = [pieces.start, *starts] if tag == "hr" else starts
        runs = [range(start, min(stop, start + LONGEST)) for start, stop in pairwise([*starts, pieces.stop])]
        runs = [run for run in runs if _is_one_property(reading, run, sums)]
        if len(runs) > len(best) and _are_alike(reading, runs, sums):
            best = runs
    if len(best) < 2 or len(best) * 2 < len(sums):
        return []
    best[-1] = best[-1][: max(map(len, best[:-1])) + 2]  # nothing marks the end of the last
    return [Card.unlinked(holder, run) for run in best]


def _are_alike(reading: View, runs: list[range], sums: list[int]) -> bool:
    """Whether runs open with the same markup and differ in price.

    The sections of one advert are the other way round.
    """
    screen = reading.screen
    openings = [screen.holders[run.start] for run in runs]
    paths = tag_paths(screen, openings)
    prices = {screen.texts[sums[bisect_left(sums, run.start)]] for run in runs}
    return len({paths[box] for box in openings}) == 1 and len(prices) > 1 and reading.heading not in openings


def _is_one_property(reading: View, run: range, sums: list[int]) -> bool:
    asked = bisect_left(sums, run.stop) - bisect_left(sums, run.start)
    return 0 < asked <= 3 and any(reading.figures[piece] & (AREA | COUNT) for piece in run)
