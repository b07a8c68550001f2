"""The queue. A row is pending, claimed while its lease runs, or dead; done work is deleted."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from doorstep.store.schema.columns import Id, Key, Moment, metadata

work = Table(
    "work",
    metadata,
    Column("kind", Key, primary_key=True),
    Column("subject", Id, primary_key=True, autoincrement=False),  # the id of what the work is about
    Column("lane", Key, nullable=False),  # lanes of one kind run side by side
    Column("due_at", Moment, nullable=False),  # while claimed, the end of the lease
    Column("token", Text),
    Column("again", Boolean, nullable=False),  # asked for anew since it was claimed
    Column("attempts", Integer, nullable=False),
    Column("dead", Boolean, nullable=False),
    Column("error", Text),
    Index(None, "dead", "kind", "lane", "due_at", "subject"),
)
