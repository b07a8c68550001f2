"""The users of an installation, and what each role may do.

The first admin is the operator, who owns what the command line makes.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from doorstep.model import UsageError
from doorstep.model.errors import Conflict, NotFound
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.hosted import subscriptions
from doorstep.store.users import first_admin, operator_id, refresh_soon

Role = Literal["member", "contributor", "reviewer", "admin"]
KeyScope = Literal["read", "write", "extension", "review", "submit", "metrics", "admin"]
# No key holds these: passwords and keys are managed by a person, and contributing goes with a role.
Scope = Literal[KeyScope, "account", "contribute"]

_MEMBER: frozenset[Scope] = frozenset(["account", "read", "write", "extension"])
SCOPES: dict[Role, frozenset[Scope]] = {
    "member": _MEMBER,
    "contributor": _MEMBER.union(["contribute"]),
    "reviewer": _MEMBER.union(["contribute", "review"]),
    "admin": _MEMBER.union(["contribute", "review", "submit", "metrics", "admin"]),
}

LONGEST_EMAIL = 254
_EMAIL = re.compile(r"[\w!#$&'*+=^`{|}~-]+(\.[\w!#$&'*+=^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


@dataclass(frozen=True, slots=True)
class User:
    """An account. The API shows every field."""

    id: int
    email: str | None  # None for the operator, until the setup link is used
    role: Role
    verified: bool
    time_zone: str | None
    created_at: datetime

    @property
    def name(self) -> str:
        return self.email or "operator"


def read_email(text: str) -> str:
    email = text.strip().lower()
    if len(email) > LONGEST_EMAIL or not _EMAIL.fullmatch(email):
        raise UsageError("Write an e-mail address like you@example.com.")
    return email


def list_users(connection: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = connection.execute(select(users).where(*conditions).order_by(users.c.id))
    return [
        User(row.id, row.email, row.role, row.verified_at is not None, row.time_zone, row.created_at)
        for row in rows
    ]


def is_set_up(connection: Connection) -> bool:
    """Whether an admin has an address to sign in with."""
    return bool(list_users(connection, users.c.role == "admin", users.c.email.is_not(None)))


def get_user(connection: Connection, user_id: int) -> User:
    if not (found := list_users(connection, users.c.id == user_id)):
        raise NotFound(f"There is no user {user_id}.")
    return found[0]


def find_user(connection: Connection, email: str) -> User | None:
    return next(iter(list_users(connection, users.c.email == read_email(email))), None)


def add_user(
    connection: Connection, email: str, role: Role, now: datetime, *, password_hash: str | None = None
) -> User:
    """Add a user. One who has no password gets in through a reset link."""
    require_role(role)
    operator_id(connection, now)  # first, so that no later admin takes the operator's place
    require_free(connection, email)
    values = {"email": read_email(email), "role": role, "password_hash": password_hash, "created_at": now}
    return get_user(connection, connection.execute(users.insert().returning(users.c.id), values).scalar_one())


def require_free(connection: Connection, email: str) -> None:
    if find_user(connection, email):
        raise Conflict("That e-mail address already has an account. Give another.")


def delete_user(connection: Connection, user_id: int, now: datetime) -> None:
    """Delete a user with their searches, destinations, deliveries, sessions and keys, and stop their plan."""
    lock_outbox(connection)
    spare_operator(connection, user_id)
    get_user(connection, user_id)
    refresh_soon(connection, subscriptions.c.user_id == user_id, now)
    connection.execute(users.delete().filter_by(id=user_id))


def require_role(role: str) -> None:
    if role not in SCOPES:
        raise UsageError(f"A role is one of {', '.join(SCOPES)}.")


def spare_operator(connection: Connection, user_id: int) -> None:
    if user_id == first_admin(connection):
        raise Conflict(
            "The first admin owns what the command line makes, and so stays an admin. Choose another user."
        )
