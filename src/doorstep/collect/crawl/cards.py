"""Store the cards of one page of a feed, and tell of those that are news."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from doorstep.collect.crawl.arrivals import Arrivals, Verdict, announce_arrivals, announce_overheard
from doorstep.collect.crawl.renames import is_flood
from doorstep.collect.crawl.trail import Trail
from doorstep.collect.feeds import Feed, note_shown, shown_before
from doorstep.collect.runs import Run
from doorstep.history.aliases import known_listings
from doorstep.history.erased import keep_out
from doorstep.history.intake import identity, store_sightings
from doorstep.history.listings import Identity
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Listing, Page
from doorstep.store.erasures import load_erased


def keep_cards(
    connection: Connection,
    installation: Installation,
    feed: Feed,
    run: Run,
    trail: Trail,
    url: str,
    page: Page,
    *,
    at: datetime,
    details: bool,
) -> list[Listing]:
    """Store a page's cards, and alert for those that are news.

    Returns those that this run had not met yet, under the ids that they are stored with.
    `at` is the date of the page's document: a reparse trusts no card that is older than its sighting.
    """
    rows = known_listings(connection, {identity(card): card for card in page.listings})
    named = [
        replace(card, external_id=row["external_id"]) if (row := rows.get(identity(card))) else card
        for card in page.listings
    ]
    erased, passed = load_erased(connection), trail.unseen(named)  # an erased card still counts to the total
    keep_out(connection, erased, page.listings, installation.now())
    as_shown = {one.external_id: card for one, card in zip(named, page.listings, strict=True)}
    unseen = [one for one in passed if not (erased.bars(one) or erased.bars(as_shown[one.external_id]))]
    run.counts += Counter(left_out=len(passed) - len(unseen))
    cards = [as_shown[one.external_id] for one in unseen]
    ids = {key: rows[key]["id"] for key in map(identity, cards) if key in rows}
    familiar = shown_before(connection, feed, ids.values())
    known = [ids.get(identity(card)) in familiar for card in cards]

    arrivals = Arrivals(connection, feed, run.started_at, trail.waiting)
    dates = {row["external_id"]: row["listed_at"] for row in rows.values()}  # which its page may have given
    dated = [replace(one, listed_at=dates.get(one.external_id or "") or one.listed_at) for one in unseen]
    verdicts = arrivals.on_page(page, dated, known, trail)
    news = [card for card, verdict in zip(cards, verdicts, strict=True) if verdict == "new"]
    floods = bool(news) and (bool(trail.held) or is_flood(len(news), len(cards)))
    # An arrival that is in doubt, or part of a flood, is stored in silence and told later.
    told = {*ids, *([] if floods else map(identity, news))} if feed.primed_at else set[Identity]()
    own_page = page.kind == "listing"
    sighting = Sighting(
        via="check" if own_page else "card",
        at=at,
        run_id=run.id,
        details_follow=details and not own_page,
    )
    for silent in (False, True):
        if group := [card for card in cards if (identity(card) not in told) == silent]:
            stored = store_sightings(connection, installation, group, replace(sighting, silent=silent))
            ids |= stored.ids
            run.counts += stored.counts
    if feed.primed_at:
        announce_overheard(connection, installation, feed, familiar)
    note_shown(connection, installation, feed, set(ids.values()), sighting.at)

    trail.is_muddled |= verdicts.count("old") > sum(known) or bool(
        news and trail.urls and not trail.has_caught_up(feed.front)
    )
    _hold(trail, [ids[identity(card)] for card in cards], verdicts, has_known=any(known))
    if trail.held and not floods:
        announce_arrivals(connection, installation, trail.held, arrivals.last_look)
        trail.held = []
    new_ids = {one.external_id or "" for one, is_known in zip(unseen, known, strict=True) if not is_known}
    trail.passed(url, replace(page, listings=named), passed, new_ids)
    return unseen


def _hold(trail: Trail, listing_ids: Sequence[int], verdicts: Sequence[Verdict], *, has_known: bool) -> None:
    if has_known:  # so the arrivals that ended the page before were not the last
        trail.held, trail.last = trail.waiting, []
    for listing_id, verdict in zip(listing_ids, verdicts, strict=True):
        if verdict == "new":
            trail.held.append(listing_id)
        elif verdict != "old":
            trail.last.append((listing_id, verdict))


def release_arrivals(
    connection: Connection, installation: Installation, feed: Feed, run: Run, trail: Trail
) -> None:
    """Alert for the new listings that were held back until the end of the run."""
    arrivals = Arrivals(connection, feed, run.started_at)
    last = arrivals.at_the_end(trail)
    trail.is_muddled |= len(last) < len(trail.last)
    if news := trail.held + last:
        announce_arrivals(connection, installation, news, arrivals.last_look)
