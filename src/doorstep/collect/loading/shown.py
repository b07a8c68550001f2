"""Store what one saved page or message showed."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.catalog.dated import record_dated
from doorstep.catalog.dumps.finishing import one_batch
from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import find_listings
from doorstep.catalog.rejects import keep_rejects
from doorstep.catalog.removal import Proof, remove_listings
from doorstep.catalog.sources import source_ids
from doorstep.catalog.stored import Row
from doorstep.catalog.taken_in import note_taken
from doorstep.collect.mail.keeping import keep_mail, land_mail
from doorstep.extract.page import listing_id, source_name
from doorstep.extract.saved import Saved
from doorstep.model import Hints, Page
from doorstep.sources import Profiles
from doorstep.store.batches import Values, insert_rows
from doorstep.store.home import Home
from doorstep.store.schema.collection import documents, sources


@dataclass(frozen=True)
class Shown:
    name: str  # of its file
    saved: Saved
    key: str
    at: datetime
    hints: Hints
    page: Page
    url: str | None


def store_shown(home: Home, shown: Shown, run_id: int, profiles: Profiles) -> Counter[str]:
    page = shown.page
    document = land_mail(home, shown.saved.content) if shown.saved.is_mail else _land_page(home, shown)
    sighting = Sighting(
        via="card" if page.kind == "search" else "check", at=shown.at, run_id=run_id, silent=True
    )
    with one_batch(home) as connection:
        note_taken(connection, shown.key, shown.at, shown.hints)
        if shown.saved.is_mail:
            return keep_mail(home, connection, document, page, sighting)
        document |= {"run_id": run_id, "landed_at": shown.at}
        if page.listings:
            return _keep_listings(home, connection, document, page, sighting)
        row = listing_at(connection, document["url"], profiles)
        return _keep_removal(home, connection, document, page, sighting, row) if row else Counter()


def listing_at(connection: Connection, url: str, profiles: Profiles) -> Row | None:
    source = source_name(url, profiles)
    source_id = connection.scalar(select(sources.c.id).filter_by(name=source))
    key = (source, listing_id(url, profiles))
    return find_listings(connection, {source: source_id}, [key]).get(key) if source_id else None


def _land_page(home: Home, shown: Shown) -> Values:
    """With its address, it is a page like a crawled one, which `reparse` reads again."""
    saved = shown.saved
    role = "file" if shown.url is None else "search" if shown.page.kind == "search" else "detail"
    about = {"status": saved.status, "content_type": saved.content_type, "size": len(saved.content)}
    return about | {"hash": home.raw.put(saved.content), "role": role, "url": shown.url or shown.name}


def _keep_listings(
    home: Home, connection: Connection, document: Values, page: Page, sighting: Sighting
) -> Counter[str]:
    recorded, source = record_dated(home, connection, page.listings, sighting), page.listings[0].source or ""
    source_id = source_ids(connection, [source], "portal", home.now())[source]
    own = next(iter(recorded.ids.values())) if page.kind == "listing" else None
    [document_id] = insert_rows(
        connection, documents, [document | {"source_id": source_id, "listing_id": own}]
    )
    keep_rejects(
        connection,
        page.rejects,
        home.now(),
        source_id=source_id,
        run_id=sighting.run_id,
        document_id=document_id,
    )
    return recorded.counts + Counter(pages=1, listings=len(page.listings), rejects=len(page.rejects))


def _keep_removal(
    home: Home, connection: Connection, document: Values, page: Page, sighting: Sighting, row: Row
) -> Counter[str]:
    insert_rows(connection, documents, [document | {"source_id": row["source_id"], "listing_id": row["id"]}])
    proof = Proof(page.removal_reason or "unknown", page.evidence or "the saved page says so")
    # As a file, so that the date of a later check stands.
    as_file = Sighting(via="file", at=sighting.at, run_id=sighting.run_id, silent=True)
    return Counter(pages=1, removed=remove_listings(home, connection, {row["id"]: proof}, as_file))
