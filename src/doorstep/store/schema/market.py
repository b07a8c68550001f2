"""Market figures and estimates. All of it follows from the catalog, and can be made again."""

from sqlalchemy import Column, Date, Index, Integer, LargeBinary, Table, Text, text

from doorstep.store.schema.columns import Id, Json, Key, Moment, Money, metadata, refers_to
from doorstep.store.schema.history import NOT_REMOVED, listings, properties

# One row: how far the figures are up to date, and what the codes in the packed columns stand for.
market_ledger = Table(
    "market_ledger",
    metadata,
    Column("edition", Text, primary_key=True),
    Column("content", Json, nullable=False),
)

# The histories of a range of property ids, so that an update reads the events of changed homes only.
market_blocks = Table(
    "market_blocks",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("latest", Moment),  # null while one of its homes is on the market
    Column("sources", Json, nullable=False),  # city key -> source ids
    Column("marks", LargeBinary, nullable=False),
    Column("stints", LargeBinary, nullable=False),
)

# Every group of one place in one period, packed: a row each would take longer to write than to work out.
market_figures = Table(
    "market_figures",
    metadata,
    Column("period", Text, primary_key=True),  # week, month or quarter
    Column("place_key", Key, primary_key=True),
    Column("start", Date, primary_key=True),
    Column("parent_key", Key, nullable=False),
    Column("figures", LargeBinary, nullable=False),
    Index(None, "period", "start", "parent_key"),
)

# What the price index is fitted to, for a city and everything in it.
market_strata = Table(
    "market_strata",
    metadata,
    Column("period", Text, primary_key=True),
    Column("place_key", Key, primary_key=True),
    Column("start", Date, primary_key=True),
    Column("strata", LargeBinary, nullable=False),
)

estimates = Table(
    "estimates",
    metadata,
    refers_to("properties", "property_id", primary_key=True, ondelete="CASCADE"),
    Column("revision", Integer, nullable=False),  # the property's, when it was valued
    Column("valued_at", Moment, nullable=False),
    Column("newest_property", Id, nullable=False),  # then, which tells how much has been learned since
    Column("estimate_currency", Text),
    Column("estimate_period", Text),
    Column("estimate", Money),  # null with too little to go on
    Column("estimate_low", Money),
    Column("estimate_high", Money),
)

# These let an update find what has changed without reading the catalog's wide rows.
Index("ix_properties_revisions", properties.c.id, properties.c.revision).ddl_if(dialect="sqlite")
Index("ix_listings_first_seen", listings.c.source_id, listings.c.first_seen_at)
Index(
    "ix_listings_unconfirmed",
    *listings.c["status", "last_seen_at", "property_id"],
    postgresql_where=text(NOT_REMOVED),
)
