"""Judgements to and from their rows."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from doorstep.match.explanation import Evidence, evidence_of
from doorstep.match.groups import Edge, Grouping
from doorstep.match.model.weights import Model
from doorstep.store.batches import batches, insert_rows
from doorstep.store.bulk import among
from doorstep.store.schema.match import judgements

Verdict = Literal["same", "different", "unsure"]

_COLUMNS = judgements.c["id", "listing_a", "listing_b", "verdict", "score", "decision_id"]
_OF_LISTINGS = select(*_COLUMNS).where(
    among(judgements.c.listing_a, "ids") | among(judgements.c.listing_b, "ids")
)


class StoredJudgement(NamedTuple):
    id: int
    a: int
    b: int
    verdict: Verdict
    score: float
    decision_id: int | None  # None when the model decided


def judgements_of(connection: Connection, listing_ids: Collection[int]) -> list[StoredJudgement]:
    """The stored judgements that involve these listings, the oldest first."""
    rows = {
        StoredJudgement(*row)
        for batch in batches(listing_ids)
        for row in connection.execute(_OF_LISTINGS, {"ids": batch}).all()
    }
    return sorted(rows)


def judgement_row(
    a: int, b: int, verdict: Verdict, score: float, evidence: Evidence, now: datetime
) -> dict[str, object]:
    return {
        "listing_a": min(a, b),
        "listing_b": max(a, b),
        "verdict": verdict,
        "score": round(score, 4),
        "evidence": {found.field: [found.level, found.weight] for found in evidence},
        "decided_at": now,
    }


def replace_model_judgements(
    connection: Connection,
    model: Model,
    grouping: Grouping,
    stored: Mapping[int, StoredJudgement],
    now: datetime,
) -> None:
    """Store a grouping's links and doubts in place of the model's earlier judgements.

    One that still stands is left alone, as are people's rulings.
    """
    outdated = {
        (one.a, one.b, one.verdict, one.score): one.id for one in stored.values() if one.decision_id is None
    }
    verdicts: dict[Verdict, list[Edge]] = {"same": grouping.links, "unsure": grouping.doubts}
    rows = [
        judgement_row(link.a, link.b, verdict, link.score, evidence_of(model, link.levels), now)
        for verdict, links in verdicts.items()
        for link in links
        if not outdated.pop((link.a, link.b, verdict, round(link.score, 4)), None)
    ]
    for batch in batches(outdated.values()):
        connection.execute(judgements.delete().where(judgements.c.id.in_(batch)))
    insert_rows(connection, judgements, rows)
