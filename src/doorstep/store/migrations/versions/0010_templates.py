"""What is learned of each source's pages, what its user has corrected, and which adverts have no page."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("listings", sa.Column("has_page", sa.Boolean, nullable=False, server_default=sa.true()))
    op.create_table(
        "templates",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("reader", sa.Text, nullable=False),
        sa.Column("learned", sa.JSON, nullable=False),
        sa.Column("learned_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "template_corrections",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("correction", sa.JSON, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
