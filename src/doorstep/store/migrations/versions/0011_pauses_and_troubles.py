"""Searches can be paused and destinations named. A run keeps its trouble's cause, and a notice its topic."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

COLUMNS: dict[str, list[tuple[str, type[sa.types.TypeEngine[Any]]]]] = {
    "searches": [("paused_at", sa.BigInteger)],
    "destinations": [("name", sa.Text)],
    "deliveries": [("topic", sa.Text), ("cleared_at", sa.BigInteger)],
    "feeds": [("trouble", sa.Text)],
    "runs": [("cause", sa.Text)],
}
STATEMENTS = (
    "UPDATE feeds SET trouble = (SELECT trouble FROM sources WHERE sources.id = feeds.source_id)",
    "UPDATE destinations SET label = label || ' #' || id WHERE EXISTS (SELECT 1 FROM destinations twin "
    "WHERE twin.owner_id = destinations.owner_id AND twin.label = destinations.label "
    "AND twin.id < destinations.id AND twin.channel != 'terminal')",
)
# Advice for the command line was stored with a run, and so was shown on pages too.
ADVICE = (
    " Try a longer --delay, or later.",
    " Other ways in: the portal's alert e-mails (`doorstep sources add imaps://...`), pages saved from your "
    "browser (`doorstep import`), or a feed or sitemap (`doorstep sources test` looks for one).",
)


def upgrade() -> None:
    for table, columns in COLUMNS.items():
        for name, kind in columns:
            op.add_column(table, sa.Column(name, kind()))
    op.create_index("ix_deliveries_topic", "deliveries", ["topic"])
    for statement in STATEMENTS:
        op.execute(statement)
    plain = sa.text("UPDATE runs SET message = replace(message, :advice, '') WHERE message IS NOT NULL")
    for advice in ADVICE:
        op.execute(plain.bindparams(advice=advice))
