"""Whether a document is a filing, to be read as prose, or a table."""

from itertools import islice

from doorstep.extract.filings import is_filing
from doorstep.extract.records.headers import count_known
from doorstep.extract.records.html_tables import html_cells, is_html
from doorstep.extract.tables import Cells, read_cells


def is_prose(content: bytes, name: str) -> bool:
    if is_filing(content):
        return True
    if is_html(content):
        return not html_cells(content).headers
    # Counties publish both delimited tables and notices as .txt.
    return name.lower().endswith(".txt") and not _is_a_table(read_cells(content, name, (), count_known))


def _is_a_table(cells: Cells) -> bool:
    """A caption's commas make headers too, `Plaintiff, vs. ..., Defendant`, but its lines make no rows."""
    full = [not row.problem and sum(map(bool, row.cells)) > 1 for row in islice(cells.rows(), 50)]
    return count_known(cells.headers) >= 2 and sum(full) >= len(full) / 2
