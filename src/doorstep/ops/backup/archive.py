"""What a backup holds, and how it is read from end to end. Every later release must go on reading this."""

import base64
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson
from pydantic import BaseModel
from sqlalchemy import Column, Date, LargeBinary, Table, Time

from doorstep.files import LARGEST_FILE, LARGEST_TOML
from doorstep.model import DoorstepError
from doorstep.store.batches import Values
from doorstep.store.copy import tables_in_order
from doorstep.store.migrate import require_known, revisions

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

LONGEST_ROW = 200_000_000

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, ArithmeticError, RuntimeError)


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


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Yields only a backup that is whole, and that this release can restore."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = Manifest.model_validate_json(_member(archive, MANIFEST))
            _check_release(manifest)
            _check_members(archive, manifest)
        except _DAMAGE as error:
            cause = f" ({error})" if isinstance(error, BadZipFile) else ""
            raise DoorstepError(f"{path} is damaged, or is not a Doorstep backup{cause}.") from error
        yield archive, manifest


def rows_in(archive: ZipFile, manifest: Manifest, table: Table) -> Iterator[Values]:
    return map(row_reader(table, manifest.columns[table.name]), _lines(archive, table.name))


def _lines(archive: ZipFile, table_name: str) -> Iterator[bytes]:
    with archive.open(table_member(table_name)) as member:
        while line := member.readline(LONGEST_ROW):
            yield line


def _check_release(manifest: Manifest) -> None:
    if _numbers(manifest.release) > _numbers(version("doorstep")):
        raise DoorstepError(
            f"This backup is from Doorstep {manifest.release}, which is newer than this one "
            f"({version('doorstep')}). Upgrade first."
        )
    require_known(manifest.revision)
    theirs = {name: set(columns) for name, columns in manifest.columns.items()}
    ours = {table.name: set(table.c.keys()) for table in tables_in_order()}
    if manifest.revision == revisions()[-1] and theirs != ours:
        raise BadZipFile(f"its tables are not those of format {manifest.revision}")


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _check_members(archive: ZipFile, manifest: Manifest) -> None:
    expected = {MANIFEST, *map(table_member, manifest.columns)}
    documents = 0
    for name in archive.namelist():
        if raw := RAW_MEMBER.fullmatch(name):
            documents += 1
            if hashlib.sha256(_member(archive, name, LARGEST_FILE)).hexdigest() != raw[1]:
                raise BadZipFile(f"document {raw[1][:12]} does not match its hash")
        elif name == SETTINGS or PROFILE_MEMBER.fullmatch(name):
            _member(archive, name)
        elif name not in expected:
            raise BadZipFile(f"{name[:80]!r} has no place in one")
    if documents != manifest.documents:
        raise BadZipFile(f"it has {documents:,} of {manifest.documents:,} documents")
    for name in manifest.columns:
        if sum(1 for _ in _lines(archive, name)) != manifest.rows[name]:  # reading checks the ZIP's CRC too
            raise BadZipFile(f"table {name[:80]} is not whole")


def _member(archive: ZipFile, name: str, most: int = LARGEST_TOML) -> bytes:
    if archive.getinfo(name).file_size > most:
        raise BadZipFile(f"{name[:80]!r} is over {most:,} bytes")
    return archive.read(name)
