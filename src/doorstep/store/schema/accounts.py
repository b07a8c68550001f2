"""Users, who own searches and destinations."""

from sqlalchemy import Column, Table, Text

from doorstep.store.schema.columns import Moment, metadata, primary_id

users = Table(
    "users",
    metadata,
    primary_id(),
    Column("email", Text, unique=True),  # null for the operator until they first sign in
    Column("role", Text, nullable=False),  # admin, reviewer or member
    Column("time_zone", Text),
    Column("created_at", Moment, nullable=False),
)
