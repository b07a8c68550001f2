"""What a hosted service adds to its users: subscriptions, Google accounts and visitors' messages."""

from sqlalchemy import Boolean, Column, Table, Text

from doorstep.store.schema.columns import Expiry, Moment, StatedMoment, metadata, primary_id, refers_to

# Made when a member first goes to pay, or when their trial ends.
subscriptions = Table(
    "subscriptions",
    metadata,
    primary_id(),
    # The row outlives a deleted account until Stripe has been told to stop charging.
    refers_to("users", "user_id", ondelete="SET NULL", unique=True),
    Column("customer", Text, unique=True),  # Stripe's id
    Column("status", Text),  # Stripe's word, or null without a subscription
    Column("price", Text),  # Stripe's id
    Column("paid_until", StatedMoment),
    Column("renews", Boolean, nullable=False, default=False),
    Column("paused_at", Moment),  # since when alerts are paused
)

google_accounts = Table(
    "google_accounts",
    metadata,
    Column("issuer", Text, primary_key=True),
    Column("subject", Text, primary_key=True),  # `sub`, which unlike an address is never given out again
    refers_to("users", "user_id", ondelete="CASCADE", nullable=False, unique=True),
    Column("email", Text, nullable=False),  # only to show
    Column("owns_address", Boolean, nullable=False),  # Google vouched that the user's address is its own
)

# A browser that has been sent to Google, and what for.
google_visits = Table(
    "google_visits",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("purpose", Text, nullable=False),  # sign_in, connect or password
    refers_to("users", "user_id", ondelete="CASCADE"),
    Column("next_path", Text, nullable=False),
    Column("expires_at", Expiry, nullable=False),
)

enquiries = Table(
    "enquiries",
    metadata,
    primary_id(),
    Column("email", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("sender", Text, nullable=False),  # a hash of the network address, for the rate limit
    Column("created_at", Moment, nullable=False, index=True),
)
