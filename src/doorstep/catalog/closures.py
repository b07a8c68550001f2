"""A cancellation or a release closes the signals of its case that came before it."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select

from doorstep.store.batches import batches, update_rows
from doorstep.store.schema.records import signals

Stored = Row[*tuple[Any, ...]]

_NEEDED = signals.c[
    "id", "case_key", "kind", "status", "date", "closes", "closed_as", "document_id", "parcel", "address"
]


def settle_cases(connection: Connection, county_id: int, case_keys: Collection[str]) -> None:
    """Worked out afresh from all of a case's records, so the order of loading doesn't matter."""
    for batch in batches(case_keys):
        query = select(*_NEEDED, signals.c.stated_parcel_id).where(
            signals.c.county_id == county_id, signals.c.case_key.in_(batch)
        )
        rows = connection.execute(query).all()
        endings = defaultdict(list)
        for row in rows:
            if row.closes:
                endings[row.case_key].append(row)
        changes = {}
        for row in (row for row in rows if not row.closes):
            status = next((one.status for one in endings[row.case_key] if _ends(one, row)), None)
            if status != row.closed_as:
                changes[row.id] = {"closed_as": status}
        update_rows(connection, signals, changes)


def _ends(ending: Stored, signal: Stored) -> bool:
    is_later = bool(ending.date and signal.date and ending.date > signal.date)
    is_earlier = bool(ending.date and signal.date and ending.date < signal.date)
    # Rows of one file are the items of a case, each with its own status.
    if is_earlier or (ending.document_id == signal.document_id and not is_later):
        return False
    if not ending.address and not ending.stated_parcel_id:
        return bool(
            ending.kind == signal.kind or {ending.kind, signal.kind} <= {"foreclosure", "lis_pendens"}
        )
    if ending.parcel or signal.parcel:
        return bool(ending.parcel == signal.parcel)
    return (ending.address, ending.stated_parcel_id) == (signal.address, signal.stated_parcel_id)
