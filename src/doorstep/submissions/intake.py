"""What an integration does: submit listings, and withdraw them."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from doorstep.history.listings import source_ids
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Listing, RemovalReason, UsageError
from doorstep.model.errors import Conflict, NotFound
from doorstep.model.plain import LATER_KEYS
from doorstep.normalise import finish, locale_for, problem_with
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.schema.submissions import submissions
from doorstep.submissions.stored import LISTING_JSON, Status, Submission, load_submissions, stored_version
from doorstep.submissions.verdicts import release

JUDGE = "submission"

_BLANK = Listing()
_UNDECIDED: tuple[Status, ...] = ("pending", "review")
_MAY_YET_GO_LIVE: tuple[Status, ...] = (*_UNDECIDED, "duplicate", "rejected")  # a reviewer may reverse those


def prepared(listing: Listing, source: str) -> Listing:
    """Validate and normalise a submitted listing, under the key's source whatever its URL suggests."""
    if problem := problem_with(listing):
        raise UsageError(f"Listing '{listing.external_id}': {problem}.")
    return finish(replace(listing, source=source), locale_for(country=listing.country))


def submit(
    connection: Connection,
    installation: Installation,
    source: str,
    key_id: int,
    offered: Sequence[Listing],
    *,
    idempotency_key: str | None = None,
    silent: bool = False,
) -> list[Submission]:
    """Store listings as pending submissions, and queue their judging.

    Each replaces any undecided one with its external id.
    """
    ready, now = [prepared(listing, source) for listing in offered], installation.now()
    external_ids = {listing.external_id or "" for listing in ready}
    if len(external_ids - {""}) < len(ready):
        raise UsageError("Each listing of a request needs an external_id of its own.")
    sent = b"".join(map(_as_sent, offered)) + bytes([silent])
    request = {"idempotency_key": idempotency_key, "request_digest": hashlib.sha256(sent).hexdigest()}

    lock_catalog(connection)
    erased = load_erased(connection)
    if barred := next(filter(erased.bars, ready), None):
        raise UsageError(f"Listing '{barred.external_id}' or its advertiser has been erased, and stays out.")
    ready = list(map(erased.cleaned, ready))
    source_id = source_ids(connection, [source], "api", now)[source]
    if idempotency_key:
        same_key = select(*submissions.c["id", "request_digest"]).filter_by(source_id=source_id)
        if earlier := connection.execute(same_key.filter_by(idempotency_key=idempotency_key)).all():
            if earlier[0].request_digest != request["request_digest"]:
                raise Conflict("That Idempotency-Key was used for a different request.")
            return load_submissions(connection, [row.id for row in earlier])
    _close_undecided(connection, installation, source_id, external_ids, "superseded", _UNDECIDED)
    shared = {
        "source_id": source_id,
        "key_id": key_id,
        "silent": silent,
        "status": "pending",
        "created_at": now,
    }
    rows = [
        {"position": n, "external_id": one.external_id, "listing": LISTING_JSON.dump_python(one, mode="json")}
        for n, one in enumerate(ready)
    ]
    ids = insert_rows(connection, submissions, [row | shared | request for row in rows])
    # A lane apart, so that an agent's one advert never waits behind a bulk load.
    work.enqueue(connection, JUDGE, ids, now, lane="bulk" if len(ids) > 1 else "")
    return load_submissions(connection, ids)


def _as_sent(listing: Listing) -> bytes:
    """A listing as JSON, for the digest that tells whether a request is a repeat.

    Later fields that it doesn't use are left out, so that a request is the same after an upgrade.
    """
    unused = {name for name in LATER_KEYS if getattr(listing, name) == getattr(_BLANK, name)}
    return LISTING_JSON.dump_json(listing, exclude={*unused, "has_page"})


def withdraw(
    connection: Connection,
    installation: Installation,
    source: str,
    external_id: str,
    reason: RemovalReason = "withdrawn",
) -> None:
    """Take a listing off the market, with any submission of it that could still go live."""
    lock_catalog(connection)
    source_id = source_ids(connection, [source], "api", installation.now())[source]
    _close_undecided(connection, installation, source_id, [external_id], "withdrawn", _MAY_YET_GO_LIVE)
    if row := stored_version(connection, source, external_id):
        proof = Proof(reason, "withdrawn through the API")
        remove_listings(
            connection, installation, {row["id"]: proof}, Sighting(via="file", at=installation.now())
        )
        return
    offered = select(submissions.c.id).filter_by(source_id=source_id, external_id=external_id)
    if connection.scalar(offered.limit(1)) is None:
        raise NotFound(f"{source} has no listing '{external_id}'.")


def _close_undecided(
    connection: Connection,
    installation: Installation,
    source_id: int,
    external_ids: Collection[str],
    status: Status,
    open_ones: Collection[Status],
) -> None:
    undecided = submissions.update().where(
        submissions.c.source_id == source_id,
        submissions.c.external_id.in_(external_ids),
        submissions.c.status.in_(open_ones),
    )
    closing = undecided.values(status=status, decided_at=installation.now()).returning(submissions.c.id)
    release(connection, connection.scalars(closing).all())
