"""What every file format is read into: rows of text."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from doorstep.model import DoorstepError

Content = bytes | Path
CountKnown = Callable[[list[str]], int]  # how many of a row's cells are header words

_BLOCK = 200_000


class Exact(str):
    """A number or boolean that the file stored as one, so its notation is not in doubt."""

    __slots__ = ()


class Row(NamedTuple):
    line: int  # its row as a spreadsheet numbers it; in JSON Lines, its line; in a JSON array, its place
    cells: list[str]
    problem: str | None = None  # why the cells may not be what the writer meant


@dataclass(frozen=True, slots=True)
class Cells:
    headers: list[str]  # distinct, and none is empty
    rows: Callable[[], Iterator[Row]]  # the rows that are not blank, read afresh on each call
    is_csv: bool = False  # where a leading apostrophe may guard a cell against spreadsheets


def open_bytes(content: Content) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def encoding_of(content: Content) -> str:
    import chardet

    with open_bytes(content) as file:
        # Plain ASCII says nothing about the encoding, so the first block with anything else is examined.
        blocks = iter(lambda: b"".join(file.readlines(_BLOCK)), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    found = chardet.detect(sample, prefer_superset=True, encoding_era=chardet.EncodingEra.ALL)
    if found["encoding"] is None:
        raise DoorstepError("This file is not text. Save it as CSV, xlsx or JSON.")
    return found["encoding"]


def open_text(content: Content, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(content), encoding, newline="")


def undecodable(error: UnicodeError) -> DoorstepError:
    return DoorstepError(f"This file mixes text encodings or is cut short ({error}). Save it again as UTF-8.")
