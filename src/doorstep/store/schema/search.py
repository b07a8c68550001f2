"""The indexes that keep searching and the map quick, and what each user has said of a home."""

from sqlalchemy import DDL, Boolean, Column, ColumnElement, Index, Table, Text, event, literal_column, text

from doorstep.store.schema.columns import Money, StatedMoment, metadata, refers_to
from doorstep.store.schema.history import NOT_REMOVED, listings, properties

LAYERS = 64  # each is an even sample of the map

# A mark sits on one of the property's listings, which no merge or split loses.
marks = Table(
    "marks",
    metadata,
    refers_to("users", "user_id", ondelete="CASCADE", primary_key=True),
    refers_to("listings", "listing_id", ondelete="CASCADE", primary_key=True, index=True),
    Column("favourite", Boolean, nullable=False, default=False),
    Column("hidden", Boolean, nullable=False, default=False),
    Column("note", Text, nullable=False, default=""),
    Column("application", Text),  # its status
    Column("viewing_at", StatedMoment),
    Column("first_price", Money),  # the comparable price when the home first got a status
)


def layer_of(table: Table) -> ColumnElement[int]:
    return table.c.id.op("&")(literal_column(str(LAYERS - 1))).self_group()


# With these in an index, the usual filters need not visit the table's wide rows.
_FILTERED = (
    "availability",
    "bedrooms",
    "country",
    "currency",
    "price_period",
    "features",
    "rooms",
    "property_type",
)
_BY_PRICE = ("status", "transaction", "currency", "comparable_price", "id")
_CURRENT = text(NOT_REMOVED)

for _table in (listings, properties):
    _c, _by = _table.c, f"ix_{_table.name}_by"
    Index(f"{_by}_status", *_c["status", "on_market_since"])
    # SQLite ends every index with the id by itself, so there the one above gives this order.
    Index(f"{_by}_age", *_c["status", "on_market_since", "id"], postgresql_where=_CURRENT).ddl_if(
        dialect="postgresql"
    )
    Index(f"{_by}_area", *_c["status", "area_m2", "id"], postgresql_where=_CURRENT)
    Index(f"{_by}_price", *_c[tuple(dict.fromkeys(_BY_PRICE + _FILTERED))], postgresql_where=_CURRENT)
Index(
    "ix_properties_by_layer",
    properties.c.status,
    layer_of(properties),
    *properties.c[
        "latitude", "longitude", "geo_precision", "transaction", "comparable_price", *_FILTERED, "id"
    ],
    postgresql_where=_CURRENT,
)

# `name` cuts a word short, where a longer one than an index can hold would fail its listing.
POSTGRES_WORDS = (
    "array_to_tsvector(CAST(CAST(array_remove(string_to_array(words, ' '), '') AS name[]) AS text[]))"
)
_ADD = "INSERT INTO listing_words (rowid, words) VALUES (new.id, new.words);"
_REMOVE = "INSERT INTO listing_words (listing_words, rowid, words) VALUES ('delete', old.id, old.words);"
FULL_TEXT = {
    "postgresql": [
        f"CREATE INDEX ix_listings_words ON listings USING gin (({POSTGRES_WORDS})) WHERE {NOT_REMOVED}"
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE listing_words USING fts5"
        "(words, content=listings, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER listing_words_added AFTER INSERT ON listings BEGIN {_ADD} END",
        f"CREATE TRIGGER listing_words_removed AFTER DELETE ON listings BEGIN {_REMOVE} END",
        "CREATE TRIGGER listing_words_changed AFTER UPDATE OF words ON listings "
        f"WHEN old.words != new.words BEGIN {_REMOVE} {_ADD} END",
    ],
}
for _dialect, _statements in FULL_TEXT.items():
    for _statement in _statements:
        event.listen(listings, "after_create", DDL(_statement).execute_if(dialect=_dialect))  # type: ignore[no-untyped-call]
