"""Import one file, and put all that became of it into plain data for its panel."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel

from doorstep.collect.files.importer import import_file
from doorstep.collect.files.options import File, Placing
from doorstep.collect.files.saved_pages import Remark, import_saved
from doorstep.collect.run_events import RunEvents, events_of_run
from doorstep.extract.tables import Cells, Table, open_cells
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.model.errors import logged_words

log = logging.getLogger(__name__)

_SAMPLED_ROWS = 20


class ReadColumn(NamedTuple):
    header: str
    field: str
    sample: str


class Outcome(BaseModel):
    error: str | None = None
    run_id: int | None = None  # None if nothing was stored
    sources: list[str] = []
    counts: dict[str, int] = {}
    columns: list[ReadColumn] = []
    decisions: list[str] = []
    dates: str | None = None
    warnings: list[str] = []
    rejects: list[str] = []
    remarks: list[Remark] = []
    events: RunEvents = RunEvents()


@contextmanager
def told_in(outcome: Outcome, installation: Installation) -> Iterator[None]:
    """Note the block's warnings, any failure and its run's events in the outcome.

    A failure becomes part of the outcome, so that it can't hide what became of the other files.
    """
    try:
        with _overheard(outcome.warnings):
            yield
    except DoorstepError as error:
        outcome.error = error.worded("page")
    except Exception as error:
        log.exception("An import failed.")
        outcome.error = f"The import failed with {type(error).__name__}. Try again, or see the server's log."
    with installation.db.read() as connection:
        outcome.events = events_of_run(connection, outcome.run_id)


def import_table(outcome: Outcome, installation: Installation, file: File, placing: Placing) -> None:
    def note_table(table: Table) -> None:
        outcome.columns = _columns(table.cells, (column.field for column in table.columns))
        outcome.decisions = list(table.decisions)

    try:
        loaded = import_file(installation, file, placing, note_table)
    except DoorstepError:
        if not outcome.columns:
            with suppress(DoorstepError):  # a table that is not understood can still have its columns named
                cells = open_cells(file.content, file.name, file.reading.table)
                outcome.columns = _columns(cells, map(dict(file.reading.table.mapping).get, cells.headers))
        raise
    outcome.run_id, outcome.sources, outcome.counts = loaded.run_id, loaded.sources, dict(loaded.counts)
    outcome.dates = loaded.dates()
    outcome.warnings += loaded.warnings("page")
    outcome.rejects = [
        f"Row {one.sheet_row or one.row} is rejected: {one.reason}" for one in loaded.first_rejects
    ]


def import_pages(
    outcome: Outcome, installation: Installation, files: Sequence[File], placing: Placing
) -> None:
    taken = import_saved(installation, files, placing.as_of)
    outcome.run_id, outcome.sources, outcome.counts = taken.run_id, sorted(taken.sources), dict(taken.counts)
    outcome.remarks = taken.remarks
    if taken.gave_nothing:
        raise DoorstepError("No listing was found. Save a page that shows homes, once it has loaded.")


def _columns(cells: Cells, fields: Iterable[str | None]) -> list[ReadColumn]:
    rows = [row.cells for row in islice(cells.rows(), _SAMPLED_ROWS)]
    return [
        ReadColumn(header, field or "attributes", next((str(row[at])[:80] for row in rows if row[at]), ""))
        for at, (header, field) in enumerate(zip(cells.headers, fields, strict=True))
    ]


@contextmanager
def _overheard(warnings: list[str]) -> Iterator[None]:
    """Collects what the readers warn of on this thread, which a terminal shows as it comes."""
    thread, readers = threading.get_ident(), logging.getLogger("doorstep.extract")

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and (words := logged_words(record, "page")) not in warnings:
                warnings.append(words)

    readers.addHandler(listener := Listener(logging.WARNING))
    try:
        yield
    finally:
        readers.removeHandler(listener)
