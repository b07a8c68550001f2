"""Where a user's alerts go. What these functions return holds no secret, apart from `signing_secret`."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, case, select

from doorstep.alerts.outbox import TERMINAL
from doorstep.channels import mail, telegram, webhook
from doorstep.channels.contract import Recipient
from doorstep.channels.mail import is_bare_address
from doorstep.channels.message import clip
from doorstep.channels.registry import needs_trust, read_recipients, trimmed
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.net import Client
from doorstep.store.batches import upsert
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import destinations


@dataclass(frozen=True, slots=True)
class Destination:
    """Where alerts go. The API shows every field, so the URL is not one."""

    id: int
    channel: str
    label: str
    notices: bool
    status: str
    error: str | None


async def complete_url(installation: Installation, client: Client, owner_id: int, url: str) -> str:
    """Call before `add_destination`. It finds a Telegram bot's chat, and checks that e-mail has a server."""
    url, settings = trimmed(url), installation.settings.alerts
    if is_bare_address(url) and not settings.smtp_url:
        raise UsageError(mail.NO_SERVER)
    if not url.lower().startswith("tgram:"):
        return url
    token, chats = telegram.read_url(url)
    if chats:
        return url
    # Telegram forgets who wrote after a day, so a chat that was found once is not looked for again.
    own = destinations.c.owner_id == owner_id
    known = select(destinations.c.url).where(
        own, destinations.c.url.startswith(f"tgram://{token}/", autoescape=True)
    )
    urls: list[str] = await installation.reading(lambda connection: list(connection.scalars(known)))
    if len(urls) == 1:
        return urls[0]
    return f"tgram://{token}/{await telegram.find_chat(client, settings, token)}"


def add_destination(
    connection: Connection,
    owner_id: int,
    url: str,
    now: datetime,
    *,
    trusted: bool = False,
    notices: bool = False,
) -> list[int]:
    """Returns an id for each recipient that the URL names. One that was disabled gets another chance.

    `trusted` is for a URL that the operator typed on the command line: it may name a private address.
    """
    is_admin = connection.scalar(select(users.c.role).filter_by(id=owner_id)) == "admin"
    trusted = trusted and is_admin
    if notices and not is_admin:
        raise UsageError("Only an admin gets notices about runs and sources.")
    if needs_trust(url) and not trusted:
        raise UsageError("Only the operator can add this. Give Telegram, Discord, a webhook or an address.")
    addresses = read_recipients(url)
    for address in addresses if not trusted else ():
        if address.channel == "webhook" and webhook.is_plainly_private(address.url):
            raise UsageError("A webhook must be on the public internet.")
    return [_store(connection, owner_id, one, now, trusted, notices) for one in dict.fromkeys(addresses)]


def add_linked_chat(connection: Connection, owner_id: int, chat_id: int, name: str, now: datetime) -> int:
    """A chat with the operator's bot. Call it only once that chat has shown that it is the owner's."""
    address = Recipient("telegram", f"{telegram.LINKED}{chat_id}", f"Telegram: {clip(name, 40) or chat_id}")
    return _store(connection, owner_id, address, now, trusted=False, notices=False)


def add_terminal(connection: Connection, owner_id: int, search_name: str, now: datetime) -> int:
    """The destination whose deliveries a running `watch` of this search prints."""
    address = Recipient(TERMINAL, _terminal_url(search_name), "the terminal")
    return _store(connection, owner_id, address, now, trusted=False, notices=False)


def key_destination(connection: Connection, key_id: int, now: datetime) -> int:
    """The destination of an API key's webhook. It has no owner, so no user lists it or sends alerts to it."""
    if known := connection.scalar(select(destinations.c.id).filter_by(key_id=key_id)):
        return int(known)
    row = _new_row(Recipient("webhook", "", "an API key's webhook"), now)
    insert = destinations.insert().values(key_id=key_id, secret="", trusted=False, notices=False, **row)
    return int(connection.execute(insert.returning(destinations.c.id)).scalar_one())


def remove_terminal(connection: Connection, owner_id: int, search_name: str) -> None:
    lock_outbox(connection)
    connection.execute(destinations.delete().filter_by(owner_id=owner_id, url=_terminal_url(search_name)))


def list_destinations(connection: Connection, owner_id: int) -> list[Destination]:
    return _load(connection, destinations.c.owner_id == owner_id, destinations.c.channel != TERMINAL)


def owned_destinations(connection: Connection, owner_id: int, ids: Collection[int]) -> list[Destination]:
    """Somebody else's destination gives the same error as one that doesn't exist."""
    found = [one for one in _load(connection, destinations.c.owner_id == owner_id) if one.id in ids]
    if missing := set(ids) - {one.id for one in found}:
        raise UsageError(f"You have no destination {min(missing)}. See `doorstep destinations list`.")
    return found


def remove_destination(connection: Connection, owner_id: int, destination_id: int) -> None:
    """Its deliveries go with it."""
    lock_outbox(connection)
    owned_destinations(connection, owner_id, [destination_id])
    connection.execute(destinations.delete().filter_by(id=destination_id))


def signing_secret(connection: Connection, owner_id: int, destination_id: int) -> str:
    if owned_destinations(connection, owner_id, [destination_id])[0].channel != "webhook":
        raise UsageError("Only a webhook has a signing secret.")
    secret: str = connection.execute(select(destinations.c.secret).filter_by(id=destination_id)).scalar_one()
    return secret


def _store(
    connection: Connection, owner_id: int, address: Recipient, now: datetime, trusted: bool, notices: bool
) -> int:
    insert = upsert(connection, destinations).values(
        owner_id=owner_id,
        secret=webhook.new_secret(),
        trusted=trusted,
        notices=notices,
        **_new_row(address, now),
    )
    again = {
        "trusted": destinations.c.trusted | insert.excluded.trusted,
        "notices": destinations.c.notices | insert.excluded.notices,
        "status": case((destinations.c.status == "disabled", "active"), else_=destinations.c.status),
    }
    saving = insert.on_conflict_do_update(index_elements=["owner_id", "url"], set_=again)
    destination_id: int = connection.execute(saving.returning(destinations.c.id)).scalar_one()
    return destination_id


def _new_row(address: Recipient, now: datetime) -> dict[str, object]:
    fresh = {"memory": {}, "status": "active", "failures": 0, "rests_until": now, "created_at": now}
    return address._asdict() | fresh


def _terminal_url(search_name: str) -> str:
    return f"terminal:{search_name.strip()}"


def _load(connection: Connection, *conditions: ColumnElement[bool]) -> list[Destination]:
    columns = (destinations.c[field.name] for field in fields(Destination))
    query = select(*columns).where(*conditions).order_by(destinations.c.id)
    return [Destination(*row) for row in connection.execute(query)]
