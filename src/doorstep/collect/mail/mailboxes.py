"""IMAP folders that are read as sources."""

from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, select

from doorstep.history.listings import source_ids
from doorstep.store import work
from doorstep.store.batches import upsert
from doorstep.store.schema.collect import mailboxes, sources
from doorstep.store.users import operator_id

READ_MAIL = "mailbox"  # the kind of work


@dataclass(frozen=True)
class Mailbox:
    id: int
    source_id: int
    name: str  # its URL, without the password
    password: str = field(repr=False)
    country: str | None
    every_seconds: float
    details: bool
    uid_validity: int | None
    last_uid: int
    primed_at: datetime | None
    owner_id: int | None


def find_mailboxes(connection: Connection, *conditions: ColumnElement[bool]) -> list[Mailbox]:
    query = select(mailboxes, *sources.c["name", "country"]).join_from(mailboxes, sources)
    rows = connection.execute(query.where(*conditions).order_by(mailboxes.c.id)).mappings()
    return [Mailbox(**{one.name: row[one.name] for one in fields(Mailbox)}) for row in rows]


def add_mailbox(
    connection: Connection,
    name: str,
    password: str,
    every: timedelta,
    now: datetime,
    *,
    details: bool = True,
    country: str | None = None,
    owner_id: int | None = None,
) -> Mailbox:
    """Store a mailbox, and schedule its reading.

    Adding one again changes its password, its owner and its options, and keeps its place in the folder.
    """
    source_id = source_ids(connection, [name], "mail", now)[name]
    connection.execute(sources.update().filter_by(id=source_id).values(country=country))
    chosen = {"password": password, "every_seconds": every.total_seconds(), "details": details}
    chosen["owner_id"] = owner_id or operator_id(connection, now)
    insert = upsert(connection, mailboxes).values(source_id=source_id, last_uid=0, **chosen)
    connection.execute(insert.on_conflict_do_update(index_elements=["source_id"], set_=chosen))
    [mailbox] = find_mailboxes(connection, mailboxes.c.source_id == source_id)
    work.enqueue(connection, READ_MAIL, [mailbox.id], now, lane=str(mailbox.id))
    return mailbox


def remove_mailbox(connection: Connection, mailbox: Mailbox) -> None:
    """Delete a mailbox with its password. The listings that it brought stay."""
    work.take_over(connection, READ_MAIL, [mailbox.id])
    connection.execute(mailboxes.delete().filter_by(id=mailbox.id))


def update_mailbox(connection: Connection, mailbox: Mailbox, **values: object) -> None:
    connection.execute(mailboxes.update().filter_by(source_id=mailbox.source_id).values(values))
