"""Excel and OpenDocument workbooks."""

import re
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from doorstep.extract.tables.rows import Content, Exact, Row, open_bytes
from doorstep.files import check_size
from doorstep.model import DoorstepError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]{0,80}?\br=["']([A-Z]{1,7})([0-9]{1,10})["'][^<>]{0,200}(?<!/)>""")
_MOST_BLANKS = 20_000_000
_LEAST_BYTES_A_CELL = 4


def sheets(content: Content) -> dict[str, Callable[[], Iterator[Row]]]:
    """The rows of each visible sheet that has any, by the sheet's name."""
    from zipfile import BadZipFile, ZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    is_xlsx, size = False, 0
    with (
        open_bytes(content) as file,
        suppress(BadZipFile, NotImplementedError, ValueError, EOFError, RuntimeError, zlib.error),
    ):  # xls, or damaged
        archive = ZipFile(file)
        size = sum(part.file_size for part in archive.infolist())
        check_size("This workbook, unpacked,", size)
        for part in archive.namelist():
            if part.lower().endswith(".xml") and not part.endswith("sharedStrings.xml"):
                with archive.open(part) as sheet:
                    _refuse_a_far_cell(sheet)
        is_xlsx = "xl/workbook.xml" in archive.namelist()
    if not is_xlsx:
        _try_apart(content, size)
    try:
        with open_bytes(content) as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [
                book.get_sheet_by_name(about.name, load_merged_cells=False)
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError as error:
        raise DoorstepError(
            f"This workbook cannot be read ({error}). Save it again as xlsx or CSV."
        ) from error
    return {sheet.name: partial(_rows, sheet) for sheet in visible if sheet.start is not None}


def _refuse_a_far_cell(sheet: IO[bytes]) -> None:
    """Raise if a sheet's XML has a cell far outside its table.

    calamine makes room for every cell up to the last row and column, and aborts if it can't.
    """
    filled, last_row, last_column, tail = 0, 0, b"", b""
    while block := sheet.read(4_000_000):
        if found := _FILLED_CELL.findall(tail + block):
            filled += len(found)
            last_row = max(last_row, *(int(row) for _, row in found))
            last_column = max(
                {last_column, *(column for column, _ in found)}, key=lambda name: (len(name), name)
            )
        tail = block[-400:]
    width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last_column)))
    if width * last_row > _MOST_BLANKS + 3 * filled:
        raise DoorstepError(
            f"This workbook has cells as far as column {last_column.decode()} and row {last_row:,}, "
            "far outside its table. Delete them, or save the table as CSV."
        )


def _try_apart(content: Content, unpacked_size: int) -> None:
    """Open a workbook in another process first, and raise if it is damaged or has far-off cells.

    Only xlsx shows beforehand how far its cells lie.
    """
    with open_bytes(content) as file:
        data = file.read()
    most_cells = _MOST_BLANKS + max(unpacked_size, len(data)) // _LEAST_BYTES_A_CELL
    trial = [sys.executable, "-P", str(Path(__file__).with_name("workbook_trial.py")), str(most_cells)]
    if subprocess.run(trial, input=data, capture_output=True, check=False).returncode:
        raise DoorstepError(
            "This workbook has cells far outside its table, or is damaged. "
            "Delete them, or save the table as CSV."
        )


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):  # a stray cell far down leaves a million blank rows
            yield Row(number, [value if isinstance(value, str) else _text(value) for value in values])


def _text(value: object) -> str:
    if isinstance(value, bool):
        return Exact("true" if value else "false")
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits; any more are the noise of binary fractions.
        return Exact(int(value) if value % 1 == 0 else f"{value:.15g}")
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return str(value)
