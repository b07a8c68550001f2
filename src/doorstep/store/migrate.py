"""Bring a database up to this release's schema."""

from doorstep.store.database import Database, lock
from doorstep.store.schema import all_tables


def migrate(database: Database) -> None:
    with database.write() as connection:
        lock(connection, "migrate")
        all_tables().create_all(connection)
