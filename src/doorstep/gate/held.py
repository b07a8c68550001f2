"""Submissions that are held for review. The catalog lacks them, so newcomers are compared with them here."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.catalog.gazetteer import working_gazetteer
from doorstep.match import keys
from doorstep.match.explanation import Evidence, assess
from doorstep.match.sketch import Sketch, pack, sketch_of, unpack
from doorstep.match.survey import survey
from doorstep.match.training import current_model
from doorstep.model import Listing
from doorstep.places import locate
from doorstep.store.home import Home
from doorstep.store.schema.submissions import held_keys, submissions

MOST_CANDIDATES = 200


class Twin(NamedTuple):
    submission_id: int
    score: float
    evidence: Evidence


def hold(connection: Connection, home: Home, submission_id: int, listing: Listing) -> None:
    sketch = _sketch(connection, home, listing)
    connection.execute(submissions.update().filter_by(id=submission_id).values(sketch=pack(sketch)))
    if rows := [{"key": key, "submission_id": submission_id} for key in keys.filed_under(sketch)]:
        connection.execute(held_keys.insert(), rows)


def release(connection: Connection, submission_ids: Collection[int]) -> None:
    if submission_ids:
        connection.execute(held_keys.delete().where(held_keys.c.submission_id.in_(submission_ids)))
        connection.execute(
            submissions.update().where(submissions.c.id.in_(submission_ids)).values(sketch=None)
        )


def closest_held(connection: Connection, home: Home, listing: Listing) -> Twin | None:
    if connection.scalar(select(held_keys.c.key).limit(1)) is None:
        return None
    sketch = _sketch(connection, home, listing)
    filed = select(held_keys.c.submission_id).where(held_keys.c.key.in_(list(keys.searched(sketch))))
    query = select(*submissions.c["id", "external_id", "sketch"]).where(submissions.c.id.in_(filed))
    others = []
    for row in connection.execute(query.order_by(submissions.c.id.desc()).limit(MOST_CANDIDATES)):
        other = replace(unpack(row.sketch), id=row.id, since=home.now())
        if (other.source, row.external_id) != (listing.source, listing.external_id):
            others.append(other)
    model = current_model(connection)
    view = survey(model, sketch, others, ())
    if not view.contenders:
        return None
    best = view.contenders[0].other
    its_view = survey(model, best, [one for one in (sketch, *others) if one is not best], ())
    return Twin(best.id, *assess(model, view, its_view))


def _sketch(connection: Connection, home: Home, listing: Listing) -> Sketch:
    placed = replace(listing)
    with working_gazetteer(home, connection) as gazetteer:
        locate(placed, gazetteer)
    return replace(sketch_of(placed), since=home.now())
