"""A reviewer's decisions on public records and submissions are kept with those on duplicates."""

import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision = "0021"
down_revision = "0020"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SUBJECTS = {
    "listing_a": "listings",
    "listing_b": "listings",
    "signal_id": "signals",
    "submission_id": "submissions",
}


def upgrade() -> None:
    with altering("match_decisions") as table:
        for name, target in SUBJECTS.items():
            table.add_column(sa.Column(name, ID))
            table.create_foreign_key(
                f"fk_match_decisions_{name}", target, [name], ["id"], ondelete="SET NULL"
            )
        table.add_column(sa.Column("details", sa.JSON))
        table.add_column(sa.Column("undone_by", sa.Text))
    for name in SUBJECTS:
        op.create_index(f"ix_match_decisions_{name}", "match_decisions", [name])
    first = "FROM judgements WHERE decision_id = match_decisions.id ORDER BY id LIMIT 1"
    op.execute(
        f"UPDATE match_decisions SET listing_a = (SELECT listing_a {first}), "
        f"listing_b = (SELECT listing_b {first}) WHERE decided_by <> 'the portal''s redirect'"
    )
