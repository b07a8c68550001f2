"""The price indexes go currency by currency."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ORDER = ["status", "transaction", "currency", "comparable_price", "id"]
FILTERED = ["availability", "bedrooms", "country", "price_period"]


def upgrade() -> None:
    for table in ("listings", "properties"):
        name, current = f"ix_{table}_by_price", sa.text("status <> 'removed'")
        op.drop_index(name, table)
        op.create_index(name, table, ORDER + FILTERED, postgresql_where=current)
