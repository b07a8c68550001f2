"""Put signals on their parcels. A match commits with its event."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from doorstep.catalog.closures import settle_cases
from doorstep.catalog.counties import LISTS, ONLY, has_roll
from doorstep.catalog.stored import lock_catalog
from doorstep.match.parcels.deciding import Verdict, sought
from doorstep.match.parcels.ids import id_keys, same_id
from doorstep.match.parcels.index import find_parcels, read_counties
from doorstep.model.refusals import NotFound
from doorstep.model.signal import OWNING_ROLES
from doorstep.store import work
from doorstep.store.batches import update_rows
from doorstep.store.home import Home
from doorstep.store.schema.records import parcel_keys, parcels, signal_events, signals

Stored = Row[*tuple[Any, ...]]

_NO_ROLL = Verdict("unmatched", reason="its county has no roll yet")


def match_signals(home: Home, connection: Connection, signal_ids: Collection[int]) -> None:
    by_county = defaultdict(list)
    for row in connection.execute(select(signals).where(signals.c.id.in_(signal_ids), ~signals.c.by_hand)):
        by_county[row.county_id].append(row)
    counties = read_counties(connection)
    for county_id, rows in by_county.items():
        verdicts = [_NO_ROLL] * len(rows)
        if has_roll(connection, county_id):
            records = [
                sought(row.stated_parcel_id, row.address, row.town, row.postcode, _owners(row.parties))
                for row in rows
            ]
            least = home.settings.records.least_confidence
            verdicts = find_parcels(connection, counties[county_id], records, least)
        _keep(connection, rows, verdicts, home.now())


def match_by_hand(connection: Connection, signal_id: int, parcel_id: str | None, now: datetime) -> None:
    """With no parcel, the signal sits on none. No later roll changes either decision."""
    lock_catalog(connection)
    row = connection.execute(select(signals).filter_by(id=signal_id)).first()
    if row is None:
        raise NotFound(f"There is no signal {signal_id}.")
    connection.execute(signals.update().filter_by(id=signal_id).values(by_hand=True))
    if parcel_id is None:
        verdict = Verdict("dismissed", reason="a person found that it has no parcel")
    else:
        verdict = Verdict("matched", _parcel_named(connection, row.county_id, parcel_id.strip()), 1.0)
    _keep(connection, [row], [verdict], now)


def _parcel_named(connection: Connection, county_id: int, written: str) -> int:
    query = select(parcels.c.parcel_id, parcels.c.id).join(parcel_keys, parcel_keys.c.parcel == parcels.c.id)
    query = query.where(parcel_keys.c.county_id == county_id, parcel_keys.c.key.in_(id_keys(written)))
    found: dict[str, int] = {row[0]: row[1] for row in connection.execute(query) if same_id(written, row[0])}
    if written not in found and len(found) != 1:
        raise NotFound(f"No one parcel of this county has the id '{written}'. Write it as the roll does.")
    return found.get(written) or next(iter(found.values()))


def _owners(parties: Sequence[Mapping[str, str]]) -> list[str]:
    return [party["name"] for party in parties if party["role"] in OWNING_ROLES]


def _keep(connection: Connection, rows: Sequence[Stored], verdicts: Sequence[Verdict], now: datetime) -> None:
    pairs = list(zip(rows, verdicts, strict=True))
    update_rows(connection, signals, {row.id: vars(verdict) for row, verdict in pairs})
    moved = [(row, verdict) for row, verdict in pairs if verdict.parcel != row.parcel]
    events = [
        {"signal_id": row.id, "document_id": row.document_id, "at": now}
        | {"parcel": verdict.parcel, "confidence": verdict.confidence}
        for row, verdict in moved
        if verdict.parcel
    ]
    if events:
        connection.execute(signal_events.insert(), events)
    settle_cases(connection, rows[0].county_id, {row.case_key for row, _ in moved if row.case_key})
    if moved:
        work.enqueue(connection, LISTS, [ONLY], now)
