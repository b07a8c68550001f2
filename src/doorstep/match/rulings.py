"""A person's word on which adverts are one home. It outranks the model, and can be taken back."""

from collections.abc import Collection, Sequence
from itertools import combinations, product

from sqlalchemy import Connection, select

from doorstep.history.listings import listing_rows
from doorstep.installation import Installation
from doorstep.match.assign import assign_properties
from doorstep.match.judgements import Verdict, judgement_row
from doorstep.match.regroup import assess_pairs
from doorstep.match.review import listings_of, properties_of
from doorstep.model import UsageError
from doorstep.store.batches import insert_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.match import judgements, match_decisions


def merge(
    connection: Connection, installation: Installation, listing_ids: Collection[int], *, by: str
) -> int:
    """Make these listings' whole properties one, or confirm that they are. Returns the decision's id."""
    properties = _properties(connection, installation, listing_ids)
    pairs = [pair for one, other in combinations(properties, 2) for pair in product(one, other)]
    pairs = pairs or list(combinations(set(listing_ids), 2))
    if not pairs:
        raise UsageError("A merge needs two listings or properties.")
    rows = listing_rows(connection, [n for members in properties for n in members])
    if {"rent", "sale"} <= {row["transaction"] for row in rows}:
        raise UsageError("One is for rent and one for sale. Their prices can't share a history.")
    return _decide(connection, installation, "merge", "same", pairs, by)


def split(
    connection: Connection, installation: Installation, listing_ids: Collection[int], *, by: str
) -> int:
    """Take listings, together, out of their property, and keep them out. Returns the decision's id."""
    properties = _properties(connection, installation, listing_ids)
    if len(properties) != 1:
        raise UsageError("The listings to split off must be of one property.")
    staying = [n for n in properties[0] if n not in listing_ids]
    if not staying:
        raise UsageError("That would leave nothing in the property. Name only the listings to take out.")
    return _decide(connection, installation, "split", "different", list(product(listing_ids, staying)), by)


def keep_apart(connection: Connection, installation: Installation, a: int, b: int, *, by: str) -> int:
    """Rule that two listings are different homes, whether or not they are merged now."""
    if a == b:
        raise UsageError("A listing can't be kept apart from itself.")
    _properties(connection, installation, [a, b])
    return _decide(connection, installation, "split", "different", [(a, b)], by)


def undo(connection: Connection, installation: Installation, decision_id: int | None = None) -> int:
    """Take back a decision, by default the latest that stands. Returns its id."""
    lock_catalog(connection)
    decisions = match_decisions.c
    standing = select(decisions.id).where(decisions.undone_at.is_(None)).order_by(decisions.id.desc())
    found: int | None = connection.scalar(
        (standing if decision_id is None else standing.where(decisions.id == decision_id)).limit(1)
    )
    if found is None:
        raise UsageError(f"There is no decision {'' if decision_id is None else f'{decision_id} '}to undo.")
    connection.execute(
        match_decisions.update().where(decisions.id == found).values(undone_at=installation.now())
    )
    withdrawn = judgements.delete().where(judgements.c.decision_id == found)
    pairs = connection.execute(withdrawn.returning(*judgements.c["listing_a", "listing_b"])).all()
    assign_properties(connection, installation, {n for pair in pairs for n in pair})
    return found


def _properties(
    connection: Connection, installation: Installation, listing_ids: Collection[int]
) -> list[list[int]]:
    """The listings of each property that any of these belongs to."""
    lock_catalog(connection)
    current = properties_of(connection, listing_ids)
    assign_properties(
        connection, installation, [n for n, property_id in current.items() if property_id is None]
    )
    property_ids = {n for n in properties_of(connection, listing_ids).values() if n}
    return list(listings_of(connection, property_ids).values())


def _decide(
    connection: Connection,
    installation: Installation,
    kind: str,
    verdict: Verdict,
    pairs: Sequence[tuple[int, int]],
    by: str,
) -> int:
    now = installation.now()
    [decision_id] = insert_rows(
        connection, match_decisions, [{"kind": kind, "decided_by": by, "decided_at": now}]
    )
    rows = [
        judgement_row(a, b, verdict, score, evidence, now) | {"decision_id": decision_id}
        for (a, b), (score, evidence) in zip(pairs, assess_pairs(connection, pairs), strict=True)
    ]
    connection.execute(judgements.insert(), rows)
    assign_properties(connection, installation, {n for pair in pairs for n in pair})
    return decision_id
