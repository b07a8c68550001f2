"""Many small results in one transaction, which takes its locks and waits for the disk only once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from sqlalchemy import Connection

from doorstep.store.database import Database, DatabaseUnavailable

T = TypeVar("T")

GATHER_SECONDS = 1.0  # that a result waits for company, unless somebody is in a hurry


class GroupCommit(Generic[T]):
    """Commits results in groups, a transaction for each.

    What arrives while one group is being written joins the next, so groups grow with the load.
    """

    def __init__(self, database: Database, write: Callable[[Connection, Sequence[T]], object]) -> None:
        self._database, self._write = database, write
        self._waiting: dict[asyncio.Future[None], T] = {}
        self._hurried = asyncio.Event()
        self._committing: asyncio.Task[None] | None = None

    def add(self, result: T) -> asyncio.Future[None]:
        """Queue a result. The future is done once it is committed, or with the error that it alone causes."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting[committed] = result
        if self._committing is None or self._committing.done():
            self._hurried = asyncio.Event()
            self._committing = asyncio.create_task(self._commit_all())
        return committed

    def hurry(self) -> None:
        if self._waiting:
            self._hurried.set()

    async def _commit_all(self) -> None:
        while self._waiting:
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHER_SECONDS):
                    await self._hurried.wait()
            self._hurried.clear()
            group, self._waiting = self._waiting, {}
            await self._commit(group)

    async def _commit(self, group: dict[asyncio.Future[None], T]) -> None:
        if not (wanted := {future: result for future, result in group.items() if not future.done()}):
            return
        try:
            await asyncio.to_thread(self._transaction, list(wanted.values()))
        except Exception as error:
            if len(wanted) == 1 or isinstance(error, DatabaseUnavailable):
                _settle(list(wanted), error)
                return
            for future, result in wanted.items():  # so that one bad result takes no others down with it
                await self._commit({future: result})
        else:
            _settle(list(wanted), None)

    def _transaction(self, results: Sequence[T]) -> None:
        with self._database.write() as connection:
            self._write(connection, results)


def _settle(futures: Sequence[asyncio.Future[None]], error: Exception | None) -> None:
    for future in futures:
        if future.cancelled():
            continue
        if error:
            future.set_exception(error)
        else:
            future.set_result(None)
