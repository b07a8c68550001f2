"""The list of reviewers' decisions, each with its undo."""

from typing import Literal

from sqlalchemy import ColumnElement, Connection, or_, select

from doorstep.history.listings import listing_rows
from doorstep.installation import Installation
from doorstep.match import rulings
from doorstep.match.decisions import VERDICTS, Decision, standing_decision
from doorstep.model.errors import NotFound
from doorstep.records.queries import get_signal
from doorstep.records.rulings import undo_match
from doorstep.store.cursors import ResultPage, newest_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch_one
from doorstep.store.schema.match import match_decisions
from doorstep.store.schema.records import parcels
from doorstep.submissions.decisions import reopen
from doorstep.submissions.stored import get_submission

Queue = Literal["duplicates", "records", "submissions"]

_IN_QUEUE: dict[Queue, ColumnElement[bool]] = {
    "duplicates": match_decisions.c.listing_a.is_not(None) & match_decisions.c.listing_b.is_not(None),
    "records": match_decisions.c.signal_id.is_not(None),
    "submissions": match_decisions.c.submission_id.is_not(None),
}


class ListedDecision(Decision):
    verdict: str
    about: list[str]  # in words, which name no owner


def list_decisions(connection: Connection, cursor: str | None, limit: int) -> ResultPage[ListedDecision]:
    """A page of reviewers' decisions, the newest first, including those that are undone."""
    query = select(match_decisions).where(or_(*_IN_QUEUE.values()))
    page = newest_rows(connection, Decision, query, match_decisions.c.id, cursor, limit)
    return ResultPage([_in_words(connection, one) for one in page.items], page.next_cursor)


def get_decision(connection: Connection, decision_id: int) -> ListedDecision:
    if found := fetch_one(connection, Decision, select(match_decisions).filter_by(id=decision_id)):
        return _in_words(connection, found)
    raise NotFound(f"There is no decision {decision_id}.")


def last_decision(connection: Connection, queue: Queue, by: str) -> ListedDecision | None:
    """This reviewer's latest standing decision in a queue, which their Undo would take back."""
    found = standing_decision(connection, _IN_QUEUE[queue], decided_by=by)
    return _in_words(connection, found) if found else None


def undo_decision(
    connection: Connection, installation: Installation, decision_id: int, *, by: str
) -> Decision:
    """Undo a decision of any queue, and return it. One that is undone already is left alone."""
    lock_catalog(connection)
    decision = get_decision(connection, decision_id)
    if decision["undone_at"]:
        return decision
    if decision["signal_id"]:
        undo_match(connection, installation, decision, by=by)
    elif decision["submission_id"]:
        reopen(connection, installation, decision, by=by)
    else:
        rulings.undo(connection, installation, decision_id, by=by)
    return decision


def _in_words(connection: Connection, decision: Decision) -> ListedDecision:
    return {**decision, "verdict": VERDICTS[decision["kind"]], "about": _about(connection, decision)}


def _about(connection: Connection, decision: Decision) -> list[str]:
    if decision["signal_id"]:
        signal = get_signal(connection, decision["signal_id"], owners=False)
        stated = signal["address"] or signal["stated_parcel_id"] or signal["case_number"]
        chosen = select(*parcels.c["parcel_id", "address"]).filter_by(id=decision["details"]["parcel"])
        return [
            f"{signal['kind'].replace('_', ' ').capitalize()} at {stated}",
            *(f"Parcel {one.parcel_id}, {one.address or 'no address'}" for one in connection.execute(chosen)),
        ]
    if decision["submission_id"]:
        held = get_submission(connection, decision["submission_id"])
        return [f"{held.listing.address or held.listing.title or held.external_id} ({held.source})"]
    rows = listing_rows(connection, [n for n in (decision["listing_a"], decision["listing_b"]) if n])
    return [f"{row['address'] or row['title'] or row['external_id']} ({row['source']})" for row in rows]
