"""Read a feed's pages: all of them in a sweep, or as far as there is news in a poll."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.collect.collector import Collector, Fetched
from doorstep.collect.crawl.cards import keep_cards, release_arrivals
from doorstep.collect.crawl.fetch import explain_refusal, fetch_pages
from doorstep.collect.crawl.renames import recognise
from doorstep.collect.crawl.sitemaps import Walk
from doorstep.collect.crawl.trail import CHURN, Trail, arrived_at_the_top, asks_for_newest_first
from doorstep.collect.crawl.unchanged import Pages
from doorstep.collect.documents import keep_document
from doorstep.collect.feeds import Feed, find_feeds, note_missing, update_feed
from doorstep.collect.health import fill_counts, others_are_online, what_is_off
from doorstep.collect.left_out import remove_left_out
from doorstep.collect.pace import UNSORTED_POLL_PAGES
from doorstep.collect.pageless import remove_unlisted
from doorstep.collect.rejects import close_rejects_of, keep_rejects
from doorstep.collect.runs import Outcome, Run, end_run, save_progress, start_run
from doorstep.collect.troubles import cause_of_answer, cause_of_error, explain_error
from doorstep.collect.upgrade import reread_after_upgrade
from doorstep.extract.feeds import Sitemap
from doorstep.history.twin_rows import with_stored_ids
from doorstep.installation import Installation
from doorstep.model import Hints
from doorstep.net import Disallowed, FetchError, Paused, Unreachable
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import feeds, runs

RESUME_WITHIN = timedelta(hours=2)  # after that, the pages have shifted too far
MOST_CLICKS = {"poll": 1, "sweep": 100}  # in the browser, which holds every step in memory
BUMPED_POLL_PAGES = 10

_HEALTHY = ("complete", "partial", "incomplete")


@dataclass(frozen=True, kw_only=True)
class Reach:
    """How much of a feed to read."""

    max_pages: int
    details: bool
    report: Callable[[Run, Trail], None] = lambda run, trail: None


async def read_feed(collector: Collector, held: work.Claim, feed: Feed, reach: Reach) -> Run:
    """Poll or sweep a feed, as the claim says. Each page commits as it lands, so a killed run resumes."""
    installation = collector.installation
    if feed.trusted:
        collector.client.trust(feed.url)
    if await reread_after_upgrade(collector, feed.source):
        [feed] = await installation.reading(find_feeds, feeds.c.id == feed.id) or [feed]
    hints = Hints(country=feed.country)

    async def fetch(using: Collector, url: str, pages_before: int) -> list[Fetched]:
        clicks = min(reach.max_pages - pages_before - 1, MOST_CLICKS[held.kind])
        urgent = held.kind == "poll" or not pages_before
        return await fetch_pages(
            using, url, feed.source, hints, urgent=urgent, clicks=clicks, is_poll=held.kind == "poll"
        )

    pages = Pages(collector, feed, held.kind, fetch)
    if unchanged := await pages.unchanged_run():
        return unchanged
    run, trail = await installation.writing(_begin, installation, feed, held.kind)
    while url := trail.next_url:
        if len(trail.urls) >= reach.max_pages:
            trail.stop("partial", f"stopped at the limit of {reach.max_pages} pages")
            break
        try:
            steps = await pages.get(url, len(trail.urls))
        except FetchError as error:
            _not_fetched(run, trail, url, error)
        else:
            if isinstance(steps[0].page, Sitemap) and not trail.urls:
                await Walk(collector, held, feed, run).go(steps[0], reach.max_pages if reach.details else 0)
                return run
            for fetched in steps:
                if fetched.page.kind == "search":
                    await recognise(collector, feed, fetched.page.listings, trail)
                await installation.writing(
                    _keep_page, installation, held, feed, reach, run, trail, url, fetched
                )
            if steps[-1].has_more and not trail.next_url:
                trail.stop("partial")
        if not feed.primed_at:
            trail.go_round_again()
        reach.report(run, trail)
    await installation.writing(_end, installation, held, feed, run, trail)
    pages.remember(run, trail.front)
    return run


def _begin(connection: Connection, installation: Installation, feed: Feed, kind: str) -> tuple[Run, Trail]:
    now = installation.now()
    last = (
        select(runs)
        .filter_by(feed_id=feed.id, kind=kind)
        .order_by(runs.c.started_at.desc(), runs.c.id.desc())
    )
    row = connection.execute(last.limit(1)).first()
    if row and row.ended_at is None:
        run = Run(row.id, kind, row.started_at)
        run.counts.update(row.counts)
        if kind == "sweep" and row.progress and now - row.started_at < RESUME_WITHIN:
            return run, Trail(**row.progress)
        if row.progress:
            lock_catalog(connection)
            release_arrivals(
                connection, installation, feed, run, Trail(**row.progress | {"outcome": "interrupted"})
            )
        end_run(connection, run, now, "interrupted")
    return start_run(connection, kind, now, source_id=feed.source_id, feed_id=feed.id), Trail(feed.url)


def _not_fetched(run: Run, trail: Trail, url: str, error: FetchError) -> None:
    run.cause = cause_of_error(error)
    if isinstance(error, Unreachable) and error.offline:
        trail.stop("offline", str(error))
    elif isinstance(error, Disallowed | Paused):
        trail.stop("incomplete" if trail.urls else "blocked", explain_error(error))
    else:
        run.counts["bad_pages"] += 1
        trail.stumbled(url, str(error))


def _keep_page(
    connection: Connection,
    installation: Installation,
    held: work.Claim,
    feed: Feed,
    reach: Reach,
    run: Run,
    trail: Trail,
    url: str,
    fetched: Fetched,
) -> None:
    now, page = installation.now(), fetched.page
    lock_catalog(connection)
    work.renew(connection, held, now + installation.settings.schedule.lease)
    origin = {"source_id": feed.source_id, "run_id": run.id}
    document_id = keep_document(connection, fetched.document | origin | {"role": "search"}, now)
    run.counts["pages"] += 1
    if page.kind == "blocked":
        run.cause = "refused"
        trail.stop("blocked", explain_refusal(fetched))
    elif trail.urls and page.kind in ("gone", "listing"):  # how some portals say that there are no more pages
        trail.next_url, trail.ended_early = None, True
    elif page.kind in ("gone", "unreadable") or fetched.status >= 500:
        run.counts["bad_pages"] += 1
        run.cause = cause_of_answer(fetched.status, page.kind)
        trail.stumbled(url, explain_refusal(fetched))
    else:
        page = with_stored_ids(connection, page)
        unseen = keep_cards(
            connection, installation, feed, run, trail, url, page, at=now, details=reach.details
        )
        keep_rejects(connection, page.rejects, now, document_id=document_id, **origin)
        close_rejects_of(connection, feed.source_id, [one.external_id or "" for one in unseen], now)
        remove_left_out(connection, installation, page.left_out, run)
        run.counts += fill_counts(unseen) + Counter(left_out=len(page.left_out))
        run.counts.update(listings=len(unseen), rejects=len(page.rejects))
        had_news = any(position >= len(trail.ids) - len(unseen) for position in trail.new_positions)
        if run.kind == "poll" and trail.next_url and not had_news and _has_seen_the_newest(feed, trail):
            trail.stop("partial")
    save_progress(connection, run, asdict(trail))


def _has_seen_the_newest(feed: Feed, trail: Trail) -> bool:
    if feed.newest_first:
        is_done = trail.has_caught_up(feed.front) and not trail.lacks_arrivals(feed.front)
        return is_done or len(trail.urls) >= BUMPED_POLL_PAGES
    return len(trail.urls) >= UNSORTED_POLL_PAGES


def _end(
    connection: Connection, installation: Installation, held: work.Claim, feed: Feed, run: Run, trail: Trail
) -> None:
    now = installation.now()
    lock_catalog(connection)
    work.renew(connection, held, now + installation.settings.schedule.lease)
    release_arrivals(connection, installation, feed, run, trail)
    outcome, message = _outcome(connection, feed, run, trail)
    if outcome == "complete":
        if not (trail.ended_early or trail.is_shuffled):
            run.counts += Counter(removed=remove_unlisted(connection, installation, feed, run))
        run.counts["missing"] = note_missing(connection, feed, run.started_at, now)
    if outcome in _HEALTHY:
        update_feed(connection, feed, newest_first=_newest_first(feed, trail), front=trail.front)
    # A portal that always refuses a late page must not stay silent for ever: a second try will do.
    healthy, second_try = (
        outcome in _HEALTHY and not run.counts["bad_pages"],
        len(trail.new_positions) < len(trail.ids),
    )
    if trail.sound_pages and (feed.known_pages or (feed.primed_at is None and (healthy or second_try))):
        saw_all = outcome == "complete" and (not trail.ended_early or trail.has_the_total)
        known_pages = None if saw_all else max(trail.sound_pages, feed.known_pages or 0)
        update_feed(connection, feed, primed_at=feed.primed_at or now, known_pages=known_pages)
    end_run(connection, run, now, outcome, message)


def _outcome(connection: Connection, feed: Feed, run: Run, trail: Trail) -> tuple[Outcome, str | None]:
    if trail.outcome in (None, "partial") and (
        off := what_is_off(connection, feed, run, whole=not trail.outcome)
    ):
        run.cause, seen = off
        return "unhealthy", seen
    if trail.outcome == "offline" and others_are_online(connection, feed, run):
        run.cause = "moved"
        return "failed", trail.message
    if trail.outcome:
        return trail.outcome, trail.message
    read = run.counts["listings"] + run.counts["rejects"] + run.counts["left_out"]
    if trail.total and read < trail.total - int(trail.total * CHURN):
        return "incomplete", f"found {read} of the {trail.total} results that the portal states"
    return "complete", None


def _newest_first(feed: Feed, trail: Trail) -> bool | None:
    arrivals = (
        arrived_at_the_top(trail.new_positions, trail.page_size, len(trail.ids))
        if feed.primed_at and not trail.is_muddled
        else None
    )
    if feed.newest_first is False and len(trail.new_positions) < 3:
        arrivals = None  # in any order, a new listing is sometimes at the top
    evidence = (
        asks_for_newest_first(feed.url) or None,
        trail.dated_newest_first,
        arrivals,
        feed.newest_first,
    )
    return next((says for says in evidence if says is not None), None)
