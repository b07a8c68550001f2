"""Put signals and listed properties on their parcels. A match commits with its event."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection, or_, select

from doorstep.installation import Installation
from doorstep.model.errors import NotFound
from doorstep.model.signal import OWNING_ROLES
from doorstep.model.text import fold
from doorstep.places.address.postcodes import read_ending, zip_code
from doorstep.records.counties import LISTS, ONLY, has_roll
from doorstep.records.match.decision import County, ParcelMatch, Sought, sought
from doorstep.records.match.index import find_parcels, read_counties
from doorstep.records.match.parcel_ids import id_keys, same_id
from doorstep.records.signals import StoredSignal, close_lapsed, settle_cases
from doorstep.store import work
from doorstep.store.batches import batches, update_rows, upsert
from doorstep.store.database import lock_catalog
from doorstep.store.rows import fetch
from doorstep.store.schema.history import properties
from doorstep.store.schema.records import parcel_keys, parcels, property_parcels, signal_events, signals

_NO_ROLL = ParcelMatch("unmatched", reason="its county has no roll yet")

_CHANGED = (
    select(*properties.c["id", "revision", "address", "city", "postcode"])
    .outerjoin(property_parcels)
    .where(
        or_(properties.c.country == "US", properties.c.country.is_(None)), properties.c.address.is_not(None)
    )
    .where(property_parcels.c.revision.is_distinct_from(properties.c.revision))
)


class _Addressed(TypedDict):
    id: int
    revision: int
    address: str
    city: str | None
    postcode: str | None


def match_signals(connection: Connection, installation: Installation, signal_ids: Collection[int]) -> None:
    lock_catalog(connection)
    by_county = defaultdict(list)
    query = select(signals).where(signals.c.id.in_(signal_ids), ~signals.c.by_hand)
    for row in fetch(connection, StoredSignal, query):
        by_county[row["county_id"]].append(row)
    counties = read_counties(connection)
    for county_id, rows in by_county.items():
        verdicts = [_NO_ROLL] * len(rows)
        if has_roll(connection, county_id):
            records = [
                sought(
                    row["stated_parcel_id"],
                    row["address"],
                    row["town"],
                    row["postcode"],
                    [party["name"] for party in row["parties"] if party["role"] in OWNING_ROLES],
                )
                for row in rows
            ]
            least = installation.settings.records.least_confidence
            verdicts = find_parcels(connection, counties[county_id], records, least)
        keep_matches(connection, rows, verdicts, installation.now())


def parcel_named(connection: Connection, county_id: int, written: str) -> int:
    query = select(parcels.c.parcel_id, parcels.c.id).join(parcel_keys, parcel_keys.c.parcel == parcels.c.id)
    query = query.where(
        parcel_keys.c.county_id == county_id, parcel_keys.c.key.in_(id_keys(written)), ~parcels.c.retired
    )
    found: dict[str, int] = {row[0]: row[1] for row in connection.execute(query) if same_id(written, row[0])}
    if written not in found and len(found) != 1:
        raise NotFound(f"No one parcel of this county has the id '{written}'. Write it as the roll does.")
    return found.get(written) or next(iter(found.values()))


def keep_matches(
    connection: Connection, rows: Sequence[StoredSignal], verdicts: Sequence[ParcelMatch], now: datetime
) -> None:
    pairs = list(zip(rows, verdicts, strict=True))
    update_rows(connection, signals, {row["id"]: vars(verdict) for row, verdict in pairs})
    moved = [(row, verdict) for row, verdict in pairs if verdict.parcel != row["parcel"]]
    events = [
        {"signal_id": row["id"], "document_id": row["document_id"], "at": now}
        | {"parcel": verdict.parcel, "confidence": verdict.confidence}
        for row, verdict in moved
        if verdict.parcel
    ]
    if events:
        connection.execute(signal_events.insert(), events)
    settle_cases(connection, rows[0]["county_id"], {row["case_key"] for row, _ in moved if row["case_key"]})
    if moved:
        close_lapsed(connection, signals.c.id.in_([row["id"] for row, _ in moved]))
        work.enqueue(connection, LISTS, [ONLY], now)


def link_properties(installation: Installation) -> None:
    """Find the parcel of each property that is new, or has changed since it was last looked for."""
    with installation.db.read() as connection:
        counties = list(read_counties(connection).values())
        changed = fetch(connection, _Addressed, _CHANGED) if counties else []
    for batch in batches(changed, 1000):
        with installation.db.write() as connection:
            _link(connection, batch, counties, installation.settings.records.least_confidence)


def _link(connection: Connection, rows: list[_Addressed], counties: list[County], least: float) -> None:
    records = {
        row["id"]: sought(None, row["address"], row["city"], zip_code(row["postcode"] or ""), ())
        for row in rows
    }
    found: dict[int, list[tuple[int | None, float | None]]] = {row["id"]: [] for row in rows}
    for county in counties:
        inside = [row["id"] for row in rows if _is_in(county, records[row["id"]], row["address"])]
        for one, verdict in zip(
            inside, find_parcels(connection, county, [records[n] for n in inside], least), strict=True
        ):
            if verdict.parcel:
                found[one].append((verdict.parcel, verdict.confidence))
    links = []
    for row in rows:
        parcel, confidence = found[row["id"]][0] if len(found[row["id"]]) == 1 else (None, None)
        links.append(
            {
                "property_id": row["id"],
                "revision": row["revision"],
                "parcel": parcel,
                "confidence": confidence,
            }
        )
    insert = upsert(connection, property_parcels)
    newer = {name: insert.excluded[name] for name in ("revision", "parcel", "confidence")}
    connection.execute(insert.on_conflict_do_update(index_elements=["property_id"], set_=newer), links)


def _is_in(county: County, record: Sought, address: str) -> bool:
    """Whether a listing's address is in the county.

    A signal comes with its county. A listing has to show it: every town has a 12 Main Street.
    """
    state = read_ending(address).state
    if state and county.state and state != county.state:
        return False
    if record.postcode and county.postcodes:
        return record.postcode in county.postcodes
    return any(fold(town) in county.towns for town in record.towns)
