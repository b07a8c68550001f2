"""Cards that look new only because their URL has changed, and the stored adverts that they are.

The evidence, from the cheapest: the same URL; a URL that differs only in a token or a slug; a page that is
full of copies of adverts that it showed before; and an old URL that redirects to the new one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, or_

from doorstep.collect.collector import Collector
from doorstep.collect.crawl.check_results import ask
from doorstep.collect.crawl.trail import Trail
from doorstep.collect.feeds import Feed
from doorstep.extract.page.reader import listing_id
from doorstep.history.aliases import add_aliases, known_listings, learn_noise
from doorstep.history.intake import identity
from doorstep.history.likeness import likeness
from doorstep.history.listings import LISTING_ROWS, Identity
from doorstep.history.removals import give_up_ids
from doorstep.history.sightings import card_digest
from doorstep.model import Listing
from doorstep.normalise.url_parts import is_slug_edit, url_parts, varied_parts
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow, fetch
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import listings

WAVE = 3  # different adverts that change their URL at once are no coincidence
FLOOD = 6  # unknown cards on one page, if they are also most of it
SAMPLE = 2  # old URLs that are asked for in vain, before the cards are taken to be new
MOST_ASKED = 100
LEARNING_PAGES = 10  # of a first sweep, in which an advert may come round again under another token

Cards = dict[Identity, Listing]
Alike = dict[Identity, list[ListingRow]]


async def recognise(collector: Collector, feed: Feed, cards: Sequence[Listing], trail: Trail) -> None:
    """Call before a page is stored, so that its cards are then found under their aliases."""
    installation = collector.installation
    if not (feed.primed_at or feed.swept_at or 0 < len(trail.urls) < LEARNING_PAGES):
        return
    # A home with no page of its own has an id that its URL says nothing about.
    page = {
        identity(card): card
        for card in cards
        if card.url and card.external_id == listing_id(card.url, collector.profiles)
    }
    known = await installation.reading(known_listings, page)
    if reused := [row for key, row in known.items() if _is_reused(row, key, page[key])]:
        await installation.writing(give_up_ids, installation, reused)
    if len(known) == len(page):
        return
    unknown, suspects = await installation.writing(_by_likeness, feed, page, trail)
    moves: dict[Identity, int] = {}
    for asked, row in enumerate(suspects):
        if len(moves) == len(unknown) or asked >= SAMPLE + len(moves) * MOST_ASKED:
            break
        verdict = await ask(collector, row, urgent=True)
        if verdict.host_failed:
            break
        if verdict.live and identity(verdict.live) != (row["source"], row["external_id"]):
            moves[identity(verdict.live)] = row["id"]
    if moves:
        trail.has_renames = True
        await installation.writing(_note_moves, moves)


def is_flood(unknown: int, cards: int) -> bool:
    return unknown >= max(FLOOD, cards / 2)


def _is_reused(row: ListingRow, key: Identity, card: Listing) -> bool:
    has_changed = row["card_digest"] not in (None, card_digest(card))
    return has_changed and row["external_id"] == key[1] and likeness(row, card).is_other_home


def _note_moves(connection: Connection, moves: Mapping[Identity, int]) -> None:
    lock_catalog(connection)
    add_aliases(connection, moves)


def _by_likeness(
    connection: Connection, feed: Feed, page: Cards, trail: Trail
) -> tuple[Cards, list[ListingRow]]:
    """Returns the cards that are still unknown, and the listings whose old URLs may lead to them."""
    lock_catalog(connection)
    known = known_listings(connection, page)
    unknown = {key: card for key, card in page.items() if key not in known}
    absent = listings.c.id.not_in([row["id"] for row in known.values()])
    rows = _shown_before(connection, feed, absent, _resembling(unknown.values()))
    same_url = {row["url"]: row["id"] for row in rows if sum(row["url"] == one["url"] for one in rows) == 1}
    add_aliases(connection, {key: same_url[one.url] for key, one in unknown.items() if one.url in same_url})

    passed = set(trail.ids)
    alike = {key: [row for row in rows if _may_be(row, card)] for key, card in unknown.items()}
    ids_recur = any(row["external_id"] == key[1] for key, row in known.items())
    _learn(connection, page, alike, passed, ids_recur=ids_recur)

    known = known_listings(connection, page)
    taken = {row["id"] for row in known.values()}
    alike = {
        key: [row for row in found if row["id"] not in taken and row["external_id"] not in passed]
        for key, found in alike.items()
        if key not in known
    }
    pairs = _wave(page, alike)
    add_aliases(connection, pairs)
    trail.has_renames |= bool(pairs)

    unknown = {key: page[key] for key in alike if key not in pairs}
    suspects = [row for key in unknown for row in alike[key] if likeness(row, page[key]).is_same_home]
    if feed.primed_at and (trail.has_renames or is_flood(len(unknown), len(page))):
        suspects += _shown_before(
            connection, feed, listings.c.id.not_in(taken), most=MOST_ASKED + len(passed)
        )
    left = {row["id"]: row for row in suspects if row["external_id"] not in passed and row["url"]}
    return unknown, [row for n, row in left.items() if n not in pairs.values()][:MOST_ASKED]


def _shown_before(
    connection: Connection, feed: Feed, *conditions: ColumnElement[bool], most: int = 500
) -> list[ListingRow]:
    """The feed's listings that aren't known to have gone, the latest shown first."""
    query = LISTING_ROWS.join(feed_listings, feed_listings.c.listing_id == listings.c.id).where(
        feed_listings.c.feed_id == feed.id, listings.c.status != "removed", listings.c.has_page, *conditions
    )
    latest = query.order_by(feed_listings.c.last_seen_at.desc(), listings.c.id).limit(most)
    return fetch(connection, ListingRow, latest)


def _resembling(cards: Collection[Listing]) -> ColumnElement[bool]:
    return or_(
        *(
            listings.c[name].in_({getattr(card, name) for card in cards} - {None})
            for name in ("url", "price", "area_m2", "address")
        )
    )


def _may_be(row: ListingRow, card: Listing) -> bool:
    like = likeness(row, card)
    return True in like and like.address is not False and like.size is not False


def _learn(connection: Connection, page: Cards, alike: Alike, passed: set[str], *, ids_recur: bool) -> None:
    """A token changes in every link, so no id recurs. A slug changes in one, whose old link then goes."""
    parts = {key: url_parts(card.url or "") for key, card in page.items()}
    witnesses: dict[tuple[str, str, frozenset[str]], set[int]] = defaultdict(set)
    for key, rows in alike.items():
        new, card = parts[key], page[key]
        beside = [parts[other] for other in page if card_digest(page[other]) != card_digest(card)]
        for row in rows:
            old = url_parts(row["url"] or "")
            if row["source"] != key[0] or not (varied := varied_parts(old, new, beside)):
                continue
            if is_slug_edit(old, new, varied):
                if row["external_id"] not in passed:
                    slug = {name.rstrip("#") for name in varied}
                    # The next edit may add a number to the words, unless the number there is the id.
                    numbers = {f"{name}#" for name in slug if f"{name}#" not in new.values}
                    learn_noise(connection, key[0], new.shape, varied | slug | numbers)
            elif not ids_recur:
                witnesses[key[0], new.shape, frozenset(varied)].add(row["id"])
    for (source, shape, varied_in_all), ids in witnesses.items():
        if len(ids) >= 2:
            learn_noise(connection, source, shape, varied_in_all)


def _wave(page: Cards, alike: Alike) -> dict[Identity, int]:
    """Each card with the listing that it copies, if too many do so for them to be neighbours or twins."""
    pairs: dict[Identity, int] = {}

    def pair(quality: str) -> None:
        for key, rows in alike.items():
            free = (row for row in rows if key not in pairs and row["id"] not in pairs.values())
            if row := next((row for row in free if getattr(likeness(row, page[key]), quality)), None):
                pairs[key] = row["id"]

    pair("is_copy")
    kinds = Counter((card_digest(page[key]), page[key].address) for key in pairs)
    is_whole_page = len(alike) == len(page) <= 2 * len(pairs) and set(kinds.values()) == {1}
    if not (is_whole_page or (len(kinds) >= WAVE and 2 * len(pairs) >= len(alike))):
        return {}
    pair("is_same_home")
    return pairs
