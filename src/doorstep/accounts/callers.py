"""Who is behind a token, and what they may do with it."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from doorstep.accounts.api_keys import KEY_PREFIX, ApiKey, find_key
from doorstep.accounts.sessions import session_user
from doorstep.accounts.users import SCOPES, Scope, User, get_user
from doorstep.model.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Caller:
    user: User
    token: str = field(repr=False)
    key: ApiKey | None = None

    def may(self, scope: Scope) -> bool:
        return scope in SCOPES[self.user.role] and (self.key is None or scope in self.key.scopes)

    def require(self, scope: Scope) -> None:
        if scope not in SCOPES[self.user.role]:
            raise Forbidden(f"A {self.user.role} may not do this.")
        if scope == "account" and self.key:
            raise Forbidden("An API key can't manage an account. Sign in with your password.")
        if not self.may(scope):
            raise Forbidden(f"This needs a key with the scope '{scope}'.")


def identify(connection: Connection, token: str, now: datetime) -> Caller | None:
    """The caller behind an API key or a session's token. None if it is unknown or has expired."""
    if token.startswith(KEY_PREFIX):
        key = find_key(connection, token)
        return Caller(get_user(connection, key.owner_id), token, key) if key else None
    user = session_user(connection, token, now)
    return Caller(user, token) if user else None
