"""Transactions on either database."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Select, func, select
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from doorstep.model import DoorstepError
from doorstep.store.engines import postgres_engine, sqlite_engines

_NO_ROUTE = ("resolve host", "translate host name", "Network is unreachable", "No route to host")


class DatabaseUnavailable(DoorstepError):
    """Locked, full, down or out of reach. Nothing is wrong with the work that was being done."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The database is not available: {' '.join(cause.split())}")
        self.offline = any(phrase in cause for phrase in _NO_ROUTE)


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file's path or a PostgreSQL URL."""
        self.sqlite_path = location if isinstance(location, Path) else None
        if isinstance(location, Path):
            self._reader, self._writer = sqlite_engines(location)
        else:
            self._reader = self._writer = postgres_engine(location)
        self.wakers: set[Callable[[str], None]] = set()  # called, on any thread, with a kind of new work

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _transaction(self._reader) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. It must not nest, nor span network I/O or an `await`."""
        with _transaction(self._writer) as connection:
            kinds = connection.info["new_work"] = set()
            yield connection
        for kind in kinds:
            self.wake(kind)

    def wake(self, kind: str) -> None:
        for waker in tuple(self.wakers):
            waker(kind)

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except PoolTimeout:
        raise DatabaseUnavailable("every connection is busy") from None
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if getattr(cause, "sqlite_errorname", None) == "SQLITE_ERROR":  # a mistake in our SQL
            raise
        if type(error) in (OperationalError, DatabaseError, sqlite3.OperationalError, sqlite3.DatabaseError):
            raise DatabaseUnavailable(str(cause)) from error
        raise


def lock(connection: Connection, name: str, *, most_silence: str | None = None) -> None:
    """Exclude other holders of `name` until this transaction ends. SQLite has one writer anyway.

    The server drops a holder that says nothing for `most_silence`, as its machine is frozen or cut off.
    """
    if connection.dialect.name == "postgresql":
        query: Select[*tuple[Any, ...]] = select(func.pg_advisory_xact_lock(zlib.crc32(name.encode())))
        if most_silence:
            query = query.add_columns(
                func.set_config("idle_in_transaction_session_timeout", most_silence, True)
            )
        connection.execute(query)
