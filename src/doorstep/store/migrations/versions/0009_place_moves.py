"""The key of a replaced place leads to the one that replaced it, and stored listings are placed again."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
PLACE_AGAIN = """
    INSERT INTO work (kind, subject, lane, due_at, again, attempts, dead)
    SELECT 'place', 0, '', 0, false, 0, false WHERE EXISTS (SELECT 1 FROM listings)
"""


def upgrade() -> None:
    op.create_table(
        "place_moves",
        sa.Column("old_key", KEY, nullable=False),
        sa.Column("new_key", KEY, nullable=False),
        sa.PrimaryKeyConstraint("old_key", name="pk_place_moves"),
    )
    op.execute(PLACE_AGAIN)
