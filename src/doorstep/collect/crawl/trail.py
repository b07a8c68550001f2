"""Where a walk through a search's pages has got to, and whether to go on. It is saved with each page."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from urllib.parse import unquote

from doorstep.collect.feeds import Front
from doorstep.collect.runs import Outcome
from doorstep.model import Listing, Page

_NUMBER = re.compile(r"(\d+)")
_NEWEST = re.compile(
    r"(sort|order)\w*[=/][^&/]*(new|recent|latest|(date|created|published|added|time)[^&/]*(desc|down))", re.I
)
PINNED = 3  # cards that a portal may hold at the top, whatever the order

BAD_PAGES_IN_A_ROW = 2
CHURN = 0.01  # of a long search's results, this many may come and go during a sweep
SHUFFLED = 0.15  # of a search's adverts; more than this come up twice only where it has no stable order
MOST_ROUNDS = 10
UNMOVED = 0.6  # of the last first page; the rest may have left, or be featured in turn


def page_after(previous: str, current: str) -> str | None:
    """Guess the URL of the page after `current`, from how its number differs from that in `previous`."""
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


@dataclass
class Trail:
    next_url: str | None
    urls: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # in the order shown
    new_positions: list[int] = field(default_factory=list)  # of those that were new to the feed
    page_size: int = 0
    total: int | None = None
    dated_newest_first: bool | None = None
    sound_pages: int = 0  # before the first that was lost
    bad_in_a_row: int = 0
    outcome: Outcome | None = None  # set by whatever went wrong, or cut the walk short
    message: str | None = None
    repeated: list[str] = field(default_factory=list)  # ids that came up on a second page
    idle_pages: int = 0  # in a row, that had only such ids
    rounds: list[list[int]] = field(default_factory=list)  # how many urls and ids there were at each restart
    ended_early: bool = False  # a page that the one before promised had no results
    is_muddled: bool = False  # late finds or bumps are among the arrivals, whose places then show no order
    has_renames: bool = False  # known adverts have come under new ids
    had_nothing: bool = False  # the feed had never shown an advert
    last: list[tuple[int, str]] = field(
        default_factory=list
    )  # arrivals that no known advert has followed yet
    held: list[int] = field(default_factory=list)  # a flood of arrivals, to be told together

    def unseen(self, listings: list[Listing]) -> list[Listing]:
        seen = set(self.ids)
        return list({one.external_id: one for one in listings if one.external_id not in seen}.values())

    def passed(self, url: str, page: Page, unseen: list[Listing], new_ids: set[str]) -> None:
        """Record a page of results. One that repeats earlier pages, or links back to one, is the last."""
        if not self.urls:
            self.page_size = len(unseen)
            self.dated_newest_first = dated_newest_first([one.listed_at for one in unseen])
        self.urls.append(url)
        shown, fresh = [one.external_id or "" for one in page.listings], {one.external_id for one in unseen}
        is_copy = not unseen and any(
            self.ids[n : n + len(shown)] == shown for n, one in enumerate(self.ids) if [one] == shown[:1]
        )
        if not is_copy:
            self.repeated = sorted({*self.repeated, *shown} - fresh)
        self.ended_early = len(self.urls) > 1 and not (shown or page.rejects)
        for listing in unseen:
            if listing.external_id in new_ids:
                self.new_positions.append(len(self.ids))
            self.ids.append(listing.external_id or "")
        if page.total is not None and page.kind == "search":
            self.total = min(page.total, self.total or page.total)
        self.sound_pages += self.outcome is None and not self.ended_early
        self.bad_in_a_row = 0
        self.idle_pages = 0 if unseen else self.idle_pages + 1
        may_hide_more = shown and (self.rounds or (self.is_shuffled and not is_copy))
        goes_on = unseen or page.rejects or (may_hide_more and self.idle_pages <= len(self.ids) / len(shown))
        goes_on = goes_on or (page.left_out and not shown and self.idle_pages <= BAD_PAGES_IN_A_ROW)
        this_round = self.urls[self.rounds[-1][0] :] if self.rounds else self.urls
        self.next_url = page.next_url if goes_on and page.next_url not in this_round else None

    @property
    def is_shuffled(self) -> bool:
        return len(self.repeated) > max(PINNED, SHUFFLED * len(self.ids)) and not self.has_the_total

    @property
    def has_the_total(self) -> bool:
        return self.total is not None and len(self.ids) >= self.total - int(self.total * CHURN)

    def go_round_again(self) -> None:
        """Start again from the first page, if that is likely to find more.

        A search with no stable order hides adverts at each reading. Unfound, they would seem new later.
        """
        if self.next_url or self.outcome or self.has_the_total or len(self.rounds) + 1 >= MOST_ROUNDS:
            return
        idle_rounds = sum(found == len(self.ids) for _, found in self.rounds)
        if self.is_shuffled:
            is_worth_it = bool(self.total) or idle_rounds < 2
        else:  # a few adverts that tie in the order may have changed pages
            is_worth_it = bool(self.total and self.repeated and not idle_rounds)
        if is_worth_it:
            self.rounds.append([len(self.urls), len(self.ids)])
            self.next_url, self.idle_pages = self.urls[0], 0

    @property
    def waiting(self) -> list[int]:
        return self.held + [listing_id for listing_id, _ in self.last]

    @property
    def front(self) -> Front:
        return {"ids": self.ids[: self.page_size], "total": self.total}

    def lacks_arrivals(self, front: Front | None) -> bool:
        """Whether the stated total has risen by more than the walk has found."""
        before = front and front["total"]
        return bool(before and self.total and self.total - before > len(self.new_positions))

    def has_caught_up(self, front: Front | None) -> bool:
        """Whether the walk is down to what led the search last time. Bumped adverts stand above that."""
        if front is None:
            return True
        places = {external_id: n for n, external_id in enumerate(front["ids"])}
        in_order: list[int] = []  # as long as the longest run of them that has kept its order
        for place in (places[one] for one in self.ids if one in places):
            at = bisect_left(in_order, place)
            in_order[at : at + 1] = [place]
        return len(in_order) >= UNMOVED * len(places)

    def stumbled(self, url: str, problem: str) -> None:
        """Record a page that gave nothing. Past the first page, the walk steps over it where it can."""
        if not self.urls:
            self.stop("failed", problem)
            return
        self.bad_in_a_row += 1
        self.next_url = page_after(self.urls[-1], url) if self.bad_in_a_row <= BAD_PAGES_IN_A_ROW else None
        self.urls.append(url)
        if self.outcome is None:
            self.outcome, self.message = "incomplete", f"page {len(self.urls)} was lost: {problem}"

    def stop(self, outcome: Outcome, message: str | None = None) -> None:
        self.next_url = None
        if outcome != "partial" or self.outcome is None:
            self.outcome, self.message = outcome, message
