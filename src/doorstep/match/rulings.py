"""A person's word on which adverts are one home. It outranks the model, and can be taken back."""

from collections.abc import Collection, Sequence
from itertools import combinations, product

from sqlalchemy import Connection, select

from doorstep.history.listings import listing_rows
from doorstep.installation import Installation
from doorstep.match.assign import assign_properties
from doorstep.match.decisions import AlreadyDecided, Kind, log_decision, mark_undone, standing_decision
from doorstep.match.judgements import Verdict, judgement_row
from doorstep.match.regroup import assess_pairs
from doorstep.match.review import listings_of, properties_of, waiting_pair
from doorstep.model import UsageError
from doorstep.store.database import lock_catalog
from doorstep.store.schema.match import judgements, match_decisions


def decide_pair(
    connection: Connection, installation: Installation, a: int, b: int, *, same: bool, by: str
) -> int:
    """Record a reviewer's answer on a pair, and return the decision's id. Safe to repeat.

    It overrules nobody: if another decision has settled the pair, it raises `AlreadyDecided`.
    """
    members = _properties(connection, installation, [a, b])
    ends = members if len(members) == 2 else ([a], [b])
    between = select(judgements.c.decision_id).where(
        (judgements.c.listing_a.in_(ends[0]) & judgements.c.listing_b.in_(ends[1]))
        | (judgements.c.listing_a.in_(ends[1]) & judgements.c.listing_b.in_(ends[0]))
    )
    earlier = standing_decision(connection, match_decisions.c.id.in_(between))
    if earlier and not waiting_pair(connection, a, b):
        if (earlier["decided_by"], earlier["kind"] == "merge") != (by, same):
            raise AlreadyDecided(earlier)
        return earlier["id"]
    if same:
        return merge(connection, installation, [a, b], by=by)
    return keep_apart(connection, installation, a, b, by=by)


def merge(
    connection: Connection, installation: Installation, listing_ids: Collection[int], *, by: str
) -> int:
    """Make these listings' whole properties one, or confirm that they are. Returns the decision's id."""
    properties = _properties(connection, installation, listing_ids)
    pairs = [pair for one, other in combinations(properties, 2) for pair in product(one, other)]
    pairs = pairs or list(combinations(set(listing_ids), 2))
    if not pairs:
        raise UsageError("A merge needs two adverts or homes.")
    rows = listing_rows(connection, [n for members in properties for n in members])
    if {"rent", "sale"} <= {row["transaction"] for row in rows}:
        raise UsageError(
            "One is for rent and one for sale. Their prices can't share a history. Keep them as two homes."
        )
    pairs.sort(key=lambda pair: not set(pair).issubset(listing_ids))
    return _decide(connection, installation, "merge", "same", pairs, by)


def split(
    connection: Connection, installation: Installation, listing_ids: Collection[int], *, by: str
) -> int:
    """Take listings, together, out of their property, and keep them out. Returns the decision's id."""
    properties = _properties(connection, installation, listing_ids)
    if len(properties) != 1:
        raise UsageError("The adverts to split off must be of one home.")
    staying = [n for n in properties[0] if n not in listing_ids]
    if not staying:
        raise UsageError("That would leave nothing in the home. Name only the adverts to take out.")
    return _decide(connection, installation, "split", "different", list(product(listing_ids, staying)), by)


def keep_apart(connection: Connection, installation: Installation, a: int, b: int, *, by: str) -> int:
    """Rule that two listings are different homes, whether or not they are merged now."""
    if a == b:
        raise UsageError("A listing can't be kept apart from itself.")
    _properties(connection, installation, [a, b])
    return _decide(connection, installation, "split", "different", [(a, b)], by)


def undo(
    connection: Connection,
    installation: Installation,
    decision_id: int | None = None,
    *,
    by: str | None = None,
) -> int:
    """Take back a merge or a split, by default the latest that stands. Returns its id."""
    lock_catalog(connection)
    which = {} if decision_id is None else {"id": decision_id}
    decision = standing_decision(connection, match_decisions.c.kind.in_(("merge", "split")), **which)
    if decision is None:
        raise UsageError(f"There is no decision {'' if decision_id is None else f'{decision_id} '}to undo.")
    found = decision["id"]
    mark_undone(connection, found, by, installation.now())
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
    kind: Kind,
    verdict: Verdict,
    pairs: Sequence[tuple[int, int]],
    by: str,
) -> int:
    """Store a person's ruling on these pairs, regroup their listings, and return the decision's id.

    The first pair is the one that the decision is listed under.
    """
    now, (one, other) = installation.now(), pairs[0]
    decision_id = log_decision(connection, kind, by, now, listing_a=one, listing_b=other)
    rows = [
        judgement_row(a, b, verdict, score, evidence, now) | {"decision_id": decision_id}
        for (a, b), (score, evidence) in zip(pairs, assess_pairs(connection, pairs), strict=True)
    ]
    connection.execute(judgements.insert(), rows)
    assign_properties(connection, installation, {n for pair in pairs for n in pair})
    return decision_id
