"""What each file of records states, so that it can be undone or succeeded. A sale closes a record."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("record_files", sa.Column("report", sa.JSON))
    op.add_column("record_files", sa.Column("complete", sa.Boolean))
    op.add_column("record_files", sa.Column("undone_at", sa.BigInteger))
    op.add_column("parcels", sa.Column("retired", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("signals", sa.Column("dropped", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "file_contents",
        sa.Column("file_id", ID, sa.ForeignKey("record_files.id"), primary_key=True),
        sa.Column("table_name", sa.Text, primary_key=True),
        sa.Column("stated", sa.LargeBinary, nullable=False),
        sa.Column("ended", sa.LargeBinary, nullable=False),
    )
    op.execute(
        "UPDATE signals SET closes = true, closed_as = status WHERE status = 'sold' OR status LIKE 'sold %'"
    )
