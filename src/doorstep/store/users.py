"""The owner of whatever is made on the command line."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from doorstep.store.batches import insert_rows
from doorstep.store.database import lock
from doorstep.store.schema.accounts import users


def operator_id(connection: Connection, now: datetime) -> int:
    """The first admin, who is created on first need."""
    lock(connection, "users")
    first = connection.scalar(select(func.min(users.c.id)).where(users.c.role == "admin"))
    return first or insert_rows(connection, users, [{"role": "admin", "created_at": now}])[0]
