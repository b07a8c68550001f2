"""Excel and OpenDocument workbooks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import partial
from typing import TYPE_CHECKING

from doorstep.extract.tables.rows import Content, Exact, Row, open_bytes
from doorstep.files import check_size
from doorstep.model import DoorstepError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def sheets(content: Content) -> dict[str, Callable[[], Iterator[Row]]]:
    """The rows of each visible sheet that has any, by the sheet's name."""
    from zipfile import BadZipFile, ZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with (
        open_bytes(content) as file,
        suppress(BadZipFile, NotImplementedError, ValueError),
    ):  # xls, or damaged
        check_size("This workbook, unpacked,", sum(part.file_size for part in ZipFile(file).infolist()))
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
