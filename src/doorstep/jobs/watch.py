"""`watch_searches`: poll some searches, and tell of each new match."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from doorstep.alerts.destinations import add_destination, add_terminal, complete_url
from doorstep.alerts.outbox import print_kind
from doorstep.alerts.searches import Search, current_matches, list_searches, remove_search, save_search
from doorstep.alerts.sender import prepare_printing
from doorstep.channels.message import Message
from doorstep.collect.collector import Collector
from doorstep.collect.feeds import Feed, find_feeds, schedule_feed
from doorstep.collect.runs import Run
from doorstep.jobs.follow import City, follow_city
from doorstep.jobs.once import feeds_for
from doorstep.jobs.server import keep_running
from doorstep.model.duration import write_duration
from doorstep.search.filters import Filters
from doorstep.settings.sections import TIERS
from doorstep.stage import Stage
from doorstep.store import work
from doorstep.store.schema import collect
from doorstep.store.users import operator_id

log = logging.getLogger(__name__)

NAME_PREFIX = "watch-"
MOST_SHOWN = 50
PATIENCE_SECONDS = 10  # for the first crawl's matching, before the current matches are shown anyway


@dataclass(frozen=True, kw_only=True)
class Watch:
    urls: Sequence[str] = ()
    city: City | None = None
    filters: Filters
    notify: Sequence[str] = ()
    every: timedelta | None = None  # else fast, or for a city as it is busy
    details: bool = True
    country: str | None = None


async def watch_searches(collector: Collector, wanted: Watch, show: Callable[[Message], object]) -> None:
    """Runs until it is cancelled."""
    installation = collector.installation
    owner_id = await installation.writing(operator_id, installation.now())
    notify = [await complete_url(installation, collector.client, owner_id, url) for url in wanted.notify]
    feeds, search, terminal_id = await installation.writing(_set_up, collector, owner_id, wanted, notify)
    read = {feed.id: asyncio.Event() for feed in feeds}

    def note_read(feed: Feed, run: Run) -> None:
        if run.outcome != "offline":  # the current matches are worth waiting for
            read[feed.id].set()

    greeting = asyncio.create_task(_show_current(collector, search, list(read.values()), show))
    try:
        await keep_running(
            collector,
            feed_lanes={feed.lane for feed in feeds},
            on_run=note_read,
            more=[Stage(print_kind(terminal_id), partial(prepare_printing, installation, show))],
        )
    finally:
        greeting.cancel()


def _set_up(
    connection: Connection, collector: Collector, owner_id: int, wanted: Watch, notify: Sequence[str]
) -> tuple[list[Feed], Search, int]:
    now = collector.installation.now()
    feeds = feeds_for(connection, collector, wanted.urls, wanted.country)
    for feed in feeds:
        schedule_feed(connection, feed, wanted.every or TIERS["fast"], now, details=wanted.details)
    if wanted.city:
        feeds += follow_city(connection, collector, wanted.city, wanted.every, details=wanted.details)
    feed_ids = {feed.id for feed in feeds}
    name = NAME_PREFIX + hashlib.sha256(" ".join(sorted(feed.url for feed in feeds)).encode()).hexdigest()[:6]
    for earlier in list_searches(connection, owner_id):
        # Watching a URL again replaces what was asked of it before, also as part of a longer list.
        if (
            earlier.name.startswith(NAME_PREFIX)
            and earlier.name != name
            and feed_ids & set(earlier.feed_ids or ())
        ):
            remove_search(connection, owner_id, earlier.name)
    terminal_id = add_terminal(connection, owner_id, name, now)
    sent_to = [n for url in notify for n in add_destination(connection, owner_id, url, now, trusted=True)]
    search = save_search(
        connection, owner_id, name, wanted.filters, [*sent_to, terminal_id], feed_ids=feed_ids, now=now
    )
    return feeds, search, terminal_id


async def _show_current(
    collector: Collector,
    search: Search,
    first_runs: Sequence[asyncio.Event],
    show: Callable[[Message], object],
) -> None:
    installation = collector.installation
    for read in first_runs:
        await read.wait()
    for _ in range(PATIENCE_SECONDS * 10):
        if not await installation.reading(work.backlog, ["match"]):
            break
        await asyncio.sleep(0.1)
    matches = await installation.reading(current_matches, search, limit=MOST_SHOWN + 1)
    for message in reversed(matches[:MOST_SHOWN]):  # the newest last, next to the prompt
        show(message)
    count = (
        f"over {MOST_SHOWN}; `doorstep search` has them all" if len(matches) > MOST_SHOWN else len(matches)
    )
    feeds = await installation.reading(find_feeds, collect.feeds.c.id.in_(search.feed_ids or ()))
    every = timedelta(seconds=min((feed.every_seconds or 0 for feed in feeds), default=0))
    log.info("Matches now: %s. Looking for new ones every %s; Ctrl-C stops.", count, write_duration(every))
