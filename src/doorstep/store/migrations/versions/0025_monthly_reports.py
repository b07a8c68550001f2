"""A place's report can go to a destination each month, as a delivery's attachment."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("deliveries", sa.Column("attachment", sa.JSON()))
    op.create_table(
        "monthly_reports",
        sa.Column(
            "destination_id", ID, sa.ForeignKey("destinations.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column(
            "place_key", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), primary_key=True
        ),
        sa.Column("owed_at", sa.BigInteger()),
    )
