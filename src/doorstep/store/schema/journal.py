"""What an import or a reparse has changed, for as long as it can be undone."""

from sqlalchemy import Column, Index, LargeBinary, Table, Text

from doorstep.store.schema.columns import Json, metadata, primary_id, refers_to

journals = Table(
    "journals",
    metadata,
    refers_to("runs", "run_id", primary_key=True, autoincrement=False),
    Column("last_ids", Json, nullable=False),  # by table, as the run began: a row with a higher id is later
)

# One transaction's changes to one table.
journal_entries = Table(
    "journal_entries",
    metadata,
    primary_id(),
    refers_to("runs", "run_id", nullable=False),
    Column("table_name", Text, nullable=False),
    Column("changes", LargeBinary, nullable=False),
    Index(None, "run_id", "table_name"),
)
