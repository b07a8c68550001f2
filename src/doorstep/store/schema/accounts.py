"""Users, who own searches and destinations, and the ways in which they prove who they are."""

from sqlalchemy import Boolean, Column, Table, Text

from doorstep.store.schema.columns import Expiry, Json, Moment, metadata, primary_id, refers_to

users = Table(
    "users",
    metadata,
    primary_id(),
    Column("email", Text, unique=True),  # null for the operator until they first sign in
    Column("role", Text, nullable=False),  # admin, reviewer, contributor or member
    Column("time_zone", Text),
    Column("password_hash", Text),
    Column("letter", Text),  # to advertisers, with fields to fill in
    Column("verified_at", Moment),  # when they opened a link that was mailed to them
    Column("created_at", Moment, nullable=False),
)

# Here and below, only a secret's hash is kept: a copy of the database lets nobody in.
sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    refers_to("users", "user_id", ondelete="CASCADE", nullable=False, index=True),
    Column("expires_at", Expiry, nullable=False),
)

one_time_links = Table(
    "one_time_links",
    metadata,
    Column("hash", Text, primary_key=True),
    refers_to("users", "user_id", ondelete="CASCADE", nullable=False, index=True),
    Column("purpose", Text, nullable=False),  # setup, enter, verify, reset or telegram
    Column("mailed", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Expiry, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE", nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    Column("hint", Text, nullable=False),  # its first characters, to tell keys apart
    Column("scopes", Json, nullable=False),
    Column("source", Text),  # of the listings that it submits
    Column("webhook_url", Text),  # told how its submissions end
    Column("webhook_secret", Text),
    Column("created_at", Moment, nullable=False),
)

# One row. In the database, so that every process of an installation accepts the others' tokens.
signing_keys = Table("signing_keys", metadata, primary_id(), Column("pem", Text, nullable=False))
