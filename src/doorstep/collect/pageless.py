"""Homes with no page of their own, such as a building's units. Only their list can remove them."""

from datetime import timedelta

from sqlalchemy import Connection, exists, select

from doorstep.collect.feeds import Feed
from doorstep.collect.runs import Run
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.store.schema.collect import feed_listings, feeds
from doorstep.store.schema.history import listings

LATELY = timedelta(days=2)  # a feed that is read only when asked speaks for this long

_PROOF = Proof("unknown", "its list no longer shows it")


def remove_unlisted(connection: Connection, installation: Installation, feed: Feed, run: Run) -> int:
    """Remove the homes with no page that their list no longer shows, and return how many.

    Call it after a sound run that read every page, and before `feed.swept_at` moves.
    A home can slip between two pages while they are read, so a list of several must lack it twice.
    """
    now, since = installation.now(), run.started_at if run.counts["pages"] == 1 else feed.swept_at
    if since is None:
        return 0
    shown = feed_listings.alias("shown")
    is_on_another_list = exists().where(
        shown.c.listing_id == listings.c.id,
        shown.c.feed_id == feeds.c.id,
        feeds.c.id != feed.id,
        feeds.c.swept_at.is_(None) | (shown.c.last_seen_at >= feeds.c.swept_at),
        feeds.c.every_seconds.is_not(None) | (shown.c.last_seen_at > now - LATELY),
    )
    unlisted = (
        select(listings.c.id)
        .join_from(listings, feed_listings)
        .where(feed_listings.c.feed_id == feed.id, ~listings.c.has_page, listings.c.status == "active")
        .where(feed_listings.c.last_seen_at < since, ~is_on_another_list)
    )
    proofs = dict.fromkeys(connection.scalars(unlisted), _PROOF)
    sighting = Sighting(via="card", at=now, run_id=run.id, silent=feed.primed_at is None)
    return remove_listings(connection, installation, proofs, sighting) if proofs else 0
