"""A user's favourites, hidden homes and notes."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Select, select

from doorstep.history.properties import surviving_id
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.store.batches import upsert
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.search import marks

LONGEST_NOTE = 10_000


class Mark(NamedTuple):
    favourite: bool = False
    hidden: bool = False
    note: str = ""


def marks_of(connection: Connection, user_id: int, property_ids: Collection[int]) -> dict[int, Mark]:
    """One for each id. A merged home has the marks and the notes of all its parts."""
    found = dict.fromkeys(property_ids, Mark())
    query = select(marks, listings.c.property_id).join_from(marks, listings).order_by(listings.c.id)
    query = query.where(marks.c.user_id == user_id, listings.c.property_id.in_(property_ids))
    for row in connection.execute(query):
        mark = found[row.property_id]
        note = "\n\n".join(filter(None, (mark.note, row.note)))
        found[row.property_id] = Mark(mark.favourite or row.favourite, mark.hidden or row.hidden, note)
    return found


def marked(user_id: int, how: Literal["favourite", "hidden"]) -> Select[int]:
    """The properties' ids, for use in another query."""
    marked_listings = listings.alias("marked_listing")
    return (
        select(marked_listings.c.property_id)
        .join_from(marks, marked_listings)
        .where(marks.c.user_id == user_id, marks.c[how], marked_listings.c.property_id.is_not(None))
    )


def set_mark(
    connection: Connection,
    user_id: int,
    property_id: int,
    *,
    favourite: bool | None = None,
    hidden: bool | None = None,
    note: str | None = None,
) -> Mark:
    """What is None stays as it is."""
    survivor = surviving_id(connection, property_id)
    if survivor is None:
        raise NotFound(f"There is no property {property_id}.")
    note = note and note.replace("\r\n", "\n").strip()
    if note and len(note) > LONGEST_NOTE:
        raise UsageError(f"A note takes at most {LONGEST_NOTE:,} characters.")
    given = {"favourite": favourite, "hidden": hidden, "note": note}
    if changes := {name: value for name, value in given.items() if value is not None}:
        own_listings = select(listings.c.id).filter_by(property_id=survivor)
        own = marks.update().where(marks.c.user_id == user_id, marks.c.listing_id.in_(own_listings))
        connection.execute(own.values({name: Mark._field_defaults[name] for name in changes}))
        lead = connection.scalar(select(properties.c.lead_listing_id).filter_by(id=survivor))
        insert = upsert(connection, marks).values(user_id=user_id, listing_id=lead, **changes)
        connection.execute(
            insert.on_conflict_do_update(index_elements=["user_id", "listing_id"], set_=changes)
        )
    return marks_of(connection, user_id, [survivor])[survivor]
