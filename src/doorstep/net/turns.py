"""Processes take turns with a host.

The holder of a turn paces its requests in memory, so a request costs no write. A turn is a short
lease: it is renewed while in use, handed on when another process asks, and lapses after a kill.
"""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, extract, func, or_, select

from doorstep.store.batches import upsert
from doorstep.store.database import Database
from doorstep.store.schema.work import hosts

LEASE_SECONDS = 6.0
_RENEW_WHEN_LEFT = 0.6  # of a lease
_ROW = select(hosts).where(hosts.c.name == bindparam("host"))


@dataclass(frozen=True, slots=True)
class Traffic:
    """In seconds from now, so that no process depends on another's clock."""

    since_last_request: float
    rest_left: float


@dataclass(frozen=True, slots=True)
class HostState:
    ours: bool
    wanted: bool  # by another process
    paused_until: datetime | None
    traffic: Traffic


class Turn:
    """One client's claim on one host. Its methods block."""

    def __init__(self, database: Database, host: str, client: str) -> None:
        self._database, self._host, self._client = database, host, client

    def ask(self) -> HostState:
        """Takes the turn if it is free, and else queues for it."""
        with self._database.read() as connection:
            row, now = connection.execute(_ROW, {"host": self._host}).first(), _now(connection)
        if row and not self._claim(row, now):
            return self._standing(row, now)
        with self._database.write() as connection:
            if row is None:
                connection.execute(upsert(connection, hosts).values(name=self._host).on_conflict_do_nothing())
            row, now = (
                connection.execute(_ROW.with_for_update(), {"host": self._host}).one(),
                _now(connection),
            )
            if changes := self._claim(row, now):
                connection.execute(hosts.update().where(hosts.c.name == self._host).values(changes))
            return self._standing(row, now, ours="holder" in changes)

    def keep(self, traffic: Traffic) -> HostState:
        """Renews the turn when that is due, and otherwise only reads."""
        with self._database.read() as connection:
            row, now = connection.execute(_ROW, {"host": self._host}).one(), _now(connection)
        rest_is_news = traffic.rest_left > max(row.rests_until, row.held_until) - now + 0.5
        if _runs(row.held_until, now, share=_RENEW_WHEN_LEFT) and not rest_is_news:
            return self._standing(row, now, ours=row.holder == self._client)
        with self._database.write() as connection:
            later = _now(connection)
            ours = self._update_own(connection, rests_until=later + traffic.rest_left, **_lease(later))
        return self._standing(row, now, ours=ours)

    def give_up(self, traffic: Traffic) -> None:
        with self._database.write() as connection:
            now = _now(connection)
            self._update_own(
                connection,
                holder=None,
                held_until=0,
                last_request_at=now - traffic.since_last_request,
                rests_until=now + traffic.rest_left,
            )

    def pause(self, until: datetime) -> None:
        with self._database.write() as connection:
            connection.execute(
                upsert(connection, hosts)
                .values(name=self._host, paused_until=until)
                .on_conflict_do_update(
                    index_elements=[hosts.c.name],
                    set_={"paused_until": until},
                    where=or_(hosts.c.paused_until.is_(None), hosts.c.paused_until < until),
                )
            )

    def _claim(self, row: Row[Any], now: float) -> dict[str, Any]:
        """What asking for the turn would change."""
        if self._is_wanted(row, now):
            return {}
        if row.holder == self._client or not _runs(row.held_until, now):
            return {"holder": self._client, "waiter": None, "waits_until": 0, **_lease(now)}
        if _runs(row.waits_until, now, share=_RENEW_WHEN_LEFT):
            return {}
        return {"waiter": self._client, "waits_until": now + LEASE_SECONDS}

    def _is_wanted(self, row: Row[Any], now: float) -> bool:
        return row.waiter != self._client and _runs(row.waits_until, now)

    def _standing(self, row: Row[Any], now: float, *, ours: bool = False) -> HostState:
        traffic = Traffic(max(0, now - row.last_request_at), max(0, row.rests_until - now))
        return HostState(ours, self._is_wanted(row, now), row.paused_until, traffic)

    def _update_own(self, connection: Connection, **changes: Any) -> bool:
        own = hosts.update().where(hosts.c.name == self._host, hosts.c.holder == self._client)
        return connection.execute(own.values(changes)).rowcount == 1


def _lease(now: float) -> dict[str, float]:
    # Should the holder be killed, its last request was at the end of its lease at the latest.
    return {"held_until": now + LEASE_SECONDS, "last_request_at": now + LEASE_SECONDS}


def _runs(until: float, now: float, *, share: float = 0) -> bool:
    """Whether more than a share of a lease is left. One that is far too long predates a clock change."""
    return share * LEASE_SECONDS < until - now < 2 * LEASE_SECONDS


def _now(connection: Connection) -> float:
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(select(extract("epoch", func.clock_timestamp()))).scalar_one())
