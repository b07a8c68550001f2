"""Put a backup into a home, in whichever database and raw store that home's own settings name."""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from doorstep.catalog.stored import lock_catalog
from doorstep.model import DoorstepError, UsageError
from doorstep.ops.backup.layout import PROFILE_MEMBER, RAW_MEMBER, SETTINGS, Contents, Manifest
from doorstep.ops.backup.saving import Report
from doorstep.ops.backup.verifying import another_schema, open_backup, rows_in
from doorstep.ops.private_files import write_privately
from doorstep.settings import Settings, load_settings
from doorstep.store.copying import count_rows, replace_rows, schema_revision, tables_in_order
from doorstep.store.home import Home, open_home, system_time

_HOUSEKEEPING = ("work", "hosts")  # any command may leave rows here


@dataclass(frozen=True)
class Restored:
    contents: Contents
    set_beside: list[Path]  # the backup's copies of files that were left as they were
    damaged: Path | None  # where a SQLite file that couldn't be read has been moved


def restore(
    folder: Path, path: Path, *, force: bool = False, report: Report = lambda done, total: None
) -> Restored:
    """The tables change in one transaction, so a restore that fails or is killed leaves them as they were."""
    with open_backup(path) as (archive, manifest):
        settings = load_settings(folder)
        damaged = _move_damaged_database(folder) if force and not settings.database_url else None
        with open_home(folder, settings=settings) as home:
            with home.db.read() as connection:
                _check_target(connection, manifest, force)
            _restore_documents(archive, home, report)
            _restore_tables(archive, manifest, home, force)
        return Restored(Contents.of(manifest), _restore_files(archive, folder, settings, force), damaged)


def _move_damaged_database(folder: Path) -> Path | None:
    path = folder / "doorstep.db"
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(path)) as database:
            if database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return None
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
    aside = f"damaged-{system_time():%Y%m%d-%H%M%S}"
    for part in list(folder.glob(f"{path.name}*")):
        part.rename(folder / f"{aside}-{part.name}")
    return folder / f"{aside}-{path.name}"


def _check_target(connection: Connection, manifest: Manifest, force: bool) -> None:
    if manifest.revision != schema_revision(connection):
        raise another_schema(manifest)
    tables = (table for table in tables_in_order() if table.name not in _HOUSEKEEPING)
    if not force and any(count_rows(connection, table) for table in tables):
        raise DoorstepError(
            "This home holds data already. To replace all of it with the backup, add --force."
        )


def _restore_documents(archive: ZipFile, home: Home, report: Report) -> None:
    names = list(filter(RAW_MEMBER.fullmatch, archive.namelist()))
    for done, name in enumerate(names):
        report(done, len(names))
        home.raw.get(home.raw.put(archive.read(name)))  # reading it back checks its hash


def _restore_tables(archive: ZipFile, manifest: Manifest, home: Home, force: bool) -> None:
    try:
        with home.db.write() as connection:
            lock_catalog(connection)
            _check_target(connection, manifest, force)
            if replace_rows(connection, partial(rows_in, archive, manifest)) != manifest.rows:
                raise DoorstepError("The database did not take every row, so it is left as it was.")
    except IntegrityError as error:
        raise DoorstepError(
            "The backup's rows don't fit together. The database is left as it was."
        ) from error


def _restore_files(archive: ZipFile, folder: Path, settings: Settings, force: bool) -> list[Path]:
    set_beside = []
    for name in archive.namelist():
        if name != SETTINGS and not PROFILE_MEMBER.fullmatch(name):
            continue
        path, content = folder / name, archive.read(name)
        if path.exists() and path.read_bytes() == content:
            continue
        if (path.exists() and not force) or (name == SETTINGS and not _keeps_the_stores(content, settings)):
            path = path.with_name(f"{path.name}.restored")
            set_beside.append(path)
        write_privately(path, content)
    return set_beside


def _keeps_the_stores(content: bytes, settings: Settings) -> bool:
    """Settings that lead elsewhere would hide what was restored, and may lead to somebody's live database."""
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / SETTINGS).write_bytes(content)
        try:
            theirs = load_settings(Path(scratch))
        except UsageError:
            return False
    return (theirs.database_url, theirs.raw_url) == (settings.database_url, settings.raw_url)
