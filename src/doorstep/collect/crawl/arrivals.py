"""Whether an advert that a feed shows for the first time is new, or old and only seen late.

The evidence is its own date, its id, and its place among the adverts that are known. The first rule that
applies decides. An advert is:

- old if it is dated over three days before the last sweep, unless its price may just have fallen under a
  limit in the search's URL;
- new if it is dated after the first sweep, unless its id shows that it was bumped from unseen pages;
- old if it is on a page that no run had reached;
- old if it follows every known advert in a search that the portal cuts off, unless its id is the highest;
- new if the search had been read whole, or if ids count up and its own is above the first sweep's;
- new if it leads a search that is newest first, and its id is not among the lowest;
- new in any other order, if its id tells nothing and it is not one of many strewn among the known;
- otherwise old.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

from sqlalchemy import Connection, exists, select

from doorstep.collect.crawl.trail import PINNED, Trail
from doorstep.collect.feeds import Feed, find_feeds
from doorstep.history.events import break_silence, silence
from doorstep.installation import Installation
from doorstep.model import Listing, Page
from doorstep.store.bulk import among
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import feed_listings, feeds, runs
from doorstep.store.schema.history import events, listings

# `last`: no known advert comes after it so far. `last_but_recent`: the same, with an id that is new.
Verdict = Literal["new", "old", "last", "last_but_recent"]

PUBLISHED_WITHIN = timedelta(days=3)  # of its own date, which may be a bare day, or predate a moderator's nod
SHORTEST_WINDOW = 6  # results that a portal may cut a search off at
ID_SPREAD = 0.2  # a counter's ids lie this close together; random ones fill their whole range
FALLEN_WITHIN = Decimal("1.2")  # of a search's limit; a price is seldom cut by more

_AMOUNT = re.compile(r"(?<!\d)\d{1,10}0(?!\d)")  # people choose round limits
_WATCHED_BY = (
    select(*feed_listings.c["listing_id", "feed_id"])
    .join_from(feed_listings, feeds)
    .join_from(feed_listings, listings)
    .where(among(feed_listings.c.listing_id, "ids"), feeds.c.primed_at < listings.c.first_seen_at)
)


class Place(NamedTuple):
    """Where an unknown card stands."""

    is_last: bool  # after known adverts, and with none after it on its page
    is_on_top: bool
    is_scattered: bool  # one of many that are strewn among the known, as in a search with no stable order


@dataclass(frozen=True)
class Arrivals:
    """Judges whether a feed's unknown adverts are new, by what the feed knew at a moment."""

    connection: Connection
    feed: Feed
    at: datetime
    waiting: Collection[int] = ()  # listings that this run has stored in silence, for now

    def on_page(
        self, page: Page, cards: Sequence[Listing], known: Sequence[bool], trail: Trail
    ) -> list[Verdict]:
        """A verdict for each card. Those that are `known`, and all in a first sweep, are old."""
        verdicts: list[Verdict] = ["old"] * len(cards)
        if self.feed.primed_at is None:
            return verdicts
        strangers = [n for n, is_known in enumerate(known) if not is_known]
        last_known = max((n for n, is_known in enumerate(known) if is_known), default=-1)
        has_met_known = last_known >= 0 or len(trail.new_positions) < len(trail.ids)
        pages = self.feed.known_pages
        # A search that had nothing, and then has pages of adverts, was not answered the first time.
        is_unread = len(trail.urls) >= pages if pages else bool(strangers and self._had_nothing(page, trail))
        among_known = [n for n in strangers if n < last_known]
        is_scattered = len(among_known) > len(cards) / 3 and among_known[-1] >= len(among_known)
        front = set(self.feed.front["ids"] if self.feed.front else ())
        above = [*trail.ids, *(card.external_id for card in cards)]
        for n in strangers:
            # Only pinned or bumped adverts stand above a new one, and the bumped didn't lead last time.
            is_on_top = len(front.intersection(above[: len(trail.ids) + n])) <= PINNED
            place = Place(has_met_known and n > last_known, is_on_top, is_scattered)
            verdicts[n] = self.by_date(cards[n]) or ("old" if is_unread else self._by_place(cards[n], place))
        return verdicts

    def by_date(self, listing: Listing) -> Verdict | None:
        if listing.listed_at is None or self.feed.primed_at is None:
            return None
        if listing.listed_at < self.last_look - PUBLISHED_WITHIN:
            return None if self._may_have_fallen_in(listing) else "old"
        # Portals move the date of an advert that is bumped up from pages that we never see.
        is_bumped = self.has_gaps and self._age_of_id(listing) == "early"
        return "new" if listing.listed_at > self.feed.primed_at and not is_bumped else None

    def _may_have_fallen_in(self, listing: Listing) -> bool:
        """Whether its price is just under a limit in the URL of a search that had been read whole."""
        if self.has_gaps or not (price := listing.price):
            return False
        numbers = map(int, _AMOUNT.findall(unquote(self.feed.url.split("/", 3)[-1])))
        limit = max((n for n in numbers if price <= n <= price * FALLEN_WITHIN), default=None)
        if limit is None:
            return False
        dearer = select(listings.c.id).join(feed_listings).where(feed_listings.c.feed_id == self.feed.id)
        dearer = dearer.where(listings.c.status == "active", listings.c.price > limit)
        return len(self.connection.scalars(dearer.limit(PINNED + 1)).all()) <= PINNED

    def _by_place(self, card: Listing, place: Place) -> Verdict:
        if not self.has_gaps:  # we had seen all that there was, and it was not there
            return "last" if place.is_last and self._age_of_id(card) != "later" else "new"
        age = self._age_of_id(card)
        if age == "later":
            return "last_but_recent" if place.is_last else "new"
        if self.feed.newest_first:
            is_likely = place.is_on_top and age != "early"
        else:
            is_likely = age is None and not place.is_scattered
        return "old" if not is_likely else "last" if place.is_last else "new"

    def at_the_end(self, trail: Trail) -> list[int]:
        """Of the unknown listings that stood after every known one, those that are really new."""
        if not trail.last:
            return []
        if self.has_gaps:
            return [n for n, verdict in trail.last if verdict == "last_but_recent" and not trail.outcome]
        # Where a portal shows only so many results, an old one slides in for each that leaves.
        swept = select(runs.c.counts).filter_by(feed_id=self.feed.id, kind="sweep", outcome="complete")
        counts = self.connection.scalar(swept.order_by(runs.c.id.desc()).limit(1)) or {}
        is_window = SHORTEST_WINDOW <= len(trail.ids) == counts.get("listings")
        slid_in = is_window and self.feed.newest_first is not False and not trail.is_shuffled
        return [] if slid_in else [n for n, _ in trail.last]

    @property
    def has_gaps(self) -> bool:
        """Whether the search has adverts that no run has reached."""
        return self.feed.known_pages is not None or self.feed.swept_at is None

    @cached_property
    def last_look(self) -> datetime:
        """When the feed's latest sweep began.

        It has had its chance to see whatever was listed before then.
        """
        swept = select(runs.c.started_at).where(
            runs.c.feed_id == self.feed.id,
            runs.c.kind == "sweep",
            runs.c.ended_at <= self.at,
            runs.c.outcome.in_(("complete", "partial", "incomplete")),
        )
        latest = self.connection.scalar(swept.order_by(runs.c.started_at.desc()).limit(1))
        return latest or self.feed.primed_at or self.at

    def _had_nothing(self, page: Page, trail: Trail) -> bool:
        if not (page.next_url or trail.urls):
            return False
        if trail.urls:
            return trail.had_nothing
        shown = exists().where(feed_listings.c.feed_id == self.feed.id)
        trail.had_nothing = not self.connection.scalar(select(shown))
        return trail.had_nothing

    def _age_of_id(self, listing: Listing) -> Literal["early", "late", "later"] | None:
        """Where an id falls among those of the adverts that were there at first. None unless ids count up."""
        stock, number = self._stock, _number(listing.external_id)
        if number is None or not stock:
            return None
        low, high = stock[len(stock) // 4], stock[len(stock) * 3 // 4]
        if high - low > ID_SPREAD * high:
            return None
        return "later" if number > stock[-1] else "late" if number >= low else "early"

    @cached_property
    def _stock(self) -> list[int]:
        was_news = exists().where(
            events.c.listing_id == listings.c.id, events.c.kind == "listed", ~events.c.silent
        )
        query = select(listings.c.external_id).join_from(listings, feed_listings)
        ids = self.connection.scalars(
            query.where(
                feed_listings.c.feed_id == self.feed.id, ~was_news, listings.c.id.not_in(self.waiting)
            )
        )
        return sorted(number for one in ids if (number := _number(one)) is not None)


def _number(external_id: str | None) -> int | None:
    """The id's number, if it has just one long one."""
    words = "".join(one if one.isalnum() else " " for one in external_id or "").split()
    numbers = [word for word in words if word.isdecimal() and 4 <= len(word) <= 18]
    return int(numbers[0]) if len(numbers) == 1 else None


def announce_arrivals(
    connection: Connection, installation: Installation, listing_ids: Collection[int], since: datetime
) -> None:
    """Alert for listings that are new to a feed, if they were stored silently `since` its last look."""
    if listing_ids:
        arrived = select(events.c.id).where(
            events.c.listing_id.in_(listing_ids), events.c.kind == "listed", events.c.at >= since
        )
        break_silence(connection, installation, arrived)


def announce_overheard(
    connection: Connection, installation: Installation, feed: Feed, listing_ids: Collection[int]
) -> None:
    """Alert for changes that a saved page or another feed stored silently since this feed showed them."""
    if not listing_ids:
        return
    since = (feed_listings.c.listing_id == events.c.listing_id) & (
        events.c.at >= feed_listings.c.last_seen_at
    )
    lapse = events.alias("lapse")
    was_stale = exists().where(
        lapse.c.listing_id == events.c.listing_id,
        lapse.c.kind == "stale",
        lapse.c.at >= feed_listings.c.last_seen_at,
    )
    overheard = (
        select(events.c.id)
        .select_from(events.join(runs).join(feed_listings, since))
        .where(
            events.c.listing_id.in_(listing_ids),
            events.c.kind.in_(("price_changed", "relisted")),
            feed_listings.c.feed_id == feed.id,
            runs.c.kind.in_(("import", "visit", "sweep")),
            runs.c.feed_id.is_distinct_from(feed.id),
            ~was_stale,
        )
    )
    break_silence(connection, installation, overheard)


def weigh_own_dates(
    connection: Connection, installation: Installation, pages: Sequence[tuple[ListingRow, Listing]]
) -> None:
    """Judge again whether listings are new, where their own pages give a date that their cards lacked."""
    dated = {
        row["id"]: (row["first_seen_at"], page)
        for row, page in pages
        if page.listed_at and not (row["listed_at"] or row["detailed_at"])
    }
    feed_ids = defaultdict(list)
    for listing_id, feed_id in connection.execute(_WATCHED_BY, {"ids": dated}) if dated else ():
        feed_ids[listing_id].append(feed_id)
    wanted = {n for its_feeds in feed_ids.values() for n in its_feeds}
    watching = {feed.id: feed for feed in find_feeds(connection, feeds.c.id.in_(wanted))} if wanted else {}
    for listing_id, its_feeds in feed_ids.items():
        at, page = dated[listing_id]
        verdicts = {Arrivals(connection, watching[n], at).by_date(page) for n in its_feeds}
        if "new" in verdicts:
            announce_arrivals(connection, installation, [listing_id], at)
        elif verdicts == {"old"}:
            silence(connection, select(events.c.id).filter_by(listing_id=listing_id, kind="listed"))
