"""Listings get aliases, sources the noise in their URLs, and feeds their last first page."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("sources", sa.Column("url_noise", sa.JSON))
    op.add_column("feeds", sa.Column("front", sa.JSON))
    op.create_table(
        "listing_aliases",
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("listing_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("source", "alias", name="pk_listing_aliases"),
        sa.ForeignKeyConstraint(
            ["listing_id"], ["listings.id"], name="fk_listing_aliases_listing_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_listing_aliases_listing_id", "listing_aliases", ["listing_id"])
