"""API keys. One is shown once, and can do no more than its owner's role allows at the time."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, select

from doorstep.accounts.hashes import digest
from doorstep.accounts.users import SCOPES, KeyScope, User
from doorstep.channels import webhook
from doorstep.history.listings import source_ids
from doorstep.model import UsageError
from doorstep.model.errors import Conflict, Forbidden, NotFound
from doorstep.store.database import lock_catalog
from doorstep.store.schema.accounts import api_keys
from doorstep.store.schema.collect import sources

KEY_PREFIX = "dsk_"
MOST_KEYS = 100
LONGEST_NAME = 100
_SOURCE = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")


@dataclass(frozen=True, slots=True)
class ApiKey:
    id: int
    owner_id: int
    name: str
    hint: str
    scopes: list[KeyScope]
    source: str | None
    created_at: datetime


class NewKey(NamedTuple):
    key: ApiKey
    secret: str
    webhook_secret: str | None


def create_key(
    connection: Connection,
    owner: User,
    name: str,
    scopes: Collection[KeyScope],
    now: datetime,
    *,
    source: str | None = None,
    webhook_url: str | None = None,
    allow_private: Collection[str] = (),
) -> NewKey:
    """Check and store a new API key, and return it with its secrets, which are shown only now.

    A key that submits listings names their `source`, and may name a webhook to hear how each ends.
    """
    name = name.strip()
    _check(owner, name, scopes, source, webhook_url)
    if len(list_keys(connection, owner.id)) >= MOST_KEYS:
        raise Conflict(f"You have {MOST_KEYS} keys. Revoke one first.")
    if source:
        _claim_source(connection, source, now)
    secret = KEY_PREFIX + secrets.token_urlsafe(32)
    webhook_secret = webhook.new_secret() if webhook_url else None
    connection.execute(
        api_keys.insert().values(
            owner_id=owner.id,
            name=name,
            hash=digest(secret),
            hint=secret[: len(KEY_PREFIX) + 4],
            scopes=sorted(set(scopes)),
            source=source or None,
            webhook_url=_read_webhook(webhook_url, allow_private) if webhook_url else None,
            webhook_secret=webhook_secret,
            created_at=now,
        )
    )
    return NewKey(_load(connection, api_keys.c.hash == digest(secret))[0], secret, webhook_secret)


def find_key(connection: Connection, secret: str) -> ApiKey | None:
    return next(iter(_load(connection, api_keys.c.hash == digest(secret))), None)


def list_keys(connection: Connection, owner_id: int) -> list[ApiKey]:
    return _load(connection, api_keys.c.owner_id == owner_id)


def revoke_key(connection: Connection, owner_id: int, key_id: int) -> None:
    lock_catalog(connection)  # as the gate does, which writes this key's submissions and webhooks
    if not connection.execute(api_keys.delete().filter_by(id=key_id, owner_id=owner_id)).rowcount:
        raise NotFound(f"You have no key {key_id}.")


def _check(
    owner: User, name: str, scopes: Collection[KeyScope], source: str | None, webhook_url: str | None
) -> None:
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A key's name is one line of at most {LONGEST_NAME} characters.")
    if not scopes or not set(scopes) <= set(get_args(KeyScope)):
        raise UsageError(f"A key's scopes are one or more of {', '.join(get_args(KeyScope))}.")
    if beyond := set(scopes) - SCOPES[owner.role]:
        raise Forbidden(f"A {owner.role}'s key can't have the scope '{min(beyond)}'. Leave that scope out.")
    if "submit" in scopes and not _SOURCE.fullmatch(source or ""):
        raise UsageError("A key that submits needs a source's name, in lower case, such as our-marketplace.")
    if "submit" not in scopes and (source or webhook_url):
        raise UsageError("Only a key with the scope 'submit' takes a source or a webhook.")


def _claim_source(connection: Connection, name: str, now: datetime) -> None:
    source_id = source_ids(connection, [name], "api", now)[name]
    if connection.scalar(select(sources.c.kind).filter_by(id=source_id)) != "api":
        raise Conflict(
            f"'{name}' is a portal or a file, whose listings no key may change. "
            "Choose another name for the source."
        )


def _read_webhook(url: str, allow_private: Collection[str]) -> str:
    [address] = webhook.parse_url(url.strip())
    if webhook.is_plainly_private(address.url) and not webhook.is_allowed_private(address.url, allow_private):
        raise UsageError("A webhook must be on the public internet, or in the setting network.allow_private.")
    return address.url


def _load(connection: Connection, condition: ColumnElement[bool]) -> list[ApiKey]:
    query = select(*(api_keys.c[field.name] for field in fields(ApiKey))).where(condition)
    return [ApiKey(*row) for row in connection.execute(query.order_by(api_keys.c.id))]
