"""The request that brings the homes of each page that a script fills."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "data_requests",
        sa.Column("page_url", sa.Text, primary_key=True),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("final_url", sa.Text, nullable=False),
        sa.Column("whole_up_to", sa.Integer),
        sa.Column("learned_at", sa.BigInteger, nullable=False),
    )
