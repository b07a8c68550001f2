"""Messages from the contact form. They are kept until an admin deletes them."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from doorstep.accounts.hashes import digest
from doorstep.accounts.users import read_email
from doorstep.model import UsageError
from doorstep.store.database import lock
from doorstep.store.schema.hosted import enquiries

LONGEST_TEXT = 4000
MOST_AN_HOUR = 3  # from one network address
MOST_A_DAY = 200  # from everybody


class TooManyEnquiries(UsageError):
    pass


class Enquiry(NamedTuple):
    id: int
    email: str
    text: str
    created_at: datetime


def add_enquiry(connection: Connection, email: str, text: str, address: str, now: datetime) -> Enquiry:
    """Check and store a message, within the rate limits. `address` is the sender's network address."""
    email, text = read_email(email), text.replace("\r\n", "\n").strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise UsageError(f"Write a message of at most {LONGEST_TEXT:,} characters.")
    lock(connection, "enquiries")
    if _count_since(connection, now - timedelta(hours=1), sender=digest(address)) >= MOST_AN_HOUR:
        raise TooManyEnquiries("We have your earlier messages. You can write again in an hour.")
    if _count_since(connection, now - timedelta(days=1)) >= MOST_A_DAY:
        raise TooManyEnquiries("We have had too many messages today. Please write again tomorrow.")
    adding = enquiries.insert().values(email=email, text=text, sender=digest(address), created_at=now)
    return Enquiry(*connection.execute(adding.returning(*enquiries.c[Enquiry._fields])).one())


def newest_enquiries(connection: Connection, limit: int) -> list[Enquiry]:
    query = select(*enquiries.c[Enquiry._fields]).order_by(enquiries.c.id.desc()).limit(limit)
    return [Enquiry(*row) for row in connection.execute(query)]


def delete_enquiry(connection: Connection, enquiry_id: int) -> None:
    connection.execute(enquiries.delete().filter_by(id=enquiry_id))


def _count_since(connection: Connection, since: datetime, **which: str) -> int:
    recent = select(func.count()).select_from(enquiries).filter_by(**which)
    return connection.scalar(recent.where(enquiries.c.created_at > since)) or 0
