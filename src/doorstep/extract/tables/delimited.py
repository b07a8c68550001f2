"""CSV and TSV, whatever their separator."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from doorstep.extract.tables.rows import Content, Row, open_text, undecodable
from doorstep.model import DoorstepError

_SEPARATORS = [",", ";", "\t", "|"]
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000
_LONGEST_CELL = 1_000_000
_LONGEST_LINE = 10_000_000


def delimited_rows(content: Content, encoding: str) -> Callable[[], Iterator[Row]]:
    """Every record of the file, titles and header included."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    sample = list(islice(_lines(content, encoding), _SAMPLE_LINES))
    stated = _EXCEL_HINT.match(sample[0]) if sample else None
    separator, escape = (stated[1], None) if stated else _dialect("".join(sample))

    def rows() -> Iterator[Row]:
        return _records(islice(_lines(content, encoding), 1 if stated else 0, None), separator, escape)

    return rows


def _dialect(sample: str) -> tuple[str, str | None]:
    from clevercsv import Detector

    if len(sample) > _SAMPLE_CHARACTERS:
        sample = sample[:_SAMPLE_CHARACTERS].rpartition("\n")[0] or sample[:_SAMPLE_CHARACTERS]
    found = Detector().detect(sample, delimiters=_SEPARATORS) if sample.strip() else None
    separator = found.delimiter if found and found.delimiter in _SEPARATORS else None
    is_escaped = found and found.escapechar == "\\" and '\\""' not in sample.replace('\\"",', "")
    return separator or max(_SEPARATORS, key=sample.partition("\n")[0].count), "\\" if is_escaped else None


def _lines(content: Content, encoding: str) -> Iterator[str]:
    try:
        with open_text(content, encoding) as file:
            while line := file.readline(_LONGEST_LINE + 1):
                if len(line) > _LONGEST_LINE:
                    raise DoorstepError(
                        f"A line of this file is over the limit of {_LONGEST_LINE:,} characters. "
                        "Save it again as CSV, with one row a line."
                    )
                yield line.lstrip("\ufeff\x1a").replace("\0", "")  # files joined end to end keep their marks
    except UnicodeError as error:
        raise undecodable(error) from error


def _records(lines: Iterator[str], separator: str, escape: str | None) -> Iterator[Row]:
    """Yield the lines' CSV records as numbered rows.

    A stray quote spoils its own line at most; the lines that it would swallow are read again.
    """
    taken: list[str] = []
    put_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while (line := put_back.popleft() if put_back else next(lines, None)) is not None:
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            reader = csv.reader(
                feed(), delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True
            )
            for cells in reader:
                yield Row(number, cells)
                number += 1
                taken.clear()
            return
        except csv.Error:
            yield _lenient(number, taken[0].rstrip("\r\n"), separator)
            put_back.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _lenient(number: int, line: str, separator: str) -> Row:
    if len(line) > _LONGEST_CELL:
        return Row(number, [line[:1000]], f"a cell is longer than {_LONGEST_CELL:,} characters")
    cells = next(csv.reader([f"{line}\n"], delimiter=separator, skipinitialspace=True))
    if cells[-1].endswith("\n"):
        return Row(number, line.split(separator), "a quote is opened and never closed")
    return Row(number, cells)
