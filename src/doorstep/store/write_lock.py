"""Waiting for SQLite's write lock, which another process may hold."""

import logging
import sqlite3
from math import inf
from time import monotonic, sleep

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60
QUIET_SECONDS = 5
PARTING_SECONDS = 2


class WriteLock:
    """Writes that queue behind one lock share one patience, so that giving up takes a minute in all."""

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
