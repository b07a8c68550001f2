"""Read a landed file into parcels or signals. Safe to do twice, and to stop halfway."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TypeVar, cast

from sqlalchemy import Connection

from doorstep.collect.rejects import keep_rejects
from doorstep.collect.runs import Outcome, Run, end_run, start_run
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Reject
from doorstep.model.signal import Signal, SignalKind
from doorstep.records.collect.files import ANY_KIND, ROLL
from doorstep.records.queries import FileRow, find_files
from doorstep.records.read.filing import read_filing
from doorstep.records.read.filing_text import NeedsTool, is_prose
from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.sheet import UnreadCell
from doorstep.records.read.signals import open_signals, read_signals
from doorstep.records.rolls import Survey, finish_roll, keep_parcels
from doorstep.records.signals import Intake, keep_signals
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.collect import documents, rejects
from doorstep.store.schema.records import record_files

T = TypeVar("T")

BATCH = 2000
FOR_A_TOOL = timedelta(hours=1)


def read_file(installation: Installation, file_id: int) -> None:
    """What is wrong with a file ends up on its run and among the rejects; trying again wouldn't mend it."""
    with installation.db.read() as connection:
        [file] = find_files(connection, [file_id])
    content, run = installation.raw.get(file["hash"]), None
    try:
        read = (
            _open_roll(installation, file, content)
            if file["holds"] == ROLL
            else _open_signals(installation, file, content)
        )
        read(run := _start(installation, file))
    except NeedsTool as missing:
        with installation.db.write() as connection:
            connection.execute(record_files.update().filter_by(id=file_id).values(waiting=str(missing)))
        raise work.Later(installation.now() + FOR_A_TOOL, str(missing)) from None
    except DatabaseUnavailable:
        raise
    except DoorstepError as error:
        _end(installation, file, run or _start(installation, file), "failed", str(error))
    else:
        _end(installation, file, run, "complete")


def _open_roll(installation: Installation, file: FileRow, content: bytes) -> Callable[[Run], None]:
    sheet = open_roll(content, file["url"], file["corrections"].get(ROLL, {}))
    survey = Survey(file["county_id"], file["document_id"], set(sheet.columns.values()), sheet.cells.headers)
    _note_columns(installation, file, sheet.columns)

    def read(run: Run) -> None:
        try:
            _keep(
                installation,
                file,
                run,
                read_parcels(sheet),
                lambda db, found: keep_parcels(db, survey, found),
            )
        finally:
            with installation.db.write() as connection:
                finish_roll(connection, survey, installation.now())

    return read


def _open_signals(installation: Installation, file: FileRow, content: bytes) -> Callable[[Run], None]:
    kind = None if file["holds"] == ANY_KIND else cast(SignalKind, file["holds"])
    records: Iterable[Signal | Reject]
    if is_prose(content, file["url"]):
        records = read_filing(content, kind)
    else:
        sheet = open_signals(content, file["url"], file["corrections"].get(ANY_KIND, {}), kind)
        _note_columns(installation, file, sheet.columns)
        records = read_signals(sheet, kind)
    intake = Intake(file["county_id"], file["source_id"], file["document_id"])
    return lambda run: _keep(
        installation,
        file,
        run,
        records,
        lambda db, found: keep_signals(db, intake, found, installation.now()),
    )


def _keep(
    installation: Installation,
    file: FileRow,
    run: Run,
    records: Iterable[T | Reject],
    keep: Callable[[Connection, list[T]], Counter[str]],
) -> None:
    for batch in batches(records, BATCH):
        unfit = [one for one in batch if isinstance(one, Reject)]
        with installation.db.write() as connection:
            run.counts += keep(connection, [one for one in batch if not isinstance(one, Reject)])
            _reject(connection, installation, file, run, unfit)
        rows = sum(not isinstance(one, UnreadCell) for one in batch)
        run.counts += Counter(rows=rows, rejects=len(unfit))


def _reject(
    connection: Connection, installation: Installation, file: FileRow, run: Run, unfit: list[Reject]
) -> None:
    origin = {"source_id": file["source_id"], "run_id": run.id, "document_id": file["document_id"]}
    keep_rejects(connection, unfit, installation.now(), **origin)


def _note_columns(installation: Installation, file: FileRow, columns: dict[str, str]) -> None:
    with installation.db.write() as connection:
        connection.execute(record_files.update().filter_by(id=file["id"]).values(columns=columns))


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
