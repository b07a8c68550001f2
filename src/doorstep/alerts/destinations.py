"""Where a user's alerts go. What these functions return holds no secret, apart from `signing_secret`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, case, func, select

from doorstep.alerts.bots import find_chat
from doorstep.alerts.notices import clear_trouble
from doorstep.alerts.outbox import TERMINAL, reopen
from doorstep.channels import mail, telegram, webhook
from doorstep.channels.contract import Recipient
from doorstep.channels.mail import is_bare_address
from doorstep.channels.message import clip
from doorstep.channels.registry import needs_trust, read_recipients, trimmed
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.model.errors import Conflict
from doorstep.net import Client
from doorstep.store.batches import upsert
from doorstep.store.database import lock_outbox
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import destinations

LONGEST_NAME = 80

SHOWN_LABEL = func.coalesce(destinations.c.name, destinations.c.label)
IS_FAILING = destinations.c.status.in_(("active", "disabled")) & destinations.c.error.is_not(None)
_SHOWN_STATUS = case(
    ((destinations.c.status == "active") & IS_FAILING, "failing"), else_=destinations.c.status
)


@dataclass(frozen=True, slots=True)
class Destination:
    """Where alerts go. The API shows every field, so the URL is not one."""

    id: int
    channel: str
    label: str  # its name, if it has one
    name: str | None
    notices: bool
    status: Literal["active", "failing", "paused", "disabled", "suspended", "unsubscribed"]
    error: str | None

    @property
    def is_on(self) -> bool:
        return self.status in ("active", "failing")

    @property
    def is_failing(self) -> bool:
        return self.status in ("failing", "disabled")


async def complete_url(installation: Installation, client: Client, owner_id: int, url: str) -> str:
    """Return the URL to give `add_destination`, with a Telegram bot's chat filled in.

    Raises `UsageError` for an e-mail address if there is no mail server.
    """
    url, settings = trimmed(url), installation.settings.alerts
    if is_bare_address(url) and not settings.smtp_url:
        raise UsageError(mail.NO_SERVER, mail.SET_A_SERVER)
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
    return f"tgram://{token}/{await find_chat(installation, client, token)}"


def add_destination(
    connection: Connection,
    owner_id: int,
    url: str,
    now: datetime,
    *,
    trusted: bool = False,
    notices: bool = False,
) -> list[int]:
    """Store a destination.

    Returns an id for each recipient that the URL names. One that was disabled gets another chance. `trusted`
    is for a URL that the operator typed on the command line: it may name a private address.
    """
    trusted = _permitted(connection, owner_id, trusted=trusted, notices=notices)
    return [_store(connection, owner_id, one, now, trusted, notices) for one in _recipients(url, trusted)]


def add_linked_chat(connection: Connection, owner_id: int, chat_id: int, name: str, now: datetime) -> int:
    """Store a chat with the operator's bot as a destination, and return its id.

    Call it only once that chat has shown that it is the owner's.
    """
    address = Recipient("telegram", f"{telegram.LINKED}{chat_id}", f"Telegram: {clip(name, 40) or chat_id}")
    return _store(connection, owner_id, address, now, trusted=False, notices=False)


def add_terminal(connection: Connection, owner_id: int, search_name: str, now: datetime) -> int:
    """Store the destination that a running `watch` of this search prints, and return its id."""
    address = Recipient(TERMINAL, _terminal_url(search_name), "the terminal")
    return _store(connection, owner_id, address, now, trusted=False, notices=False)


def terminal_ids(connection: Connection, owner_id: int) -> set[int]:
    return set(connection.scalars(select(destinations.c.id).filter_by(owner_id=owner_id, channel=TERMINAL)))


def key_destination(connection: Connection, key_id: int, now: datetime) -> int:
    """The id of the destination for an API key's webhook, which is added if need be.

    It has no owner, so no user lists it or sends alerts to it.
    """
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
    """Load the owner's destinations with these ids, or raise `UsageError`.

    Somebody else's destination gives the same error as one that doesn't exist.
    """
    storable = [n for n in ids if 0 < n < 2**63]
    found = _load(connection, destinations.c.owner_id == owner_id, destinations.c.id.in_(storable))
    if missing := set(ids) - {one.id for one in found}:
        raise UsageError(f"You have no destination {min(missing)}.")
    return found


def failing_destinations(connection: Connection, owner_id: int | None = None) -> list[Destination]:
    """The failing destinations of one owner, or else of everybody."""
    owner = destinations.c.owner_id
    return _load(connection, IS_FAILING, owner == owner_id if owner_id else owner.is_not(None))


def change_destination(
    connection: Connection,
    owner_id: int,
    destination_id: int,
    now: datetime,
    *,
    name: str | None = None,
    url: str | None = None,
    notices: bool | None = None,
    trusted: bool = False,
) -> Destination:
    """Change a destination's name, URL or notices.

    What is None stays as it is, and an empty name is none. Its searches and what waits for it stay too.
    """
    lock_outbox(connection)
    [earlier] = owned_destinations(connection, owner_id, [destination_id])
    trusted = _permitted(connection, owner_id, trusted=trusted, notices=bool(notices))
    if name is not None:
        _set(connection, destination_id, name=_checked_name(connection, owner_id, destination_id, name))
    if notices is not None:
        _set(connection, destination_id, notices=notices)
    if url is not None:
        _move(connection, owner_id, earlier, _recipients(url, trusted), trusted, now)
    return owned_destinations(connection, owner_id, [destination_id])[0]


def name_destinations(
    connection: Connection, owner_id: int, ids: Sequence[int], name: str | None, now: datetime
) -> None:
    """Name the destinations that one URL has just added, with numbers if there are several."""
    for place, destination_id in enumerate(ids if name and name.strip() else (), 1):
        numbered = f"{name} {place}" if len(ids) > 1 else name
        change_destination(connection, owner_id, destination_id, now, name=numbered)


def pause_destination(connection: Connection, owner_id: int, destination_id: int) -> None:
    """Pause a destination, so that its alerts wait until it is resumed."""
    lock_outbox(connection)
    _require_subscribed(*owned_destinations(connection, owner_id, [destination_id]))
    _set(connection, destination_id, status="paused")


def resume_destination(connection: Connection, owner_id: int, destination_id: int, now: datetime) -> None:
    """Resume a destination, and send what has waited if it is still true."""
    lock_outbox(connection)
    _require_subscribed(*owned_destinations(connection, owner_id, [destination_id]))
    _set(connection, destination_id, status="active")
    reopen(connection, [destination_id], now)


def trouble_topic(destination_id: int) -> str:
    return f"destination {destination_id}"


def remove_destination(connection: Connection, owner_id: int, destination_id: int, now: datetime) -> None:
    """Delete a destination and its deliveries."""
    lock_outbox(connection)
    owned_destinations(connection, owner_id, [destination_id])
    clear_trouble(connection, trouble_topic(destination_id), None, now)
    connection.execute(destinations.delete().filter_by(id=destination_id))


def signing_secret(connection: Connection, owner_id: int, destination_id: int) -> str:
    if owned_destinations(connection, owner_id, [destination_id])[0].channel != "webhook":
        raise UsageError("Only a webhook has a signing secret.")
    secret: str = connection.execute(select(destinations.c.secret).filter_by(id=destination_id)).scalar_one()
    return secret


def _permitted(connection: Connection, owner_id: int, *, trusted: bool, notices: bool) -> bool:
    """Refuse notices to all but admins, and return whether the URL is trusted, as only an admin's can be."""
    is_admin = connection.scalar(select(users.c.role).filter_by(id=owner_id)) == "admin"
    if notices and not is_admin:
        raise UsageError("Only an admin gets notices about runs and sources.")
    return trusted and is_admin


