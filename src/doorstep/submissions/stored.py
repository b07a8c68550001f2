"""Submissions as they are stored and shown, and the listing that an approved one becomes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal, get_args

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, exists, func, select, true

from doorstep.history.intake import identity, save_changes, store_sightings
from doorstep.history.listings import LISTING_ROWS, as_stated, stated_listing
from doorstep.history.sightings import Sighting, later_sighting
from doorstep.installation import Installation
from doorstep.match import assign_properties
from doorstep.match.explanation import Evidence, Finding, in_words
from doorstep.model import Listing
from doorstep.model.errors import NotFound
from doorstep.model.plain import plain, plain_listing
from doorstep.store import work
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.rows import ListingRow, fetch, fetch_one
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings
from doorstep.store.schema.submissions import submissions
from doorstep.submissions.photos import keep_hashes

Status = Literal["pending", "approved", "review", "duplicate", "rejected", "superseded", "withdrawn"]

LISTING_JSON = TypeAdapter(Listing)
_OWN, _MATCHED = listings.alias("own"), listings.alias("matched")
_ROWS = (
    select(submissions, sources.c.name.label("source"), _OWN.c.property_id)
    .add_columns(_MATCHED.c.property_id.label("matched_property_id"))
    .add_columns(deliveries.c.status.label("webhook"), deliveries.c.error.label("webhook_error"))
    .join_from(submissions, sources)
    .outerjoin(deliveries, deliveries.c.submission_id == submissions.c.id)
    .outerjoin(_OWN, _OWN.c.id == submissions.c.listing_id)
    .outerjoin(_MATCHED, _MATCHED.c.id == submissions.c.matched_listing_id)
)

_LATER = submissions.alias("later")
_LATEST = ~exists().where(
    _LATER.c.source_id == submissions.c.source_id,
    _LATER.c.external_id == submissions.c.external_id,
    _LATER.c.id > submissions.c.id,
)

_FROM_HISTORY = ("price", "currency", "price_period", "listed_at", "availability")


@dataclass(frozen=True)
class Submission:
    id: int
    source: str
    external_id: str
    status: Status
    listing: Listing
    silent: bool
    photo_hashes: bytes | None
    score: float | None
    evidence: Evidence
    matched_listing_id: int | None
    matched_property_id: int | None
    matched_submission_id: int | None
    listing_id: int | None
    property_id: int | None
    decided_by: str | None
    reason: str | None
    webhook: Literal["pending", "sent", "failed"] | None
    webhook_error: str | None
    created_at: datetime
    decided_at: datetime | None

    def to_json(self) -> dict[str, Any]:
        """The submission as its submitter may see it, without the reviewer's name."""
        shown = (field.name for field in fields(self) if field.name not in ("decided_by", "photo_hashes"))
        values = {name: plain(getattr(self, name)) for name in shown}
        return values | {"listing": plain_listing(self.listing), **evidence_json(self.evidence)}


def evidence_json(evidence: Evidence) -> dict[str, Any]:
    return {"evidence": [found._asdict() for found in evidence], "explanation": in_words(evidence)}


def load_submissions(connection: Connection, ids: Collection[int]) -> list[Submission]:
    query = _ROWS.where(submissions.c.id.in_(ids)).order_by(submissions.c.id)
    return [_submission(row) for row in fetch(connection, dict, query)]


def get_submission(connection: Connection, submission_id: int, source: str | None = None) -> Submission:
    """Load a submission, or raise `NotFound`. With `source`, another source's counts as not found."""
    found = load_submissions(connection, [submission_id])
    if not found or source not in (None, found[0].source):
        raise NotFound(f"There is no submission {submission_id}.")
    return found[0]


def is_outdated(connection: Connection, submission: Submission) -> bool:
    return connection.scalar(select(submissions.c.id).filter_by(id=submission.id).where(_LATEST)) is None


def count_held(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(submissions.c.status == "review")).scalar_one()


def list_submissions(
    connection: Connection,
    *,
    source: str | None = None,
    status: Status | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> ResultPage[Submission]:
    query = _ROWS.where(_of(source), submissions.c.status == status if status else true())
    page = newest_rows(connection, dict, query, submissions.c.id, cursor, limit)
    return ResultPage([_submission(row) for row in page.items], page.next_cursor)


def open_to_review(connection: Connection, status: Status, cursor: str | None) -> ResultPage[Submission]:
    """A page of one: the next submission of this status that a reviewer can still rule on."""
    page = newest_rows(
        connection, dict, _ROWS.where(submissions.c.status == status, _LATEST), submissions.c.id, cursor, 1
    )
    return ResultPage([_submission(row) for row in page.items], page.next_cursor)


def count_open(connection: Connection, status: Status) -> int:
    return connection.execute(
        select(func.count()).where(submissions.c.status == status, _LATEST)
    ).scalar_one()


def count_submissions(connection: Connection, source: str | None = None) -> dict[Status, int]:
    query = select(submissions.c.status, func.count()).join_from(submissions, sources).where(_of(source))
    counts = dict(connection.execute(query.group_by(submissions.c.status)).all())
    return {status: counts.get(status, 0) for status in get_args(Status)}


def _of(source: str | None) -> ColumnElement[bool]:
    return true() if source is None else sources.c.name == source


def _submission(row: Mapping[str, Any]) -> Submission:
    values = {field.name: row[field.name] for field in fields(Submission)}
    values["listing"] = LISTING_JSON.validate_python(row["listing"])
    values["evidence"] = [Finding(*found) for found in row["evidence"] or ()]
    return Submission(**values)


def stored_version(connection: Connection, source: str, external_id: str) -> ListingRow | None:
    query = LISTING_ROWS.where(sources.c.name == source, listings.c.external_id == external_id)
    return fetch_one(connection, ListingRow, query)


def publish(
    connection: Connection, installation: Installation, listing: Listing, photo_hashes: bytes, *, silent: bool
) -> int:
    """Store an approved listing in the catalog, and return its id.

    It is matched at once, so that the next submission is compared with it.
    """
    key, sighting = identity(listing), Sighting(via="file", at=installation.now(), silent=silent)
    if (row := stored_version(connection, *key)) is None:
        recorded = store_sightings(connection, installation, [listing], sighting)
    else:
        # A page may leave out what is still true, but an edit is the whole advert: what it lacks is erased.
        change = later_sighting(row, listing, sighting, installation.settings)
        kept = {name: getattr(change.stated, name) for name in _FROM_HISTORY}
        change.stated = replace(as_stated(listing), **kept)
        change.restated = change.stated != stated_listing(row)
        recorded = save_changes(
            connection, installation, {key[0]: row["source_id"]}, {key: row}, {key: change}, sighting
        )
    listing_id = recorded.ids[key]
    changed = work.take_over(connection, "match", [listing_id])
    if keep_hashes(connection, listing_id, listing, photo_hashes) or changed:
        assign_properties(connection, installation, [listing_id])
    return listing_id
