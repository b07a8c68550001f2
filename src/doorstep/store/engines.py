"""Connections to SQLite and PostgreSQL, set up to be safe."""

import logging
import sqlite3
from math import inf
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from doorstep.model import DoorstepError, UsageError

# Meant for Prisma, or for the host's own statistics. libpq would refuse them.
_FOR_OTHERS = ("pgbouncer", "connection_limit", "pool_timeout", "statement_cache_size", "supa", "workaround")

# A server that vanishes is noticed within a minute, where the system alone takes hours.
_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60
QUIET_SECONDS = 5
PARTING_SECONDS = 2

_WRITERS_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",
    "foreign_keys = ON",
    "cache_size = -32000",
    # In pages. One batch fills the usual 1,000, and the next would have the same index pages copied again.
    "wal_autocheckpoint = 16000",
)

_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,  # they include destinations' tokens
    "pool_timeout": PATIENCE_SECONDS,
}


def read_postgres_url(url: str) -> URL:
    """Parse and check a PostgreSQL URL, leaving only the options that libpq knows."""
    from psycopg.pq import Conninfo

    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError("The database URL must look like postgresql://user:password@host/database.")
    if "@" in (parsed.host or ""):
        raise UsageError("The database URL has an @ in its password. Write that one as %40.")
    options = {name: value for name, value in parsed.query.items() if name not in _FOR_OTHERS}
    if options.get("ssl") in ("true", "require"):
        options.setdefault("sslmode", "require")
        del options["ssl"]
    if options.get("schema") == "public":
        del options["schema"]
    if unknown := options.keys() - {option.keyword.decode() for option in Conninfo.get_defaults()}:
        raise UsageError(f"The database URL has an option that PostgreSQL doesn't know: '{min(unknown)}'.")
    return parsed.set(drivername="postgresql+psycopg", query=options)


def default_options(url: URL) -> dict[str, str]:
    return {name: value for name, value in _DEFAULTS.items() if name not in url.query}


class WriteLock:
    """Waits for SQLite's write lock. Queued writes share one deadline, so giving up takes a minute in all."""

    def __init__(self) -> None:
        self._met_first = self._met_last = -inf
        self._give_up_at = inf
        self._told = False

    def hurry(self) -> None:
        self._give_up_at = min(self._give_up_at, monotonic() + PARTING_SECONDS)

    def when_free(self, raw: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
        # SQLite's own waiting backs off to 100 ms, and so misses the gaps between another process's batches.
        while True:
            try:
                cursor = raw.execute(statement)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not self._goes_on_waiting():
                    raise
                sleep(0.002)
            else:
                self._met_last, self._told = -inf, False
                return cursor

    def _goes_on_waiting(self) -> bool:
        now = monotonic()
        if now - self._met_last > QUIET_SECONDS:  # it may have been free in between
            self._met_first = now
        self._met_last = now
        if now - self._met_first > QUIET_SECONDS and not self._told:
            self._told = True
            log.warning("Another program has the database locked. Waiting for it.")
        return now < min(self._met_first + PATIENCE_SECONDS, self._give_up_at)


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
    """Create the readers' engine, and that of the one writer which this process's threads share in turn."""
    url = URL.create("sqlite", database=str(path))
    connect_args = {"isolation_level": None, "timeout": PATIENCE_SECONDS}
    reader = create_engine(url, connect_args=connect_args, max_overflow=-1, **_OPTIONS)
    writer = create_engine(url, connect_args=connect_args, pool_size=1, max_overflow=0, **_OPTIONS)
    event.listen(reader, "connect", lambda raw, _: raw.execute("PRAGMA query_only = ON"))
    event.listen(reader, "begin", lambda connection: _raw(connection).execute("BEGIN"))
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
    for pragma in _WRITERS_PRAGMAS:
        lock.when_free(raw, f"PRAGMA {pragma}")
