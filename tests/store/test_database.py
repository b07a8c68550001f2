import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from doorstep.model import UsageError
from doorstep.settings import load_settings
from doorstep.store import engines
from doorstep.store.database import DatabaseUnavailable
from tests.support.marks import sqlite_only


@sqlite_only
def test_sqlite_is_durable_and_takes_the_write_lock_at_once(installation):
    with (
        installation.db.write() as connection,
        closing(sqlite3.connect(installation.db.sqlite_path, timeout=0)) as other,
    ):
        pragmas = [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]
        assert pragmas == ["wal", 2]
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN IMMEDIATE")


@sqlite_only
def test_a_locked_database_is_a_clear_error_and_works_again_when_freed(installation, monkeypatch):
    monkeypatch.setattr(engines, "PATIENCE_SECONDS", 0.05)
    with closing(sqlite3.connect(installation.db.sqlite_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(DatabaseUnavailable, match="locked"), installation.db.write():
            pass
    with installation.db.write() as connection:
        assert connection.scalar(text("SELECT 1")) == 1


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ("[network]\ndelai = 2", "'network.delai'.*no such setting"),
        ("[network]\nconcurrency = 9", "'network.concurrency'.*8"),
        ("[schedule]\nlease = 15", "like 30s"),
        ("[network", "line 1|end of document"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, toml, complaint):
    (tmp_path / "doorstep.toml").write_text(toml)
    with pytest.raises(UsageError, match=complaint):
        load_settings(tmp_path)


def test_the_environment_outranks_the_file(tmp_path, monkeypatch):
    (tmp_path / "doorstep.toml").write_text("\ufeff[network]\r\ndelay = 3\r\nconcurrency = 4\r\n")
    monkeypatch.setenv("DOORSTEP_NETWORK__DELAY", "5")
    network = load_settings(tmp_path).network
    assert (network.delay, network.concurrency) == (5, 4)
