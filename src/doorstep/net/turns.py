"""Processes take turns with a host.

The holder of a turn paces its requests in memory, so a request costs no write. A turn is a short
lease: it is renewed while in use, handed on when another process asks, and lapses after a kill.
"""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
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
_LOCKED_ROW = _ROW.with_for_update()
_NAMED = hosts.c.name.in_(bindparam("names"))
_ROWS = select(hosts).where(_NAMED)
_UPDATE = hosts.update().where(hosts.c.name == bindparam("host"))
_UPDATE_OWN = hosts.update().where(_NAMED, hosts.c.holder == bindparam("client")).returning(hosts.c.name)


@dataclass(frozen=True, slots=True)
class Traffic:
    """A host's last request and remaining rest, in seconds from now, so that clocks need not agree."""

    since_last_request: float
    rest_left: float


@dataclass(frozen=True, slots=True)
class HostState:
    ours: bool
    wanted: bool  # by another process
    paused_until: datetime | None
    traffic: Traffic


class Turns:
    """One client's claims on hosts. Its methods block, except for `keep`."""

    def __init__(self, database: Database) -> None:
        self._database, self._client = database, secrets.token_hex(8)
        self.used_at = 0.0  # when a request last began, to any of its hosts
        self._to_keep: dict[str, Traffic] = {}
        self._keeping: asyncio.Task[dict[str, HostState]]

    def ask(self, host: str) -> HostState:
        """Takes the turn if it is free, and else queues for it."""
        with self._database.read() as connection:
            row, now = connection.execute(_ROW, {"host": host}).first(), _now(connection)
        if row and not self._claim(row, now):
            return self._standing(row, now)
        with self._database.write() as connection:
            if row is None:
                connection.execute(upsert(connection, hosts).values(name=host).on_conflict_do_nothing())
            row, now = connection.execute(_LOCKED_ROW, {"host": host}).one(), _now(connection)
            if changes := self._claim(row, now):
                connection.execute(_UPDATE, {"host": host, **changes})
            return self._standing(row, now, ours="holder" in changes)

    async def keep(self, host: str, traffic: Traffic) -> HostState:
        """Renews the turn when that is due. Hosts that ask at one moment share the queries."""
        if not self._to_keep:
            self._keeping = asyncio.create_task(self._keep_those_asking())
        self._to_keep[host] = traffic
        return (await asyncio.shield(self._keeping))[host]

    async def _keep_those_asking(self) -> dict[str, HostState]:
        asking, self._to_keep = self._to_keep, {}
        return await asyncio.to_thread(self._keep, asking)

    def _keep(self, traffic: Mapping[str, Traffic]) -> dict[str, HostState]:
        with self._database.read() as connection:
            rows, now = connection.execute(_ROWS, {"names": list(traffic)}).all(), _now(connection)
        if any(_needs_renewing(row, traffic[row.name], now) for row in rows):
            ours = self._renew(traffic)  # all of them, so that they next fall due together
        else:
            ours = {row.name for row in rows if row.holder == self._client}
        return {row.name: self._standing(row, now, ours=row.name in ours) for row in rows}

    def _renew(self, traffic: Mapping[str, Traffic]) -> set[str]:
        """Renew these hosts' leases, and return those whose turn was still this client's."""
        by_rest = defaultdict(list)
        for host, one in traffic.items():
            by_rest[one.rest_left].append(host)
        with self._database.write() as connection:
            now, ours = _now(connection), set[str]()
            for rest, names in by_rest.items():
                ours |= self._update_own(connection, names, rests_until=now + rest, **_lease(now))
            return ours

    def give_up(self, host: str, traffic: Traffic) -> None:
        with self._database.write() as connection:
            now = _now(connection)
            self._update_own(
                connection,
                [host],
                holder=None,
                held_until=0,
                last_request_at=now - traffic.since_last_request,
                rests_until=now + traffic.rest_left,
            )

    def pause(self, host: str, until: datetime) -> None:
        with self._database.write() as connection:
            connection.execute(
                upsert(connection, hosts)
                .values(name=host, paused_until=until)
                .on_conflict_do_update(
                    index_elements=[hosts.c.name],
                    set_={"paused_until": until},
                    where=or_(hosts.c.paused_until.is_(None), hosts.c.paused_until < until),
                )
            )

    def _claim(self, row: Row[Any], now: float) -> dict[str, Any]:
        """The changes to a host's row that take its turn or queue for it. Empty if none are needed."""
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

    def _update_own(self, connection: Connection, names: Collection[str], **changes: Any) -> set[str]:
        return set(connection.scalars(_UPDATE_OWN, {"names": names, "client": self._client, **changes}))


def _needs_renewing(row: Row[Any], traffic: Traffic, now: float) -> bool:
    rest_is_news = traffic.rest_left > max(row.rests_until, row.held_until) - now + 0.5
    return rest_is_news or not _runs(row.held_until, now, share=_RENEW_WHEN_LEFT)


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
