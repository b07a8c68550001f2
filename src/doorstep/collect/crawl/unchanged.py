"""Cut a poll short when it gets the same bytes as the one before, so that nothing is read or stored."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from doorstep.collect.collector import Collector, Fetched, LastPoll
from doorstep.collect.feeds import Feed, Front
from doorstep.collect.runs import Run, end_run, start_run
from doorstep.net import FetchError

Fetch = Callable[[Collector, str, int], Awaitable[list[Fetched]]]  # of a URL, after so many pages

# Time alone can settle a doubted price, so pages that stay the same are read again, ever more seldom.
BACKOFF = 8
LONGEST_UNREAD = timedelta(hours=6)
MOST_LISTINGS = 500  # that are kept in memory for one feed


class Pages:
    """What one run fetches of a feed. A page that was fetched to compare it is not asked for again."""

    def __init__(self, collector: Collector, feed: Feed, kind: str, fetch: Fetch) -> None:
        self._collector, self._feed, self._fetch = collector, feed, fetch
        self._is_poll = kind == "poll"
        self._last = collector.last_polls.pop(feed.url, None) if self._is_poll else None
        self._ahead: dict[str, list[Fetched] | FetchError] = {}
        self._walked: dict[str, list[Fetched]] = {}

    async def unchanged_run(self) -> Run | None:
        """Fetch the last poll's pages again and, if none has changed, record and return a finished run."""
        last, feed, installation = self._last, self._feed, self._collector.installation
        started_at = installation.now()
        if last is None or last.feed != _standing(feed, feed.front) or _is_due(last, started_at):
            return None
        known = {step.document["hash"]: step for steps in last.pages.values() for step in steps}
        comparing, count = replace(self._collector, already_read=known), 0
        for url, before in last.pages.items():
            try:
                self._ahead[url] = steps = await self._fetch(comparing, url, count)
            except FetchError as error:
                self._ahead[url] = error
                return None
            if _hashes(steps) != _hashes(before):
                return None
            count += len(steps)

        def record(connection: Connection) -> Run:
            run = start_run(connection, "poll", started_at, source_id=feed.source_id, feed_id=feed.id)
            run.counts.update(pages=count, unchanged_pages=count, listings=last.run.counts["listings"])
            end_run(connection, run, installation.now(), last.run.outcome or "partial", last.run.message)
            return run

        self._collector.last_polls[feed.url] = last
        return await installation.writing(record)

    async def get(self, url: str, pages_before: int) -> list[Fetched]:
        steps = self._ahead.pop(url, None) or await self._fetch(self._collector, url, pages_before)
        if isinstance(steps, FetchError):
            raise steps
        if self._is_poll:
            self._walked[url] = steps
        return steps

    def remember(self, run: Run, front: Front) -> None:
        is_sound = run.outcome in ("complete", "partial", "incomplete") and not run.cause
        if not (self._walked and is_sound and run.counts["listings"] <= MOST_LISTINGS):
            return
        last, since = self._last, run.started_at
        if last and all(
            _hashes(now) == _hashes(last.pages.get(url, [])) for url, now in self._walked.items()
        ):
            since = last.same_since
        self._collector.last_polls[self._feed.url] = LastPoll(
            self._walked, run, since, _standing(self._feed, front)
        )


def _standing(feed: Feed, front: Front | None) -> tuple[object, ...]:
    """The state of a feed that changes when somebody else reads it, or changes how it is read."""
    return feed.id, feed.primed_at, feed.details, feed.country, front


def _is_due(last: LastPoll, now: datetime) -> bool:
    read_at = last.run.started_at
    return not timedelta() <= now - read_at < min(BACKOFF * (read_at - last.same_since), LONGEST_UNREAD)


def _hashes(steps: list[Fetched]) -> list[tuple[str, int, str]]:
    return [(step.url, step.status, step.document["hash"]) for step in steps]
