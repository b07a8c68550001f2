"""What a better reading of a listing's stored pages changes. None of it is news, and no status changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from doorstep.history.aliases import known_listings
from doorstep.history.intake import save_changes, store_sightings
from doorstep.history.listings import Identity, find_listings, source_ids, stated_listing
from doorstep.history.prices import Via, Wordings, in_terms_of, price_of, with_wording
from doorstep.history.sightings import Change, Sighting, card_digest, event
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.model.money import Price
from doorstep.model.plain import LISTING_KEYS, MAPPING_KEYS
from doorstep.places.towns.clues import own_point
from doorstep.store.batches import upsert
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import feed_listings, feeds
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import events

_POINT = ("latitude", "longitude", "geo_precision")
_OWN_RULES = ("price", "currency", "price_period", "availability", "listed_at")
_LEFT_ALONE = ("source", "external_id", "url", "places")
_SINGLE = [key for key in LISTING_KEYS if key not in (*_POINT, *_OWN_RULES, *_LEFT_ALONE, *MAPPING_KEYS)]


class Reread(NamedTuple):
    listing: Listing
    at: datetime  # when its document landed


@dataclass
class Evidence:
    """All that today's extractor finds of one listing in the raw store."""

    card: Reread | None = None  # the latest of each
    page: Reread | None = None
    earlier: list[tuple[str, Any]] = field(default_factory=list)  # what older ones say besides
    whole: bool = True  # it has no account that couldn't be read, such as a damaged page or an import
    corrected: frozenset[str] = frozenset()  # fields whose place on the cards a user has just changed

    def add(self, side: str, reread: Reread) -> None:
        """Add a reading of the card or the page. Give each side's readings newest first."""
        latest = getattr(self, side)
        if latest is None:
            setattr(self, side, reread)
        elif reread.listing != latest.listing:
            known = [*_facts(latest.listing).items(), *self.earlier]
            said = [*_facts(reread.listing).items(), ("price", reread.listing.price)]
            self.earlier += [fact for fact in said if fact not in known]


def correction(
    row: ListingRow,
    evidence: Evidence,
    now: datetime,
    *,
    shown_at: datetime | None,
    repriced_at: datetime | None,
) -> Change:
    """Work out how a stored listing differs from today's reading of its documents.

    The advert's own page comes before its card, except for a price that the card has really moved since.
    Only the latest of each counts: if that is damaged or pruned, an older one does not replace it.
    `shown_at` is when a feed last showed its card, and `repriced_at` when its price last moved.
    """
    evidence = _still_speaking(row, evidence, shown_at)
    known, card, page = stated_listing(row), evidence.card, evidence.page
    # A value may have come from either side, so it takes both to say that it has no ground.
    may_erase = bool(evidence.whole and page and (card or row["card_digest"] is None))
    # With no page, only a user's word shows that a value came from the cards, and not from an e-mail.
    withdrawn = evidence.corrected if card and not (page or row["detailed_at"]) else frozenset[str]()
    stated = _with_facts(known, _corrected_facts(row, known, evidence, may_erase, withdrawn))
    _correct_availability(stated, row, [one for one in (page, card) if one])
    priced = evidence if _card_prices(row, card) else replace(evidence, card=None)
    price = _corrected_price(row, stated, priced, may_erase or "price" in withdrawn, repriced_at)
    if price != price_of(stated):
        stated.price, stated.currency, stated.price_period = price or (None, stated.currency, None)

    change = Change(stated, restated=stated != known)
    bookkeeping = {
        "wordings": _wordings(row["wordings"], priced, price),
        "card_digest": card_digest(card.listing) if card else row["card_digest"],
        "detailed_at": row["detailed_at"] or (page and page.at),
    }
    change.values = {name: value for name, value in bookkeeping.items() if value != row.get(name)}
    if change.restated:
        change.events.append(_corrected_event(known, stated, now))
    return change


def _still_speaking(row: ListingRow, evidence: Evidence, shown_at: datetime | None) -> Evidence:
    """Drop the card or page from the evidence if the listing has been seen more recently than it."""
    card, page, described_at = evidence.card, evidence.page, row["detailed_at"]
    seen_at = row["last_seen_at"] if row["last_seen_at"] != described_at else None
    if card and any(card.at < later for later in (shown_at, seen_at) if later):
        card = None
    if page and described_at and page.at < described_at:
        page = None
    return replace(evidence, card=card, page=page)


