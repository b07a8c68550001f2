"""A database whose disk fills up part of the way through a command."""

import sqlite3
from contextlib import closing, contextmanager

from tests.faults.victim import FullDisk

# Only root could give the server a small disk. This has it raise the same error, in the same transaction.
_COUNT_WRITES = """
CREATE SEQUENCE IF NOT EXISTS room;
CREATE OR REPLACE FUNCTION take_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF nextval('room') > 1e15 THEN
        RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
    END IF;
    RETURN NEW;
END $$
"""
_ON_A_TABLE = """
CREATE OR REPLACE TRIGGER room BEFORE INSERT OR UPDATE ON "{}" FOR EACH ROW EXECUTE FUNCTION take_room()
"""


def meter_postgres(installation):
    """Before any command runs, as it locks every table."""
    with installation.db.write() as connection:
        run = connection.exec_driver_sql
        run(_COUNT_WRITES)
        for table in run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").scalars().all():
            run(_ON_A_TABLE.format(table))


@contextmanager
def postgres_full(installation, after_rows=0):
    with installation.db.write() as connection:
        connection.exec_driver_sql(f"SELECT setval('room', {10**15 - after_rows})")
    yield
    with installation.db.write() as connection:
        connection.exec_driver_sql("SELECT setval('room', 1)")


@contextmanager
def little_room(installation):
    """Yields the fault to start a command with, if this database needs one."""
    if installation.db.sqlite_path:
        with closing(sqlite3.connect(installation.db.sqlite_path)) as other:
            other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        yield FullDisk(300_000)
    else:
        meter_postgres(installation)
        with postgres_full(installation, after_rows=60):
            yield None
