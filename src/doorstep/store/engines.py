"""Connections to SQLite and PostgreSQL, set up to be safe."""

import sqlite3
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Engine, create_engine, event

from doorstep.model import DoorstepError
from doorstep.store.postgres_urls import default_options, read_postgres_url
from doorstep.store.write_lock import PATIENCE_SECONDS, WriteLock

_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,  # they include destinations' tokens
    "pool_timeout": PATIENCE_SECONDS,
}


def postgres_engine(url: str) -> Engine:
    parsed = read_postgres_url(url)
    return create_engine(
        parsed,
        # A transaction-mode pooler can't keep prepared statements.
        connect_args={"prepare_threshold": None, **default_options(parsed)},
        pool_pre_ping=True,
        **_OPTIONS,
    )


def sqlite_engines(path: Path, lock: WriteLock) -> tuple[Engine, Engine]:
    """Readers, and the one writer that this process's threads take turns with."""
    url = URL.create("sqlite", database=str(path))
    connect_args = {"isolation_level": None, "timeout": PATIENCE_SECONDS}
    reader = create_engine(url, connect_args=connect_args, max_overflow=-1, **_OPTIONS)
    writer = create_engine(url, connect_args=connect_args, pool_size=1, max_overflow=0, **_OPTIONS)
    event.listen(reader, "connect", lambda raw, _: raw.execute("PRAGMA query_only = ON"))
    event.listen(reader, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    event.listen(writer, "connect", lambda raw, _: _prepare_writer(raw, lock))
    event.listen(writer, "begin", lambda connection: lock.when_free(_raw(connection), "BEGIN IMMEDIATE"))
    return reader, writer


def _raw(connection: Connection) -> sqlite3.Connection:
    raw = connection.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def _prepare_writer(raw: sqlite3.Connection, lock: WriteLock) -> None:
    raw.execute("PRAGMA busy_timeout = 0")
    if lock.when_free(raw, "PRAGMA journal_mode = WAL").fetchone()[0] != "wal":
        raise DoorstepError("SQLite can't keep its log in this folder. Put DOORSTEP_HOME on a local disk.")
    for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "cache_size = -32000"):
        lock.when_free(raw, f"PRAGMA {pragma}")
