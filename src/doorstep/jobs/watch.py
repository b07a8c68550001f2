"""`doorstep watch`: poll some searches, and tell of each new match."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import count

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Connection

from doorstep.alerts.destinations import (
    add_destination,
    add_terminal,
    complete_url,
    owned_destinations,
    terminal_ids,
)
from doorstep.alerts.outbox import print_kind
from doorstep.alerts.searches import (
    Search,
    current_matches,
    list_searches,
    load_searches,
    remove_search,
    resume_search,
    save_search,
)
from doorstep.alerts.sender import prepare_printing
from doorstep.channels.message import Message
from doorstep.collect.city.cities import city_named, keys_of
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.feed import RESUME_WITHIN
from doorstep.collect.feeds import Feed, find_feeds, schedule_feed, update_feed
from doorstep.collect.health import PastRun, last_run
from doorstep.collect.mail.mailboxes import Mailbox, find_mailboxes
from doorstep.installation import Installation
from doorstep.jobs.follow import City, follow_city
from doorstep.jobs.once import feeds_for
from doorstep.jobs.server import keep_running
from doorstep.jobs.sites import lists_behind
from doorstep.model.duration import write_duration
from doorstep.search.filters import Filters
from doorstep.settings.sections import TIERS
from doorstep.stage import Stage
from doorstep.store import work
from doorstep.store.database import DatabaseUnavailable, lock_catalog
from doorstep.store.schema import collect
from doorstep.store.schema.alerts import searches
from doorstep.store.users import operator_id

log = logging.getLogger(__name__)

NAME_PREFIX = "watch-"
MOST_SHOWN = 50
LOOK_FOR_SITES_SECONDS = 30.0
PATIENCE_SECONDS = 10  # for the first crawl's matching, before the current matches are shown anyway


@dataclass(frozen=True, kw_only=True)
class Watch:
    urls: Sequence[str] = ()  # any pages of sites
    mailboxes: Sequence[Mailbox] = ()  # with any, it tells of every matching home, wherever that is found
    city: City | None = None
    filters: Filters
    notify: Sequence[str] = ()
    every: timedelta | None = None  # else fast, or for a city as each feed has news
    details: bool = True
    country: str | None = None
    discover: Callable[[], Awaitable[object]] | None = None  # gathers the city's sites


async def watch_searches(collector: Collector, wanted: Watch, show: Callable[[Message], object]) -> None:
    """Run `doorstep watch`: save its search, then poll its feeds and show matches until cancelled."""
    installation = collector.installation
    owner_id = await installation.writing(operator_id, installation.now())
    notify = [await complete_url(installation, collector.client, owner_id, url) for url in wanted.notify]
    targets = await lists_behind(collector, wanted.urls, wanted.filters.transaction, wanted.country)
    if wanted.discover:
        await wanted.discover()
    started_at = installation.now()
    with ExitStack() as held:
        feeds, search, terminal_id = await installation.writing(
            _set_up, collector, owner_id, wanted, targets, notify, held
        )
        greeting = asyncio.create_task(
            _greet(installation, search, feeds, wanted.mailboxes, started_at, show)
        )
        held.callback(greeting.cancel)
        lanes = {feed.lane for feed in feeds}
        if wanted.city:
            held.callback(asyncio.create_task(_take_up_added_sites(installation, search, lanes)).cancel)
        await keep_running(
            collector,
            feed_lanes=lanes,
            mailboxes=wanted.mailboxes,
            more=[Stage(print_kind(terminal_id), partial(prepare_printing, installation, show))],
        )


async def _take_up_added_sites(installation: Installation, search: Search, lanes: set[str]) -> None:
    """Keep adding to `lanes` the feeds that join the search, as any process may add a site to the city."""

    def its_lanes(connection: Connection) -> set[str]:
        found = load_searches(connection, searches.c.id == search.id)
        ids = [n for one in found for n in one.feed_ids or ()]
        return {feed.lane for feed in find_feeds(connection, collect.feeds.c.id.in_(ids))}

    while True:
        await asyncio.sleep(LOOK_FOR_SITES_SECONDS)
        with suppress(DatabaseUnavailable):
            lanes |= await installation.reading(its_lanes)


def _set_up(
    connection: Connection,
    collector: Collector,
    owner_id: int,
    wanted: Watch,
    targets: Sequence[str | Feed],
    notify: Sequence[str],
    held: ExitStack,
) -> tuple[list[Feed], Search, int]:
    """Store a watch's feeds, search and terminal.

    It takes the place of earlier watches of its URLs that have stopped, and leaves running ones be.
    """
    installation, now = collector.installation, collector.installation.now()
    lock_catalog(connection)  # watches that start together go one by one
    terminals = terminal_ids(connection, owner_id)
    running = {n for n in terminals if _is_running(installation, n)}
    existing = list_searches(connection, owner_id)
    live = [one for one in existing if running.intersection(one.destination_ids)]
    feeds = _schedule(connection, collector, wanted, targets, {n for one in live for n in one.feed_ids or ()})
    own_feeds, first_name = {feed.id for feed in feeds}, _first_name(feeds, wanted.mailboxes)
    feed_ids = None if wanted.mailboxes else own_feeds
    sent_to = {n for url in notify for n in add_destination(connection, owner_id, url, now, trusted=True)}
    stopped = [
        one
        for one in existing
        if one.name.startswith(NAME_PREFIX) and one not in live
        if own_feeds.intersection(one.feed_ids or ()) or one.name.startswith(first_name)
    ]
    # Flatmates who have both stopped each find their own again, by where it sends.
    replaced = [one for one in stopped if set(one.destination_ids) - terminals == sent_to] or stopped
    for name in _names(first_name, replaced, existing):
        if (terminal_id := add_terminal(connection, owner_id, name, now)) not in running:
            break
    held.enter_context(_lock_of(installation, terminal_id))
    search = save_search(
        connection,
        owner_id,
        name,
        _filters(connection, wanted),
        [*sent_to, terminal_id],
        feed_ids=feed_ids,
        now=now,
    )
    resume_search(connection, owner_id, name, now)
    for earlier in replaced:
        if earlier.name != name:
            remove_search(connection, owner_id, earlier.name, now)
    for one in owned_destinations(connection, owner_id, sent_to):
        if one.status in ("paused", "unsubscribed"):
            log.warning(
                "%s is %s, so it gets no alerts. See `doorstep destinations list`.", one.label, one.status
            )
    return feeds, search, terminal_id


def _filters(connection: Connection, wanted: Watch) -> Filters:
    """The watch's filters, limited to its city unless it has an area or URLs.

    A city's agents have homes in other towns too.
    """
    filters = wanted.filters
    if not wanted.city or wanted.urls or filters.places or filters.near or filters.polygon:
        return filters
    city = city_named(connection, wanted.city.name, wanted.city.country)
    return replace(filters, places=tuple(keys_of(connection, city)))


def _schedule(
    connection: Connection,
    collector: Collector,
    wanted: Watch,
    targets: Sequence[str | Feed],
    shared: set[int],
) -> list[Feed]:
    """Put the watch's feeds on the schedule, and return them.

    A feed that a running watch has too is read as often, and as fully, as either asks.
    """
    now, theirs = collector.installation.now(), find_feeds(connection, collect.feeds.c.id.in_(shared))
    feeds = feeds_for(connection, collector, targets, wanted.country)
    for feed in feeds:
        schedule_feed(connection, feed, wanted.every or TIERS["fast"], now, details=wanted.details)
    if wanted.city:
        feeds += follow_city(connection, collector, wanted.city, wanted.every, details=wanted.details)
    for before in theirs:
        [feed] = find_feeds(connection, collect.feeds.c.id == before.id)
        every = min(filter(None, (before.every_seconds, feed.every_seconds)), default=None)
        update_feed(connection, feed, every_seconds=every, details=before.details or feed.details)
    return feeds


def _first_name(feeds: Sequence[Feed], mailboxes: Sequence[Mailbox]) -> str:
    urls = sorted([*(feed.url for feed in feeds), *(mailbox.name for mailbox in mailboxes)])
    return NAME_PREFIX + hashlib.sha256(" ".join(urls).encode()).hexdigest()[:6]


def _names(first: str, replaced: Sequence[Search], existing: Sequence[Search]) -> Iterator[str]:
    """Yield the names that a watch may take, best first."""
    yield from (one.name for one in replaced if one.name.startswith(first))
    taken = {one.name for one in existing}
    numbered = (first if number == 1 else f"{first}-{number}" for number in count(1))
    yield from (name for name in numbered if name not in taken)


def _lock_of(installation: Installation, terminal_id: int) -> BaseFileLock:
    """The file lock that a running watch holds. The system frees it however the process ends."""
    return FileLock(installation.folder / "watches" / f"{terminal_id}.lock", timeout=0, thread_local=False)


def _is_running(installation: Installation, terminal_id: int) -> bool:
    with suppress(Timeout), _lock_of(installation, terminal_id):
        return False
    return True


def _first_runs(connection: Connection, feeds: Sequence[Feed], since: datetime) -> list[PastRun | None]:
    """Each feed's latest finished run since the watch began, by any process.

    An offline run doesn't count, as the current matches are worth waiting for.
    """
    runs = collect.runs.c
    ended = (runs.ended_at >= since, runs.outcome.not_in(("offline", "interrupted")))
    recent = runs.started_at > since - RESUME_WITHIN
    return [
        last_run(connection, runs.feed_id == feed.id, runs.kind.in_(("poll", "sweep")), recent, *ended)
        for feed in feeds
    ]


async def _greet(
    installation: Installation,
    search: Search,
    feeds: Sequence[Feed],
    mailboxes: Sequence[Mailbox],
    started_at: datetime,
    show: Callable[[Message], object],
) -> None:
    """Show the current matches, once each feed has had its turn and one of them could be read."""
    has_warned = False
    while True:
        runs = await installation.reading(_first_runs, feeds, started_at)
        unread = {feed.source for feed, run in zip(feeds, runs, strict=True) if run and _gave_nothing(run)}
        if all(runs) and (mailboxes or not all(run and _gave_nothing(run) for run in runs)):
            break
        if all(runs) and not has_warned:
            has_warned = True
            log.warning(
                "Nothing could be read from %s, so no home can be found for now. Trying on; Ctrl-C stops.",
                ", ".join(sorted(unread)),
            )
        await asyncio.sleep((1 if has_warned else 0.2) + len(feeds) / 100)
    for _ in range(PATIENCE_SECONDS * 10):
        if await installation.reading(_is_settled, mailboxes):
            break
        await asyncio.sleep(0.1)
    matches = await installation.reading(current_matches, search, limit=MOST_SHOWN + 1)
    for message in reversed(matches[:MOST_SHOWN]):  # the newest last, next to the prompt
        show(message)
    found = (
        f"over {MOST_SHOWN}; `doorstep search` has them all" if len(matches) > MOST_SHOWN else len(matches)
    )
    if not feeds:
        log.info("Matches now: %s. Waiting for mail; Ctrl-C stops.", found)
        return
    feeds = await installation.reading(find_feeds, collect.feeds.c.id.in_([feed.id for feed in feeds]))
    gaps = sorted({timedelta(seconds=feed.every_seconds or 0) for feed in feeds}) or [timedelta()]
    every = " to ".join(map(write_duration, sorted({gaps[0], gaps[-1]})))
    if unread:
        log.warning(
            "Nothing could be read from %s, so its homes are missing for now.", ", ".join(sorted(unread))
        )
    log.info("Matches now: %s. Looking for new ones every %s; Ctrl-C stops.", found, every)


def _is_settled(connection: Connection, mailboxes: Sequence[Mailbox]) -> bool:
    own = find_mailboxes(connection, collect.mailboxes.c.id.in_([one.id for one in mailboxes]))
    return all(one.primed_at for one in own) and not work.backlog(connection, ["match"])


def _gave_nothing(run: PastRun) -> bool:
    return run.outcome in ("blocked", "failed") and not run.counts.get("listings")
