"""Transactions on either database, and their locks.

Locks are taken in one order: the catalog's, the outbox's, then rows, and a stage's own work rows last.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import BigInteger, Connection, Engine, Select, bindparam, func, select
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from doorstep.model import DoorstepError, Remedy
from doorstep.store.engines import PATIENCE_SECONDS, WriteLock, postgres_engine, sqlite_engines
from doorstep.store.journal import noting

_RUN: ContextVar[int | None] = ContextVar("run", default=None)
_NO_ROUTE = ("resolve host", "translate host name", "Network is unreachable", "No route to host")
_RESTORE = Remedy(
    "Restore a backup in its place.",
    in_terminal="Put a backup in its place with `doorstep restore --force FILE`.",
)
_FULL = Remedy("Free some space on its disk. Nothing that was stored is lost.")
_REMEDIES: dict[int | str, Remedy] = {  # by SQLite's result code, or PostgreSQL's SQLSTATE
    "53100": _FULL,
    sqlite3.SQLITE_BUSY: Remedy("Close the program that is writing to it, such as a database browser."),
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: Remedy("If its disk is full, free some space."),
    sqlite3.SQLITE_CANTOPEN: Remedy("Check that you may write to DOORSTEP_HOME, and that its disk has room."),
    sqlite3.SQLITE_READONLY: Remedy("Check that you may write to DOORSTEP_HOME."),
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}


class DatabaseUnavailable(DoorstepError):
    """The database is locked, full, down or out of reach, through no fault of the work being done."""

    def __init__(self, cause: str, remedy: Remedy | None = None) -> None:
        super().__init__(
            " ".join(f"The database is not available: {cause.rstrip().rstrip('.')}.".split()), remedy
        )
        self.offline = any(phrase in cause for phrase in _NO_ROUTE)


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file's path or a PostgreSQL URL."""
        self.sqlite_path = location if isinstance(location, Path) else None
        self._write_lock = WriteLock()
        if isinstance(location, Path):
            self._reader, self._writer = sqlite_engines(location, self._write_lock)
        else:
            self._reader = self._writer = postgres_engine(location)
        self.wakers: set[Callable[[str], None]] = set()  # called, on any thread, with a kind of new work

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _transaction(self._reader) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a write transaction. It must not nest, nor span network I/O or an `await`."""
        with _transaction(self._writer) as connection:
            kinds = connection.info["new_work"] = set()
            with nullcontext() if (run_id := _RUN.get()) is None else noting(connection, run_id):
                yield connection
        for kind in kinds:
            self.wake(kind)

    def wake(self, kind: str) -> None:
        for waker in tuple(self.wakers):
            waker(kind)

    def compact(self) -> None:
        """Rewrite SQLite's file, word index and log, so that nothing deleted lingers in them."""
        if self.sqlite_path:
            with self.write() as connection:
                connection.exec_driver_sql("INSERT INTO listing_words (listing_words) VALUES ('rebuild')")
                patience = f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000}"
                connection.detach()  # so that no other writer inherits that patience
                for statement in ("COMMIT", patience, "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)", "BEGIN"):
                    connection.exec_driver_sql(statement)

    def hurry(self) -> None:
        """Cut short the wait for another program's lock on SQLite, as this process is stopping."""
        self._write_lock.hurry()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


@contextmanager
def writing_for(run_id: int) -> Iterator[None]:
    """Note every transaction that this thread makes in the block in the run's journal."""
    token = _RUN.set(run_id)
    try:
        yield
    finally:
        _RUN.reset(token)


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            connection.info["locks"] = set()
            yield connection
    except PoolTimeout:
        raise DatabaseUnavailable("every connection is busy") from None
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if getattr(cause, "sqlite_errorname", None) == "SQLITE_ERROR":  # a mistake in our SQL
            raise
        if type(error) in (OperationalError, DatabaseError, sqlite3.OperationalError, sqlite3.DatabaseError):
            code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorcode", 0) & 0xFF
            raise DatabaseUnavailable(str(cause), _REMEDIES.get(code)) from error
        raise


def lock(connection: Connection, name: str, *, shared: bool = False, most_silence: str | None = None) -> None:
    """Exclude other holders of `name` until this transaction ends. SQLite has one writer anyway.

    The server drops a holder that says nothing for `most_silence`, as its machine is frozen or cut off.
    """
    taken = connection.info["locks"]
    if connection.dialect.name == "postgresql" and taken.isdisjoint({(name, False), (name, shared)}):
        connection.execute(_locking(shared, most_silence), {"key": zlib.crc32(name.encode())})
        taken.add((name, shared))


@cache
def _locking(shared: bool, most_silence: str | None) -> Select[*tuple[Any, ...]]:
    take = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
    query: Select[*tuple[Any, ...]] = select(take(bindparam("key", type_=BigInteger)))
    if most_silence:
        return query.add_columns(func.set_config("idle_in_transaction_session_timeout", most_silence, True))
    return query


def lock_catalog(connection: Connection) -> None:
    """Take the catalog's lock. Do so before reading what a change to listings or properties depends on."""
    lock(connection, "catalog", most_silence="5min")


def hold_catalog_still(connection: Connection) -> None:
    """Take the catalog's lock in shared mode, to read listings and properties and never see half a merge."""
    lock(connection, "catalog", shared=True, most_silence="5min")


def lock_outbox(connection: Connection) -> None:
    """Take the outbox's lock.

    Do so before reading what a delivery depends on, and before removing a search or destination.
    """
    lock(connection, "outbox", most_silence="5min")
