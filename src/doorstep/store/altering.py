"""For migrations: change a table in a way that SQLite can only do by making it anew."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import op
from alembic.operations import BatchOperations


@contextmanager
def altering(name: str) -> Iterator[BatchOperations]:
    """In place of `op.batch_alter_table`, which loses triggers, some indexes, and the count of ids.

    Indexes are made, and those of a column that is to go are dropped, outside this block. To add or to
    rename a column, plain `op` will do.
    """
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
