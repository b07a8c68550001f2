from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from doorstep.model import DoorstepError
from doorstep.store.schema import all_tables
from tests.support.command import Command


def test_the_migrations_make_the_schema_that_the_code_uses(home):
    with home.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def test_a_database_from_a_newer_release_is_refused(home, make_home):
    with home.db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DoorstepError, match=r"newer Doorstep.*Upgrade"):
        make_home()


def test_two_first_opens_at_once_both_work(tmp_path):
    doorstep = Command(tmp_path / "100% new")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(doorstep.export, ["listings", "runs"])) == [[], []]
