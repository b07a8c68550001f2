"""Imports and reparses keep a journal, by which they are undone. A reject knows its spreadsheet's row."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "journals",
        sa.Column("run_id", ID, sa.ForeignKey("runs.id"), primary_key=True, autoincrement=False),
        sa.Column("last_ids", sa.JSON(), nullable=False),
    )
    op.create_table(
        "journal_entries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("changes", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_journal_entries_run_id_table_name", "journal_entries", ["run_id", "table_name"])
    op.create_index("ix_documents_listing_id", "documents", ["listing_id"])
    op.add_column("work", sa.Column("run_id", ID))
    op.add_column("rejects", sa.Column("sheet_row", sa.Integer()))
