"""Cards that look new only because their URL has changed, and the stored adverts that they are.

The evidence, from the cheapest: the same URL; a URL that differs only in a token or a slug; a page that is
full of copies of adverts that it showed before; and an old URL that redirects to the new one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case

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
CANDIDATES = 15  # stored listings that are compared, for each unknown card
LEARNING_PAGES = 10  # of a first sweep, in which an advert may come round again under another token

_LATEST_SHOWN = (feed_listings.c.last_seen_at.desc(), listings.c.id)

Cards = dict[Identity, Listing]
Alike = dict[Identity, list[ListingRow]]


async def recognise(collector: Collector, feed: Feed, cards: Sequence[Listing], trail: Trail) -> None:
    """Find the cards whose URL has changed, and record them as aliases of their stored listings.

    Call before a page is stored, so that its cards are then found under their aliases.
    """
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
    if len(known) == len(page) or not await installation.reading(_may_be_renamed, feed, page, known, trail):
        return
    unknown, suspects = await installation.writing(_by_likeness, feed, page, trail)
    moves: dict[Identity, int] = {}
    in_vain = 0.0
    for row in suspects:
        if len(moves) == len(unknown) or (in_vain >= SAMPLE and not moves):
            break
        verdict = await ask(collector, row, urgent=True)
        if verdict.host_failed:
            break
        if verdict.live and identity(verdict.live) != (row["source"], row["external_id"]):
            moves[identity(verdict.live)] = row["id"]
        in_vain += 0.5 if verdict.gone else 1  # one that has simply ended says less about the others
    if moves:
        trail.has_renames |= len(moves) >= WAVE
        await installation.writing(_note_moves, moves)


def is_flood(unknown: int, cards: int) -> bool:
    return unknown >= max(FLOOD, cards / 2)


def _is_reused(row: ListingRow, key: Identity, card: Listing) -> bool:
    has_changed = row["card_digest"] not in (None, card_digest(card))
    return has_changed and row["external_id"] == key[1] and likeness(row, card).is_other_property


def _note_moves(connection: Connection, moves: Mapping[Identity, int]) -> None:
    lock_catalog(connection)
    add_aliases(connection, moves)


def _may_be_renamed(
    connection: Connection, feed: Feed, page: Cards, known: Mapping[Identity, ListingRow], trail: Trail
) -> bool:
    """Whether any unknown card may be a stored listing under a new URL.

    Most are simply new, and to see that takes no lock.
    """
    unknown = [card for key, card in page.items() if key not in known]
    if feed.primed_at and (trail.has_renames or is_flood(len(unknown), len(page))):
        return True
    rows = _resembling(connection, feed, unknown, listings.c.id.not_in([row["id"] for row in known.values()]))
    return any(row["url"] == card.url or likeness(row, card).is_plausible for row in rows for card in unknown)


def _by_likeness(
    connection: Connection, feed: Feed, page: Cards, trail: Trail
) -> tuple[Cards, list[ListingRow]]:
    """Recognise renamed cards by their facts and URLs, without a request.

    Returns the cards that are still unknown, and the listings whose old URLs may lead to them.
    """
    lock_catalog(connection)
    known = known_listings(connection, page)
    unknown = {key: card for key, card in page.items() if key not in known}
    absent = listings.c.id.not_in([row["id"] for row in known.values()])
    rows = _resembling(connection, feed, unknown.values(), absent)
    uses = Counter(row["url"] for row in rows)
    same_url = {row["url"]: row["id"] for row in rows if uses[row["url"]] == 1}
    add_aliases(connection, {key: same_url[one.url] for key, one in unknown.items() if one.url in same_url})

    passed = set(trail.ids)
    alike = {key: [row for row in rows if likeness(row, card).is_plausible] for key, card in unknown.items()}
    ids_recur = any(row["external_id"] == key[1] for key, row in known.items())
    _learn(connection, page, alike, passed, ids_recur=ids_recur)

    known = known_listings(connection, page)
    taken = {row["id"] for row in known.values()}
    alike = {
        key: [row for row in found if row["id"] not in taken and row["external_id"] not in passed]
        for key, found in alike.items()
        if key not in known
    }
    pairs = _wave(page, alike, feed, trail)
    add_aliases(connection, pairs)
    trail.has_renames |= bool(pairs)

    unknown = {key: page[key] for key in alike if key not in pairs}
    suspects = [row for key in unknown for row in alike[key] if likeness(row, page[key]).is_same_home]
    if unknown and feed.primed_at and (trail.has_renames or is_flood(len(unknown), len(page))):
        suspects += [row for key in unknown for row in alike[key]]
        others = _on_show(feed).where(listings.c.id.not_in(taken)).order_by(*_LATEST_SHOWN)
        suspects += fetch(connection, ListingRow, others.limit(MOST_ASKED + len(passed)))
    left = {row["id"]: row for row in suspects if row["external_id"] not in passed and row["url"]}
    return unknown, [row for n, row in left.items() if n not in pairs.values()][:MOST_ASKED]


def _on_show(feed: Feed) -> Select[Any]:
    return LISTING_ROWS.join(feed_listings, feed_listings.c.listing_id == listings.c.id).where(
        feed_listings.c.feed_id == feed.id, listings.c.status != "removed", listings.c.has_page
    )


def _resembling(
    connection: Connection, feed: Feed, cards: Collection[Listing], among: ColumnElement[bool]
) -> list[ListingRow]:
    """The feed's listings that share most with these cards."""
    shares = [
        case((listings.c[name].in_({getattr(card, name) for card in cards} - {None}), weight), else_=0)
        for name, weight in (("url", 4), ("address", 2), ("price", 1), ("area_m2", 1))
    ]
    score = sum(shares[1:], shares[0])
    best = _on_show(feed).where(among, score > 0).order_by(score.desc(), *_LATEST_SHOWN)
    return fetch(connection, ListingRow, best.limit(CANDIDATES * len(cards)))


