"""What processes share out between them: the queue of work, and each host's budget of requests.

A work row is pending, claimed while its lease runs, or dead; done work is deleted.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from doorstep.store.schema.columns import Deadline, Expiry, Id, Json, Key, metadata

work = Table(
    "work",
    metadata,
    Column("kind", Key, primary_key=True),
    Column("subject", Id, primary_key=True, autoincrement=False),  # the id of what the work is about
    Column("lane", Key, nullable=False),  # lanes of one kind run side by side
    Column("due_at", Deadline, nullable=False),  # while claimed, the end of the lease
    Column("token", Text),
    Column("again", Boolean, nullable=False),  # asked for anew since it was claimed
    Column("attempts", Integer, nullable=False),
    Column("dead", Boolean, nullable=False),
    Column("error", Text),
    Column("priority", Integer, nullable=False, server_default="1"),  # in a lane, the lowest goes first
    Column("run_id", Id),  # the run with a journal that asked for it, if nothing else did
    Column(
        "receipt", Json
    ),  # of what it has fetched but not yet committed, so that a crash repeats no request
    Index(None, "dead", "kind", "lane", "priority", "due_at", "subject"),
)

# One row: see `store.identity`.
identity = Table(
    "identity", metadata, Column("name", Text, primary_key=True), Column("since", BigInteger, nullable=False)
)

# Each step back of the clock that the schedule was adjusted for, by the last run before it.
clock_steps = Table("clock_steps", metadata, Column("run_id", Id, primary_key=True, autoincrement=False))

# Pacing is in real seconds since 1970 on the database's clock, whatever the installation's clock says.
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
    Column("paused_until", Expiry),  # a long one, during which they fail at once
)
