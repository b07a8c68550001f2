"""Before removals are believed, the portal must show that it still serves a live listing."""

from collections.abc import Collection

from sqlalchemy import Connection

from doorstep.catalog.feeds import find_feeds
from doorstep.catalog.stored import LISTING_ROWS, Row
from doorstep.collect.fetching import fetch_page
from doorstep.collect.landing import Collector
from doorstep.collect.verdicts import ask
from doorstep.model import Hints
from doorstep.net import FetchError
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import feeds

CONTROLS = 3
COULD_ALL_GO = 20  # a search that loses more than this, and has nothing left, is broken


async def still_serving(collector: Collector, gone: Collection[Row]) -> bool:
    """`gone` are listings of one source that seem to have left."""
    first = next(iter(gone))
    for row in await collector.home.reading(
        _lately_confirmed, first["source_id"], [row["id"] for row in gone]
    ):
        if (await ask(collector, row)).live:
            return True
    # Those may have gone as well. The portal's own search knows better what is live.
    for feed in (await collector.home.reading(find_feeds, feeds.c.source_id == first["source_id"]))[
        -CONTROLS:
    ]:
        hints = Hints(country=feed.country)
        try:
            page = (await fetch_page(collector, feed.url, feed.source, hints)).page
            cards = [card for card in page.listings if card.url and card.availability != "gone"]
            if page.kind in ("search", "empty") and not cards and len(gone) <= COULD_ALL_GO:
                return True
            for card in cards[:CONTROLS]:
                if (await fetch_page(collector, card.url or "", feed.source, hints)).page.kind == "listing":
                    return True
        except FetchError:
            continue
    return False


def _lately_confirmed(connection: Connection, source_id: int, other_than: Collection[int]) -> list[Row]:
    query = LISTING_ROWS.where(
        listings.c.source_id == source_id,
        listings.c.status == "active",
        listings.c.url.is_not(None),
        listings.c.id.not_in(other_than),
    )
    return list(connection.execute(query.order_by(listings.c.last_seen_at.desc()).limit(CONTROLS)).mappings())
