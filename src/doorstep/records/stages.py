"""The stages of public records: collect, extract, match, and bring lists up to date."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import PurePath

from sqlalchemy import Connection, select

from doorstep.alerts.outbox import notify
from doorstep.channels.message import clip
from doorstep.collect.collector import Collector
from doorstep.collect.runs import OnSourceRun
from doorstep.history.listings import source_ids
from doorstep.installation import Installation
from doorstep.records.collect.erased import erase_once_read
from doorstep.records.collect.fetch import collect_source
from doorstep.records.collect.files import File, Origin, land_file, table_of
from doorstep.records.collect.load import read_file
from doorstep.records.collect.sources import find_sources
from doorstep.records.collect.undo import apply_corrections, undo_other_kinds
from doorstep.records.counties import (
    COLLECT,
    EXTRACT,
    LISTS,
    MATCH,
    open_county,
    remember_columns,
)
from doorstep.records.lists.filed_places import read_filed_places
from doorstep.records.lists.rows import rows_of
from doorstep.records.lists.saved import SavedList, find_lists, refresh_members
from doorstep.records.match.assign import link_properties, match_signals
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.records import list_destinations, record_sources
from doorstep.store.users import alerts_paused

REFRESH_EVERY = timedelta(minutes=10)  # listings change, and days pass, with no word to the lists
WHILE_LOADING = timedelta(seconds=2)
AFTER_TROUBLE = timedelta(hours=1)
MOST_NAMED = 8


def records_stages(collector: Collector, on_run: OnSourceRun) -> list[Stage]:
    collect = Stage(COLLECT, partial(_collect, collector, on_run), recurring=True)
    return [collect, *reading_stages(collector.installation)]


def reading_stages(installation: Installation) -> list[Stage]:
    """The stages that read a landed file, match its signals and refresh the lists."""

    async def extract(held: work.Claim) -> Commit:
        await asyncio.to_thread(read_file, installation, held.subjects[0])
        await asyncio.to_thread(erase_once_read, installation, held.subjects[0])
        return lambda connection: None

    async def match(held: work.Claim) -> Commit:
        def commit(connection: Connection) -> None:
            match_signals(connection, installation, held.subjects)
            read_filed_places(connection, held.subjects)  # a rule's live count may ask before any list does

        return commit

    async def refresh(held: work.Claim) -> Commit:
        # Halfway through a load, a sale may be matched while its cancellation is not yet read.
        if await installation.reading(work.unsettled_lanes, (EXTRACT, MATCH), installation.now()):
            raise work.Later(installation.now() + WHILE_LOADING, "records are being read")
        await asyncio.to_thread(refresh_lists, installation)
        return lambda connection: installation.now() + REFRESH_EVERY

    return [Stage(EXTRACT, extract), Stage(MATCH, match, batch=1000), Stage(LISTS, refresh, recurring=True)]


def refresh_lists(installation: Installation) -> None:
    """Bring every list's members up to date, and queue the alerts about those that joined.

    A parcel's joining commits with the alert about it.
    """
    link_properties(installation)
    with installation.db.write() as connection:
        read_filed_places(connection)
        lists = find_lists(connection)
    for saved in lists:
        with installation.db.write() as connection:
            lock_catalog(connection)
            joined = refresh_members(connection, saved, installation.now())
            if not alerts_paused(connection, installation.settings, saved["owner_id"]):
                tell_of_joins(connection, saved, joined, installation.now())


def land_files(
    installation: Installation,
    files: Iterable[File],
    *,
    county: str,
    holds: str,
    source: str,
    corrections: dict[str, str],
    complete: bool | None = None,
) -> list[int]:
    """Store files of records, queue their reading, and return their ids.

    `complete` says whether they end the rows that they leave out. By default each file shows that.
    """
    now, file_ids = installation.now(), []
    with installation.db.write() as connection:
        county_id = open_county(connection, county)["id"]
        origin = Origin(source_ids(connection, [source], "records", now)[source], county_id, holds)
    try:
        for name, content in files:
            with installation.db.write() as connection:
                undo_other_kinds(connection, county_id, hashlib.sha256(content).hexdigest(), holds, now)
            landed = land_file(installation, origin, name, content, by_hand=True, complete=complete)
            file_ids.append(landed.file_id)
    finally:  # together, so that each file is read once, in order, and with the corrections
        with installation.db.write() as connection:
            prepare_county(connection, county, holds, corrections, now)
            work.enqueue(connection, EXTRACT, file_ids, now)
    return file_ids


def source_of(county: str, file_name: str) -> str:
    """The name of a file's source, if it is given none."""
    return f"{county.strip()}/{PurePath(file_name).stem}"


def prepare_county(
    connection: Connection, name: str, holds: str, corrections: dict[str, str], now: datetime
) -> int:
    lock_catalog(connection)
    county = open_county(connection, name)
    earlier = county["corrections"].get(table_of(holds), {})
    remember_columns(connection, county, table_of(holds), corrections)
    if changed := {header for header, field in corrections.items() if earlier.get(header) != field}:
        apply_corrections(connection, county["id"], holds, changed, now)
    return county["id"]


async def _collect(collector: Collector, on_run: OnSourceRun, held: work.Claim) -> Commit:
    installation = collector.installation
    found = await installation.reading(find_sources, record_sources.c.id == held.subjects[0])
    if not found:
        return lambda connection: None
    [source], every = found, timedelta(seconds=found[0]["every_seconds"])
    last_turn = source["ended_at"] if source["outcome"] == "complete" else None
    if (
        last_turn and last_turn <= installation.now() < last_turn + every * 0.9
    ):  # a command has collected it since
        return lambda connection: last_turn + every
    run = await collect_source(collector, source)
    on_run(source["name"], run)
    if run.outcome == "offline":
        return lambda connection: installation.now() + installation.settings.schedule.offline_retry
    return lambda connection: installation.now() + (min(every, AFTER_TROUBLE) if run.failed else every)


def tell_of_joins(connection: Connection, saved: SavedList, parcel_ids: Sequence[int], now: datetime) -> None:
    """Tell a list's destinations of the parcels that have joined it.

    One message, however many join. It passes through other people's servers, so it names no owner.
    """
    listening = destinations.c.status.in_(("active", "paused"))
    active = select(destinations.c.id).join(list_destinations).where(listening)
    destination_ids = connection.scalars(active.where(list_destinations.c.list_id == saved["id"])).all()
    if not parcel_ids or not destination_ids:
        return
    count = len(parcel_ids)
    lines = [f"{count:,} {'property' if count == 1 else 'properties'} joined {saved['name']}"]
    for row in rows_of(connection, saved, parcel_ids[:MOST_NAMED], now, owners=False):
        place = f"{row['address'] or 'No address'} ({row['county']}, parcel {row['parcel_id']})"
        lines.append(clip(f"{place}: {'; '.join(row['why'])}", 220))
    if count > MOST_NAMED:
        lines.append(f"And {count - MOST_NAMED:,} more.")
    notify(connection, destination_ids, "\n".join(lines), now)
