"""Places that were learned from listings or added by the user, and what the geocoder has answered."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from doorstep.store.schema.columns import Json, Key, Moment, metadata, refers_to

# A starter place has a row only for what the user added to it.
places = Table(
    "places",
    metadata,
    Column("key", Key, primary_key=True),
    Column("name", Text, nullable=False),
    Column("level", Text, nullable=False),
    Column("aliases", Json, nullable=False),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("boundary", Text),  # a GeoJSON geometry
    Column("learned", Boolean, nullable=False),
)

# One row, replaced with every change to `places`, so that a process can tell that its copy is out of date.
places_edition = Table("places_edition", metadata, Column("token", Text, primary_key=True))

# What replaced a learned place, so that links and commands with its key still work.
place_moves = Table(
    "place_moves", metadata, Column("old_key", Key, primary_key=True), Column("new_key", Key, nullable=False)
)

geocoder_answers = Table(
    "geocoder_answers",
    metadata,
    Column("endpoint", Text, primary_key=True),
    Column("query", Text, primary_key=True),
    Column("candidates", Json, nullable=False),  # empty for a miss
    Column("asked_at", Moment, nullable=False),
)

# Listings that the geocoder could do nothing for. Another address or another endpoint is another chance.
geocoder_misses = Table(
    "geocoder_misses",
    metadata,
    refers_to("listings", "listing_id", primary_key=True, ondelete="CASCADE"),
    Column("address", Text, nullable=False),
    Column("endpoint", Text, nullable=False),
)
