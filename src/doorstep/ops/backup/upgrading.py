"""A backup from an older release: restore it to tables of its own time, and migrate those."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from sqlalchemy import JSON, Column, Connection, MetaData, Table, inspect

from doorstep.ops.backup.layout import Manifest
from doorstep.ops.backup.verifying import rows_in
from doorstep.store.copying import Report, replace_rows
from doorstep.store.database import Database
from doorstep.store.migrate import migrate
from doorstep.store.schema.columns import Json


@contextmanager
def upgraded(archive: ZipFile, manifest: Manifest, folder: Path, report: Report) -> Iterator[Connection]:
    """Yields a scratch SQLite database in `folder`, so that the home's own is not touched meanwhile."""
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