def _recipients(url: str, trusted: bool) -> list[Recipient]:
    if needs_trust(url) and not trusted:
        raise UsageError("Only the operator can add this. Give Telegram, Discord, a webhook or an address.")
    addresses = read_recipients(url)
    for address in addresses if not trusted else ():
        if address.channel == "webhook" and webhook.is_plainly_private(address.url):
            raise UsageError("A webhook must be on the public internet.")
    return list(dict.fromkeys(addresses))


def _require_subscribed(destination: Destination) -> None:
    if destination.status == "suspended":
        raise UsageError("Only an admin may use that destination. Ask an admin, or add another.")
    if destination.status == "unsubscribed" or destination.channel == TERMINAL:
        raise UsageError("That destination takes no messages. Choose another.")


def _checked_name(connection: Connection, owner_id: int, destination_id: int, name: str) -> str | None:
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME or not name.replace("\u200d", "").isprintable():  # emoji are joined with that
        raise UsageError(f"A destination's name is plain text of at most {LONGEST_NAME} characters.")
    if _another_has(connection, owner_id, destination_id, SHOWN_LABEL.in_([name])):
        raise Conflict(f"You already have a destination called '{name}'. Choose another name.")
    return name or None


def _move(
    connection: Connection,
    owner_id: int,
    earlier: Destination,
    addresses: Sequence[Recipient],
    trusted: bool,
    now: datetime,
) -> None:
    _require_subscribed(earlier)
    if len(addresses) != 1:
        raise UsageError("A destination has one recipient. Add the others as destinations of their own.")
    [address] = addresses
    if _another_has(connection, owner_id, earlier.id, destinations.c.url == address.url):
        raise Conflict("Another of your destinations has that address. Use that one, or remove it first.")
    if connection.scalar(select(destinations.c.url).filter_by(id=earlier.id)) != address.url:
        _set(connection, earlier.id, **address._asdict(), trusted=trusted, memory={}, error=None)
        if (
            address.channel != "webhook" or earlier.channel != "webhook"
        ):  # or old e-mails could unsubscribe it
            _set(connection, earlier.id, secret=webhook.new_secret())
        _tell_apart(connection, owner_id, earlier.id, address.label)
        clear_trouble(connection, trouble_topic(earlier.id), None, now)
    reopen(connection, [earlier.id], now)


