"""A user's favourites, hidden homes and notes, and the status of their applications."""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, Select, select

from doorstep.history.properties import surviving_id
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.search.edits import lock_texts, refuse_overwriting, tidy
from doorstep.store.batches import Values, upsert
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.search import marks

LONGEST_NOTE = 10_000

Status = Literal["interested", "applied", "viewing", "offered", "rejected"]
STATUSES: tuple[Status, ...] = get_args(Status)


class Mark(NamedTuple):
    favourite: bool = False
    hidden: bool = False
    note: str = ""
    application: Status | None = None
    viewing_at: datetime | None = None
    first_price: Decimal | None = None

    @property
    def has_applied(self) -> bool:
        return progress(self.application) >= progress("applied")


def progress(status: Status | None) -> int:
    return STATUSES.index(status) + 1 if status else 0


def marks_of(connection: Connection, user_id: int, property_ids: Collection[int]) -> dict[int, Mark]:
    """The user's mark on each of these properties.

    A merged home has the marks and notes of all its parts, and their furthest status.
    """
    found = dict.fromkeys(property_ids, Mark())
    query = select(marks, listings.c.property_id).join_from(marks, listings).order_by(listings.c.id)
    query = query.where(marks.c.user_id == user_id, listings.c.property_id.in_(property_ids))
    for row in connection.execute(query):
        mark = found[row.property_id]
        note = "\n\n".join(filter(None, (mark.note, row.note)))
        ahead = row if progress(row.application) > progress(mark.application) else mark
        application = (ahead.application, ahead.viewing_at, ahead.first_price)
        found[row.property_id] = Mark(
            mark.favourite or row.favourite, mark.hidden or row.hidden, note, *application
        )
    return found


def marked(
    user_id: int | ColumnElement[int], how: Literal["favourite", "hidden", "application"]
) -> Select[int]:
    """A subquery for the ids of the properties that a user has marked in this way."""
    marked_listings = listings.alias("marked_listing")
    is_marked = marks.c.application.is_not(None) if how == "application" else marks.c[how]
    return (
        select(marked_listings.c.property_id)
        .join_from(marks, marked_listings)
        .where(marks.c.user_id == user_id, is_marked, marked_listings.c.property_id.is_not(None))
    )


def set_mark(
    connection: Connection,
    user_id: int,
    property_id: int,
    *,
    favourite: bool | None = None,
    hidden: bool | None = None,
    note: str | None = None,
    note_was: str | None = None,
) -> Mark:
    """Change the user's favourite, hidden flag or note on a home.

    What is None stays as it is. With `note_was`, a note that has changed since is not overwritten.
    """
    survivor = surviving_id(connection, property_id)
    if survivor is None:
        raise NotFound(f"There is no home {property_id}.")
    note = note and tidy(note)
    if note and len(note) > LONGEST_NOTE:
        raise UsageError(f"A note takes at most {LONGEST_NOTE:,} characters.")
    if note is not None and note_was is not None:
        lock_texts(connection, user_id)
        refuse_overwriting(marks_of(connection, user_id, [survivor])[survivor].note, note_was, note)
    given = {"favourite": favourite, "hidden": hidden, "note": note}
    changes = {name: value for name, value in given.items() if value is not None}
    return write_mark(connection, user_id, survivor, changes)


def write_mark(connection: Connection, user_id: int, property_id: int, changes: Values) -> Mark:
    """Store these fields of a mark, in place of what any of the home's adverts had for them."""
    if changes:
        own_listings = select(listings.c.id).filter_by(property_id=property_id)
        own = marks.update().where(marks.c.user_id == user_id, marks.c.listing_id.in_(own_listings))
        connection.execute(own.values({name: Mark._field_defaults[name] for name in changes}))
        lead = connection.scalar(select(properties.c.lead_listing_id).filter_by(id=property_id))
        insert = upsert(connection, marks).values(user_id=user_id, listing_id=lead, **changes)
        connection.execute(
            insert.on_conflict_do_update(index_elements=["user_id", "listing_id"], set_=changes)
        )
    return marks_of(connection, user_id, [property_id])[property_id]
