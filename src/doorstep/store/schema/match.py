"""Judgements, and the keys through which candidates are found."""

from sqlalchemy import Column, Double, Index, Integer, LargeBinary, Table, Text, text

from doorstep.store.schema.columns import BulkyJson, Id, Json, Moment, metadata, primary_id, refers_to

match_sketches = Table(
    "match_sketches",
    metadata,
    refers_to("listings", "listing_id", ondelete="CASCADE", primary_key=True, autoincrement=False),
    Column("sketch", LargeBinary, nullable=False),
    Column("founded", Id),  # the property that was made for this listing, and whose id follows it
)

# A row for each block, not each member: no block can outgrow its bound, and one read fetches it whole.
match_blocks = Table(
    "match_blocks",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    Column("entries", LargeBinary, nullable=False),
)

listing_photos = Table(
    "listing_photos",
    metadata,
    refers_to("listings", "listing_id", ondelete="CASCADE", primary_key=True, autoincrement=False),
    Column("urls_digest", Id, nullable=False),  # of the URLs that were fetched, so that none is fetched twice
    Column("hashes", LargeBinary, nullable=False),  # 16 bytes a photo
)

# Blocks too, of the listings whose photos have one coarse hash. Each third of that hash has an index.
photo_blocks = Table(
    "photo_blocks",
    metadata,
    Column("key", Id, primary_key=True, autoincrement=False),
    *(Column(f"band_{band}", Integer, nullable=False, index=True) for band in range(3)),
    Column("entries", LargeBinary, nullable=False),
)

# What people have decided: on a pair of listings, on a signal's parcel, or on a submission.
match_decisions = Table(
    "match_decisions",
    metadata,
    primary_id(),
    Column("kind", Text, nullable=False),  # one of match.decisions.Kind
    Column("decided_by", Text, nullable=False),
    Column("decided_at", Moment, nullable=False),
    Column("undone_at", Moment),
    # What it is about. A portal's redirect, and a ruling that is part of an approval, name nothing.
    refers_to("listings", "listing_a", ondelete="SET NULL", index=True),
    refers_to("listings", "listing_b", ondelete="SET NULL", index=True),
    refers_to("signals", "signal_id", ondelete="SET NULL", index=True),
    refers_to("submissions", "submission_id", ondelete="SET NULL", index=True),
    Column("details", Json),  # what its undoing needs
    Column("undone_by", Text),
)

judgements = Table(
    "judgements",
    metadata,
    primary_id(),
    refers_to("listings", "listing_a", ondelete="CASCADE", nullable=False, index=True),  # the lower id
    refers_to("listings", "listing_b", ondelete="CASCADE", nullable=False, index=True),
    Column("verdict", Text, nullable=False),  # same, different or unsure
    Column("score", Double, nullable=False),  # the model's probability, whoever decided
    Column("evidence", BulkyJson, nullable=False),  # field -> [level, weight]; a contradiction has no weight
    refers_to("match_decisions", "decision_id"),  # null when the model decided
    Column("decided_at", Moment, nullable=False),
    Index(
        "ix_judgements_unsure",
        "score",
        sqlite_where=text("verdict = 'unsure'"),
        postgresql_where=text("verdict = 'unsure'"),
    ),
    Index(
        "ix_judgements_by_people",
        "decision_id",
        sqlite_where=text("decision_id IS NOT NULL"),
        postgresql_where=text("decision_id IS NOT NULL"),
    ),
)

# At most one row. In the database, so that every worker and every backup has it.
trained_models = Table(
    "trained_models",
    metadata,
    primary_id(),
    Column("weights", Text, nullable=False),  # TOML, like the default model
)
