"""A piece of work remembers what it has fetched, while its result waits to be committed."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    op.add_column("work", sa.Column("receipt", sa.JSON(none_as_null=True)))
