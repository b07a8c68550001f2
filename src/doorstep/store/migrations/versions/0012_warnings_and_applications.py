"""Users get applications, and homes get warnings from the reading and matching that earlier steps queue."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("properties", sa.Column("warnings", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("listings", sa.Column("copy_of", ID))
    op.add_column("listings", sa.Column("copy_warning", sa.Text()))
    copies = sa.text("copy_of IS NOT NULL")
    op.create_index(
        "ix_listings_copy_of", "listings", ["copy_of"], sqlite_where=copies, postgresql_where=copies
    )
    op.add_column("marks", sa.Column("application", sa.Text()))
    op.add_column("marks", sa.Column("viewing_at", sa.BigInteger()))
    op.add_column("marks", sa.Column("first_price", sa.BigInteger()))
    op.add_column("users", sa.Column("letter", sa.Text()))
