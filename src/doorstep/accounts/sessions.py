"""Sign-in sessions. Each is a row and a signed token that names it, so deleting the row revokes it."""

import secrets
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from sqlalchemy import Connection, select

from doorstep.accounts.hashes import digest
from doorstep.accounts.users import User, get_user
from doorstep.installation import Installation
from doorstep.store.batches import upsert
from doorstep.store.schema.accounts import sessions, signing_keys

ALGORITHM = "RS256"


class Session(NamedTuple):
    token: str
    expires_at: datetime
    user: User


def start_session(connection: Connection, installation: Installation, user_id: int) -> Session:
    now, secret = installation.now(), secrets.token_urlsafe(24)
    expires_at = now + installation.settings.web.session_length
    connection.execute(sessions.delete().where(sessions.c.expires_at <= now))
    connection.execute(sessions.insert().values(hash=digest(secret), user_id=user_id, expires_at=expires_at))
    claims = {"sub": str(user_id), "jti": secret, "iat": now, "exp": expires_at}
    token = jwt.encode({"alg": ALGORITHM}, claims, _stored_key(connection) or _new_key(connection))
    return Session(token, expires_at, get_user(connection, user_id))


def session_user(connection: Connection, token: str, now: datetime) -> User | None:
    live = select(sessions.c.user_id).where(sessions.c.expires_at > now)
    user_id = connection.scalar(live.filter_by(hash=_session_hash(connection, token)))
    return None if user_id is None else get_user(connection, user_id)


def end_session(connection: Connection, token: str) -> None:
    connection.execute(sessions.delete().filter_by(hash=_session_hash(connection, token)))


def end_every_session(connection: Connection, user_id: int) -> None:
    connection.execute(sessions.delete().filter_by(user_id=user_id))


def _session_hash(connection: Connection, token: str) -> str | None:
    if (key := _stored_key(connection)) is None:
        return None
    try:
        # No claim is checked: the row's expiry is what counts, as that goes by the installation's clock.
        return digest(jwt.decode(token, key, [ALGORITHM]).claims["jti"])
    except (JoseError, TypeError, ValueError):
        return None


def _stored_key(connection: Connection) -> RSAKey | None:
    pem = connection.scalar(select(signing_keys.c.pem))
    return None if pem is None else _read_key(pem)


def _new_key(connection: Connection) -> RSAKey:
    pem = RSAKey.generate_key(2048).as_pem(private=True).decode()
    connection.execute(upsert(connection, signing_keys).values(id=1, pem=pem).on_conflict_do_nothing())
    return _read_key(connection.execute(select(signing_keys.c.pem)).scalar_one())


@lru_cache(maxsize=4)
def _read_key(pem: str) -> RSAKey:
    return RSAKey.import_key(pem)
