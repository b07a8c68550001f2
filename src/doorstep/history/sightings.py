"""What one sighting of a listing changes. Decides only; `intake` writes."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from doorstep.history.due import next_check
from doorstep.history.features import without_withdrawn
from doorstep.history.listings import as_stated, stated_listing
from doorstep.history.prices import (
    Via,
    in_terms_of,
    is_echo,
    judge_price,
    noted_at,
    price_of,
    said,
    side_of,
    with_note,
    with_wording,
)
from doorstep.history.properties import SPELL_GAP
from doorstep.model import Listing
from doorstep.model.listing import copied
from doorstep.model.money import Price
from doorstep.model.plain import LISTING_KEYS, MAPPING_KEYS
from doorstep.settings import Settings
from doorstep.store.batches import Values
from doorstep.store.rows import ListingRow

_PRICE = ("price", "currency", "price_period")
_POINT = ("latitude", "longitude", "geo_precision")
_SINGLE = tuple(key for key in LISTING_KEYS if key not in (*_PRICE, *_POINT, *MAPPING_KEYS, "places"))

# A search page can show a card long after its advert has gone; its page isn't asked at every poll.
DOUBT_AGAIN_AFTER = timedelta(hours=1)
SKEW = timedelta(minutes=2)  # between the machines of a cluster; so small a step back is simply waited out
JUST_NOW = timedelta(minutes=10)
AVAILABLE = "available"  # the reason of a return that was no removal: it had been under offer


def merged(known: Listing, seen: Listing, *, overrule: bool) -> Listing:
    """Combine a known listing with a new sighting of it.

    `seen` fills gaps and, if it may overrule, replaces values. It erases only withdrawn features. The price
    stays as it was: `prices` decides that.
    """
    known = without_withdrawn(known, seen.description) if overrule else known
    first, second = (seen, known) if overrule else (known, seen)
    result = copied(known, **{key: getattr(second, key) | getattr(first, key) for key in MAPPING_KEYS})
    for key in _SINGLE:
        value = getattr(first, key)
        setattr(result, key, getattr(second, key) if value is None or value == [] else value)
    located = first if first.latitude is not None else second
    for key in _POINT:
        setattr(result, key, getattr(located, key))
    # Portals move this date when an advert is bumped; the earliest is when it was listed.
    result.listed_at = min(filter(None, (known.listed_at, seen.listed_at)), default=None)
    return result


@dataclass(frozen=True, kw_only=True)
class Sighting:
    via: Via  # `detail` is the page behind a card that was just seen; `check` is that page at any other time
    at: datetime
    run_id: int | None = None
    silent: bool = False
    details_follow: bool = False  # detail pages will be fetched for new and changed cards


@dataclass(slots=True)
class Change:
    stated: Listing  # as it now stands
    restated: bool  # whether that differs from what is stored
    values: Values = field(default_factory=dict)  # bookkeeping columns
    events: list[Values] = field(default_factory=list)
    reworded: Price | None = None  # the price of its latest event, better put
    wants_details: bool = False


def first_sighting(seen: Listing, sighting: Sighting, settings: Settings) -> Change:
    at, price = sighting.at, price_of(seen)
    since = min(seen.listed_at or at, at)
    change = Change(as_stated(seen), restated=True)
    change.values = {
        "status": "removed",
        "first_seen_at": at,
        "on_market_since": since,
        "off_market_at": at,
        "last_seen_at": None,
        "next_check_at": None,
        "checked_at": at if sighting.via in ("detail", "check") else None,
        "wordings": with_wording({}, price, sighting.via) if price else {},
        "card_digest": card_digest(seen) if sighting.via == "card" else None,
        "detailed_at": None if sighting.via == "card" else at,
    }
    if seen.availability == "under_offer":
        change.values["wordings"] |= {"under_offer": [side_of(sighting.via)]}
    if seen.availability != "gone":
        change.values |= {"status": "active", "off_market_at": None} | _confirmed(
            seen, since, sighting, settings
        )
        change.events.append(event("listed", at, price))
        change.wants_details = sighting.details_follow and seen.url is not None and seen.has_page
    return change


def in_order(sighting: Sighting, row: ListingRow, now: datetime) -> Sighting:
    """The sighting, dated no earlier than the listing's latest news if the clock has been put back."""
    latest = _last_news(row)
    stepped_back = latest > now + SKEW and now - JUST_NOW < sighting.at <= now
    return replace(sighting, at=latest) if stepped_back else sighting


