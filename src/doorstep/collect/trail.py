"""Where a walk through a search's pages has got to, and whether to go on. It is saved with each page."""

from dataclasses import dataclass, field

from doorstep.catalog.runs import Outcome
from doorstep.collect.paging import dated_newest_first, page_after
from doorstep.model import Listing, Page

BAD_PAGES_IN_A_ROW = 2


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

    def unseen(self, listings: list[Listing]) -> list[Listing]:
        seen = set(self.ids)
        return list({one.external_id: one for one in listings if one.external_id not in seen}.values())

    def passed(self, url: str, page: Page, unseen: list[Listing], new_ids: set[str]) -> None:
        """A page of results. One that repeats earlier pages, or links back to one, is the last."""
        if not self.urls:
            self.page_size = len(unseen)
            self.dated_newest_first = dated_newest_first([one.listed_at for one in unseen])
        self.urls.append(url)
        for listing in unseen:
            if listing.external_id in new_ids:
                self.new_positions.append(len(self.ids))
            self.ids.append(listing.external_id or "")
        if page.total is not None and page.kind == "search":
            self.total = min(page.total, self.total or page.total)
        self.sound_pages += self.outcome is None
        self.bad_in_a_row = 0
        self.next_url = page.next_url if (unseen or page.rejects) and page.next_url not in self.urls else None

    def stumbled(self, url: str, problem: str) -> None:
        """A page that gave nothing. Past the first, the walk steps over it where it can."""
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
