"""Who and what has been erased, as hashes."""

from sqlalchemy import Column, Table

from doorstep.store.schema.columns import Json, Moment, metadata, primary_id

erasures = Table(
    "erasures",
    metadata,
    primary_id(),
    Column("name", Json),  # a `model.names.Name`
    Column("listings", Json, nullable=False),  # see `store.erasures.listing_hashes`
    Column("erased_at", Moment, nullable=False),
)