def _last_news(row: ListingRow) -> datetime:
    seen = row["last_seen_at"] or row["first_seen_at"]
    return max(seen, row["off_market_at"] or seen)


def later_sighting(row: ListingRow, seen: Listing, sighting: Sighting, settings: Settings) -> Change:
    known, from_card = stated_listing(row), sighting.via == "card"
    if not known.has_page:
        sighting = replace(sighting, details_follow=False)
    outdated = sighting.at < _last_news(row)
    overrule = not outdated and not (from_card and row["detailed_at"])
    change = Change(merged(known, as_stated(seen), overrule=overrule), restated=False)
    change.stated.source, change.stated.external_id = known.source, known.external_id
    if not outdated and seen.url and (seen.source, seen.external_id) != (known.source, known.external_id):
        # Its old address may stop working. A new token in it is no reason to match it again, though.
        change.values["url"] = change.stated.url = known.url = seen.url
    if not outdated:
        if from_card:
            _note_card(change, row, seen, sighting)
        else:
            change.values["detailed_at"] = sighting.at
        if seen.availability == "gone":
            _marked_gone(change, row, sighting)
        elif row["status"] == "removed" and sighting.details_follow:
            asked, left = row["checked_at"], row["off_market_at"]
            asked_lately = asked and left and asked > left and sighting.at - asked <= DOUBT_AGAIN_AFTER
            change.wants_details = not asked_lately
        else:
            _note_offer(change, row, seen, sighting)
            _note_price(change, row, seen, sighting, settings)
            _still_live(change, row, seen, sighting, settings)
        if sighting.via in ("detail", "check"):
            change.values["checked_at"] = sighting.at
    change.restated = change.stated != known
    return change


def event(kind: str, at: datetime, price: Price | None = None, **more: object) -> Values:
    amount, currency, period = price or (None, None, None)
    values = {"kind": kind, "at": at, "new_price": amount, "currency": currency, "price_period": period}
    return values | {"old_price": None, "reason": None, "evidence": None} | more


def removal(at: datetime, price: Price | None, reason: str, evidence: str) -> Values:
    return event("removed", at, price, old_price=price and price.amount, reason=reason, evidence=evidence) | {
        "new_price": None
    }


def _note_card(change: Change, row: ListingRow, seen: Listing, sighting: Sighting) -> None:
    digest = card_digest(seen)
    if digest != row["card_digest"]:
        change.values["card_digest"] = digest
    wanted = digest != row["card_digest"] or not (row["detailed_at"] or row["checked_at"])
    change.wants_details = wanted and sighting.details_follow and seen.availability != "gone"


def _marked_gone(change: Change, row: ListingRow, sighting: Sighting) -> None:
    change.stated.availability = "gone"
    if row["status"] == "removed":
        return
    if sighting.via == "card" and row["has_page"]:  # only its own page can remove it
        change.values["next_check_at"] = min(row["next_check_at"] or sighting.at, sighting.at)
        return
    reason = {"rent": "let", "sale": "sold", None: "unknown"}[change.stated.transaction]
    change.values |= {"status": "removed", "off_market_at": row["off_market_at"] or sighting.at}
    change.events.append(removal(sighting.at, price_of(change.stated), reason, "marked as off the market"))


def _note_offer(change: Change, row: ListingRow, seen: Listing, sighting: Sighting) -> None:
    """Record whether the card or the page shows the listing as under offer.

    A card and a page each count when they change what they say, as only one of them may show the badge.
    """
    side, was = side_of(sighting.via), row["availability"]
    before = set(row["wordings"].get("under_offer", ()))
    after = before | {side} if seen.availability == "under_offer" else before - {side}
    shown_by = {*row["wordings"].get("offers_shown_by", ()), *before, *after}
    if after != before:
        change.values["wordings"] = row["wordings"] | {
            "under_offer": sorted(after),
            "offers_shown_by": sorted(shown_by),
        }
    page_decides = sighting.details_follow and "page" in shown_by  # as the card may come from a cache
    now = seen.availability or (None if was == "gone" else was)
    if was == "under_offer" and seen.availability != "under_offer":
        is_explicit = seen.availability == "available"
        has_lifted = is_explicit if sighting.via == "file" or not before else side in before
        now = "available" if has_lifted and not (page_decides and "page" in before) else was
    elif seen.availability == "under_offer" and (side in before or page_decides) and was != "gone":
        now = was
    change.stated.availability = now
    is_dump = sighting.via == "file" and sighting.silent
    if (was, now, row["status"]) == ("under_offer", "available", "active") and not is_dump:
        change.events.append(event("relisted", sighting.at, price_of(change.stated), reason=AVAILABLE))