def _corrected_facts(
    row: ListingRow, known: Listing, evidence: Evidence, may_erase: bool, withdrawn: frozenset[str]
) -> dict[str, Any]:
    card, page = (_facts(one.listing) if one else {} for one in (evidence.card, evidence.page))
    stored = _facts(known)
    if not (row["detailed_at"] or evidence.page):
        unfounded = {name for name in withdrawn if (name, stored.get(name)) not in evidence.earlier}
        return {name: value for name, value in stored.items() if name not in unfounded} | card
    if may_erase:
        # The gazetteer may have supplied the country.
        stored = {
            name: value
            for name, value in stored.items()
            if name == "country" or (name, value) in evidence.earlier
        }
    return card | stored | page


def _correct_availability(stated: Listing, row: ListingRow, rereads: list[Reread]) -> None:
    """Update the availability and listing date from the pages that were read again.

    Only a crawl or a check says whether an advert has gone.
    """
    last_seen_at = row["last_seen_at"] or row["first_seen_at"]
    said = [one.listing.availability for one in rereads if one.at >= last_seen_at]
    if any(said) and "gone" not in (stated.availability, *said):
        stated.availability = next(filter(None, said))
    if read := min(filter(None, (one.listing.listed_at for one in rereads)), default=None):
        bumped = stated.listed_at and read > row["first_seen_at"]
        stated.listed_at = min(read, stated.listed_at or read) if bumped else read


def _card_prices(row: ListingRow, card: Reread | None) -> bool:
    """Whether the card's price counts. As in a crawl, it doesn't once the advert has gone."""
    if card is None or card.listing.availability == "gone":
        return False
    return row["status"] != "removed" or card.at <= (row["off_market_at"] or card.at)


def _corrected_price(
    row: ListingRow, stated: Listing, evidence: Evidence, may_erase: bool, repriced_at: datetime | None
) -> Price | None:
    current, wordings = price_of(stated), row["wordings"]
    card = evidence.card and price_of(evidence.card.listing, current)
    page = evidence.page and price_of(evidence.page.listing, current)
    described_at = evidence.page.at if evidence.page else row["detailed_at"]
    card_moved_since = bool(repriced_at and described_at and repriced_at > described_at)
    page_lags = "page" in wordings and _said(wordings, "card") == current != _said(wordings, "page")
    if card_moved_since or page_lags:  # that was a real change, which the page has yet to show
        return card or current
    if page:
        return page
    if "page" in wordings and not evidence.page:
        return current
    supported = current and ("price", current.amount) in evidence.earlier
    return card or (None if may_erase and not supported else current)


def _said(wordings: Wordings, side: str) -> tuple[object, ...] | None:
    said = wordings.get(side)
    return (Decimal(str(said[0])), *said[1:]) if said else None


def _wordings(wordings: Wordings, evidence: Evidence, price: Price | None) -> Wordings:
    """The stored price wordings as the next crawl will read them, so that it finds nothing changed."""
    sides: list[tuple[Via, str, Reread | None]] = [
        ("card", "card", evidence.card),
        ("detail", "page", evidence.page),
    ]
    for via, side, reread in sides:
        if reread and (said := price_of(reread.listing, price)):
            wordings = with_wording(wordings, said, via)
        elif reread and price is None:
            wordings = {name: wording for name, wording in wordings.items() if name != side}
    return wordings


def _corrected_event(known: Listing, stated: Listing, now: datetime) -> dict[str, Any]:
    names = ", ".join(key for key in LISTING_KEYS if getattr(known, key) != getattr(stated, key))
    old, new = price_of(known), price_of(stated)
    if old == new:
        return event("corrected", now, evidence=names)
    if new is None:
        return event("corrected", now, old, new_price=None, old_price=known.price, evidence=names)
    return event("corrected", now, new, old_price=in_terms_of(old, new), evidence=names)


