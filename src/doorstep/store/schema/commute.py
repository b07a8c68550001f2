"""The places that users travel to, and the time to each from everywhere around it."""

from sqlalchemy import BigInteger, Column, Double, Integer, SmallInteger, Table, Text, Time, UniqueConstraint

from doorstep.store.schema.columns import Moment, metadata, primary_id, refers_to

# A place that is moved gets a new row, so a router's late answer can't land on it.
commutes = Table(
    "commutes",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE", nullable=False),
    Column("name", Text, nullable=False),
    Column("latitude", Double, nullable=False),
    Column("longitude", Double, nullable=False),
    Column("mode", Text, nullable=False),
    Column("arrive_by", Time),  # on the owner's clock; only for public transport
    Column("cells_per_degree", Integer),  # of its grid
    Column("routed_at", Moment),
    Column("error", Text),  # of the last try, in words for its owner
    UniqueConstraint("owner_id", "name"),
)

# The world's cells are numbered row by row. A band holds from its cell up to that of the next run.
commute_runs = Table(
    "commute_runs",
    metadata,
    refers_to("commutes", "commute_id", ondelete="CASCADE", primary_key=True),
    Column("cell", BigInteger, primary_key=True),
    Column("band", SmallInteger, nullable=False),
    sqlite_with_rowid=False,
)
