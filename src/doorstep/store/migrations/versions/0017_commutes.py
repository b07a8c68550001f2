"""The places that users travel to, and the times to them."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "commutes",
        sa.Column("id", ID, primary_key=True),
        sa.Column("owner_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("latitude", sa.Double, nullable=False),
        sa.Column("longitude", sa.Double, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("arrive_by", sa.Time),
        sa.Column("cells_per_degree", sa.Integer),
        sa.Column("routed_at", sa.BigInteger),
        sa.Column("error", sa.Text),
        sa.UniqueConstraint("owner_id", "name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "commute_runs",
        sa.Column("commute_id", ID, sa.ForeignKey("commutes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("cell", sa.BigInteger, primary_key=True),
        sa.Column("band", sa.SmallInteger, nullable=False),
        sqlite_with_rowid=False,
    )
