"""Changing a user's role, and what that would take from them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.accounts.users import SCOPES, Role, User, get_user, require_role, spare_operator
from doorstep.alerts.destinations import SHOWN_LABEL
from doorstep.alerts.outbox import cancel
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import api_keys, users
from doorstep.store.schema.alerts import deliveries, destinations


@dataclass(frozen=True, slots=True)
class RoleChange:
    """What a new role affects, each by its name."""

    user: User
    role: Role
    suspended: list[str]  # destinations that only an admin may have
    restored: list[str]  # those that an earlier change suspended
    notices: list[str]  # destinations that stop getting notices
    keys: list[str]  # those with a scope that the new role lacks


def preview_role(connection: Connection, user_id: int, role: Role) -> RoleChange:
    require_role(role)
    user = get_user(connection, user_id)

    def labels(which: ColumnElement[bool]) -> list[str]:
        own = select(SHOWN_LABEL).where(destinations.c.owner_id == user_id, which)
        return list(connection.scalars(own.order_by(destinations.c.id)))

    if role == "admin":
        return RoleChange(user, role, [], labels(destinations.c.status == "suspended"), [], [])
    spare_operator(connection, user_id)
    keys = connection.execute(select(api_keys).filter_by(owner_id=user_id).order_by(api_keys.c.id))
    weakened = [key.name for key in keys if (SCOPES[user.role] - SCOPES[role]).intersection(key.scopes)]
    suspended = labels(_only_for_admins(user)) if user.role == "admin" else []
    return RoleChange(user, role, suspended, [], labels(destinations.c.notices), weakened)


def set_role(connection: Connection, user_id: int, role: Role, now: datetime) -> User:
    """Change a user's role. Destinations that only an admin may have are suspended, or restored."""
    lock_outbox(connection)
    change = preview_role(connection, user_id, role)
    own = destinations.update().filter_by(owner_id=user_id)
    if change.restored:
        connection.execute(own.filter_by(status="suspended").values(status="active", rests_until=now))
    if change.suspended:
        suspending = own.where(_only_for_admins(change.user)).values(status="suspended")
        ids = connection.scalars(suspending.returning(destinations.c.id)).all()
        cancel(connection, deliveries.c.destination_id.in_(ids), "Its destination was suspended.")
    if change.notices:
        connection.execute(own.values(notices=False))
    connection.execute(users.update().filter_by(id=user_id).values(role=role))
    return get_user(connection, user_id)


def _only_for_admins(user: User) -> ColumnElement[bool]:
    foreign_mail = destinations.c.channel == "email"
    if user.verified:
        foreign_mail &= func.lower(destinations.c.url) != f"mailto:{user.email}"
    return (destinations.c.trusted | foreign_mail) & (destinations.c.status != "unsubscribed")
