"""The cities whose own sites are gathered, those sites, and their lists of homes."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _city(**options: Any) -> sa.Column[int]:
    return sa.Column("city_id", ID, sa.ForeignKey("cities.id", ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "cities",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("country", sa.Text, nullable=False),
        sa.Column("place", sa.Text),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("radius_km", sa.Double, nullable=False),
        sa.Column("following", sa.JSON, nullable=False),
    )
    op.create_table(
        "directory_answers",
        _city(primary_key=True),
        sa.Column("directory", sa.Text, primary_key=True),
        sa.Column("asked_at", sa.BigInteger, nullable=False),
        sa.Column("sites", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
    )
    op.create_table(
        "city_sites",
        sa.Column("id", ID, primary_key=True),
        _city(nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("origins", sa.JSON, nullable=False),
        sa.Column("dropped", sa.Boolean, nullable=False),
        sa.Column("tried_at", sa.BigInteger),
        sa.Column("reason", sa.Text),
        sa.Column("detail", sa.Text),
        sa.UniqueConstraint("city_id", "host"),
    )
    op.create_table(
        "site_lists",
        sa.Column("site_id", ID, sa.ForeignKey("city_sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("url", sa.Text, primary_key=True),
        sa.Column("transaction", sa.Text),
        sa.Column("homes", sa.Integer, nullable=False),
    )
    op.create_index("ix_site_lists_url", "site_lists", ["url"])
