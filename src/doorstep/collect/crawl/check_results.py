"""What a listing's own URL says about it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import unquote, urlsplit

from sqlalchemy import Connection

from doorstep.collect.collector import Collector, Fetched, land_again
from doorstep.collect.crawl.fetch import fetch_page
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.extract.page.template.own_page import Known
from doorstep.history.aliases import add_aliases, known_listings, note_same_property
from doorstep.history.erased import keep_out
from doorstep.history.intake import identity, store_sightings
from doorstep.history.likeness import likeness
from doorstep.history.listings import Identity, stated_listing
from doorstep.history.prices import said
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Hints, Listing
from doorstep.net import Disallowed, FetchError, Refused
from doorstep.normalise.url_parts import are_siblings, url_parts
from doorstep.profiles import Profiles
from doorstep.store.batches import Values
from doorstep.store.erasures import load_erased
from doorstep.store.rows import ListingRow

_GATE = re.compile(
    r"(?<![a-z])(log-?[io]n|sign[-_]?(in|up)|inloggen|anmelden|connexion|o?auth\w*|sso|accounts?|consent\w*|cookie\w*"
    r"|privacy|gdpr|(re)?captcha|challenge|verify|blocked|denied|maintenance|error)(?![a-z])"
)
_COME_BACK = re.compile(r"(^|&)(log-?in|sign-?in|consent|captcha|next|continue|return\w*|redirect\w*)=")


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """What a check of a listing's page showed: that it is live, that it is gone, or neither."""

    live: Listing | None = None  # under its new id, if its URL led to one
    gone: Proof | None = None
    doubt: str | None = None
    host_failed: bool = False  # the doubt is about the host, not this one page
    refused: bool = False  # the host does not want Doorstep to ask
    spelt_out: bool = False  # a page that was served well says that this listing is sold or let
    error: FetchError | None = None
    document: Values | None = None


async def ask(
    collector: Collector,
    row: ListingRow,
    *,
    urgent: bool = False,
    behind_card: bool = False,
    landed: Values | None = None,
) -> CheckResult:
    """Fetch a listing's page and judge it. A document that has `landed` for it spares the request."""
    assert row["url"], "only a listing with a URL is checked"
    hints = Hints(country=row["country"], currency=row["currency"], transaction=row["transaction"])
    known = Known(stated_listing(row), is_fresh=behind_card)
    if behind_card and (on_card := said(row["wordings"], "doubted")):  # which this page is to confirm
        known.listing.price = on_card.amount
    fetched = await land_again(collector, landed, hints, known) if landed else None
    try:
        fetched = fetched or await fetch_page(
            collector, row["url"], row["source"], hints, urgent=urgent, known=known
        )
    except FetchError as error:
        return CheckResult(
            doubt=str(error),
            host_failed=not isinstance(error, Disallowed | Refused),
            refused=isinstance(error, Disallowed),
            error=error,
        )
    origin = {"role": "detail", "source_id": row["source_id"], "listing_id": row["id"]}
    verdict = judge(row, fetched, collector.profiles)
    spelt_out = fetched.status == 200 and verdict.gone is not None and verdict.gone.reason in ("sold", "let")
    return replace(verdict, spelt_out=spelt_out, document=fetched.document | origin)


