"""A page that somebody has opened in their own browser.

It may be a signed-in page, so its bytes are never kept, nor anything that its template could learn from it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.collect.collector import read_landed
from doorstep.collect.feeds import is_followed
from doorstep.collect.files.saved_pages import is_news, listing_at
from doorstep.collect.runs import VISIT, Run, end_run, start_run
from doorstep.collect.templates import template_of
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.extract.page.template.own_page import Known
from doorstep.history.aliases import known_listings
from doorstep.history.intake import identity, store_dated
from doorstep.history.likeness import likeness
from doorstep.history.listings import Identity, listing_rows, stated_listing
from doorstep.history.prices import Via
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.history.twin_rows import with_stored_ids
from doorstep.installation import Installation
from doorstep.match.assign import assign_properties
from doorstep.model import Hints, Listing, Page
from doorstep.normalise import is_web_url
from doorstep.profiles import Profiles
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import runs, sources
from doorstep.store.schema.history import listings

ONE_RUN = timedelta(days=1)
BEHIND_ITS_CARD = timedelta(hours=1)


@dataclass(frozen=True)
class Visit:
    page: Page
    row: ListingRow | None  # the stored advert whose own page this is


def read_visit(installation: Installation, profiles: Profiles, url: str, html: str, status: int) -> Visit:
    """Read a visited page as a crawl would, with the same reader, ids and corrections. Stores nothing."""
    source = source_name(url, profiles)
    with installation.db.read() as connection:
        row, template = listing_at(connection, url, profiles), template_of(connection, source)
        hints = Hints(country=connection.scalar(select(sources.c.country).filter_by(name=source)))
    known = None
    if row:
        hints = Hints(country=row["country"], currency=row["currency"], transaction=row["transaction"])
        known = Known(stated_listing(row), is_fresh=False)
    document = {"url": url, "final_url": None, "status": status, "content_type": "text/html; charset=utf-8"}
    page = read_landed(html.encode(), document, hints, profiles, template, known).page
    if row and page.kind == "listing" and likeness(row, page.listings[0]).is_other_property:
        return Visit(Page(kind="unreadable", evidence="the page describes another home"), None)
    shown = [_impersonal(listing, profiles, is_card=page.kind == "search") for listing in page.listings]
    return Visit(replace(page, listings=shown), row if page.kind in ("listing", "gone") else None)


def stored_rows(connection: Connection, visit: Visit) -> dict[Identity, ListingRow]:
    """The stored rows of the page's adverts, by identity."""
    if visit.row and visit.page.kind == "gone":
        return {
            (row["source"], row["external_id"]): row for row in listing_rows(connection, [visit.row["id"]])
        }
    return known_listings(connection, {identity(listing): listing for listing in visit.page.listings})


def _impersonal(listing: Listing, profiles: Profiles, *, is_card: bool) -> Listing:
    """The listing without the parts that may be about the visitor, as every user sees what is stored.

    Any labelled line becomes an attribute, "Your note" too. In an inbox, a card's text is a message. And a
    link from a portal's e-mail may sign its reader in.
    """
    url = listing.url
    if (
        url
        and listing.has_page
        and listing_id(bare := url.partition("?")[0], profiles) == listing.external_id
    ):
        url = bare
    return replace(listing, url=url, attributes={}, description=None if is_card else listing.description)


def only_confirms(page: Page, rows: Mapping[Identity, ListingRow]) -> bool:
    """Whether all of a search page's cards are stored as live and at these prices, so storing can wait."""
    return page.kind == "search" and all(
        (row := rows.get(identity(card)))
        and row["property_id"]
        and row["status"] == "active"
        and card.price in (None, row["price"])
        for card in page.listings
    )


def store_visit(connection: Connection, installation: Installation, visit: Visit, at: datetime) -> None:
    """Store a visited page's listings, or remove the advert if the page says that it has gone.

    What is new is matched at once, as the visitor is waiting to hear of the same home elsewhere.
    """
    lock_catalog(connection)
    page, row = with_stored_ids(connection, visit.page), visit.row
    run = _current_run(connection, installation.now())
    run.counts += Counter(pages=1, listings=len(page.listings))
    if row and page.kind == "gone":
        proof = Proof(page.removal_reason or "unknown", page.evidence or "its page says so")
        silent = not _is_told(connection, installation, row, at, own_page=True)
        sighting = Sighting(via="check", at=at, run_id=run.id, silent=silent)
        run.counts["removed"] += remove_listings(connection, installation, {row["id"]: proof}, sighting)
    ids: list[int] = []
    for (via, silent), seen in _by_sighting(connection, installation, page, at).items():
        sighting = Sighting(via=via, at=at, run_id=run.id, silent=silent)
        stored = store_dated(connection, installation, seen, sighting)
        run.counts += stored.counts
        ids += stored.ids.values()
    unmatched = select(listings.c.id).where(listings.c.id.in_(ids), listings.c.property_id.is_(None))
    assign_properties(connection, installation, connection.scalars(unmatched).all())
    end_run(connection, run, installation.now(), "complete")


def _by_sighting(
    connection: Connection, installation: Installation, page: Page, at: datetime
) -> dict[tuple[Via, bool], list[Listing]]:
    """Group the page's listings by how each was seen, and by whether its events are to be silent."""
    rows = known_listings(connection, {identity(listing): listing for listing in page.listings})
    groups: dict[tuple[Via, bool], list[Listing]] = defaultdict(list)
    for listing in page.listings:
        row = rows.get(identity(listing))
        via = "card" if page.kind == "search" else _page_via(connection, row, at)
        told = row and _is_told(connection, installation, row, at, own_page=via != "card")
        groups[via, not told].append(listing)
    return groups


def _page_via(connection: Connection, row: ListingRow | None, at: datetime) -> Via:
    """Whether a visit to an advert's own page counts as reading its `detail` or as a `check`.

    The page behind a card that a visitor has just seen may word its price better, which is no change. A
    feed's card may have been read just before a real cut, so there the page counts as a check.
    """
    if row is None or row["detailed_at"] or is_followed(connection, row["id"]):
        return "check"
    return "detail" if at - (row["last_seen_at"] or row["first_seen_at"]) < BEHIND_ITS_CARD else "check"


def _is_told(
    connection: Connection, installation: Installation, row: ListingRow, at: datetime, *, own_page: bool
) -> bool:
    """Whether a change that the visit finds in this listing may send alerts.

    One to a live advert may, as the check that this visit forestalls would have sent them.
    """
    return row["status"] == "active" or (own_page and is_news(connection, row, at, installation.now()))


def _current_run(connection: Connection, now: datetime) -> Run:
    """Find or start the run that a day's visits share, so that no run tells who opened what."""
    today = select(runs).filter_by(source_id=None, kind=VISIT).where(runs.c.started_at > now - ONE_RUN)
    if row := connection.execute(today.limit(1)).first():
        return Run(row.id, VISIT, row.started_at, Counter(row.counts))
    return start_run(connection, VISIT, now)


def links_to(
    cards: Collection[Listing], links: Sequence[str], profiles: Profiles
) -> dict[Identity, list[str]]:
    """Which of a page's links lead to each card's advert, so that the extension needs no portal's rules."""
    found: dict[Identity, list[str]] = {identity(card): [] for card in cards}
    for link in filter(is_web_url, links):
        if (key := (source_name(link, profiles), listing_id(link, profiles))) in found:
            found[key].append(link)
    return found
