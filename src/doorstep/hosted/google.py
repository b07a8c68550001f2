"""Signing in with Google. An account is known by its `sub` alone: an e-mail address never opens one."""

import secrets
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from doorstep.accounts.hashes import digest
from doorstep.accounts.links import make_link
from doorstep.accounts.sessions import Session, start_session
from doorstep.accounts.users import User, add_user, find_user, get_user
from doorstep.hosted.openid import Identity
from doorstep.installation import Installation
from doorstep.model.errors import Conflict, Forbidden
from doorstep.store.database import lock
from doorstep.store.schema.accounts import users
from doorstep.store.schema.hosted import google_accounts, google_visits

Purpose = Literal["sign_in", "connect", "password"]

VISIT_LENGTH = timedelta(minutes=15)
OUT_OF_DATE = "This sign-in is too old, or was started in another browser. Start again."


class Visit(NamedTuple):
    purpose: Purpose
    user_id: int | None = None
    next_path: str = "/"


class WaysIn(NamedTuple):
    google_email: str | None
    has_password: bool


def begin_visit(connection: Connection, visit: Visit, now: datetime) -> str:
    """Record why a browser is being sent to Google, and return the secret that it keeps meanwhile."""
    secret = secrets.token_urlsafe(32)
    connection.execute(google_visits.delete().where(google_visits.c.expires_at <= now))
    row = {"hash": digest(secret), "expires_at": now + VISIT_LENGTH, **visit._asdict()}
    connection.execute(google_visits.insert().values(row))
    return secret


def end_visit(connection: Connection, secret: str, now: datetime) -> Visit:
    live = google_visits.delete().filter_by(hash=digest(secret)).where(google_visits.c.expires_at > now)
    if (row := connection.execute(live.returning(*google_visits.c[Visit._fields])).first()) is None:
        raise Forbidden(OUT_OF_DATE)
    return Visit(*row)


def sign_in(connection: Connection, installation: Installation, identity: Identity) -> tuple[Session, bool]:
    """Start a session for a Google account, and return it with whether the user is new.

    A stranger gets a member's account, if sign-up is open.
    """
    lock(connection, "users")
    known = _user_id(connection, identity)
    return start_session(
        connection, installation, known or _sign_up(connection, installation, identity)
    ), known is None


def connect(connection: Connection, user_id: int, identity: Identity, now: datetime) -> None:
    """Connect a Google account to a user, in place of any other.

    Call it only for a user who is signed in, and has just given their password.
    """
    lock(connection, "users")
    if _user_id(connection, identity) not in (None, user_id):
        raise Conflict("That Google account opens another account here. Choose another Google account.")
    connection.execute(google_accounts.delete().filter_by(user_id=user_id))
    _attach(connection, get_user(connection, user_id), identity, now)


def disconnect(connection: Connection, user_id: int) -> None:
    if not ways_in(connection, user_id).has_password:
        raise Conflict("Choose a password first, or you could not sign in again.")
    connection.execute(google_accounts.delete().filter_by(user_id=user_id))


def password_link(connection: Connection, user_id: int, identity: Identity, now: datetime) -> str:
    """Make a link to set a user's password, with their Google account as proof in place of the old one."""
    if _user_id(connection, identity) != user_id:
        raise Forbidden("That is not the Google account that you sign in with. Choose that one.")
    return make_link(connection, "reset", user_id, now)


def ways_in(connection: Connection, user_id: int) -> WaysIn:
    query = select(google_accounts.c.email, users.c.password_hash.is_not(None))
    query = query.outerjoin_from(users, google_accounts).where(users.c.id == user_id)
    return WaysIn(*connection.execute(query).one())


def _user_id(connection: Connection, identity: Identity) -> int | None:
    known = select(google_accounts.c.user_id).filter_by(issuer=identity.issuer, subject=identity.subject)
    user_id: int | None = connection.scalar(known)
    return user_id


def _sign_up(connection: Connection, installation: Installation, identity: Identity) -> int:
    if not identity.email_verified:
        raise Forbidden("Google has not confirmed this account's e-mail address. Confirm it there first.")
    if find_user(connection, identity.email):
        raise Conflict(
            "This e-mail address already has an account. Sign in with its password, or reset that, "
            "then connect Google on the Account page."
        )
    if not installation.settings.web.sign_up:
        raise Forbidden("Sign-up is closed. Ask an admin for an account.")
    user = add_user(connection, identity.email, "member", installation.now())
    _attach(connection, user, identity, installation.now())
    return user.id


def _attach(connection: Connection, user: User, identity: Identity, now: datetime) -> None:
    owns_address = identity.vouched and identity.email == user.email
    names = {"issuer": identity.issuer, "subject": identity.subject, "email": identity.email}
    connection.execute(google_accounts.insert().values(user_id=user.id, owns_address=owns_address, **names))
    if owns_address and not user.verified:
        connection.execute(users.update().filter_by(id=user.id).values(verified_at=now))
