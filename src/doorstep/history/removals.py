"""How listings leave the market."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.history.events import append_events
from doorstep.history.listings import listing_rows, stored_listing
from doorstep.history.prices import price_of
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.history.sightings import Sighting, event, in_order, removal
from doorstep.installation import Installation
from doorstep.model import RemovalReason
from doorstep.store.batches import Values, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import ListingRow
from doorstep.store.schema.history import listings


class Proof(NamedTuple):
    reason: RemovalReason
    evidence: str


def remove_listings(
    connection: Connection, installation: Installation, proofs: Mapping[int, Proof], sighting: Sighting
) -> int:
    """Mark listings as removed, with an event for each.

    Returns how many left. One that has been seen live since the proof stays.
    """
    lock_catalog(connection)
    rows = listing_rows(connection, proofs)
    at = {row["id"]: in_order(sighting, row, installation.now()).at for row in rows}
    seen_since = {row["id"] for row in rows if row["last_seen_at"] and row["last_seen_at"] > at[row["id"]]}
    leaving = [row for row in rows if row["status"] != "removed" and row["id"] not in seen_since]
    changes: dict[int, Values] = {
        row["id"]: {} if sighting.via == "file" else {"checked_at": sighting.at} for row in rows
    }
    for row in leaving:
        changes[row["id"]] |= {"status": "removed", "off_market_at": row["off_market_at"] or at[row["id"]]}
    update_rows(connection, listings, changes)
    happened = [
        removal(at[row["id"]], price_of(stored_listing(row)), *proofs[row["id"]])
        | {"listing_id": row["id"], "run_id": sighting.run_id, "silent": sighting.silent}
        for row in leaving
    ]
    append_events(connection, installation, happened)
    refresh_properties(connection, property_ids_of(leaving))
    return len(leaving)


def give_up_ids(connection: Connection, installation: Installation, rows: Sequence[ListingRow]) -> None:
    """Remove listings whose ids the portal has given to other homes, and rename each to `ID~NUMBER`."""
    proofs = {row["id"]: Proof("unknown", "its address shows another home") for row in rows}
    remove_listings(connection, installation, proofs, Sighting(via="check", at=installation.now()))
    former = {row["id"]: {"external_id": f"{row['external_id']}~{row['id']}", "url": None} for row in rows}
    update_rows(connection, listings, former)


def mark_stale(connection: Connection, installation: Installation, limit: int = 2000) -> int:
    """Take a batch of long-unconfirmed listings off the market, without calling them removed."""
    lock_catalog(connection)
    patience = installation.settings.checks.stale_after
    unconfirmed = (listings.c.status == "active") & (listings.c.last_seen_at < installation.now() - patience)
    rows = connection.execute(
        select(*listings.c["id", "property_id", "last_seen_at"]).where(unconfirmed).limit(limit)
    ).all()
    ended = {row.id: row.last_seen_at + patience for row in rows}
    update_rows(
        connection, listings, {n: {"status": "stale", "off_market_at": at} for n, at in ended.items()}
    )
    gone_stale = [event("stale", at, listing_id=n, run_id=None, silent=True) for n, at in ended.items()]
    append_events(connection, installation, gone_stale)
    refresh_properties(connection, {row.property_id for row in rows} - {None})
    return len(rows)
