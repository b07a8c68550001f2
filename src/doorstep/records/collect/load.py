"""Read a landed file into parcels or signals. Safe to do twice, and to stop halfway."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection, Table, select

from doorstep.collect.rejects import keep_rejects
from doorstep.collect.runs import Outcome, Run, end_run, start_run
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Reject
from doorstep.model.signal import Parcel, Signal
from doorstep.records.collect.contents import (
    contents_of,
    gone_ids,
    keep_contents,
    main_table,
    precedence_of,
    read_afresh,
    settle,
)
from doorstep.records.collect.dating import age_of
from doorstep.records.collect.editions import Edition, cells_of, end_by_newer_files, left_out
from doorstep.records.collect.files import ROLL, table_of
from doorstep.records.collect.report import Reading, kind_of, open_records, stored_age, without_erased
from doorstep.records.precedence import Precedence
from doorstep.records.queries import FileRow, get_file
from doorstep.records.read.both import delinquencies, owners_sheet
from doorstep.records.read.filing_text import NeedsTool
from doorstep.records.read.roll import read_parcels
from doorstep.records.read.sheet import Sheet, UnreadCell
from doorstep.records.rolls import Survey, finish_roll, keep_parcels
from doorstep.records.signals import Intake, keep_signals
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.database import DatabaseUnavailable, lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.schema.collect import documents, rejects, runs
from doorstep.store.schema.records import parcels, record_files, signals

BATCH = 2000
FOR_A_TOOL = timedelta(hours=1)


class _Undone(DoorstepError):
    """A person has undone the load while it was being read."""


@dataclass
class _Load:
    installation: Installation
    file: FileRow
    reading: Reading
    run: Run
    intake: Intake
    survey: Survey | None = None  # if it gives parcels
    rejected: set[str] = field(default_factory=set)  # the cells of the rows that couldn't be read


def read_file(installation: Installation, file_id: int) -> None:
    """Read a landed file into parcels or signals, and record the outcome as its run.

    A fault in the file goes on the run and among the rejects, as trying again wouldn't mend it.
    """
    with installation.db.read() as connection:
        file = get_file(connection, file_id)
    if file["undone_at"]:
        return
    content, run = installation.raw.get(file["hash"]), None
    try:
        reading = open_records(content, file["url"], file["holds"], _corrections(file))
        precedence = Precedence(file["document_id"])
        if reading.sheet:
            file = _dated(installation, file, reading.sheet)
            with installation.db.read() as connection:
                precedence = precedence_of(connection, signals, file)
        intake = Intake(file["county_id"], file["source_id"], file["document_id"], precedence)
        _store(_Load(installation, file, reading, run := _start(installation, file), intake))
    except NeedsTool as missing:
        with installation.db.write() as connection:
            connection.execute(record_files.update().filter_by(id=file_id).values(waiting=str(missing)))
        raise work.Later(installation.now() + FOR_A_TOOL, str(missing)) from None
    except DatabaseUnavailable:
        raise
    except _Undone:
        _end(installation, file, run or _start(installation, file), "interrupted")
    except DoorstepError as error:
        _end(installation, file, run or _start(installation, file), "failed", str(error))
    else:
        _end(installation, file, run, "complete")


def _corrections(file: FileRow) -> dict[str, str]:
    return file["corrections"].get(table_of(file["holds"]), {})


def _dated(installation: Installation, file: FileRow, sheet: Sheet) -> FileRow:
    """The file with its age in its report. One that is read again as before keeps its place."""
    is_overruled = file["complete"] and file["holds"] != ROLL and stored_age(file["report"])["older_than"]
    if file["columns"] == sheet.columns and not is_overruled:
        return file
    with installation.db.read() as connection:
        return {**file, "report": {"age": age_of(connection, file, sheet, installation.now().date())}}


def _store(load: _Load) -> None:
    is_whole = False
    try:
        if load.reading.sheet and load.file["holds"] == ROLL:
            load.survey = _survey(load, load.reading.sheet)
        _keep_rows(load)
        _keep_owners(load)
        is_whole = True
    finally:
        with load.installation.db.write() as connection:
            _finish(connection, load, is_whole=is_whole)


def _survey(load: _Load, sheet: Sheet) -> Survey:
    with load.installation.db.read() as connection:
        precedence = precedence_of(connection, parcels, load.file)
    return Survey(load.file["county_id"], precedence, set(sheet.columns.values()), sheet.cells.headers)


def _keep_rows(load: _Load) -> None:
    installation, run, sheet = load.installation, load.run, load.reading.sheet
    for batch in batches(load.reading, BATCH):
        unfit = [one for one in batch if isinstance(one, Reject)]
        with installation.db.write() as connection:
            _stop_if_undone(connection, load.file)
            if load.survey and sheet:
                found = [one for one in batch if isinstance(one, Parcel)]
                owing = delinquencies(sheet, found)
                run.counts += keep_parcels(connection, load.survey, found)
                if owing:
                    keep_signals(connection, load.intake, owing, installation.now())
                    run.counts["delinquent"] = len(load.intake.stated)
            else:
                records = [one for one in batch if isinstance(one, Signal)]
                run.counts += keep_signals(connection, load.intake, records, installation.now())
            _reject(connection, installation, load.file, run, unfit)
        load.rejected |= cells_of(one.values for one in unfit if not isinstance(one, UnreadCell))
        run.counts += Counter(rows=sum(not isinstance(one, UnreadCell) for one in batch), rejects=len(unfit))


def _keep_owners(load: _Load) -> None:
    """Store parcels from a list that names owners, if its county has no roll."""
    file, sheet = load.file, load.reading.sheet
    if (
        file["holds"] == ROLL
        or not sheet
        or not (owners := owners_sheet(sheet, _corrections(file), kind_of(file["holds"])))
    ):
        return
    rolls = select(record_files.c.id).filter_by(county_id=file["county_id"], holds=ROLL, undone_at=None)
    with load.installation.db.read() as connection:
        if connection.scalar(
            rolls.join(runs).where(runs.c.outcome != "failed", record_files.c.id < file["id"])
        ):
            return
    load.survey = _survey(load, owners)
    for batch in batches(read_parcels(owners, by_address=True), BATCH):
        with load.installation.db.write() as connection:
            _stop_if_undone(connection, file)
            keep_parcels(connection, load.survey, [one for one in batch if isinstance(one, Parcel)])
    load.run.counts["owned"] = len(load.survey.stated)


def _stop_if_undone(connection: Connection, file: FileRow) -> None:
    lock_catalog(connection)
    if connection.scalar(select(record_files.c.undone_at).filter_by(id=file["id"])):
        raise _Undone


def _finish(connection: Connection, load: _Load, *, is_whole: bool) -> None:
    """Store what the file gave and how it was read, in place of its last reading.

    A reading that broke off takes nothing away.
    """
    _stop_if_undone(connection, load.file)
    file, sheet, now = load.file, load.reading.sheet, load.installation.now()
    age = stored_age(file["report"])
    if days := [day for day in (load.survey.sale_dates if load.survey else ()) if day and day <= now.date()]:
        age["last_sale"] = max(days).isoformat()
    report = without_erased({**load.reading.report(), "age": age}, load_erased(connection).names)
    has_moved = (
        file["columns"]
        and stored_age(get_file(connection, file["id"])["report"])["older_than"] != age["older_than"]
    )
    read = {"columns": sheet.columns if sheet else None, "report": report}
    connection.execute(record_files.update().filter_by(id=file["id"]).values(read))
    its_parcels = load.survey.stated if load.survey else set()
    for table, stated in ((signals, load.intake.stated), (parcels, its_parcels)):
        edition = None
        if sheet and is_whole:
            edition = Edition(
                file, sheet.cells.headers, sheet.columns.values(), its_parcels, stated, load.rejected
            )
        _settle_rows(connection, load, table, stated, edition, is_whole=is_whole)
        if has_moved:
            read_afresh(connection, table, file["county_id"], stated, now)
    if load.survey:
        finish_roll(connection, load.survey, now)


def _settle_rows(
    connection: Connection,
    load: _Load,
    table: Table,
    stated: set[int],
    edition: Edition | None,
    *,
    is_whole: bool,
) -> None:
    """Store which rows the file gives and ends, and retire, close or restore rows to match."""
    file, county_id = load.file, load.file["county_id"]
    [before] = contents_of(connection, table, county_id, record_files.c.id == file["id"])
    gone = gone_ids(connection, table, county_id) if load.reading.sheet and stated else set()
    ended = before.ended - stated
    if not is_whole:
        stated = stated | before.stated
    elif edition:
        ended, doubtful = left_out(connection, table, edition)
        if table is main_table(file["holds"]):
            load.run.counts += Counter(
                ended=len(ended - (gone - before.ended)), doubtful=len(doubtful - gone)
            )
    keep_contents(connection, table, file["id"], stated, ended)
    touched = (before.stated - stated) | (before.ended ^ ended) | (stated & gone)
    if stated and before.age["older_than"]:
        touched |= end_by_newer_files(connection, table, file, stated)
    settle(connection, table, county_id, touched, load.installation.now())


def _reject(
    connection: Connection, installation: Installation, file: FileRow, run: Run, unfit: list[Reject]
) -> None:
    origin = {"source_id": file["source_id"], "run_id": run.id, "document_id": file["document_id"]}
    keep_rejects(connection, unfit, installation.now(), **origin)


def _start(installation: Installation, file: FileRow) -> Run:
    """Start the run of a reading, and close the file's earlier rejects. Those met again will reopen."""
    with installation.db.write() as connection:
        run = start_run(connection, "records", installation.now(), source_id=file["source_id"])
        connection.execute(record_files.update().filter_by(id=file["id"]).values(run_id=run.id, waiting=None))
        connection.execute(documents.update().filter_by(id=file["document_id"]).values(run_id=run.id))
        connection.execute(
            rejects.update().filter_by(document_id=file["document_id"]).values(closed_at=installation.now())
        )
    return run


def _end(
    installation: Installation, file: FileRow, run: Run, outcome: Outcome, message: str | None = None
) -> None:
    with installation.db.write() as connection:
        if message:
            _reject(
                connection,
                installation,
                file,
                run,
                [Reject(row=None, reason=message, values={"file": file["url"]})],
            )
        end_run(connection, run, installation.now(), outcome, message)
