"""The table of records on a portal's page."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.charsets import decode_markup
from doorstep.extract.tables import Cells, Row
from doorstep.records.read.columns import count_known


def is_html(content: bytes) -> bool:
    return content[:2000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def parse_html(content: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(decode_markup(content))


def html_cells(content: bytes) -> Cells:
    """The table whose header names most of what a record has. With none, there are no columns."""
    tables = [_rows(table) for table in parse_html(content).css("table") if len(table.css("table")) == 1]
    top, *body = max(filter(None, tables), key=lambda rows: count_known(rows[0]), default=[[]])
    if count_known(top) < 2:
        return Cells([], lambda: iter(()))
    headers = [name if name and top.index(name) == at else f"column {at + 1}" for at, name in enumerate(top)]
    problem = f"it doesn't have a cell under each of the {len(top)} headers"
    rows = [
        Row(number, [*cells, *[""] * len(top)][: len(top)], None if len(cells) == len(top) else problem)
        for number, cells in enumerate(body, 2)
    ]
    return Cells(headers, lambda: iter(rows))


def _rows(table: LexborNode) -> list[list[str]]:
    """The text of a table's cells, without the rows that are one wide cell: titles and page links."""
    rows = (
        [" ".join(cell.text(separator=" ").split()) for cell in row.css("th, td")] for row in table.css("tr")
    )
    return [cells for cells in rows if len(cells) > 1]
