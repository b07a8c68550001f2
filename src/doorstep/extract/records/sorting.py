"""Whether a document is a filing, to be read as prose, or a table."""

from doorstep.extract.filings import is_filing
from doorstep.extract.records.headers import count_known
from doorstep.extract.records.html_tables import html_cells, is_html
from doorstep.extract.tables import read_cells


def is_prose(content: bytes, name: str) -> bool:
    if is_filing(content):
        return True
    if is_html(content):
        return not html_cells(content).headers
    # Counties publish both delimited tables and notices as .txt.
    return (
        name.lower().endswith(".txt") and count_known(read_cells(content, name, (), count_known).headers) < 2
    )
