"""An id is never given out twice, so an old tab or link can't reach another row."""

import sqlite3
from contextlib import closing

from doorstep.accounts.users import add_user, delete_user
from doorstep.ops.backup import back_up
from doorstep.ops.restore import restore
from doorstep.store.batches import insert_rows
from doorstep.store.copy import tables_in_order
from doorstep.store.schema.collect import sources


def test_every_table_that_numbers_its_rows_keeps_count(migrated_sqlite):
    """Give the table `primary_id()`, and its migration `sqlite_autoincrement=True`."""
    with closing(sqlite3.connect(migrated_sqlite)) as database:
        made = dict(database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
    numbered = [table.name for table in tables_in_order() if table.autoincrement_column is not None]
    assert {"users", "searches", "listings", "properties"} <= set(numbered)
    assert [name for name in numbered if "AUTOINCREMENT" not in made[name]] == []


def test_rows_that_are_numbered_in_bulk_take_no_spent_id(installation, clock):
    rows = [{"name": name, "kind": "file", "created_at": clock()} for name in "ab"]
    with installation.db.write() as db:
        first = insert_rows(db, sources, rows)
        db.execute(sources.delete())
        assert min(insert_rows(db, sources, rows)) > max(first)


def test_neither_a_deletion_nor_a_restore_frees_an_id(
    installation, clock, tmp_path, database_url, monkeypatch
):
    def add(email):
        with installation.db.write() as db:
            return add_user(db, email, "member", clock()).id

    ada = add("ada@example.com")
    with installation.db.write() as db:
        delete_user(db, ada, clock())
    backup = back_up(installation, tmp_path).path
    bob = add("bob@example.com")
    monkeypatch.setenv("DOORSTEP_DATABASE_URL", database_url or "")
    restore(installation.folder, backup, force=True)
    assert ada < bob < add("cy@example.com")
