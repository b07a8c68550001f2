"""Links that work once. Each is the path `/PURPOSE/TOKEN`."""

import secrets
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from doorstep.accounts.hashing import digest
from doorstep.accounts.users import get_user
from doorstep.model.refusals import NotFound
from doorstep.store.schema.accounts import one_time_links as links
from doorstep.store.users import operator_id

Purpose = Literal["setup", "enter", "verify", "reset", "telegram"]

LIFETIMES: dict[Purpose, timedelta] = {
    "setup": timedelta(days=1),
    "enter": timedelta(minutes=15),
    "verify": timedelta(days=1),
    "reset": timedelta(days=1),
    "telegram": timedelta(minutes=15),
}
_SPENT = "This link has been used, or is too old. Ask for a new one."


class Used(NamedTuple):
    user_id: int
    mailed: bool


def make_link(
    connection: Connection, purpose: Purpose, user_id: int, now: datetime, *, mailed: bool = False
) -> str:
    """It replaces the user's earlier link of this kind."""
    get_user(connection, user_id)
    token, kind = secrets.token_urlsafe(32), {"purpose": purpose, "user_id": user_id, "mailed": mailed}
    connection.execute(links.delete().filter_by(**kind))
    times = {"created_at": now, "expires_at": now + LIFETIMES[purpose]}
    connection.execute(links.insert().values(hash=digest(token), **kind, **times))
    return f"/{purpose}/{token}"


def setup_link(connection: Connection, now: datetime) -> str | None:
    """The link that makes the operator an account, until they have one."""
    operator = get_user(connection, operator_id(connection, now))
    return None if operator.email else make_link(connection, "setup", operator.id, now)


def check_link(connection: Connection, purpose: Purpose, token: str, now: datetime) -> None:
    """Does not spend it: mail scanners open links, so only a form's POST should."""
    if connection.scalar(select(links.c.user_id).where(_live(purpose, token, now))) is None:
        raise NotFound(_SPENT)


def use_link(connection: Connection, purpose: Purpose, token: str, now: datetime) -> Used:
    spending = links.delete().where(_live(purpose, token, now)).returning(*links.c["user_id", "mailed"])
    if (row := connection.execute(spending).first()) is None:
        raise NotFound(_SPENT)
    return Used(*row)


def mailed_since(connection: Connection, purpose: Purpose, user_id: int, since: datetime) -> bool:
    recent = select(links.c.hash).filter_by(purpose=purpose, user_id=user_id, mailed=True)
    return connection.scalar(recent.where(links.c.created_at > since)) is not None


def revoke_links(connection: Connection, user_id: int) -> None:
    """Those that would let somebody in."""
    connection.execute(links.delete().filter_by(user_id=user_id).where(links.c.purpose != "verify"))


def _live(purpose: Purpose, token: str, now: datetime) -> ColumnElement[bool]:
    return (links.c.hash == digest(token)) & (links.c.purpose == purpose) & (links.c.expires_at > now)
