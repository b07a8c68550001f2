"""Bring a database up to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from doorstep.model import DoorstepError
from doorstep.store.database import Database, lock
from doorstep.store.engines import PATIENCE_SECONDS

if TYPE_CHECKING:
    from alembic.operations import BatchOperations

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """The migrations' revisions, oldest first, from their files' names, so most opens need no Alembic."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def require_known(revision: str | None) -> None:
    if revision and revision not in revisions():
        raise DoorstepError(
            f"This data was written by a newer Doorstep (its format is {revision}, and this release reads "
            f"up to {revisions()[-1]}). Upgrade Doorstep. Nothing was changed."
        )


def migrate(database: Database, to: str | None = None) -> None:
    """Upgrade a database to a revision, by default the latest. One transaction does it all, or nothing."""
    to = to or revisions()[-1]
    if database.sqlite_path is None or database.sqlite_path.exists():
        with database.read() as connection:
            revision = stored_revision(connection)
        require_known(revision)
        if revision == to:
            return
    from alembic.command import upgrade
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as connection, _foreign_keys_checked_at_the_end(connection):
        lock(connection, "migrate")
        config.attributes["connection"] = connection
        upgrade(config, to)


@contextmanager
def _foreign_keys_checked_at_the_end(connection: Connection) -> Iterator[None]:
    """Turn SQLite's foreign keys off for the block, and check them all at its end.

    SQLite alters a table by dropping it, which would otherwise delete every row that refers to it.
    """
    if connection.dialect.name != "sqlite":
        yield
        return
    connection.detach()  # so that it is closed afterwards, and nothing else writes without the checks
    patience = f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}"
    for statement in ("COMMIT", "PRAGMA foreign_keys = OFF", patience, "BEGIN IMMEDIATE"):
        connection.exec_driver_sql(statement)  # within a transaction, the first pragma does nothing
    yield
    if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise DoorstepError(
            f"The upgrade would leave rows of '{broken.table}' without their '{broken.parent}'. "
            "Nothing was changed, so the release that you had still opens this data."
        )


@contextmanager
def altering(name: str) -> "Iterator[BatchOperations]":
    """Alter a table in a migration, keeping the triggers, indexes and id count that Alembic would lose.

    Indexes are made, and those of a column that is to go are dropped, outside this block. To add or to
    rename a column, plain `op` will do.
    """
    from alembic import op

    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        with op.batch_alter_table(name) as batch:
            yield batch
        return
    run = connection.exec_driver_sql
    parts = run(
        "SELECT type, name, sql FROM sqlite_master WHERE tbl_name = ? AND sql NOT NULL", (name,)
    ).all()
    [definition] = [part.sql for part in parts if part.type == "table"]
    attached = [part for part in parts if part.type != "table"]
    last_id = run("SELECT seq FROM sqlite_sequence WHERE name = ?", (name,)).scalar()
    options = {
        "sqlite_autoincrement": "AUTOINCREMENT" in definition,
        "sqlite_with_rowid": "WITHOUT ROWID" not in definition,
    }
    for part in attached:
        run(f'DROP {part.type} "{part.name}"')
    alone = {"resolve_fks": False}
    with op.batch_alter_table(name, recreate="always", table_kwargs=options, reflect_kwargs=alone) as batch:
        yield batch
    for part in attached:
        run(part.sql)
    if last_id:
        run("UPDATE sqlite_sequence SET seq = ? WHERE name = ?", (last_id, name))
