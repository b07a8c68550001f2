"""The log of what people have decided. Each feature writes its own decisions here, and undoes them."""

from datetime import datetime
from typing import Any, Literal, TypedDict

from sqlalchemy import ColumnElement, Connection, select

from doorstep.model.errors import Conflict
from doorstep.store.batches import insert_rows
from doorstep.store.rows import fetch_one
from doorstep.store.schema.match import match_decisions

Kind = Literal["merge", "split", "match", "dismiss", "approve", "link", "reject"]

VERDICTS: dict[Kind, str] = {
    "merge": "Same home",
    "split": "Different homes",
    "match": "Matched to a parcel",
    "dismiss": "On no parcel",
    "approve": "Approved as a new home",
    "link": "Approved as the same home",
    "reject": "Rejected",
}


class Decision(TypedDict):
    id: int
    kind: Kind
    decided_by: str
    decided_at: datetime
    undone_by: str | None
    undone_at: datetime | None
    listing_a: int | None
    listing_b: int | None
    signal_id: int | None
    submission_id: int | None
    details: dict[str, Any]


class AlreadyDecided(Conflict):
    """Somebody got there first, and their decision stands."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(
            f"{decision['decided_by']} has already decided this: {VERDICTS[decision['kind']].lower()}. "
            f"To change that, undo decision {decision['id']} first."
        )
        self.decision = decision


def log_decision(connection: Connection, kind: Kind, by: str, now: datetime, **about: object) -> int:
    row = {"kind": kind, "decided_by": by, "decided_at": now}
    return insert_rows(connection, match_decisions, [row | about])[0]


def standing_decision(
    connection: Connection, *conditions: ColumnElement[bool], **about: object
) -> Decision | None:
    """The latest decision that meets the conditions and is not undone."""
    query = select(match_decisions).filter_by(undone_at=None, **about).where(*conditions)
    return fetch_one(connection, Decision, query.order_by(match_decisions.c.id.desc()).limit(1))


def mark_undone(connection: Connection, decision_id: int, by: str | None, now: datetime) -> None:
    connection.execute(match_decisions.update().filter_by(id=decision_id).values(undone_at=now, undone_by=by))