def _tell_apart(connection: Connection, owner_id: int, destination_id: int, label: str) -> None:
    """Add the destination's number to its label if another has the same.

    Two webhooks may differ only in their paths, which are secret.
    """
    if _another_has(connection, owner_id, destination_id, SHOWN_LABEL.in_([label])):
        _set(connection, destination_id, label=f"{label} #{destination_id}")


def _another_has(
    connection: Connection, owner_id: int, destination_id: int, same: ColumnElement[bool]
) -> bool:
    others = select(destinations.c.id).filter_by(owner_id=owner_id).where(destinations.c.id != destination_id)
    return connection.scalar(others.where(same, destinations.c.channel != TERMINAL).limit(1)) is not None


def _set(connection: Connection, destination_id: int, **values: object) -> None:
    connection.execute(destinations.update().filter_by(id=destination_id).values(values))


def _store(
    connection: Connection, owner_id: int, address: Recipient, now: datetime, trusted: bool, notices: bool
) -> int:
    lock_outbox(connection)
    insert = upsert(connection, destinations).values(
        owner_id=owner_id,
        secret=webhook.new_secret(),
        trusted=trusted,
        notices=notices,
        **_new_row(address, now),
    )
    again = {
        "status": case((destinations.c.status == "suspended", "active"), else_=destinations.c.status),
        "trusted": destinations.c.trusted | insert.excluded.trusted,
        "notices": destinations.c.notices | insert.excluded.notices,
    }
    saving = insert.on_conflict_do_update(index_elements=["owner_id", "url"], set_=again)
    row = connection.execute(saving.returning(*destinations.c["id", "label", "error"])).one()
    if row.label == address.label and address.channel != TERMINAL:
        _tell_apart(connection, owner_id, row.id, address.label)
    if row.error:
        reopen(connection, [row.id], now)
    return int(row.id)


def _new_row(address: Recipient, now: datetime) -> dict[str, object]:
    fresh = {"memory": {}, "status": "active", "failures": 0, "rests_until": now, "created_at": now}
    return address._asdict() | fresh


def _terminal_url(search_name: str) -> str:
    return f"terminal:{search_name.strip()}"


def _load(connection: Connection, *conditions: ColumnElement[bool]) -> list[Destination]:
    own = destinations.c
    query = (
        select(own.id, own.channel, SHOWN_LABEL, own.name, own.notices, _SHOWN_STATUS, own.error)
        .where(*conditions)
        .order_by(destinations.c.id)
    )
    return [Destination(*row) for row in connection.execute(query)]
