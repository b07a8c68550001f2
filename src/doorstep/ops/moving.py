"""Copy a SQLite home to PostgreSQL and S3, and verify the copy."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path

import orjson
from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import DataError, IntegrityError

from doorstep.catalog.stored import lock_catalog
from doorstep.model import DoorstepError, UsageError
from doorstep.ops.backup.saving import Report
from doorstep.settings import load_settings
from doorstep.store.batches import Values, batches
from doorstep.store.copying import count_rows, read_rows, replace_rows, tables_in_order
from doorstep.store.database import Database
from doorstep.store.home import Home, open_home
from doorstep.store.migrate import migrate, require_known, stored_revision
from doorstep.store.postgres_urls import read_postgres_url
from doorstep.store.raw import DocumentLost, RawStore
from doorstep.store.schema.collection import documents

UPLOADS = 8  # side by side


@dataclass(frozen=True)
class Moved:
    rows: dict[str, int]
    documents: int
    lost: int  # documents whose bytes were already missing or damaged
    shown_url: str  # without its password


def move_home(folder: Path, url: str, raw_url: str | None, report: Report) -> Moved:
    """The rows commit together once they are verified, so a move that fails can simply be run again."""
    shown_url = read_postgres_url(url).set(drivername="postgresql").render_as_string(hide_password=True)
    if raw_url is not None and not raw_url.startswith("s3://"):
        raise UsageError("--raw must look like s3://bucket/prefix.")
    # Somebody who has set the new URLs already still means the SQLite file and the folder beside it.
    settings = load_settings(folder)
    own_raw = None if settings.raw_url == raw_url and (folder / "raw").is_dir() else settings.raw_url
    if settings.database_url and settings.database_url.get_secret_value() != url:
        raise UsageError("This home is on PostgreSQL already. Move it with `doorstep backup` and `restore`.")
    if not (folder / "doorstep.db").exists():
        raise UsageError(f"There is no SQLite database in {folder}. Is DOORSTEP_HOME right?")
    source = settings.model_copy(update={"database_url": None, "raw_url": own_raw})
    with open_home(folder, settings=source) as home, closing(Database(url)) as target:
        with target.read() as connection:
            _require_empty(connection)
        with home.db.read() as connection:
            hashes = _hashes(connection) if raw_url else set()
        lost = _copy_documents(home, hashes, RawStore(raw_url), report) if raw_url else 0
        migrate(target)
        rows = _copy_tables(home, target, hashes if raw_url else None)
    return Moved(rows, len(hashes) - lost, lost, shown_url)


def _require_empty(connection: Connection) -> None:
    revision, present = stored_revision(connection), set(inspect(connection).get_table_names())
    require_known(revision)
    ours = [table for table in tables_in_order() if table.name in present]
    if present and not revision:
        raise DoorstepError("That database holds another program's tables. Give an empty one.")
    # A worker that was started early leaves its schedule there.
    if any(count_rows(connection, table) for table in ours if table.name not in ("work", "hosts")):
        raise DoorstepError("That database holds data already. Give an empty one. Nothing was changed.")


def _hashes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(documents.c.hash).distinct()))


def _copy_documents(home: Home, hashes: set[str], bucket: RawStore, report: Report) -> int:
    """Returns how many were lost before this."""

    def copy(digest: str) -> bool:
        try:
            content = home.raw.get(digest)
        except DocumentLost:
            return False
        bucket.get(bucket.put(content))  # reading it back checks its hash
        return True

    done = copied = 0
    with ThreadPoolExecutor(UPLOADS) as threads:
        for batch in batches(sorted(hashes), 100):
            report(done, len(hashes))
            copied, done = copied + sum(threads.map(copy, batch)), done + len(batch)
    return done - copied


def _copy_tables(home: Home, target: Database, hashes: set[str] | None) -> dict[str, int]:
    try:
        with target.write() as copy:
            lock_catalog(copy)
            _require_empty(copy)
            with home.db.read() as original:
                rows = replace_rows(copy, partial(read_rows, original))
            # A new snapshot, so that this also notices what another process has written meanwhile.
            with home.db.read() as original:
                if hashes is not None and not _hashes(original) <= hashes:
                    raise _differs(documents.name)
                for table in tables_in_order():
                    if _fingerprint(read_rows(original, table)) != _fingerprint(read_rows(copy, table)):
                        raise _differs(table.name)
            copy.exec_driver_sql("ANALYZE " + ", ".join(f'"{name}"' for name in rows))
    except (DataError, IntegrityError) as error:
        cause = str(error.orig).partition("\n")[0]  # the rest may quote the row
        raise DoorstepError(f"PostgreSQL refused a row: {cause}. No rows were kept there.") from error
    return rows


def _differs(table: str) -> DoorstepError:
    return DoorstepError(
        f"The copy of '{table}' differs from the original, so no rows were kept. "
        "Stop every Doorstep that uses this home, and run this again."
    )


def _fingerprint(rows: Iterable[Values]) -> int:
    """The same in any order, as the two databases sort text differently."""
    return sum(int.from_bytes(sha256(orjson.dumps([*row.values()], default=repr)).digest()) for row in rows)