def _note_price(
    change: Change, row: ListingRow, seen: Listing, sighting: Sighting, settings: Settings
) -> None:
    stated, wordings = change.stated, change.values.get("wordings", row["wordings"])
    current = price_of(stated)
    price = price_of(seen, current)
    if price is None:
        return
    verdict = judge_price(current, price, sighting.via, wordings)
    card_moved = verdict == "changed" and sighting.via == "card" and row["status"] == "active"
    if card_moved and current and _is_doubted(change, row, price, current, sighting, settings):
        return
    # A price that only cards showed, and that gave way to the one before within a day, was a cache's.
    returned_at = noted_at(wordings, "doubted", price) or sighting.at
    undoes = said(wordings, "page") != current and is_echo(price, wordings, returned_at)
    if sighting.via == "card" or verdict == "changed":
        wordings = {name: wording for name, wording in wordings.items() if name != "doubted"}
    if verdict == "changed" and current and sighting.via != "file":
        wordings = with_note(wordings, "former", current, sighting.at)
    if (wordings := with_wording(wordings, price, sighting.via)) != row["wordings"]:
        change.values["wordings"] = wordings
    if verdict == "same":
        return
    stated.price, stated.currency, stated.price_period = price
    if row["status"] != "active":
        return  # the event of its return carries the price
    if verdict == "reworded":
        change.reworded = price
    else:
        moved = event("price_changed", sighting.at, price, old_price=in_terms_of(current, price))
        change.events.append(moved | {"silent": True} if undoes else moved)


def _is_doubted(
    change: Change, row: ListingRow, price: Price, current: Price, sighting: Sighting, settings: Settings
) -> bool:
    """Whether to hold back a card's new price.

    A card's new price may come from a cache, so the listing's own page decides, as long as it answers.
    """
    wordings, at = change.values.get("wordings", row["wordings"]), sighting.at
    echoes = is_echo(price, wordings, at)
    page_decides = sighting.details_follow and said(wordings, "page") == current
    since, read_at = noted_at(wordings, "doubted", price), row["detailed_at"]
    if since is None and (echoes or page_decides):
        change.values["wordings"] = with_note(wordings, "doubted", price, at)
    if not page_decides:
        return echoes
    if since is None:
        change.wants_details = True
    elif read_at and read_at >= since:  # it may be the page that lags: ask again, ever less often
        change.wants_details |= at - (row["checked_at"] or read_at) > read_at - since + SKEW
    elif at - since > settings.schedule.detail_wait:
        return echoes
    return True


def _still_live(
    change: Change, row: ListingRow, seen: Listing, sighting: Sighting, settings: Settings
) -> None:
    stated, at, since = change.stated, sighting.at, row["on_market_since"]
    if row["status"] != "active":
        change.values |= {"status": "active", "off_market_at": None}
        price, never_live = price_of(stated), row["last_seen_at"] is None
        old_price = None if never_live or not price else in_terms_of(price_of(stated_listing(row)), price)
        returned = event("listed" if never_live else "relisted", at, price, old_price=old_price)
        # A stale listing was out of our sight, not off the market: its return is no news.
        change.events.append(returned | {"silent": True} if row["status"] == "stale" else returned)
        if never_live or at - (row["off_market_at"] or at) > SPELL_GAP:
            since = at
    elif stated.listed_at and since <= row["first_seen_at"]:
        since = min(since, stated.listed_at)
    if since != row["on_market_since"]:
        change.values["on_market_since"] = since
    change.values |= _confirmed(stated, since, sighting, settings)


def _confirmed(listing: Listing, since: datetime, sighting: Sighting, settings: Settings) -> Values:
    values: Values = {"last_seen_at": sighting.at}
    if sighting.via != "file" and listing.url and listing.has_page:
        values["next_check_at"] = next_check(settings, listing.source or "", since, sighting.at)
    return values


def card_digest(card: Listing) -> str:
    """A hash of a card's main facts. Counters, rotating photos and "2 hours ago" are left out."""
    facts = (
        card.title,
        card.price and float(card.price),
        card.currency,
        card.price_period,
        card.availability,
    )
    return hashlib.blake2b(
        repr((facts, card.bedrooms, card.rooms, card.area_m2)).encode(), digest_size=8
    ).hexdigest()
