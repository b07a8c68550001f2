"""A person's word on which parcel a signal sits on. No later roll changes it, and it can be taken back."""

from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.installation import Installation
from doorstep.match.decisions import AlreadyDecided, Decision, log_decision, mark_undone, standing_decision
from doorstep.model.errors import Conflict, NotFound
from doorstep.records.match.assign import keep_matches, match_signals, parcel_named
from doorstep.records.match.decision import ParcelMatch
from doorstep.records.signals import StoredSignal
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch_one
from doorstep.store.schema.records import parcels, signal_events, signals


def decide_signal(
    connection: Connection,
    signal_id: int,
    parcel_id: str | None,
    now: datetime,
    *,
    by: str,
    revise: bool = False,
) -> None:
    """Store a reviewer's ruling on a signal, or raise `AlreadyDecided` if another ruling stands.

    With `revise`, it may replace their own.
    """
    lock_catalog(connection)
    row, earlier = _signal(connection, signal_id), standing_ruling(connection, signal_id)
    if earlier and earlier["decided_by"] == by and _named(connection, row, parcel_id) == row["parcel"]:
        return
    if earlier and not (revise and earlier["decided_by"] == by):
        raise AlreadyDecided(earlier)
    match_by_hand(connection, signal_id, parcel_id, now, by=by)


def match_by_hand(
    connection: Connection, signal_id: int, parcel_id: str | None, now: datetime, *, by: str
) -> None:
    """Put a signal on a parcel by a person's ruling or, with no parcel id, dismiss it."""
    lock_catalog(connection)
    row = _signal(connection, signal_id)
    parcel = _named(connection, row, parcel_id)
    details = {"parcel": parcel, "was_by_hand": row["by_hand"], "was_on": row["parcel"]}
    log_decision(connection, "match" if parcel else "dismiss", by, now, signal_id=signal_id, details=details)
    _place(connection, row, parcel, now)


def standing_ruling(connection: Connection, signal_id: int) -> Decision | None:
    """A person's ruling on this signal, if one stands.

    A ruling lapses when a later file gives its signal another address.
    """
    by_hand = _signal(connection, signal_id)["by_hand"]
    return standing_decision(connection, signal_id=signal_id) if by_hand else None


def undo_match(connection: Connection, installation: Installation, decision: Decision, *, by: str) -> None:
    """Undo a ruling, so that the signal goes back to an earlier one, or else to the matcher."""
    lock_catalog(connection)
    row, details = _signal(connection, decision["signal_id"] or 0), decision["details"]
    if (latest := standing_ruling(connection, row["id"])) and latest["id"] != decision["id"]:
        raise Conflict(f"{latest['decided_by']} has decided on this record since. Undo that first.")
    mark_undone(connection, decision["id"], by, installation.now())
    if not latest:
        return
    its_event = signal_events.delete().filter_by(signal_id=row["id"], parcel=details["parcel"])
    connection.execute(its_event.filter_by(at=decision["decided_at"]))
    if details["was_by_hand"]:
        _place(connection, row, details["was_on"], installation.now())
    else:
        connection.execute(signals.update().filter_by(id=row["id"]).values(by_hand=False))
        match_signals(connection, installation, [row["id"]])


def look_up_parcel(connection: Connection, signal_id: int, parcel_id: str) -> dict[str, object]:
    """The parcel that this id would put a signal on."""
    parcel = _named(connection, _signal(connection, signal_id), parcel_id)
    query = select(*parcels.c["id", "parcel_id", "address", "town", "postcode"]).filter_by(id=parcel)
    return connection.execute(query).one()._asdict()


def _signal(connection: Connection, signal_id: int) -> StoredSignal:
    if row := fetch_one(connection, StoredSignal, select(signals).filter_by(id=signal_id)):
        return row
    raise NotFound(f"There is no signal {signal_id}.")


def _named(connection: Connection, row: StoredSignal, parcel_id: str | None) -> int | None:
    return None if parcel_id is None else parcel_named(connection, row["county_id"], parcel_id.strip())


def _place(connection: Connection, row: StoredSignal, parcel: int | None, now: datetime) -> None:
    connection.execute(signals.update().filter_by(id=row["id"]).values(by_hand=True))
    nowhere = ParcelMatch("dismissed", reason="a person found that it has no parcel")
    keep_matches(connection, [row], [ParcelMatch("matched", parcel, 1.0) if parcel else nowhere], now)