def judge(row: ListingRow, fetched: Fetched, profiles: Profiles) -> CheckResult:
    page, status, asked = fetched.page, fetched.status, row["url"] or fetched.url
    moved = bool(fetched.document["final_url"])
    lost_id = moved and not _keeps_id(asked, row["external_id"], fetched.url, profiles)
    if page.kind == "blocked" or (status >= 400 and status not in (404, 410)):
        refused = status in (401, 403) or (page.kind == "blocked" and status != 429 and status < 500)
        doubt = page.evidence if status < 400 else f"HTTP {status}"
        return CheckResult(doubt=doubt, host_failed=True, refused=refused)
    shown = page.listings[0] if page.kind == "listing" and page.listings and status < 400 else None
    if lost_id and shown and shown.availability != "gone" and likeness(row, shown).is_plausible:
        return CheckResult(live=replace(shown, url=shown.url or fetched.url))
    if moved and (lost_id or page.kind != "listing") and _is_gate(asked, fetched.url, profiles):
        return CheckResult(doubt="redirected to a sign-in, consent or other site's page", host_failed=True)
    if status in (404, 410):
        return CheckResult(gone=Proof(page.removal_reason or "unknown", f"HTTP {status}"))
    if page.kind == "gone":
        return CheckResult(gone=Proof(page.removal_reason or "unknown", page.evidence or "the page says so"))
    named = fetched.url if lost_id else page.stated_url
    if shown and named and _is_another(row, shown, named, profiles, redirected=lost_id):
        return CheckResult(gone=Proof("unknown", f"its address shows another advert, {named}"))
    if lost_id:
        if page.kind in ("search", "empty") or _is_above(fetched.url, asked):
            return CheckResult(gone=Proof("unknown", f"redirected to {fetched.url}"))
        return CheckResult(doubt=f"redirected to {fetched.url}")
    if page.kind != "listing" or not page.listings:
        return CheckResult(doubt=f"the page could not be read as a listing ({page.evidence or page.kind})")
    [listing, *_] = page.listings
    if row["detailed_at"] and likeness(row, listing).is_other_property:
        return CheckResult(doubt="the page describes another home")
    if listing.availability == "gone":
        reason = page.removal_reason or ("let" if row["transaction"] == "rent" else "sold")
        return CheckResult(gone=Proof(reason, f"the page marks it as {reason}"))
    url = fetched.url if moved else row["url"]
    return CheckResult(live=replace(listing, source=row["source"], external_id=row["external_id"], url=url))


def _is_another(row: ListingRow, shown: Listing, named: str, profiles: Profiles, *, redirected: bool) -> bool:
    """Whether the page goes by another advert's address, and its facts bear that out."""
    asked = row["url"] or named
    if listing_id(named, profiles) == listing_id(asked, profiles):
        return False
    like, ours, theirs = likeness(row, shown), url_parts(asked), url_parts(named)
    if are_siblings(ours, theirs):
        return False in like
    # Some sites give one address, such as their home page's, as that of every page.
    return like.is_contradicted and (redirected or ours.shape == theirs.shape)


def keep_live(
    connection: Connection,
    installation: Installation,
    answers: Sequence[tuple[ListingRow, Listing]],
    sighting: Sighting,
    moments: Mapping[Identity, datetime] | None = None,
) -> Counter[str]:
    """Store what these listings' URLs gave. One that led to a new id goes on under it, or gives way to it."""
    erased = load_erased(connection)
    as_stored = [replace(live, source=row["source"], external_id=row["external_id"]) for row, live in answers]
    keep_out(connection, erased, [*as_stored, *(live for _, live in answers)], installation.now())
    answers = [(row, stated_listing(row) if erased.bars(live) else live) for row, live in answers]
    moved = [(row, live) for row, live in answers if identity(live) != (row["source"], row["external_id"])]
    for row, live in moved:
        successor = known_listings(connection, {identity(live): live}).get(identity(live))
        if successor is None:
            add_aliases(connection, {identity(live): row["id"]})
        elif successor["id"] != row["id"]:
            note_same_property(connection, row["id"], successor["id"], installation.now())
            proof = Proof("withdrawn", f"posted again as {live.url}")
            remove_listings(connection, installation, {row["id"]: proof}, replace(sighting, silent=True))
    return store_sightings(connection, installation, [live for _, live in answers], sighting, moments).counts


def _keeps_id(asked: str, external_id: str, url: str, profiles: Profiles) -> bool:
    """Whether a redirect's path keeps the listing's id. A sign-in page's query often has it too."""
    own = listing_id(asked, profiles)
    in_path = re.search(rf"(?<![^\W_]){re.escape(own or external_id)}(?![^\W_])", unquote(urlsplit(url).path))
    return bool(in_path) or listing_id(url, profiles) == own


def _is_gate(asked: str, landed: str, profiles: Profiles) -> bool:
    """Whether a redirect led to a sign-in, a challenge or another site, which proves nothing."""
    if source_name(landed, profiles) != source_name(asked, profiles):
        return True
    before, after = (urlsplit(url.lower()) for url in (asked, landed))
    words = set(_GATE.findall(after.netloc + after.path)) - set(_GATE.findall(before.netloc + before.path))
    return bool(words or _COME_BACK.search(after.query))


def _is_above(landed: str, asked: str) -> bool:
    """Whether a URL is the home page, or a category that the listing's own path runs through."""
    path = urlsplit(landed).path.rstrip("/")
    return bool(re.fullmatch(r"(/\w\w([-_]\w\w)?)?(/index\.\w+|/home)?", path)) or urlsplit(
        asked
    ).path.startswith(f"{path}/")
