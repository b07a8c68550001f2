"""The gate's webhooks become deliveries, each API key's to a destination of its own."""

import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# The submissions of revoked keys share one destination, which has no key.
DESTINATIONS = """
    INSERT INTO destinations (key_id, channel, url, label, secret, trusted, notices, memory, status,
        failures, rests_until, created_at)
    SELECT key_id, 'webhook', '', 'an API key''s webhook', '', false, false, '{}', 'active',
        0, min(created_at), min(created_at)
    FROM submissions WHERE webhook IS NOT NULL GROUP BY key_id
"""
DELIVERIES = """
    INSERT INTO deliveries (submission_id, "key", destination_id, kind, happened_at, status, due_at,
        attempts, error, created_at, sent_at)
    SELECT s.id, 'submission-' || s.id, d.id, 'submission', s.decided_at, s.webhook, s.decided_at,
        s.webhook_attempts, s.webhook_error, s.decided_at, CASE WHEN s.webhook = 'sent' THEN s.decided_at END
    FROM submissions s
    JOIN destinations d ON d.owner_id IS NULL AND coalesce(d.key_id, 0) = coalesce(s.key_id, 0)
    WHERE s.webhook IS NOT NULL ORDER BY s.id
"""
# Work was about a submission, and is about a destination: one row of each destination's is turned over.
WORK = """
    UPDATE work SET kind = 'deliver_later', lane = '', token = NULL, again = false, attempts = 0,
        dead = false, error = NULL,
        subject = (SELECT destination_id FROM deliveries WHERE submission_id = work.subject)
    WHERE kind = 'submission_webhook' AND subject IN (
        SELECT min(submission_id) FROM deliveries
        WHERE submission_id IN (SELECT subject FROM work WHERE kind = 'submission_webhook')
        GROUP BY destination_id
    )
"""


def upgrade() -> None:
    with altering("destinations") as table:
        table.alter_column("owner_id", nullable=True)
        table.add_column(sa.Column("key_id", ID))
        table.create_foreign_key(
            "fk_destinations_key_id", "api_keys", ["key_id"], ["id"], ondelete="SET NULL"
        )
        table.create_unique_constraint("uq_destinations_key_id", ["key_id"])
    with altering("deliveries") as table:
        table.add_column(sa.Column("submission_id", ID))
        table.create_foreign_key(
            "fk_deliveries_submission_id", "submissions", ["submission_id"], ["id"], ondelete="CASCADE"
        )
    op.create_index("ix_deliveries_submission_id", "deliveries", ["submission_id"])
    for statement in (DESTINATIONS, DELIVERIES, WORK, "DELETE FROM work WHERE kind = 'submission_webhook'"):
        op.execute(statement)
    with altering("submissions") as table:
        for name in ("webhook", "webhook_attempts", "webhook_error"):
            table.drop_column(name)
