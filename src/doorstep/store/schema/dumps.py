"""Imported files, and what each said of each listing, so that a history can be told again in date order."""

from sqlalchemy import Boolean, Column, Index, Integer, LargeBinary, Table, Text, text

from doorstep.store.schema.columns import Id, Json, Moment, metadata, primary_id, refers_to

dumps = Table(
    "dumps",
    metadata,
    primary_id(),
    refers_to("sources", "source_id", nullable=False, index=True),
    Column("hash", Text, nullable=False),  # of the file
    Column("reading", Json, nullable=False),  # the options that it was read with
    Column("at", Moment, nullable=False),
    Column("silent", Boolean, nullable=False),
    Column("complete", Boolean, nullable=False),  # set once all its rows are in: what it lacks had gone
    Column("finished", Boolean, nullable=False),
)

sightings = Table(
    "sightings",
    metadata,
    refers_to("sources", "source_id", primary_key=True),
    Column("key", Text, primary_key=True),  # an external id, or the content key that look-alikes share
    Column("at", Moment, primary_key=True),
    Column("dump_id", Id, primary_key=True, autoincrement=False),  # 0 for what was learned in another way
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),  # live, gone or rejected; from elsewhere, live, removed or stale
    Column("digest", Text, nullable=False),  # of its description; for a rejected row, the reject's key
    Index(
        "ix_sightings_rejected",
        "source_id",
        "digest",
        sqlite_where=text("kind = 'rejected'"),
        postgresql_where=text("kind = 'rejected'"),
    ),
    sqlite_with_rowid=False,
)

# A row that is the same in fifty dumps is described once.
descriptions = Table(
    "descriptions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
