"""What every feature asks about users: who the operator is, and whose alerts are paused."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, false, func, select

from doorstep.settings import Settings
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.database import lock
from doorstep.store.schema.accounts import users
from doorstep.store.schema.hosted import subscriptions

REFRESH = "subscription"  # work: ask Stripe how this subscription stands, and act on it

PAYS = users.c.role.in_(("member", "contributor"))  # admins and reviewers run the service

_PAUSED = select(users.c.id).join(subscriptions).where(PAYS, subscriptions.c.paused_at.is_not(None))


def first_admin(connection: Connection) -> int:
    """The id of the first admin, or 0 while there is none."""
    return connection.scalar(select(func.min(users.c.id)).where(users.c.role == "admin")) or 0


def operator_id(connection: Connection, now: datetime) -> int:
    """The first admin, who is created on first need."""
    lock(connection, "users")
    return (
        first_admin(connection) or insert_rows(connection, users, [{"role": "admin", "created_at": now}])[0]
    )


def refresh_soon(connection: Connection, which: ColumnElement[bool], at: datetime) -> None:
    """Queue work to ask Stripe about the subscriptions that meet `which`, if it knows them."""
    known = select(subscriptions.c.id).where(which, subscriptions.c.customer.is_not(None))
    work.enqueue(connection, REFRESH, connection.scalars(known).all(), at)


def is_paused(settings: Settings, user_id: ColumnElement[int]) -> ColumnElement[bool]:
    """The SQL condition that a user's alerts are paused. Nobody's are once an installation stops charging."""
    return user_id.in_(_PAUSED.correlate(None)) if settings.hosting.charges else false()


def alerts_paused(connection: Connection, settings: Settings, user_id: int) -> bool:
    return settings.hosting.charges and connection.scalar(_PAUSED.where(users.c.id == user_id)) is not None
