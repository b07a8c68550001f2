"""Each Telegram bot has one reader, which keeps its place."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "telegram_bots",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", sa.Text(), nullable=False, unique=True),
        sa.Column("next_update", sa.BigInteger()),
        sa.Column("chats", sa.JSON(), nullable=False),
    )
    op.execute("DELETE FROM work WHERE kind = 'telegram_links'")
