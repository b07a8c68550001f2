"""Excel workbooks. What Excel can't hold is refused, never cut short."""

import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from doorstep.exports.table import Table
from doorstep.model import DoorstepError
from doorstep.model.cells import as_text

MOST_ROWS = 1_048_575  # under the header
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
_LARGEST_EXACT = 10**15
_FIRST_YEAR = 1901


def write_xlsx(table: Table, file: IO[bytes]) -> None:
    names = table.names
    if len(names) > MOST_COLUMNS:
        raise _too_much(f"{MOST_COLUMNS:,} columns, and this table has {len(names):,}")
    with TemporaryDirectory() as scratch:
        # By name, as XlsxWriter leaves a file that it failed to write to its finaliser, which needs it open.
        path = Path(scratch) / "table.xlsx"
        try:
            _write_book(table, path)
        except FileCreateError as error:
            raise DoorstepError(
                f"The workbook can't be written in {scratch}: {error}. Free some space there, or set TMPDIR."
            ) from error
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def _write_book(table: Table, path: Path) -> None:
    names, y = table.names, 0
    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        sheet = book.add_worksheet("".join(filter(str.isalnum, table.name))[:31])
        bold = book.add_format({"bold": True})
        styles = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        sheet.freeze_panes(1, 0)
        for x, (name, kind) in enumerate(table.columns):
            sheet.set_column(x, x, max(20 if kind in ("text", "time") else 12, min(len(name) + 4, 40)))
            _write_text(sheet, 0, x, name, bold)
        for y, row in enumerate(table.rows, 1):
            if y > MOST_ROWS:
                raise _too_much(f"{MOST_ROWS:,} rows, and this table has more")
            for x, name in enumerate(names):
                if (value := row.get(name)) is not None:
                    _write_cell(sheet, y, x, name, value, styles)
        sheet.autofilter(0, 0, y, len(names) - 1)


def _write_cell(sheet: Any, y: int, x: int, name: str, value: Any, styles: dict[type[date], Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(y, x, value)
    elif isinstance(value, int | float | Decimal) and abs(float(value)) < _LARGEST_EXACT:
        sheet.write_number(y, x, float(value))
    elif isinstance(value, datetime) and value.year >= _FIRST_YEAR:
        sheet.write_datetime(
            y, x, value.astimezone(UTC).replace(tzinfo=None, microsecond=0), styles[datetime]
        )
    elif isinstance(value, date) and value.year >= _FIRST_YEAR:
        sheet.write_datetime(y, x, value, styles[date])
    elif len(text := as_text(value)) <= MOST_CHARACTERS:
        _write_text(sheet, y, x, text)
    else:
        raise _too_much(f"{MOST_CHARACTERS:,} characters a cell, and '{name}' in row {y} has {len(text):,}")


def _write_text(sheet: Any, y: int, x: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it into the sheet unescaped.
        sheet.write_rich_string(y, x, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(y, x, text, *style)


def _too_much(limit: str) -> DoorstepError:
    return DoorstepError(f"Excel holds at most {limit}. Narrow the export, or choose csv or parquet.")
