"""One request budget per host, shared by every process. They take turns: see `net.turns`."""

from sqlalchemy import Column, Double, Table, Text

from doorstep.store.schema.columns import Moment, metadata

# Pacing is in real seconds since 1970 on the database's clock, whatever the home's clock says.
hosts = Table(
    "hosts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text),  # the client whose turn it is
    Column("held_until", Double, nullable=False, default=0),
    Column("waiter", Text),  # the client whose turn is next
    Column("waits_until", Double, nullable=False, default=0),
    Column("last_request_at", Double, nullable=False, default=0),
    Column("rests_until", Double, nullable=False, default=0),  # a short backoff, which requests wait out
    Column("paused_until", Moment),  # a long one, during which they fail at once
)
