"""A feed that is a sitemap: what it has named, and a run over the pages that are new or changed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypedDict

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector, Fetched
from doorstep.collect.crawl.arrivals import Arrivals, announce_arrivals, announce_overheard
from doorstep.collect.crawl.fetch import explain_refusal, fetch_page
from doorstep.collect.documents import keep_document
from doorstep.collect.feeds import Feed, note_shown, shown_before, update_feed
from doorstep.collect.runs import Outcome, Run, end_run, save_progress
from doorstep.collect.troubles import cause_of_answer, cause_of_error
from doorstep.extract.feeds import Entry, Sitemap
from doorstep.history.erased import keep_out
from doorstep.history.intake import store_sightings
from doorstep.history.sightings import Sighting
from doorstep.model import Hints
from doorstep.net import Disallowed, FetchError, Paused, Unreachable
from doorstep.store import work
from doorstep.store.batches import Values, batches, update_rows, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.rows import fetch, fetch_one
from doorstep.store.schema.collect import sitemap_entries as entries

MOST_FAILURES = 3  # after that, a page waits for its next change

MOST_SITEMAPS = 50  # in one run
MOST_PAGES = 200
TROUBLES_IN_A_ROW = 5


class EntryRow(TypedDict):
    id: int
    url: str
    is_sitemap: bool
    silent: bool
    failures: int
    hash: str | None
    read_at: datetime | None


def note_entries(
    connection: Connection,
    feed: Feed,
    named: Sequence[Entry],
    now: datetime,
    *,
    is_sitemap: bool,
    silent: bool,
) -> None:
    """Store what a sitemap names, and mark what is to be fetched.

    A page is wanted when it is new or its date has moved on. A sitemap with no date always is.
    A date with no time stays the same all day. So a sitemap is wanted until it has been read after that day,
    and a page once more when the day is over.
    """
    fresh = {"feed_id": feed.id, "is_sitemap": is_sitemap, "wanted": True, "silent": silent, "failures": 0}
    for batch in batches(named):
        query = select(entries).where(
            entries.c.feed_id == feed.id, entries.c.url.in_([one.url for one in batch])
        )
        known = {row.url: row for row in connection.execute(query)}
        changes: dict[int, Values] = {}
        for url, changed_at, holds_until in batch:
            if (row := known.get(url)) is None:
                continue
            has_moved = changed_at is not None and (row.changed_at is None or changed_at > row.changed_at)
            if holds_until and row.read_at and row.read_at < holds_until and row.failures < MOST_FAILURES:
                has_moved |= is_sitemap or now >= holds_until
            if has_moved or (is_sitemap and changed_at is None):
                changes[row.id] = {"changed_at": changed_at, "wanted": True, "failures": 0}
        update_rows(connection, entries, changes)
        unknown = (one for one in batch if one.url not in known)
        if new := [fresh | {"url": one.url, "changed_at": one.changed_at} for one in unknown]:
            connection.execute(upsert(connection, entries).on_conflict_do_nothing(), new)


def wanted_entries(
    connection: Connection,
    feed: Feed,
    limit: int,
    *,
    is_sitemap: bool,
    only_news: bool,
    other_than: Collection[int] = (),
) -> Sequence[EntryRow]:
    """The pages or sitemaps to fetch next.

    Of pages, news first and then the latest changed. Sitemaps take turns, as some are always wanted.
    """
    query = select(entries).filter_by(feed_id=feed.id, is_sitemap=is_sitemap, wanted=True)
    query = query.where(entries.c.id.not_in(other_than), *([~entries.c.silent] if only_news else []))
    order = (entries.c.silent, entries.c.failures, entries.c.changed_at.desc().nulls_last(), entries.c.id)
    turn = [entries.c.read_at.nulls_first()] if is_sitemap else []
    return fetch(connection, EntryRow, query.order_by(*turn, *order).limit(limit))


def note_read(connection: Connection, entry: EntryRow, now: datetime, digest: str | None = None) -> None:
    update_rows(
        connection, entries, {entry["id"]: {"wanted": False, "silent": False, "read_at": now, "hash": digest}}
    )


def note_failure(connection: Connection, entry: EntryRow) -> None:
    failures = entry["failures"] + 1
    update_rows(
        connection, entries, {entry["id"]: {"failures": failures, "wanted": failures < MOST_FAILURES}}
    )


def silence_entries(connection: Connection, feed: Feed) -> None:
    """Mark a feed's waiting pages as no news, for when it starts afresh."""
    connection.execute(
        entries.update().filter_by(feed_id=feed.id, wanted=True, silent=False).values(silent=True)
    )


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
        """Read the sitemaps and pages that are wanted, and end the run.

        A poll reads only news; a sweep also works off what the first reading left.
        """
        reading, only_news = self.collector.installation.reading, self.run.kind == "poll"
        await self._write(partial(self._keep_top, top))
        tried: list[int] = []
        while len(tried) < MOST_SITEMAPS and not self.stopped:
            wanted = partial(wanted_entries, is_sitemap=True, only_news=only_news, other_than=tried)
            if not (found := await reading(wanted, self.feed, 1)):
                break
            tried.append(found[0]["id"])
            await self._visit(found[0], self._keep_sitemap)
        limit = min(most_pages, MOST_PAGES)
        pages = await reading(wanted_entries, self.feed, limit + 1, is_sitemap=False, only_news=only_news)
        for entry in pages[:limit]:
            if not self.stopped:
                await self._visit(entry, self._keep_page)
        await self._write(
            partial(self._end, limit=limit, has_more=len(pages) > limit or len(tried) == MOST_SITEMAPS)
        )

    async def _visit(self, entry: EntryRow, keep: Callable[[EntryRow, Fetched, Connection], None]) -> None:
        feed = self.feed
        try:
            hints = Hints(country=feed.country)
            fetched = await fetch_page(
                self.collector, entry["url"], feed.source, hints, urgent=not entry["silent"]
            )
        except FetchError as error:
            self.run.cause = cause_of_error(error)
            if isinstance(error, Paused) or (isinstance(error, Unreachable) and error.offline):
                self.stopped = "blocked" if isinstance(error, Paused) else "offline", str(error)
                return
            self.problem, is_refusal = str(error), isinstance(error, Disallowed)
        else:
            is_refusal = fetched.page.kind == "blocked"
            is_sound = isinstance(fetched.page, Sitemap) if entry["is_sitemap"] else fetched.status < 500
            if is_sound and not is_refusal:
                self.in_a_row = 0
                await self._write(partial(keep, entry, fetched))
                return
            self.problem = explain_refusal(fetched)
            self.run.cause = cause_of_answer(fetched.status, fetched.page.kind)
        self.in_a_row += 1
        self.run.counts["bad_pages"] += 1
        if self.in_a_row == TROUBLES_IN_A_ROW:
            self.stopped = "blocked" if is_refusal else "failed", self.problem
        await self._write(lambda connection: note_failure(connection, entry))

    async def _write(self, change: Callable[[Connection], None]) -> None:
        installation = self.collector.installation

        def fenced(connection: Connection) -> None:
            lock_catalog(connection)
            work.renew(connection, self.held, installation.now() + installation.settings.schedule.lease)
            change(connection)
            save_progress(connection, self.run)

        await installation.writing(fenced)

    def _keep_top(self, top: Fetched, connection: Connection) -> None:
        feed, is_first = self.feed, self.feed.primed_at is None
        now = self.collector.installation.now()
        note_entries(connection, feed, [Entry(feed.url, None)], now, is_sitemap=True, silent=is_first)
        if is_first:
            silence_entries(connection, feed)
        if entry := fetch_one(connection, EntryRow, select(entries).filter_by(feed_id=feed.id, url=feed.url)):
            self._keep_sitemap(entry, top, connection)

    def _keep_sitemap(self, entry: EntryRow, fetched: Fetched, connection: Connection) -> None:
        page, digest = fetched.page, fetched.document["hash"]
        assert isinstance(page, Sitemap)
        self._keep_document(connection, fetched, role="search")
        silent, now = entry["silent"] or self.feed.primed_at is None, self.collector.installation.now()
        note_entries(connection, self.feed, page.sitemaps, now, is_sitemap=True, silent=silent)
        since = entry["read_at"] or now
        unsettled = (one for one in page.pages if one.holds_until and one.holds_until > since)
        pages = page.pages if digest != entry["hash"] else list(unsettled)
        note_entries(connection, self.feed, pages, now, is_sitemap=False, silent=silent)
        note_read(connection, entry, now, digest)

    def _keep_page(self, entry: EntryRow, fetched: Fetched, connection: Connection) -> None:
        """Store a page that the sitemap names, with its listing.

        A page that is gone is left to the health checks, which know when to believe that.
        """
        installation, listing_id = self.collector.installation, None
        erased = load_erased(connection)
        keep_out(connection, erased, fetched.page.listings, installation.now())
        if fetched.page.kind == "listing" and not erased.bars(fetched.page.listings[0]):
            [listing, *_], arrivals = (
                fetched.page.listings,
                Arrivals(connection, self.feed, self.run.started_at),
            )
            is_news = not entry["silent"] and arrivals.by_date(listing) != "old"
            sighting = Sighting(via="check", at=installation.now(), run_id=self.run.id, silent=not is_news)
            recorded = store_sightings(connection, installation, [listing], sighting)
            [listing_id] = ids = recorded.ids.values()
            if is_news and shown_before(connection, self.feed, ids):
                announce_overheard(connection, installation, self.feed, ids)
            elif is_news:
                announce_arrivals(connection, installation, ids, arrivals.last_look)
            note_shown(connection, installation, self.feed, ids, sighting.at)
            self.run.counts.update(recorded.counts, listings=1)
        self._keep_document(connection, fetched, role="detail", listing_id=listing_id)
        note_read(connection, entry, installation.now())

    def _keep_document(self, connection: Connection, fetched: Fetched, **values: object) -> None:
        origin = {"source_id": self.feed.source_id, "run_id": self.run.id}
        keep_document(connection, fetched.document | origin | values, self.collector.installation.now())
        self.run.counts["pages"] += 1

    def _end(self, connection: Connection, *, limit: int, has_more: bool) -> None:
        now = self.collector.installation.now()
        # Whatever is still unread keeps its own silence, so the feed's can end here.
        update_feed(connection, self.feed, primed_at=self.feed.primed_at or now, newest_first=True)
        if self.stopped:
            end_run(connection, self.run, now, *self.stopped)
        elif self.problem:
            end_run(connection, self.run, now, "incomplete", f"a page was lost: {self.problem}")
        elif has_more and not limit:
            end_run(
                connection,
                self.run,
                now,
                "partial",
                "a sitemap has no cards, so nothing is read without the adverts' own pages",
            )
        elif has_more:
            end_run(
                connection, self.run, now, "partial", "the sitemap names more pages, which later runs read"
            )
        else:
            end_run(connection, self.run, now, "complete")