def _learn(connection: Connection, page: Cards, alike: Alike, passed: set[str], *, ids_recur: bool) -> None:
    """Learn which parts of a source's URLs vary while the advert stays the same.

    A token changes in every link, so no id recurs. A slug changes in one, whose old link then goes.
    """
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
                    learn_noise(connection, key[0], new.shape, varied | slug | numbers, if_unique=True)
            elif not ids_recur:
                witnesses[key[0], new.shape, frozenset(varied)].add(row["id"])
    for (source, shape, varied_in_all), ids in witnesses.items():
        if len(ids) >= 2:
            learn_noise(connection, source, shape, varied_in_all)


def _wave(page: Cards, alike: Alike, feed: Feed, trail: Trail) -> dict[Identity, int]:
    """Pair cards with the listings that they copy, if too many do so for them to be neighbours or twins."""
    pairs: dict[Identity, int] = {}
    front = feed.front["ids"] if feed.front else []

    def is_copy(row: ListingRow, card: Listing) -> bool:
        """Whether a card repeats a stored listing.

        In a long search, some home has nearly any price and size. So it takes an address, or its place.
        """
        like, is_in_place = likeness(row, card), trail.has_renames or row["external_id"] in front
        return like.is_copy and (like.address or (is_in_place and row["card_digest"] == card_digest(card)))

    def pair(fits: Callable[[ListingRow, Listing], bool]) -> None:
        for key, rows in alike.items():
            free = (row for row in rows if key not in pairs and row["id"] not in pairs.values())
            if row := next((row for row in free if fits(row, page[key])), None):
                pairs[key] = row["id"]

    pair(is_copy)
    kinds = Counter((card_digest(page[key]), page[key].address) for key in pairs)
    is_whole_page = len(alike) == len(page) and set(kinds.values()) == {1}
    is_wave = 2 * len(pairs) >= len(page) and (is_whole_page or len(kinds) >= WAVE)
    if not (is_wave or trail.has_renames):
        return {}
    pair(lambda row, card: likeness(row, card)[:2] == (True, True))  # at another price
    return pairs
