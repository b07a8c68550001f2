"""The cities whose own sites are gathered, those sites, and their lists of homes."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text, UniqueConstraint

from doorstep.store.schema.columns import Json, Moment, metadata, primary_id, refers_to

cities = Table(
    "cities",
    metadata,
    primary_id(),
    Column("key", Text, nullable=False, unique=True),  # as a place's
    Column("name", Text, nullable=False),
    Column("country", Text, nullable=False),
    Column("place", Text),  # its name in a filter; null for a town that no gazetteer has
    Column("latitude", Double),
    Column("longitude", Double),
    Column("radius_km", Double, nullable=False),
    Column("following", Json, nullable=False),  # rent, sale, both or neither
)

directory_answers = Table(
    "directory_answers",
    metadata,
    refers_to("cities", "city_id", ondelete="CASCADE", primary_key=True),
    Column("directory", Text, primary_key=True),
    Column("asked_at", Moment, nullable=False),
    Column("sites", Integer, nullable=False),
    Column("problem", Text),
)

city_sites = Table(
    "city_sites",
    metadata,
    primary_id(),
    refers_to("cities", "city_id", ondelete="CASCADE", nullable=False),
    Column("host", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("name", Text),
    Column("origins", Json, nullable=False),  # the directories that named it, or `user`
    Column("dropped", Boolean, nullable=False),
    Column("tried_at", Moment),
    Column("reason", Text),  # why it is of no use
    Column("detail", Text),
    UniqueConstraint("city_id", "host"),
)

site_lists = Table(
    "site_lists",
    metadata,
    refers_to("city_sites", "site_id", ondelete="CASCADE", primary_key=True),
    Column("url", Text, primary_key=True, index=True),  # that of its feed, once it is followed
    Column("transaction", Text),  # null for both
    Column("homes", Integer, nullable=False),  # when it was tried
)
