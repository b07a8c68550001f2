"""A backup: one consistent copy of an installation, as a ZIP file that suits either kind of database.

It is written while Doorstep goes on running. Every later release must go on reading it.
"""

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
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Date, LargeBinary, Table, Time

from doorstep.files import LARGEST_FILE, LARGEST_TOML, replacing
from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.store.batches import Values, as_stored
from doorstep.store.copy import (
    Report,
    counted,
    document_sizes,
    holds_data,
    last_ids,
    read_rows,
    side_by_side,
    snapshot,
    tables_in_order,
)
from doorstep.store.migrate import require_known, revisions
from doorstep.store.raw import DocumentErased, DocumentLost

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


@dataclass(frozen=True)
class Backup:
    path: Path
    contents: Contents
    lost: int  # documents whose bytes were missing or damaged in the raw store


def back_up(installation: Installation, target: Path, report: Report = lambda done, total: None) -> Backup:
    """Write a private backup to `target`, a folder or a new ZIP file. It appears whole or not at all."""
    is_file = target.suffix.lower() == ".zip" and not target.is_dir()
    path = target if is_file else target / f"doorstep-{installation.now():%Y%m%d-%H%M%S}.zip"
    if not path.parent.is_dir():  # not made here: it may be a drive that isn't mounted
        raise UsageError(
            f"There is no folder {path.parent}. Give one that exists, or a new .zip file in one."
        )
    if path.exists():
        raise UsageError(f"{path} exists already. Give another name, or a folder.")
    with installation.db.read() as connection:
        if not holds_data(connection):  # or cron, with other variables than a shell, saves nothing each night
            raise UsageError(f"There is nothing to back up in {installation.folder}. Is DOORSTEP_HOME right?")
    with (
        replacing(path, private=True) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive,
    ):
        manifest, lost = _fill(archive, installation, report)
    return Backup(path, Contents.of(manifest), lost)


def _fill(archive: ZipFile, installation: Installation, report: Report) -> tuple[Manifest, int]:
    made_at, tables = installation.now(), tables_in_order()
    with snapshot(installation.db) as connection:
        rows = {table.name: _add_table(archive, connection, table) for table in counted(tables, report)}
        last, sizes = last_ids(connection), document_sizes(connection)
    # Bytes land before their row, and outlast it by hours, so all of these are there to be read.
    saved, lost = _add_documents(archive, installation, sizes, report)
    for path in [*installation.folder.glob(SETTINGS), *installation.folder.glob("profiles/*.toml")]:
        name = path.relative_to(installation.folder).as_posix()
        if name == SETTINGS or PROFILE_MEMBER.fullmatch(name):
            archive.write(path, name)
    manifest = Manifest(
        release=version("doorstep"),
        revision=revisions()[-1],
        made_at=made_at,
        columns={table.name: table.c.keys() for table in tables},
        rows=rows,
        last_ids=last,
        documents=saved,
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest, lost


def _add_table(archive: ZipFile, connection: Connection, table: Table) -> int:
    count = 0
    with archive.open(_table_member(table.name), "w", force_zip64=True) as member:
        for row in read_rows(connection, table):
            member.write(orjson.dumps(list(row.values()), default=_as_text, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
    return count


def _add_documents(
    archive: ZipFile, installation: Installation, sizes: dict[str, int], report: Report
) -> tuple[int, int]:
    """Add the raw store's documents to the archive. Returns how many were saved, and how many are lost."""
    lost = []

    def fetch(digest: str) -> tuple[str, bytes] | None:
        try:
            return f"raw/{digest}", installation.raw.get(digest)
        except DocumentLost as error:
            if not isinstance(error, DocumentErased):
                lost.append(digest)
            return None

    saved = 0
    for name, content in filter(None, side_by_side(fetch, sizes, report)):
        archive.writestr(name, content)
        saved += 1
    return saved, len(lost)


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Yield a backup's archive and manifest, once it is known to be whole and restorable by this release."""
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
    return map(_row_reader(table, manifest.columns[table.name]), _lines(archive, table.name))


def _lines(archive: ZipFile, table_name: str) -> Iterator[bytes]:
    with archive.open(_table_member(table_name)) as member:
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
    expected = {MANIFEST, *map(_table_member, manifest.columns)}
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


def _table_member(name: str) -> str:
    return f"tables/{name}.jsonl"


def _row_reader(table: Table, names: list[str]) -> Callable[[bytes], Values]:
    stored = as_stored(table).c
    readers = {name: read for name in names if (read := _reader_for(stored[name]))}

    def read_row(line: bytes) -> Values:
        row = dict(zip(names, orjson.loads(line), strict=True))
        return row | {name: read(row[name]) for name, read in readers.items() if row[name] is not None}

    return read_row


def _reader_for(column: ColumnElement[Any]) -> Callable[[str], object] | None:
    return next((read for kind, read in _READERS.items() if isinstance(column.type, kind)), None)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    raise TypeError(f"a backup has no way to write a {type(value).__name__}")
