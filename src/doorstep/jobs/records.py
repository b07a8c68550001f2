"""The stages of public records: collect, extract, match, and bring lists up to date."""

import asyncio
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from doorstep.alerts.list_joins import tell_of_joins
from doorstep.alerts.outbox import DELIVER, WAKE, notify_operator
from doorstep.catalog.counties import (
    COLLECT,
    EXTRACT,
    LISTS,
    MATCH,
    find_county,
    open_county,
    remember_columns,
)
from doorstep.catalog.record_sources import find_sources
from doorstep.catalog.runs import Run
from doorstep.catalog.sources import source_ids
from doorstep.catalog.stored import Row, lock_catalog
from doorstep.collect.landing import Collector
from doorstep.collect.records.gathering import collect_source
from doorstep.collect.records.landing import ANY_KIND, ROLL, Origin, land_file
from doorstep.collect.records.unpacking import File
from doorstep.jobs.mail import OnSourceRun, log_run
from doorstep.jobs.pipeline import Report, alongside, open_collector, telling_stages
from doorstep.jobs.record_files import read_file
from doorstep.jobs.stage import Commit, Stage
from doorstep.lists.members import refresh_members
from doorstep.lists.saved import find_lists
from doorstep.match.parcels.assign import match_signals
from doorstep.match.parcels.listed import link_properties
from doorstep.store import work
from doorstep.store.home import Home
from doorstep.store.paused import alerts_paused
from doorstep.store.schema.records import record_sources

REFRESH_EVERY = timedelta(minutes=10)  # listings change, and days pass, with no word to the lists
WHILE_LOADING = timedelta(seconds=2)
AFTER_TROUBLE = timedelta(hours=1)


def records_stages(collector: Collector, on_run: OnSourceRun = log_run) -> list[Stage]:
    collect = Stage(COLLECT, partial(_collect, collector, on_run), recurring=True)
    return [collect, *reading_stages(collector.home)]


def reading_stages(home: Home) -> list[Stage]:
    """From a landed file to an alert that is owed."""

    async def extract(held: work.Claim) -> Commit:
        await asyncio.to_thread(read_file, home, held.subjects[0])
        return lambda connection: None

    async def match(held: work.Claim) -> Commit:
        return lambda connection: match_signals(home, connection, held.subjects)

    async def refresh(held: work.Claim) -> Commit:
        # Halfway through a load, a sale may be matched while its cancellation is not yet read.
        if await home.reading(work.unsettled_lanes, (EXTRACT, MATCH), home.now()):
            raise work.Later(home.now() + WHILE_LOADING, "records are being read")
        await asyncio.to_thread(refresh_lists, home)
        return lambda connection: home.now() + REFRESH_EVERY

    return [Stage(EXTRACT, extract), Stage(MATCH, match, batch=1000), Stage(LISTS, refresh, recurring=True)]


def refresh_lists(home: Home) -> None:
    """A parcel's joining commits with the alert about it."""
    link_properties(home)
    with home.db.read() as connection:
        lists = find_lists(connection)
    for saved in lists:
        with home.db.write() as connection:
            lock_catalog(connection)
            joined = refresh_members(connection, saved, home.now())
            if not alerts_paused(connection, home.settings, saved["owner_id"]):
                tell_of_joins(connection, saved, joined, home.now())


def land_files(
    home: Home, files: Iterable[File], *, county: str, holds: str, source: str, corrections: dict[str, str]
) -> list[int]:
    with home.db.write() as connection:
        county_id = prepare_county(connection, county, holds, corrections)
        origin = Origin(source_ids(connection, [source], "records", home.now())[source], county_id, holds)
    return [land_file(home, origin, name, content, reread=True).file_id for name, content in files]


def prepare_county(connection: Connection, name: str, holds: str, corrections: dict[str, str]) -> int:
    remember_columns(
        connection, open_county(connection, name), ROLL if holds == ROLL else ANY_KIND, corrections
    )
    return int(find_county(connection, name)["id"])


async def settle_records(home: Home, report: Report | None = None) -> None:
    """Finish the reading, matching and alerts that a command has made due."""
    async with open_collector(home) as collector:
        sending = [stage for stage in telling_stages(collector) if stage.kind in (DELIVER, WAKE)]
        extract, match, _ = reading_stages(home)
        await alongside(home, [extract, match], asyncio.sleep(0), report)
        await asyncio.to_thread(refresh_lists, home)
        await alongside(home, [match, *sending], asyncio.sleep(0))


async def collect_now(home: Home, source: Row, *, afresh: bool, delay: float | None) -> Run:
    async with open_collector(home, delay=delay) as collector:
        return await collect_source(collector, source, afresh=afresh)


async def _collect(collector: Collector, on_run: OnSourceRun, held: work.Claim) -> Commit:
    home = collector.home
    found = await home.reading(find_sources, record_sources.c.id == held.subjects[0])
    if not found:
        return lambda connection: None
    [source], every = found, timedelta(seconds=found[0]["every_seconds"])
    last_turn = source["ended_at"] if source["outcome"] == "complete" else None
    if last_turn and home.now() < last_turn + every * 0.9:  # a command has collected it since
        return lambda connection: last_turn + every
    run = await collect_source(collector, source)
    on_run(source["name"], run)
    if run.outcome == "offline":
        return lambda connection: home.now() + home.settings.schedule.offline_retry

    def commit(connection: Connection) -> datetime:
        if run.failed and source["outcome"] != run.outcome:
            notify_operator(connection, f"{source['name']} could not be collected\n{run.message}", home.now())
        return home.now() + (min(every, AFTER_TROUBLE) if run.failed else every)

    return commit
