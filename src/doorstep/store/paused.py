"""Whose alerts are paused for want of a subscription."""

from sqlalchemy import ColumnElement, Connection, false, select

from doorstep.settings import Settings
from doorstep.store.schema.accounts import users
from doorstep.store.schema.hosting import subscriptions

PAYS = users.c.role == "member"  # admins and reviewers run the service

_PAUSED = select(users.c.id).join(subscriptions).where(PAYS, subscriptions.c.paused_at.is_not(None))


def is_paused(settings: Settings, user_id: ColumnElement[int]) -> ColumnElement[bool]:
    """Nobody is, once an installation stops charging."""
    return user_id.in_(_PAUSED.correlate(None)) if settings.hosting.charges else false()


def alerts_paused(connection: Connection, settings: Settings, user_id: int) -> bool:
    return settings.hosting.charges and connection.scalar(_PAUSED.where(users.c.id == user_id)) is not None
