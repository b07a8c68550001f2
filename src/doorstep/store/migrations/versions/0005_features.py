"""Listings and properties get features, a stated total and an end date, which are read afterwards."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

WORK = """
    INSERT INTO work (kind, subject, lane, due_at, again, attempts, dead)
    SELECT 'features', id, '', 0, false, 0, false FROM listings
"""


def upgrade() -> None:
    for table in ("listings", "properties"):
        op.add_column(table, sa.Column("features", sa.BigInteger(), nullable=False, server_default="0"))
        op.add_column(table, sa.Column("total_cost", sa.BigInteger()))
        op.add_column(table, sa.Column("available_until", sa.Date()))
    op.add_column("listings", sa.Column("feature_words", sa.JSON(), nullable=False, server_default="{}"))
    op.execute(WORK)
