"""Work rows get a priority, alerts wait for their listing's match, and a step of the clock is noted."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PENDING_WORK = (
    "DELETE FROM work WHERE kind = 'detail' AND subject IN "
    "(SELECT subject FROM work WHERE kind = 'fresh_detail')",
    "UPDATE work SET kind = 'detail', priority = 0 WHERE kind = 'fresh_detail'",
    "UPDATE work SET priority = 0 WHERE kind = 'match' AND subject IN "
    "(SELECT listing_id FROM events WHERE id IN (SELECT subject FROM work WHERE kind = 'alert'))",
    "UPDATE work SET kind = 'held_alert', token = NULL, dead = FALSE WHERE kind = 'alert' AND subject IN "
    "(SELECT id FROM events WHERE listing_id IN (SELECT subject FROM work WHERE kind = 'match'))",
)


def upgrade() -> None:
    op.add_column("work", sa.Column("priority", sa.Integer(), nullable=False, server_default="1"))
    op.drop_index("ix_work_dead_kind_lane_due_at_subject", "work")
    columns = ["dead", "kind", "lane", "priority", "due_at", "subject"]
    op.create_index(f"ix_work_{'_'.join(columns)}", "work", columns)
    for statement in PENDING_WORK:
        op.execute(statement)
    op.create_table(
        "clock_steps",
        sa.Column("run_id", ID, nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("run_id", name="pk_clock_steps"),
    )
