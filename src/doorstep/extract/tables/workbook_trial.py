"""A program that opens the workbook on its standard input, as calamine aborts when memory runs out.

The exit status is 0 unless a sheet spans more cells than the argument says.
"""

import io
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

_BYTES_A_CELL, _BYTES_TO_START = 48, 300_000_000


def spans_more(content: bytes, most_cells: int) -> bool:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower limit holds already, or the system has none
            resource.setrlimit(resource.RLIMIT_AS, (_BYTES_TO_START + _BYTES_A_CELL * most_cells,) * 2)
    with suppress(CalamineError), CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        for name in book.sheet_names:
            with suppress(CalamineError):  # a chart's sheet
                end = book.get_sheet_by_name(name, load_merged_cells=False).end
                if end and (end[0] + 1) * (end[1] + 1) > most_cells:
                    return True
    return False


if __name__ == "__main__":
    sys.exit(spans_more(sys.stdin.buffer.read(), int(sys.argv[1])))