def _facts(listing: Listing) -> dict[str, Any]:
    """Each value that stands or falls by itself, as the database would give it back."""
    values = {key: getattr(listing, key) for key in _SINGLE}
    facts = {
        key: round(value, 2) if isinstance(value, Decimal) else value
        for key, value in values.items()
        if value is not None and value != []
    }
    if listing.latitude is not None:
        precision = listing.geo_precision or (own_point(listing) and "exact")  # as placing it will say
        facts["point"] = (listing.latitude, listing.longitude, precision)
    for key in MAPPING_KEYS:
        facts |= {f"{key}.{name}": value for name, value in getattr(listing, key).items()}
    return facts


def _with_facts(listing: Listing, facts: dict[str, Any]) -> Listing:
    values: dict[str, Any] = {key: facts.get(key) for key in _SINGLE} | {"photos": facts.get("photos", [])}
    values |= zip(_POINT, facts.get("point", (None, None, None)), strict=True)
    for key in MAPPING_KEYS:
        prefix = f"{key}."
        values[key] = {
            name.removeprefix(prefix): one for name, one in facts.items() if name.startswith(prefix)
        }
    return replace(listing, **values)


def correct_listings(
    connection: Connection,
    installation: Installation,
    found: Mapping[Identity, Evidence],
    feed_ids: Mapping[Identity, int | None],
    run_id: int,
) -> Counter[str]:
    """Apply a reparse's readings to the stored listings.

    `feed_ids` says where each card was shown. Counts the `listings`, the `corrected` and the `new`.
    """
    lock_catalog(connection)
    now = installation.now()
    sources = source_ids(connection, {source for source, _ in found}, "portal", now)
    rows = find_listings(connection, sources, found)
    ids = [row["id"] for row in rows.values()]
    shown, repriced = _last_shown(connection, ids), _last_repriced(connection, ids)
    imported = set(connection.scalars(select(dumps.c.source_id).distinct()))
    changes = {
        key: correction(
            row,
            replace(found[key], whole=False) if row["source_id"] in imported else found[key],
            now,
            shown_at=shown.get(row["id"]),
            repriced_at=repriced.get(row["id"]),
        )
        for key, row in rows.items()
    }
    quietly = Sighting(via="card", at=now, run_id=run_id, silent=True)
    corrected = save_changes(connection, installation, sources, rows, changes, quietly).counts["corrected"]
    cards = {key: one.card.listing for key, one in found.items() if key not in rows and one.card}
    renamed = known_listings(connection, cards)
    missed = {key: found[key] for key in cards if key not in renamed}
    _add_missed(connection, installation, missed, feed_ids, quietly)
    return Counter(listings=len(found), corrected=corrected, new=len(missed))


def _add_missed(
    connection: Connection,
    installation: Installation,
    missed: Mapping[Identity, Evidence],
    feed_ids: Mapping[Identity, int | None],
    quietly: Sighting,
) -> None:
    by_date = defaultdict(list)
    for card in filter(None, (evidence.card for evidence in missed.values())):
        by_date[card.at].append(card.listing)
    still_there = set(connection.scalars(select(feeds.c.id)))
    for at, cards in sorted(by_date.items()):
        shown = [
            {"feed_id": feed_ids[key], "listing_id": listing_id, "first_seen_at": at, "last_seen_at": at}
            for key, listing_id in store_sightings(
                connection, installation, cards, replace(quietly, at=at)
            ).ids.items()
            if feed_ids[key] in still_there
        ]
        if shown:
            connection.execute(upsert(connection, feed_listings).on_conflict_do_nothing(), shown)


def _last_shown(connection: Connection, ids: Collection[int]) -> dict[int, datetime]:
    query = select(feed_listings.c.listing_id, func.max(feed_listings.c.last_seen_at))
    return _by_listing(connection, query, ids)


def _last_repriced(connection: Connection, ids: Collection[int]) -> dict[int, datetime]:
    moved = events.c.kind.in_(("price_changed", "relisted")) & events.c.old_price.is_distinct_from(
        events.c.new_price
    )
    return _by_listing(connection, select(events.c.listing_id, func.max(events.c.at)).where(moved), ids)


def _by_listing(
    connection: Connection, query: Select[int, datetime], ids: Collection[int]
) -> dict[int, datetime]:
    listing_id = query.selected_columns.listing_id
    latest = query.where(listing_id.in_(ids)).group_by(listing_id)
    return {row[0]: row[1] for row in connection.execute(latest)}
