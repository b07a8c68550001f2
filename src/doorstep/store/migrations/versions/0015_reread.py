"""Portals' stored pages are to be read again before the next request, as the reader has changed."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("sources", sa.Column("needs_reread", sa.Boolean))
    op.execute("UPDATE sources SET needs_reread = true WHERE kind = 'portal'")
