"""What each user has said about a home: favourite, hidden, and their notes."""

from sqlalchemy import Boolean, Column, Table, Text

from doorstep.store.schema.columns import metadata, refers_to

# A mark sits on one of the property's listings, which no merge or split loses.
marks = Table(
    "marks",
    metadata,
    refers_to("users", "user_id", ondelete="CASCADE", primary_key=True),
    refers_to("listings", "listing_id", ondelete="CASCADE", primary_key=True, index=True),
    Column("favourite", Boolean, nullable=False, default=False),
    Column("hidden", Boolean, nullable=False, default=False),
    Column("note", Text, nullable=False, default=""),
)
