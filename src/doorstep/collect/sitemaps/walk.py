"""One run over a sitemap: the sitemaps that it names, then the pages that are new or changed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from doorstep.catalog.documents import keep_document
from doorstep.catalog.feeds import Feed, note_shown, update_feed
from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.catalog.runs import Outcome, Run, end_run, save_progress
from doorstep.catalog.stored import Row, lock_catalog
from doorstep.collect.fetching import fetch_page
from doorstep.collect.landing import Collector, Fetched
from doorstep.collect.refusals import explain_error, explain_refusal
from doorstep.collect.sitemaps import entries
from doorstep.extract.syndication import Entry, Sitemap
from doorstep.model import Hints
from doorstep.net import Disallowed, FetchError, Paused, Unreachable
from doorstep.store import work

MOST_SITEMAPS = 50  # in one run
MOST_PAGES = 200
TROUBLES_IN_A_ROW = 5


@dataclass
class Walk:
    collector: Collector
    held: work.Claim
    feed: Feed
    run: Run
    stopped: tuple[Outcome, str] | None = None
    problem: str | None = None  # with the latest page that gave nothing
    in_a_row: int = 0

    async def go(self, top: Fetched, most_pages: int) -> None:
        """Ends the run. A poll reads only news; a sweep also works off what the first reading left."""
        reading, only_news = self.collector.home.reading, self.run.kind == "poll"
        await self._write(partial(self._keep_top, top))
        tried: list[int] = []
        while len(tried) < MOST_SITEMAPS and not self.stopped:
            wanted = partial(entries.wanted_entries, is_sitemap=True, only_news=only_news, other_than=tried)
            if not (found := await reading(wanted, self.feed, 1)):
                break
            tried.append(found[0]["id"])
            await self._visit(found[0], self._keep_sitemap)
        limit = min(most_pages, MOST_PAGES)
        pages = await reading(
            entries.wanted_entries, self.feed, limit + 1, is_sitemap=False, only_news=only_news
        )
        for entry in pages[:limit]:
            if not self.stopped:
                await self._visit(entry, self._keep_page)
        await self._write(
            partial(self._end, limit=limit, has_more=len(pages) > limit or len(tried) == MOST_SITEMAPS)
        )

    async def _visit(self, entry: Row, keep: Callable[[Row, Fetched, Connection], None]) -> None:
        feed = self.feed
        try:
            hints = Hints(country=feed.country)
            fetched = await fetch_page(
                self.collector, entry["url"], feed.source, hints, urgent=not entry["silent"]
            )
        except FetchError as error:
            if isinstance(error, Paused) or (isinstance(error, Unreachable) and error.offline):
                self.stopped = "blocked" if isinstance(error, Paused) else "offline", str(error)
                return
            self.problem, is_refusal = explain_error(error), isinstance(error, Disallowed)
        else:
            is_refusal = fetched.page.kind == "blocked"
            is_sound = isinstance(fetched.page, Sitemap) if entry["is_sitemap"] else fetched.status < 500
            if is_sound and not is_refusal:
                self.in_a_row = 0
                await self._write(partial(keep, entry, fetched))
                return
            self.problem = explain_refusal(fetched)
        self.in_a_row += 1
        self.run.counts["bad_pages"] += 1
        if self.in_a_row == TROUBLES_IN_A_ROW:
            self.stopped = "blocked" if is_refusal else "failed", self.problem
        await self._write(lambda connection: entries.note_failure(connection, entry))

    async def _write(self, change: Callable[[Connection], None]) -> None:
        home = self.collector.home

        def fenced(connection: Connection) -> None:
            lock_catalog(connection)
            work.renew(connection, self.held, home.now() + home.settings.schedule.lease)
            change(connection)
            save_progress(connection, self.run)

        await home.writing(fenced)

    def _keep_top(self, top: Fetched, connection: Connection) -> None:
        feed, is_first = self.feed, self.feed.primed_at is None
        entries.note_entries(connection, feed, [Entry(feed.url, None)], is_sitemap=True, silent=is_first)
        if is_first:
            entries.silence_entries(connection, feed)
        if entry := entries.find_entry(connection, feed, feed.url):
            self._keep_sitemap(entry, top, connection)

    def _keep_sitemap(self, entry: Row, fetched: Fetched, connection: Connection) -> None:
        page, digest = fetched.page, fetched.document["hash"]
        assert isinstance(page, Sitemap)
        self._keep_document(connection, fetched, role="search")
        silent = entry["silent"] or self.feed.primed_at is None
        entries.note_entries(connection, self.feed, page.sitemaps, is_sitemap=True, silent=silent)
        if digest != entry["hash"]:
            entries.note_entries(connection, self.feed, page.pages, is_sitemap=False, silent=silent)
        entries.note_read(connection, entry, self.collector.home.now(), digest)

    def _keep_page(self, entry: Row, fetched: Fetched, connection: Connection) -> None:
        """A page that is gone is left to the health checks, which know when to believe that."""
        home, listing_id = self.collector.home, None
        if fetched.page.kind == "listing":
            sighting = Sighting(via="check", at=home.now(), run_id=self.run.id, silent=entry["silent"])
            recorded = record(home, connection, fetched.page.listings[:1], sighting)
            note_shown(home, connection, self.feed, recorded.ids.values(), sighting.at)
            [listing_id] = recorded.ids.values()
            self.run.counts.update(recorded.counts, listings=1)
        self._keep_document(connection, fetched, role="detail", listing_id=listing_id)
        entries.note_read(connection, entry, home.now())

    def _keep_document(self, connection: Connection, fetched: Fetched, **values: object) -> None:
        origin = {"source_id": self.feed.source_id, "run_id": self.run.id}
        keep_document(connection, fetched.document | origin | values, self.collector.home.now())
        self.run.counts["pages"] += 1

    def _end(self, connection: Connection, *, limit: int, has_more: bool) -> None:
        now = self.collector.home.now()
        # Whatever is still unread keeps its own silence, so the feed's can end here.
        update_feed(connection, self.feed, primed_at=self.feed.primed_at or now, newest_first=True)
        if self.stopped:
            end_run(connection, self.run, now, *self.stopped)
        elif self.problem:
            end_run(connection, self.run, now, "incomplete", f"a page was lost: {self.problem}")
        elif has_more and not limit:
            end_run(
                connection, self.run, now, "partial", "a sitemap has no cards, so --no-details reads nothing"
            )
        elif has_more:
            end_run(
                connection, self.run, now, "partial", "the sitemap names more pages, which later runs read"
            )
        else:
            end_run(connection, self.run, now, "complete")
