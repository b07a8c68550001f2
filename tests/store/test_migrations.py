import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from doorstep.model import DoorstepError
from doorstep.ops.restore import restore
from doorstep.search.filters import Filters
from doorstep.search.find import search_listings
from doorstep.search.scope import Browse
from doorstep.store.copy import last_ids, read_rows, tables_in_order
from doorstep.store.database import Database
from doorstep.store.migrate import migrate, stored_revision
from doorstep.store.schema import all_tables
from tests.support.command import Command
from tests.support.listings import make_listing, store
from tests.support.migrations import add_migration

# Alembic's own comparison skips triggers, partial and expression indexes, and tables' options.
DEFINITIONS = {
    "sqlite": "SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL",
    "postgresql": """
        SELECT table_name, concat_ws(' ', column_name, data_type, collation_name, is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION SELECT conrelid::regclass::text, conname || pg_get_constraintdef(oid)
        FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    """,
}


def schema_of(database):
    with database.read() as connection:
        found = connection.execute(text(DEFINITIONS[connection.dialect.name])).all()
    # SQLite keeps a table's text. It puts an added column on the last one's line, and quotes a new name.
    clauses = re.compile(r"\n|, (?![^()\n]*\))")
    parts = {
        (table, part.strip(" \t,")) for table, sql in found for part in clauses.split(sql.replace('"', ""))
    }
    return {part for part in parts if part[0] != "alembic_version"}


def rows_of(database):
    with database.read() as connection:
        rows = {table.name: list(read_rows(connection, table)) for table in tables_in_order()}
        return rows, {name: last for name, last in last_ids(connection).items() if last}


@pytest.fixture
def filled(installation, database_url, monkeypatch):
    monkeypatch.setenv("DOORSTEP_DATABASE_URL", database_url or "")
    restore(installation.folder, Path(__file__).with_name("first_release") / "backup.zip")
    return installation


def test_the_migrations_make_the_schema_that_the_code_uses(installation, tmp_path, request):
    is_sqlite = installation.db.sqlite_path
    empty = nullcontext(tmp_path / "new.db") if is_sqlite else request.getfixturevalue("postgres").database()
    with empty as location, closing(Database(location)) as direct:
        with direct.write() as connection:
            all_tables().create_all(connection)
        assert sorted(schema_of(installation.db) ^ schema_of(direct)) == []


def test_a_later_migration_can_alter_every_table_and_loses_nothing(filled, monkeypatch, tmp_path):
    schema, rows = schema_of(filled.db), rows_of(filled.db)
    every_table = f"""
        for name in {[table.name for table in tables_in_order()]}:
            op.add_column(name, sa.Column("throwaway", sa.Text))
            with altering(name) as table:
                table.drop_column("throwaway")
    """
    add_migration(monkeypatch, tmp_path, every_table)
    revision = add_migration(monkeypatch, tmp_path, 'op.add_column("listings", sa.Column("view", sa.Text))')
    migrate(filled.db)
    [(table, added)] = schema_of(filled.db) ^ schema
    assert (table, added.split()[0]) == ("listings", "view")
    assert rows_of(filled.db) == rows

    [new] = store(filled, make_listing(title="Houseboat"))
    with filled.db.read() as connection:
        assert stored_revision(connection) == revision
        found = search_listings(connection, Browse(Filters(words=("houseboat",))))
        assert [one["id"] for one in found.items] == [new]
    with pytest.raises(IntegrityError), filled.db.write() as connection:
        connection.execute(text("UPDATE events SET listing_id = 9999"))


def test_a_migration_that_would_orphan_rows_changes_nothing(filled, monkeypatch, tmp_path):
    schema, rows = schema_of(filled.db), rows_of(filled.db)
    careless = """
        with altering("users") as table:
            table.add_column(sa.Column("nickname", sa.Text))
        op.execute("DELETE FROM sources")
    """
    add_migration(monkeypatch, tmp_path, careless)
    with pytest.raises((DoorstepError, IntegrityError), match="sources"):
        migrate(filled.db)
    assert (schema_of(filled.db), rows_of(filled.db)) == (schema, rows)


def test_a_database_from_a_newer_release_is_refused(installation, make_installation):
    with installation.db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DoorstepError, match=r"newer Doorstep.*Upgrade"):
        make_installation()


def test_two_first_opens_at_once_both_work(tmp_path):
    doorstep = Command(tmp_path / "100% new")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(doorstep.export, ["listings", "runs"])) == [[], []]
