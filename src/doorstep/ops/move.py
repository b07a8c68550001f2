"""Copy a SQLite installation to PostgreSQL and S3, and verify the copy."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import orjson
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DataError, IntegrityError

from doorstep.installation import Installation, open_installation
from doorstep.model import DoorstepError, UsageError
from doorstep.settings import load_settings
from doorstep.store.batches import Values
from doorstep.store.copy import (
    Report,
    copy_rows,
    counted,
    document_sizes,
    holds_data,
    read_rows,
    side_by_side,
    tables_in_order,
)
from doorstep.store.database import Database, lock_catalog
from doorstep.store.engines import read_postgres_url
from doorstep.store.identity import Identity, read_identity, set_identity
from doorstep.store.migrate import migrate, stored_revision
from doorstep.store.raw import DocumentLost, RawStore


@dataclass(frozen=True)
class Moved:
    rows: int
    documents: int
    lost: int  # documents whose bytes were already missing or damaged
    shown_url: str  # without its password


def move_installation(folder: Path, url: str, raw_url: str | None, report: Report) -> Moved:
    """Copy a SQLite installation to PostgreSQL and, with `raw_url`, its documents to S3.

    The rows commit together once they are verified, so a move that fails can simply be run again.
    """
    shown_url = read_postgres_url(url).set(drivername="postgresql").render_as_string(hide_password=True)
    if raw_url is not None and not raw_url.startswith("s3://"):
        raise UsageError("--raw must look like s3://bucket/prefix.")
    # Somebody who has set the new URLs already still means the SQLite file and the folder beside it.
    settings = load_settings(folder)
    own_raw = None if settings.raw_url == raw_url and (folder / "raw").is_dir() else settings.raw_url
    if settings.database_url and settings.database_url.get_secret_value() != url:
        raise UsageError(
            "This installation is on PostgreSQL already. Move it with `doorstep backup` and `restore`."
        )
    if not (folder / "doorstep.db").exists():
        raise UsageError(f"There is no SQLite database in {folder}. Is DOORSTEP_HOME right?")
    source = settings.model_copy(update={"database_url": None, "raw_url": own_raw})
    with open_installation(folder, settings=source) as installation, closing(Database(url)) as target:
        with target.read() as connection:
            if inspect(connection).get_table_names() and not stored_revision(connection):
                raise DoorstepError("That database holds another program's tables. Give an empty one.")
        migrate(target)
        with target.read() as connection:
            _require_empty(connection)
        with installation.db.read() as connection:
            sizes = document_sizes(connection) if raw_url else {}
            successor = read_identity(connection).successor()
        copied = 0
        if raw_url:
            copied = _copy_documents(installation, sizes, RawStore(raw_url, lambda: successor), report)
        rows = _copy_tables(installation, target, set(sizes) if raw_url else None, successor, report)
    return Moved(rows, copied, len(sizes) - copied, shown_url)


def _require_empty(connection: Connection) -> None:
    if holds_data(connection):
        raise DoorstepError("That database holds data already. Give an empty one. Nothing was copied.")


def _copy_documents(
    installation: Installation, sizes: dict[str, int], bucket: RawStore, report: Report
) -> int:
    def copy(digest: str) -> bool:
        try:
            content = installation.raw.get(digest)
        except DocumentLost:
            return False
        bucket.get(bucket.put(content))  # reading it back checks its hash
        return True

    return sum(side_by_side(copy, sizes, report))


def _copy_tables(
    installation: Installation, target: Database, hashes: set[str] | None, successor: Identity, report: Report
) -> int:
    try:
        with target.write() as copy:
            lock_catalog(copy)
            _require_empty(copy)
            with installation.db.read() as original:
                rows = copy_rows(original, copy, report)
            # A new snapshot, so that this also notices what another process has written meanwhile.
            with installation.db.read() as original:
                if hashes is not None and not document_sizes(original).keys() <= hashes:
                    raise _differs("documents")
                for table in counted(tables_in_order(), report):
                    if _fingerprint(read_rows(original, table)) != _fingerprint(read_rows(copy, table)):
                        raise _differs(table.name)
            set_identity(copy, successor)
    except (DataError, IntegrityError) as error:
        cause = str(error.orig).partition("\n")[0]  # the rest may quote the row
        raise DoorstepError(f"PostgreSQL refused a row: {cause}. No rows were kept there.") from error
    return rows


def _differs(table: str) -> DoorstepError:
    return DoorstepError(
        f"The copy of '{table}' differs from the original, so no rows were kept. "
        "Stop every Doorstep that uses this folder, and run this again."
    )


def _fingerprint(rows: Iterable[Values]) -> int:
    """A checksum of rows that is the same in any order, as the two databases sort text differently."""
    return sum(int.from_bytes(sha256(orjson.dumps([*row.values()], default=repr)).digest()) for row in rows)
