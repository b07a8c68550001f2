"""Files of rows: `read_cells` gives any table as text, and `read_table` gives a table of listings."""

from doorstep.extract.tables.cells import is_table, read_cells
from doorstep.extract.tables.columns import Column
from doorstep.extract.tables.listings import RejectedRow, Table, content_key
from doorstep.extract.tables.options import TableOptions, table_options
from doorstep.extract.tables.rows import Cells, Row
from doorstep.extract.tables.table import open_cells, read_table, say_decisions, table_from, table_page

__all__ = [
    "Cells",
    "Column",
    "RejectedRow",
    "Row",
    "Table",
    "TableOptions",
    "content_key",
    "is_table",
    "open_cells",
    "read_cells",
    "read_table",
    "say_decisions",
    "table_from",
    "table_options",
    "table_page",
]
