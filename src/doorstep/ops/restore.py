"""Put a backup into an installation, in whichever database and raw store its own settings name."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from sqlalchemy import JSON, Column, Connection, MetaData, Table, inspect
from sqlalchemy.exc import DataError, IntegrityError, NoSuchTableError

from doorstep.files import replacing
from doorstep.installation import Installation, open_installation, system_time
from doorstep.model import DoorstepError, UsageError
from doorstep.ops.backup import PROFILE_MEMBER, RAW_MEMBER, SETTINGS, Contents, Manifest, open_backup, rows_in
from doorstep.settings import Settings, load_settings
from doorstep.store.copy import Report, copy_rows, holds_data, replace_rows, side_by_side, tables_in_order
from doorstep.store.database import Database, lock_catalog
from doorstep.store.identity import read_identity, set_identity
from doorstep.store.migrate import migrate, revisions
from doorstep.store.schema.columns import Json
from doorstep.store.schema.work import identity


@dataclass(frozen=True)
class Restored:
    contents: Contents
    set_beside: dict[Path, str]  # the backup's copies of files that are not put to use, and why
    damaged: Path | None  # where a SQLite file that couldn't be read has been moved


def restore(
    folder: Path, path: Path, *, force: bool = False, report: Report = lambda done, total: None
) -> Restored:
    """Restore the backup at `path` into the installation in `folder`.

    The tables change in one transaction, so a restore that fails or is killed leaves them as they were.
    """
    with open_backup(path) as (archive, manifest):
        settings = load_settings(folder)
        damaged = _move_damaged_database(folder) if force and not settings.database_url else None
        with open_installation(folder, settings=settings) as installation:
            with installation.db.read() as connection:
                _check_target(connection, force)
            _take_over_raw_store(archive, manifest, installation)
            _restore_documents(archive, installation, report)
            _restore_tables(archive, manifest, installation, force, report)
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


def _check_target(connection: Connection, force: bool) -> None:
    if not force and holds_data(connection):
        raise DoorstepError(
            "This installation holds data already. To replace all of it with the backup, add --force."
        )


def _take_over_raw_store(archive: ZipFile, manifest: Manifest, installation: Installation) -> None:
    """Claim the raw store, even from the installation that was backed up, which is refused from then on."""
    owner = installation.raw.owner()
    backed_up = rows_in(archive, manifest, identity) if identity.name in manifest.columns else ()
    if owner and owner.name in [row["name"] for row in backed_up]:
        with installation.db.write() as connection:
            set_identity(connection, owner.successor())
    installation.raw.claim()


def _restore_documents(archive: ZipFile, installation: Installation, report: Report) -> None:
    def put(name: str) -> None:
        installation.raw.get(installation.raw.put(archive.read(name)))  # reading it back checks its hash

    sizes = {one.filename: one.file_size for one in archive.infolist() if RAW_MEMBER.fullmatch(one.filename)}
    list(side_by_side(put, sizes, report))


def _restore_tables(
    archive: ZipFile, manifest: Manifest, installation: Installation, force: bool, report: Report
) -> None:
    is_current = manifest.revision == revisions()[-1]
    try:
        with (
            nullcontext()
            if is_current
            else _upgraded(archive, manifest, installation.folder, report) as migrated,
            installation.db.write() as connection,
        ):
            lock_catalog(connection)
            _check_target(connection, force)
            own = read_identity(connection)
            if migrated:
                copy_rows(migrated, connection, report)
            else:
                rows_of = partial(rows_in, archive, manifest)
                replace_rows(connection, tables_in_order(), rows_of, manifest.last_ids, report)
            set_identity(connection, own)
    except (IntegrityError, DataError, NoSuchTableError, KeyError, TypeError, ValueError) as error:
        raise DoorstepError(
            "The backup's rows don't fit the tables, or each other. The database is left as it was."
        ) from error


@contextmanager
def _upgraded(archive: ZipFile, manifest: Manifest, folder: Path, report: Report) -> Iterator[Connection]:
    """Load an older backup into a scratch SQLite database in `folder`, migrate it, and yield a connection."""
    with (
        TemporaryDirectory(dir=folder, prefix="restoring-") as scratch,
        closing(Database(Path(scratch) / "older.db")) as database,
    ):
        migrate(database, manifest.revision)
        with database.write() as connection:
            tables = [_as_it_was(connection, name) for name in manifest.columns]
            replace_rows(connection, tables, partial(rows_in, archive, manifest), manifest.last_ids, report)
        migrate(database)
        with database.read() as connection:
            yield connection


def _as_it_was(connection: Connection, name: str) -> Table:
    # A reflected JSON type would store a missing value as the text `null`.
    columns = (
        Column(one["name"], Json if isinstance(one["type"], JSON) else one["type"])
        for one in inspect(connection).get_columns(name)
    )
    return Table(name, MetaData(), *columns)


def _restore_files(archive: ZipFile, folder: Path, settings: Settings, force: bool) -> dict[Path, str]:
    set_beside = {}
    for name in archive.namelist():
        if name != SETTINGS and not PROFILE_MEMBER.fullmatch(name):
            continue
        path, content = folder / name, archive.read(name)
        if path.exists() and path.read_bytes() == content:
            continue
        objection = _objection_to(content, settings) if name == SETTINGS else None
        if reason := objection or (path.exists() and not force and "this installation has its own"):
            path = path.with_name(f"{path.name}.restored")
            set_beside[path] = reason
        with replacing(path, private=True) as file:
            file.write(content)
    return set_beside


def _objection_to(content: bytes, settings: Settings) -> str | None:
    """Why the backup's settings file should not be restored, or None.

    Settings that lead elsewhere would hide what was restored, and may lead to somebody's live database.
    """
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / SETTINGS).write_bytes(content)
        try:
            theirs = load_settings(Path(scratch))
        except UsageError:
            return "this release can't read it"
    urls = attrgetter("database_url", "raw_url", "broker_url")
    return None if urls(theirs) == urls(settings) else "it leads to another database, raw store or broker"
