"""The search indexes cover features and rooms, and PostgreSQL's can find a word by its beginning."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

CURRENT = "status <> 'removed'"
ADDED = ["features", "rooms", "property_type"]
BY_PRICE = ["status", "transaction", "currency", "comparable_price", "id"]
BY_LAYER = ["latitude", "longitude", "geo_precision", "transaction", "comparable_price"]
WORDS = "array_to_tsvector(CAST(CAST(array_remove(string_to_array(words, ' '), '') AS name[]) AS text[]))"


def upgrade() -> None:
    for table in ("listings", "properties"):
        filtered = ["availability", "bedrooms", "country", "price_period", *ADDED]
        _replace(f"ix_{table}_by_price", table, [*BY_PRICE, *filtered])
    filtered = ["availability", "bedrooms", "country", "currency", "price_period", *ADDED]
    layered = ["status", sa.text("(id & 63)"), *BY_LAYER, *filtered, "id"]
    _replace("ix_properties_by_layer", "properties", layered)
    if op.get_bind().dialect.name == "postgresql":
        op.drop_index("ix_listings_words", "listings")
        op.execute(f"CREATE INDEX ix_listings_words ON listings USING gin (({WORDS})) WHERE {CURRENT}")


def _replace(name: str, table: str, columns: list[Any]) -> None:
    op.drop_index(name, table)
    op.create_index(name, table, columns, postgresql_where=sa.text(CURRENT))
