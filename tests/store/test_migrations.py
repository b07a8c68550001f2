from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest
from sqlalchemy import text

from doorstep.model import DoorstepError
from doorstep.store.database import Database
from doorstep.store.schema import all_tables
from tests.support.command import Command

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
    lines = {(table, line.strip(" \t,")) for table, sql in found for line in sql.splitlines()}
    return {line for line in lines if line[0] != "alembic_version"}


def test_the_migrations_make_the_schema_that_the_code_uses(home, tmp_path, request):
    is_sqlite = home.db.sqlite_path
    empty = nullcontext(tmp_path / "new.db") if is_sqlite else request.getfixturevalue("postgres").database()
    with empty as location, closing(Database(location)) as direct:
        with direct.write() as connection:
            all_tables().create_all(connection)
        assert sorted(schema_of(home.db) ^ schema_of(direct)) == []


def test_a_database_from_a_newer_release_is_refused(home, make_home):
    with home.db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DoorstepError, match=r"newer Doorstep.*Upgrade"):
        make_home()


def test_two_first_opens_at_once_both_work(tmp_path):
    doorstep = Command(tmp_path / "100% new")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(doorstep.export, ["listings", "runs"])) == [[], []]
