"""What a backup holds, and how its rows are written. Every later release must go on reading this."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Column, Date, LargeBinary, Table, Time

from doorstep.store.batches import Values

MANIFEST = "manifest.json"
SETTINGS = "doorstep.toml"
RAW_MEMBER = re.compile(r"raw/([0-9a-f]{64})")
# One plain name in the profiles folder: nothing that a file system reads as a way out of it.
PROFILE_MEMBER = re.compile(r"profiles/(?!\.)[^/\\\x00-\x1f]+\.toml")

_READERS: dict[type, Callable[[str], object]] = {
    Date: date.fromisoformat,
    Time: time.fromisoformat,
    LargeBinary: base64.b64decode,
}


class Manifest(BaseModel):
    release: str
    revision: str  # of the schema
    made_at: datetime
    columns: dict[str, list[str]]  # by table, each after those that it refers to
    rows: dict[str, int]
    last_ids: dict[str, int]
    documents: int


@dataclass(frozen=True)
class Contents:
    made_at: datetime
    listings: int
    rows: int
    documents: int

    @classmethod
    def of(cls, manifest: Manifest) -> "Contents":
        rows = manifest.rows
        return cls(manifest.made_at, rows["listings"], sum(rows.values()), manifest.documents)


def table_member(name: str) -> str:
    return f"tables/{name}.jsonl"


def row_line(row: Values) -> bytes:
    return orjson.dumps(list(row.values()), default=_as_text, option=orjson.OPT_APPEND_NEWLINE)


def row_reader(table: Table, names: list[str]) -> Callable[[bytes], Values]:
    readers = {name: read for name in names if (read := _reader_for(table.c[name]))}

    def read_row(line: bytes) -> Values:
        row = dict(zip(names, orjson.loads(line), strict=True))
        return row | {name: read(row[name]) for name, read in readers.items() if row[name] is not None}

    return read_row


def _reader_for(column: Column[Any]) -> Callable[[str], object] | None:
    return next((read for kind, read in _READERS.items() if isinstance(column.type, kind)), None)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    raise TypeError(f"a backup has no way to write a {type(value).__name__}")
