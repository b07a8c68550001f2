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
from doorstep.records.collect.contents import contents_of, gone_ids, keep_contents, main_table, settle
from doorstep.records.collect.editions import Edition, Missing, missing_from, paid_up, replaced_stand_ins
from doorstep.records.collect.files import ROLL, table_of
from doorstep.records.collect.report import Reading, kind_of, open_records, without_erased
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
    """What is wrong with a file ends up on its run and among the rejects; trying again wouldn't mend it."""
    with installation.db.read() as connection:
        file = get_file(connection, file_id)
    if file["undone_at"]:
        return
    content, run = installation.raw.get(file["hash"]), None
    try:
        reading = open_records(content, file["url"], file["holds"], _corrections(file))
        intake = Intake(file["county_id"], file["source_id"], file["document_id"])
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


def _store(load: _Load) -> None:
    is_whole = False
    try:
        if load.reading.sheet and load.file["holds"] == ROLL:
            load.survey = _survey(load.file, load.reading.sheet)
        _keep_rows(load)
        _keep_owners(load)
        is_whole = True
    finally:
        with load.installation.db.write() as connection:
            _finish(connection, load, is_whole=is_whole)


def _survey(file: FileRow, sheet: Sheet) -> Survey:
    return Survey(file["county_id"], file["document_id"], set(sheet.columns.values()), sheet.cells.headers)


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
        unread_rows = (one for one in unfit if not isinstance(one, UnreadCell))
        load.rejected.update(
            " ".join(str(cell).split()) for one in unread_rows for cell in one.values.values()
        )
        run.counts += Counter(rows=sum(not isinstance(one, UnreadCell) for one in batch), rejects=len(unfit))


def _keep_owners(load: _Load) -> None:
    """In a county with no roll, a list that names owners stands in for one."""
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
    load.survey = _survey(file, owners)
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
    """This reading takes the place of the file's last. One that broke off takes nothing away."""
    _stop_if_undone(connection, load.file)
    file, sheet, now = load.file, load.reading.sheet, load.installation.now()
    county_id = file["county_id"]
    for table, stated in (
        (signals, load.intake.stated),
        (parcels, load.survey.stated if load.survey else set()),
    ):
        [before] = contents_of(connection, table, county_id, record_files.c.id == file["id"])
        gone = gone_ids(connection, table, county_id) if sheet and stated else set()
        ended = before.ended - stated
        if not is_whole:
            stated = stated | before.stated
        elif sheet:
            ended, doubtful = _missing(
                connection, table, load, Edition(file, sheet.cells.headers, stated, load.rejected)
            )
            if table is main_table(file["holds"]):
                load.run.counts += Counter(
                    ended=len(ended - (gone - before.ended)), doubtful=len(doubtful - gone)
                )
        keep_contents(connection, table, file["id"], stated, ended)
        settle(
            connection,
            table,
            county_id,
            (before.stated - stated) | (before.ended ^ ended) | (stated & gone),
            now,
        )
    report = without_erased(load.reading.report(), load_erased(connection).names)
    read = {"columns": sheet.columns if sheet else None, "report": report}
    connection.execute(record_files.update().filter_by(id=file["id"]).values(read))
    if load.survey:
        finish_roll(connection, load.survey, now)


def _missing(connection: Connection, table: Table, load: _Load, new: Edition) -> Missing:
    if load.file["holds"] != ROLL:
        return missing_from(connection, table, new) if table is signals else Missing(set(), set())
    if table is signals:
        is_told = load.survey and "delinquency" in load.survey.columns
        return Missing(
            paid_up(connection, new, load.survey.seen) if load.survey and is_told else set(), set()
        )
    missing = missing_from(connection, table, new)
    return missing._replace(ended=missing.ended | replaced_stand_ins(connection, new))


def _reject(
    connection: Connection, installation: Installation, file: FileRow, run: Run, unfit: list[Reject]
) -> None:
    origin = {"source_id": file["source_id"], "run_id": run.id, "document_id": file["document_id"]}
    keep_rejects(connection, unfit, installation.now(), **origin)


def _start(installation: Installation, file: FileRow) -> Run:
    """The file's earlier rejects are closed. Those that are met again open again."""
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
