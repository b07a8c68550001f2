"""Give work that was given up on another chance."""

from datetime import datetime

from sqlalchemy import Connection

from doorstep.catalog.stored import lock_catalog
from doorstep.store.schema.work import work


def requeue_dead_work(connection: Connection, now: datetime) -> int:
    """Returns how many pieces are due again."""
    lock_catalog(connection)
    revived = work.update().where(work.c.dead).values(dead=False, attempts=0, error=None, due_at=now)
    return connection.execute(revived).rowcount
