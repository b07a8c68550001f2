"""Listings that are offered through the API. One becomes a listing only when it is approved."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from doorstep.store.schema.columns import Id, Json, Moment, metadata, primary_id, refers_to

submissions = Table(
    "submissions",
    metadata,
    primary_id(),
    refers_to("sources", "source_id", nullable=False),
    refers_to("api_keys", "key_id", ondelete="SET NULL", index=True),
    Column("external_id", Text, nullable=False),
    Column("listing", Json, nullable=False),
    Column("silent", Boolean, nullable=False),
    Column("idempotency_key", Text),
    Column("position", Integer, nullable=False),  # in its request
    Column("request_digest", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Double),
    Column("evidence", Json),
    refers_to("listings", "matched_listing_id", ondelete="SET NULL", index=True),
    Column("matched_submission_id", Id),
    refers_to("listings", "listing_id", ondelete="SET NULL", index=True),  # once it is approved
    Column("sketch", LargeBinary),  # while it is held for review
    Column("photo_hashes", LargeBinary),  # once it is judged; 16 bytes a photo
    Column("decided_by", Text),
    Column("reason", Text),
    Column("created_at", Moment, nullable=False),
    Column("decided_at", Moment),
    UniqueConstraint("source_id", "idempotency_key", "position"),
    Index(None, "source_id", "external_id"),
    Index(None, "status", "id"),
)

# The matching keys of those held for review, which are in no index of the catalog's.
held_keys = Table(
    "held_keys",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    refers_to("submissions", "submission_id", ondelete="CASCADE", primary_key=True, index=True),
)
