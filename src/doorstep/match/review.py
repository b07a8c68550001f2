"""The review queue, and what else the command line, the pages and the export ask about duplicates."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, tuple_

from doorstep.history.properties import surviving_id
from doorstep.match.explanation import Evidence, in_words, stored_evidence
from doorstep.match.judgements import Verdict
from doorstep.model import UsageError
from doorstep.model.plain import plain
from doorstep.store.batches import batches
from doorstep.store.cursors import Position, ResultPage, page_of, read_cursor
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.match import judgements, match_decisions

_A, _B = listings.alias("a"), listings.alias("b")
_SOURCE_A, _SOURCE_B = sources.alias("source_a"), sources.alias("source_b")
_SIDES = [
    column.label(f"{name}_{side}")
    for side, listing, source in (("a", _A, _SOURCE_A), ("b", _B, _SOURCE_B))
    for name, column in (
        ("source", source.c.name),
        ("external_id", listing.c.external_id),
        ("url", listing.c.url),
        ("property_id", listing.c.property_id),
    )
]
_JUDGEMENTS = (
    select(judgements, *_SIDES, match_decisions.c.decided_by)
    .join_from(judgements, _A, _A.c.id == judgements.c.listing_a)
    .join(_B, _B.c.id == judgements.c.listing_b)
    .join(_SOURCE_A, _SOURCE_A.c.id == _A.c.source_id)
    .join(_SOURCE_B, _SOURCE_B.c.id == _B.c.source_id)
    .outerjoin(match_decisions, match_decisions.c.id == judgements.c.decision_id)
)
_PLACE = (-judgements.c.score, judgements.c.listing_a, judgements.c.listing_b)
EXPORT_COLUMNS = (
    *(side.name for side in _SIDES),
    "verdict",
    "score",
    "decided_by",
    "decided_at",
    "explanation",
)


class Place(NamedTuple):
    """Where a pair stands in the queue. Unlike a count or a row's id, it outlasts other decisions."""

    score: float
    listing_a: int
    listing_b: int


@dataclass(frozen=True)
class Judgement:
    listing_a: int
    listing_b: int
    verdict: Verdict
    score: float
    evidence: Evidence
    decided_by: str  # "model", or a person's name
    decided_at: datetime
    decision_id: int | None  # what to undo

    @property
    def place(self) -> Place:
        return Place(self.score, self.listing_a, self.listing_b)


def find_listing(connection: Connection, name: str) -> int:
    """`source:external_id` names a listing, and a property's id its oldest one."""
    if name.isdecimal():
        property_id = surviving_id(connection, int(name)) if len(name) < 19 else None
        if property_id is None:
            raise UsageError(f"There is no home {name}.")
        return listings_of(connection, [property_id])[property_id][0]
    # Either half may hold a colon, as in `127.0.0.1:8000`.
    for source_id, source in connection.execute(select(sources.c.id, sources.c.name)).all():
        if name.startswith(f"{source}:"):
            query = select(listings.c.id).filter_by(source_id=source_id, external_id=name[len(source) + 1 :])
            if listing_id := connection.scalar(query):
                return int(listing_id)
    raise UsageError(
        f"There is no advert '{name}'. Give a home's number, or an advert as SOURCE:EXTERNAL_ID."
    )


def properties_of(connection: Connection, listing_ids: Collection[int]) -> dict[int, int | None]:
    query = select(listings.c.id, listings.c.property_id).where(listings.c.id.in_(listing_ids))
    found = {row.id: row.property_id for row in connection.execute(query)}
    if missing := set(listing_ids) - found.keys():
        raise UsageError(f"There is no advert {min(missing)}.")
    return found


def listings_of(connection: Connection, property_ids: Collection[int]) -> dict[int, list[int]]:
    """Each property's listings, the oldest first."""
    found = defaultdict(list)
    query = select(listings.c.id, listings.c.property_id).order_by(listings.c.id)
    for batch in batches(property_ids):
        for row in connection.execute(query.where(listings.c.property_id.in_(batch))):
            found[row.property_id].append(row.id)
    return dict(found)


def duplicated_properties(connection: Connection, *, limit: int, offset: int = 0) -> dict[int, list[int]]:
    """The properties that have several listings, the newest first, each with its listings' ids."""
    query = select(properties.c.id).where(properties.c.listing_count > 1).order_by(properties.c.id.desc())
    ids = connection.scalars(query.limit(limit).offset(offset)).all()
    listing_ids = listings_of(connection, ids)
    return {property_id: listing_ids[property_id] for property_id in ids}


def review_queue(connection: Connection, *, limit: int, after: Place | None = None) -> list[Judgement]:
    """The pairs that await a person, the likeliest first."""
    return _read(connection, _JUDGEMENTS.where(_waiting(after)).order_by(*_PLACE).limit(limit))


def review_count(connection: Connection, after: Place | None = None) -> int:
    return connection.scalar(select(func.count()).where(_waiting(after))) or 0


def waiting_pair(connection: Connection, a: int, b: int) -> Judgement | None:
    pair = judgements.c.listing_a == min(a, b), judgements.c.listing_b == max(a, b)
    return next(iter(_read(connection, _JUDGEMENTS.where(_waiting(None), *pair))), None)


def _waiting(after: Place | None) -> ColumnElement[bool]:
    unsure = judgements.c.verdict == "unsure"
    return unsure & (tuple_(*_PLACE) > (-after.score, after.listing_a, after.listing_b)) if after else unsure


def judgements_about(connection: Connection, listing_ids: Collection[int]) -> list[Judgement]:
    """Why these listings are together, and whom they were kept from or may yet join. The oldest first."""
    about = judgements.c.listing_a.in_(listing_ids) | judgements.c.listing_b.in_(listing_ids)
    return _read(connection, _JUDGEMENTS.where(about).order_by(judgements.c.id))


def export_rows(connection: Connection) -> Iterator[dict[str, Any]]:
    """Every judgement as plain values, streamed: EXPORT_COLUMNS, and `evidence` field by field."""
    for row in connection.execute(_JUDGEMENTS.order_by(judgements.c.id).execution_options(yield_per=1000)):
        one = _judgement(row)
        yield {side.name: getattr(row, side.name) for side in _SIDES} | {
            "verdict": one.verdict,
            "score": one.score,
            "decided_by": one.decided_by,
            "decided_at": plain(one.decided_at),
            "explanation": in_words(one.evidence),
            "evidence": [found._asdict() for found in one.evidence],
        }


def _read(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Judgement]:
    return [_judgement(row) for row in connection.execute(query)]


def _judgement(row: Row[*tuple[Any, ...]]) -> Judgement:
    evidence, by = stored_evidence(row.evidence), row.decided_by or "model"
    return Judgement(
        row.listing_a, row.listing_b, row.verdict, row.score, evidence, by, row.decided_at, row.decision_id
    )


def review_page(connection: Connection, cursor: str | None, limit: int) -> ResultPage[Judgement]:
    """A page of the pairs that await review, the likeliest first."""
    score, ids = judgements.c.score, judgements.c.id
    query = _JUDGEMENTS.where(judgements.c.verdict == "unsure").order_by(score.desc(), ids)
    if after := read_cursor("likeliest", cursor):
        query = query.where((score < (after.value or 0)) | ((score == after.value) & (ids > after.id)))
    rows = connection.execute(query.limit(limit + 1)).all()
    page = page_of(rows, limit, "likeliest", lambda row: Position(row.score, row.id))
    return ResultPage(list(map(_judgement, page.items)), page.next_cursor)
