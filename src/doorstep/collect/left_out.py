"""Stored adverts that their user has since said are not homes."""

from collections.abc import Sequence

from sqlalchemy import Connection

from doorstep.collect.runs import Run
from doorstep.history.intake import identity
from doorstep.history.listings import find_listings, source_ids
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.store.database import lock_catalog

_PROOF = Proof("unknown", "corrected: it is not a home")


def remove_left_out(
    connection: Connection, installation: Installation, left_out: Sequence[Listing], run: Run
) -> None:
    """Remove, without an alert, the stored adverts that a user has said are not homes.

    No check would remove them, as their pages are live.
    """
    keys = [identity(listing) for listing in left_out]
    if keys:
        lock_catalog(connection)
        sighting = Sighting(via="card", at=installation.now(), run_id=run.id, silent=True)
        sources = source_ids(connection, {source for source, _ in keys}, "portal", sighting.at)
        rows = find_listings(connection, sources, keys).values()
        proofs = {row["id"]: _PROOF for row in rows if row["status"] != "removed"}
        remove_listings(connection, installation, proofs, sighting)
