"""The first schema. `store/schema` says what the columns mean."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
BULKY_JSON = sa.JSON().with_variant(sa.LargeBinary(), "postgresql")
FULL_TEXT = {
    "postgresql": [
        "CREATE INDEX ix_listings_words ON listings USING gin ((CAST(string_to_array(words, ' ') AS "
        "name[]))) WHERE status <> 'removed'",
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE listing_words USING fts5(words, content=listings, content_rowid=id, "
        "tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER listing_words_added AFTER INSERT ON listings BEGIN INSERT INTO listing_words "
        "(rowid, words) VALUES (new.id, new.words); END",
        "CREATE TRIGGER listing_words_removed AFTER DELETE ON listings BEGIN INSERT INTO listing_words "
        "(listing_words, rowid, words) VALUES ('delete', old.id, old.words); END",
        "CREATE TRIGGER listing_words_changed AFTER UPDATE OF words ON listings WHEN old.words != "
        "new.words BEGIN INSERT INTO listing_words (listing_words, rowid, words) VALUES ('delete', "
        "old.id, old.words); INSERT INTO listing_words (rowid, words) VALUES (new.id, new.words); END",
    ],
}


def upgrade() -> None:
    dialect = op.get_bind().dialect.name
    op.create_table(
        "counties",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("corrections", sa.JSON, nullable=False),
        sa.Column("state", sa.Text),
        sa.Column("towns", sa.JSON, nullable=False),
        sa.Column("postcodes", sa.JSON, nullable=False),
        sa.Column("hyphenated", sa.Boolean, nullable=False),
        sa.UniqueConstraint("key"),
    )

    op.create_table(
        "descriptions",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "enquiries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("sender", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_enquiries_created_at", "enquiries", ["created_at"])

    op.create_table(
        "geocoder_answers",
        sa.Column("endpoint", sa.Text, primary_key=True),
        sa.Column("query", sa.Text, primary_key=True),
        sa.Column("candidates", sa.JSON, nullable=False),
        sa.Column("asked_at", sa.BigInteger, nullable=False),
    )

    op.create_table(
        "hosts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", sa.Double, nullable=False),
        sa.Column("waiter", sa.Text),
        sa.Column("waits_until", sa.Double, nullable=False),
        sa.Column("last_request_at", sa.Double, nullable=False),
        sa.Column("rests_until", sa.Double, nullable=False),
        sa.Column("paused_until", sa.BigInteger),
    )

    op.create_table(
        "market_blocks",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("latest", sa.BigInteger),
        sa.Column("sources", sa.JSON, nullable=False),
        sa.Column("marks", sa.LargeBinary, nullable=False),
        sa.Column("stints", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "market_figures",
        sa.Column("period", sa.Text, primary_key=True),
        sa.Column("place_key", KEY, primary_key=True),
        sa.Column("start", sa.Date, primary_key=True),
        sa.Column("parent_key", KEY, nullable=False),
        sa.Column("figures", sa.LargeBinary, nullable=False),
    )
    op.create_index(
        "ix_market_figures_period_start_parent_key", "market_figures", ["period", "start", "parent_key"]
    )

    op.create_table(
        "market_ledger",
        sa.Column("edition", sa.Text, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
    )

    op.create_table(
        "market_strata",
        sa.Column("period", sa.Text, primary_key=True),
        sa.Column("place_key", KEY, primary_key=True),
        sa.Column("start", sa.Date, primary_key=True),
        sa.Column("strata", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "match_blocks",
        sa.Column("key", ID, primary_key=True, autoincrement=False),
        sa.Column("entries", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "match_decisions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("decided_at", sa.BigInteger, nullable=False),
        sa.Column("undone_at", sa.BigInteger),
    )

    op.create_table(
        "parcel_keys",
        sa.Column("county_id", ID, primary_key=True),
        sa.Column("key", KEY, primary_key=True),
        sa.Column("parcel", ID, primary_key=True),
        sqlite_with_rowid=False,
    )

    op.create_table(
        "parcel_streets",
        sa.Column("county_id", ID, primary_key=True),
        sa.Column("street", KEY, primary_key=True),
    )

    op.create_table(
        "photo_blocks",
        sa.Column("key", ID, primary_key=True, autoincrement=False),
        sa.Column("band_0", sa.Integer, nullable=False),
        sa.Column("band_1", sa.Integer, nullable=False),
        sa.Column("band_2", sa.Integer, nullable=False),
        sa.Column("entries", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_photo_blocks_band_0", "photo_blocks", ["band_0"])
    op.create_index("ix_photo_blocks_band_1", "photo_blocks", ["band_1"])
    op.create_index("ix_photo_blocks_band_2", "photo_blocks", ["band_2"])

    op.create_table(
        "places",
        sa.Column("key", KEY, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("level", sa.Text, nullable=False),
        sa.Column("aliases", sa.JSON, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("boundary", sa.Text),
        sa.Column("learned", sa.Boolean, nullable=False),
    )

    op.create_table(
        "places_edition",
        sa.Column("token", sa.Text, primary_key=True),
    )

    op.create_table(
        "properties",
        sa.Column("id", ID, primary_key=True),
        sa.Column("title", sa.Text),
        sa.Column("price", sa.BigInteger),
        sa.Column("currency", sa.Text),
        sa.Column("price_period", sa.Text),
        sa.Column("comparable_price", sa.BigInteger),
        sa.Column("transaction", sa.Text),
        sa.Column("property_type", sa.Text),
        sa.Column("availability", sa.Text),
        sa.Column("bedrooms", sa.Integer),
        sa.Column("rooms", sa.Double),
        sa.Column("bathrooms", sa.Double),
        sa.Column("floor", sa.Integer),
        sa.Column("area_m2", sa.Double),
        sa.Column("plot_m2", sa.Double),
        sa.Column("address", sa.Text),
        sa.Column("postcode", sa.Text),
        sa.Column("neighbourhood", sa.Text),
        sa.Column("city", sa.Text),
        sa.Column("country", sa.Text),
        sa.Column("place_key", KEY),
        sa.Column("places", sa.JSON, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("geo_precision", sa.Text),
        sa.Column("furnished", sa.Boolean),
        sa.Column("bills_included", sa.Boolean),
        sa.Column("service_charge", sa.BigInteger),
        sa.Column("deposit", sa.BigInteger),
        sa.Column("available_from", sa.Date),
        sa.Column("year_built", sa.Integer),
        sa.Column("energy_class", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("first_seen_at", sa.BigInteger, nullable=False),
        sa.Column("on_market_since", sa.BigInteger, nullable=False),
        sa.Column("off_market_at", sa.BigInteger),
        sa.Column("photo", sa.Text),
        sa.Column("lead_listing_id", ID),
        sa.Column("listing_count", sa.Integer, nullable=False),
        sa.Column("merged_into", ID),
        sa.Column("revision", sa.Integer, nullable=False),
    )
    if dialect == "postgresql":
        op.create_index(
            "ix_properties_by_age",
            "properties",
            ["status", "on_market_since", "id"],
            postgresql_where=sa.text("status <> 'removed'"),
        )
    op.create_index(
        "ix_properties_by_area",
        "properties",
        ["status", "area_m2", "id"],
        postgresql_where=sa.text("status <> 'removed'"),
    )
    op.create_index(
        "ix_properties_by_layer",
        "properties",
        [
            "status",
            sa.text("(id & 63)"),
            "latitude",
            "longitude",
            "geo_precision",
            "transaction",
            "comparable_price",
            "availability",
            "bedrooms",
            "country",
            "currency",
            "price_period",
            "id",
        ],
        postgresql_where=sa.text("status <> 'removed'"),
    )
    op.create_index(
        "ix_properties_by_price",
        "properties",
        [
            "status",
            "transaction",
            "comparable_price",
            "id",
            "availability",
            "bedrooms",
            "country",
            "currency",
            "price_period",
        ],
        postgresql_where=sa.text("status <> 'removed'"),
    )
    op.create_index("ix_properties_by_status", "properties", ["status", "on_market_since"])
    op.create_index("ix_properties_latitude_longitude", "properties", ["latitude", "longitude"])
    op.create_index("ix_properties_place_key", "properties", ["place_key"])
    if dialect == "sqlite":
        op.create_index("ix_properties_revisions", "properties", ["id", "revision"])

    op.create_table(
        "search_revision",
        sa.Column("id", ID, primary_key=True),
        sa.Column("latest", ID, nullable=False),
    )

    op.create_table(
        "signing_keys",
        sa.Column("id", ID, primary_key=True),
        sa.Column("pem", sa.Text, nullable=False),
    )

    op.create_table(
        "sources",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("country", sa.Text),
        sa.Column("trouble", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("name"),
    )

    op.create_table(
        "taken_in",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("hints", sa.Text, nullable=False),
    )
    op.create_index("ix_taken_in_key", "taken_in", ["key"])

    op.create_table(
        "trained_models",
        sa.Column("id", ID, primary_key=True),
        sa.Column("weights", sa.Text, nullable=False),
    )

    op.create_table(
        "users",
        sa.Column("id", ID, primary_key=True),
        sa.Column("email", sa.Text),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("time_zone", sa.Text),
        sa.Column("password_hash", sa.Text),
        sa.Column("verified_at", sa.BigInteger),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("email"),
    )

    op.create_table(
        "work",
        sa.Column("kind", KEY, primary_key=True),
        sa.Column("subject", ID, primary_key=True, autoincrement=False),
        sa.Column("lane", KEY, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("token", sa.Text),
        sa.Column("again", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("dead", sa.Boolean, nullable=False),
        sa.Column("error", sa.Text),
    )
    op.create_index(
        "ix_work_dead_kind_lane_due_at_subject", "work", ["dead", "kind", "lane", "due_at", "subject"]
    )

    op.create_table(
        "api_keys",
        sa.Column("id", ID, primary_key=True),
        sa.Column("owner_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("hint", sa.Text, nullable=False),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("webhook_url", sa.Text),
        sa.Column("webhook_secret", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("hash"),
    )
    op.create_index("ix_api_keys_owner_id", "api_keys", ["owner_id"])

    op.create_table(
        "destinations",
        sa.Column("id", ID, primary_key=True),
        sa.Column("owner_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("trusted", sa.Boolean, nullable=False),
        sa.Column("notices", sa.Boolean, nullable=False),
        sa.Column("memory", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("rests_until", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("owner_id", "url"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "dumps",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("reading", sa.JSON, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("silent", sa.Boolean, nullable=False),
        sa.Column("complete", sa.Boolean, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
    )
    op.create_index("ix_dumps_source_id", "dumps", ["source_id"])

    op.create_table(
        "estimates",
        sa.Column("property_id", ID, sa.ForeignKey("properties.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("valued_at", sa.BigInteger, nullable=False),
        sa.Column("newest_property", ID, nullable=False),
        sa.Column("estimate_currency", sa.Text),
        sa.Column("estimate_period", sa.Text),
        sa.Column("estimate", sa.BigInteger),
        sa.Column("estimate_low", sa.BigInteger),
        sa.Column("estimate_high", sa.BigInteger),
        sa.Column("over_estimate", sa.Double),
    )

    op.create_table(
        "feeds",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("every_seconds", sa.Double),
        sa.Column("trusted", sa.Boolean, nullable=False),
        sa.Column("details", sa.Boolean, nullable=False),
        sa.Column("newest_first", sa.Boolean),
        sa.Column("swept_at", sa.BigInteger),
        sa.Column("primed_at", sa.BigInteger),
        sa.Column("known_pages", sa.Integer),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("url"),
    )

    op.create_table(
        "google_accounts",
        sa.Column("issuer", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("owns_address", sa.Boolean, nullable=False),
        sa.UniqueConstraint("user_id"),
    )

    op.create_table(
        "google_visits",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE")),
        sa.Column("next_path", sa.Text, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )

    op.create_table(
        "listings",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("external_id", sa.Text, nullable=False),
        sa.Column("property_id", ID, sa.ForeignKey("properties.id")),
        sa.Column("title", sa.Text),
        sa.Column("price", sa.BigInteger),
        sa.Column("currency", sa.Text),
        sa.Column("price_period", sa.Text),
        sa.Column("comparable_price", sa.BigInteger),
        sa.Column("transaction", sa.Text),
        sa.Column("property_type", sa.Text),
        sa.Column("availability", sa.Text),
        sa.Column("bedrooms", sa.Integer),
        sa.Column("rooms", sa.Double),
        sa.Column("bathrooms", sa.Double),
        sa.Column("floor", sa.Integer),
        sa.Column("area_m2", sa.Double),
        sa.Column("plot_m2", sa.Double),
        sa.Column("address", sa.Text),
        sa.Column("postcode", sa.Text),
        sa.Column("neighbourhood", sa.Text),
        sa.Column("city", sa.Text),
        sa.Column("country", sa.Text),
        sa.Column("place_key", KEY),
        sa.Column("places", sa.JSON, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("geo_precision", sa.Text),
        sa.Column("furnished", sa.Boolean),
        sa.Column("bills_included", sa.Boolean),
        sa.Column("service_charge", sa.BigInteger),
        sa.Column("deposit", sa.BigInteger),
        sa.Column("available_from", sa.Date),
        sa.Column("year_built", sa.Integer),
        sa.Column("energy_class", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("first_seen_at", sa.BigInteger, nullable=False),
        sa.Column("on_market_since", sa.BigInteger, nullable=False),
        sa.Column("off_market_at", sa.BigInteger),
        sa.Column("url", sa.Text),
        sa.Column("packed_description", sa.LargeBinary),
        sa.Column("agent", sa.Text),
        sa.Column("reference", sa.Text),
        sa.Column("photos", BULKY_JSON, nullable=False),
        sa.Column("attributes", sa.JSON, nullable=False),
        sa.Column("listed_at", sa.BigInteger),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("stated_neighbourhood", sa.Text),
        sa.Column("stated_city", sa.Text),
        sa.Column("coordinates_from", sa.Text),
        sa.Column("wordings", sa.JSON, nullable=False),
        sa.Column("card_digest", sa.Text),
        sa.Column("detailed_at", sa.BigInteger),
        sa.Column("last_seen_at", sa.BigInteger),
        sa.Column("checked_at", sa.BigInteger),
        sa.Column("next_check_at", sa.BigInteger),
        sa.UniqueConstraint("source_id", "external_id"),
        postgresql_with={"autovacuum_vacuum_scale_factor": 0.02},
    )
    if dialect == "postgresql":
        op.create_index(
            "ix_listings_by_age",
            "listings",
            ["status", "on_market_since", "id"],
            postgresql_where=sa.text("status <> 'removed'"),
        )
    op.create_index(
        "ix_listings_by_area",
        "listings",
        ["status", "area_m2", "id"],
        postgresql_where=sa.text("status <> 'removed'"),
    )
    op.create_index(
        "ix_listings_by_price",
        "listings",
        [
            "status",
            "transaction",
            "comparable_price",
            "id",
            "availability",
            "bedrooms",
            "country",
            "currency",
            "price_period",
        ],
        postgresql_where=sa.text("status <> 'removed'"),
    )
    op.create_index("ix_listings_by_status", "listings", ["status", "on_market_since"])
    op.create_index(
        "ix_listings_due",
        "listings",
        ["next_check_at"],
        postgresql_where=sa.text("status = 'active'"),
        sqlite_where=sa.text("status = 'active'"),
    )
    op.create_index("ix_listings_first_seen", "listings", ["source_id", "first_seen_at"])
    op.create_index("ix_listings_property_id", "listings", ["property_id"])
    op.create_index(
        "ix_listings_unconfirmed",
        "listings",
        ["status", "last_seen_at", "property_id"],
        postgresql_where=sa.text("status <> 'removed'"),
    )

    op.create_table(
        "mailboxes",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("password", sa.Text, nullable=False),
        sa.Column("every_seconds", sa.Double, nullable=False),
        sa.Column("details", sa.Boolean, nullable=False),
        sa.Column("uid_validity", sa.BigInteger),
        sa.Column("last_uid", sa.BigInteger, nullable=False),
        sa.Column("primed_at", sa.BigInteger),
        sa.UniqueConstraint("source_id"),
    )

    op.create_table(
        "one_time_links",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("mailed", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_one_time_links_user_id", "one_time_links", ["user_id"])

    op.create_table(
        "parcel_lists",
        sa.Column("id", ID, primary_key=True),
        sa.Column("owner_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("county_id", ID, sa.ForeignKey("counties.id")),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("owner_id", "name"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "record_sources",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("county_id", ID, sa.ForeignKey("counties.id"), nullable=False),
        sa.Column("holds", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("every_seconds", sa.Double, nullable=False),
        sa.Column("profile", sa.JSON, nullable=False),
        sa.UniqueConstraint("source_id"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "sessions",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_sessions_user_id", "sessions", ["user_id"])

    op.create_table(
        "sightings",
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("at", sa.BigInteger, primary_key=True),
        sa.Column("dump_id", ID, primary_key=True, autoincrement=False),
        sa.Column("row", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_sightings_rejected",
        "sightings",
        ["source_id", "digest"],
        postgresql_where=sa.text("kind = 'rejected'"),
        sqlite_where=sa.text("kind = 'rejected'"),
    )

    op.create_table(
        "subscriptions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="SET NULL")),
        sa.Column("customer", sa.Text),
        sa.Column("status", sa.Text),
        sa.Column("price", sa.Text),
        sa.Column("paid_until", sa.BigInteger),
        sa.Column("renews", sa.Boolean, nullable=False),
        sa.Column("paused_at", sa.BigInteger),
        sa.UniqueConstraint("customer"),
        sa.UniqueConstraint("user_id"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "city_feeds",
        sa.Column("feed_id", ID, sa.ForeignKey("feeds.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("city", sa.Text, nullable=False),
        sa.Column("every_seconds", sa.Double, nullable=False),
    )

    op.create_table(
        "feed_listings",
        sa.Column("feed_id", ID, sa.ForeignKey("feeds.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id"), primary_key=True),
        sa.Column("first_seen_at", sa.BigInteger, nullable=False),
        sa.Column("last_seen_at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_feed_listings_listing_id", "feed_listings", ["listing_id"])

    op.create_table(
        "geocoder_misses",
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("endpoint", sa.Text, nullable=False),
    )

    op.create_table(
        "judgements",
        sa.Column("id", ID, primary_key=True),
        sa.Column("listing_a", ID, sa.ForeignKey("listings.id", ondelete="CASCADE"), nullable=False),
        sa.Column("listing_b", ID, sa.ForeignKey("listings.id", ondelete="CASCADE"), nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("evidence", BULKY_JSON, nullable=False),
        sa.Column("decision_id", ID, sa.ForeignKey("match_decisions.id")),
        sa.Column("decided_at", sa.BigInteger, nullable=False),
    )
    op.create_index(
        "ix_judgements_by_people",
        "judgements",
        ["decision_id"],
        postgresql_where=sa.text("decision_id IS NOT NULL"),
        sqlite_where=sa.text("decision_id IS NOT NULL"),
    )
    op.create_index("ix_judgements_listing_a", "judgements", ["listing_a"])
    op.create_index("ix_judgements_listing_b", "judgements", ["listing_b"])
    op.create_index(
        "ix_judgements_unsure",
        "judgements",
        ["score"],
        postgresql_where=sa.text("verdict = 'unsure'"),
        sqlite_where=sa.text("verdict = 'unsure'"),
    )

    op.create_table(
        "list_destinations",
        sa.Column("list_id", ID, sa.ForeignKey("parcel_lists.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "destination_id", ID, sa.ForeignKey("destinations.id", ondelete="CASCADE"), primary_key=True
        ),
    )
    op.create_index("ix_list_destinations_destination_id", "list_destinations", ["destination_id"])

    op.create_table(
        "listing_photos",
        sa.Column(
            "listing_id",
            ID,
            sa.ForeignKey("listings.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("urls_digest", ID, nullable=False),
        sa.Column("hashes", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "marks",
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("favourite", sa.Boolean, nullable=False),
        sa.Column("hidden", sa.Boolean, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
    )
    op.create_index("ix_marks_listing_id", "marks", ["listing_id"])

    op.create_table(
        "match_sketches",
        sa.Column(
            "listing_id",
            ID,
            sa.ForeignKey("listings.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("sketch", sa.LargeBinary, nullable=False),
        sa.Column("founded", ID),
    )

    op.create_table(
        "runs",
        sa.Column("id", ID, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id")),
        sa.Column("feed_id", ID, sa.ForeignKey("feeds.id", ondelete="SET NULL")),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        sa.Column("as_of", sa.BigInteger),
        sa.Column("ended_at", sa.BigInteger),
        sa.Column("outcome", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("counts", sa.JSON, nullable=False),
        sa.Column("progress", sa.JSON),
    )
    op.create_index("ix_runs_feed_id_kind_started_at", "runs", ["feed_id", "kind", "started_at"])
    op.create_index("ix_runs_source_id_started_at", "runs", ["source_id", "started_at"])

    op.create_table(
        "searches",
        sa.Column("id", ID, primary_key=True),
        sa.Column("owner_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("filters", sa.JSON, nullable=False),
        sa.Column("feed_ids", sa.JSON),
        sa.Column("followed_listing_id", ID, sa.ForeignKey("listings.id")),
        sa.Column("events", sa.JSON, nullable=False),
        sa.Column("min_drop", sa.Double, nullable=False),
        sa.Column("digest_at", sa.Time),
        sa.Column("quiet_from", sa.Time),
        sa.Column("quiet_until", sa.Time),
        sa.Column("revision", ID, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("owner_id", "name"),
    )
    op.create_index("ix_searches_followed_listing_id", "searches", ["followed_listing_id"])
    op.create_index("ix_searches_revision", "searches", ["revision"])

    op.create_table(
        "sitemap_entries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("feed_id", ID, sa.ForeignKey("feeds.id", ondelete="CASCADE"), nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("is_sitemap", sa.Boolean, nullable=False),
        sa.Column("changed_at", sa.BigInteger),
        sa.Column("wanted", sa.Boolean, nullable=False),
        sa.Column("silent", sa.Boolean, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("read_at", sa.BigInteger),
        sa.Column("hash", sa.Text),
        sa.UniqueConstraint("feed_id", "url"),
    )

    op.create_table(
        "submissions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("key_id", ID, sa.ForeignKey("api_keys.id", ondelete="SET NULL")),
        sa.Column("external_id", sa.Text, nullable=False),
        sa.Column("listing", sa.JSON, nullable=False),
        sa.Column("silent", sa.Boolean, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("request_digest", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("evidence", sa.JSON),
        sa.Column("matched_listing_id", ID, sa.ForeignKey("listings.id", ondelete="SET NULL")),
        sa.Column("matched_submission_id", ID),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id", ondelete="SET NULL")),
        sa.Column("sketch", sa.LargeBinary),
        sa.Column("decided_by", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("webhook", sa.Text),
        sa.Column("webhook_attempts", sa.Integer, nullable=False),
        sa.Column("webhook_error", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("decided_at", sa.BigInteger),
        sa.UniqueConstraint("source_id", "idempotency_key", "position"),
    )
    op.create_index("ix_submissions_key_id", "submissions", ["key_id"])
    op.create_index("ix_submissions_listing_id", "submissions", ["listing_id"])
    op.create_index("ix_submissions_matched_listing_id", "submissions", ["matched_listing_id"])
    op.create_index("ix_submissions_source_id_external_id", "submissions", ["source_id", "external_id"])
    op.create_index("ix_submissions_status_id", "submissions", ["status", "id"])

    op.create_table(
        "documents",
        sa.Column("id", ID, primary_key=True),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("final_url", sa.Text),
        sa.Column("status", sa.Integer),
        sa.Column("content_type", sa.Text),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id")),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id")),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id")),
        sa.Column("landed_at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_documents_hash", "documents", ["hash"])
    op.create_index("ix_documents_role_landed_at", "documents", ["role", "landed_at"])
    op.create_index("ix_documents_run_id", "documents", ["run_id"])
    op.create_index("ix_documents_url", "documents", ["url"])

    op.create_table(
        "events",
        sa.Column("id", ID, primary_key=True),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id"), nullable=False),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id")),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("recorded_at", sa.BigInteger, nullable=False),
        sa.Column("old_price", sa.BigInteger),
        sa.Column("new_price", sa.BigInteger),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("currency", sa.Text),
        sa.Column("price_period", sa.Text),
        sa.Column("silent", sa.Boolean, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("evidence", sa.Text),
    )
    op.create_index("ix_events_at", "events", ["at"])
    if dialect == "sqlite":
        op.create_index(
            "ix_events_histories",
            "events",
            ["listing_id", "at", "kind", "new_price", "currency", "price_period", "silent", "run_id"],
        )
    if dialect == "postgresql":
        op.create_index("ix_events_listing_id", "events", ["listing_id"])

    op.create_table(
        "held_keys",
        sa.Column("key", ID, primary_key=True, autoincrement=False),
        sa.Column("submission_id", ID, sa.ForeignKey("submissions.id", ondelete="CASCADE"), primary_key=True),
    )
    op.create_index("ix_held_keys_submission_id", "held_keys", ["submission_id"])

    op.create_table(
        "search_destinations",
        sa.Column("search_id", ID, sa.ForeignKey("searches.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "destination_id", ID, sa.ForeignKey("destinations.id", ondelete="CASCADE"), primary_key=True
        ),
    )
    op.create_index("ix_search_destinations_destination_id", "search_destinations", ["destination_id"])

    op.create_table(
        "deliveries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("destination_id", ID, sa.ForeignKey("destinations.id", ondelete="CASCADE"), nullable=False),
        sa.Column("search_id", ID, sa.ForeignKey("searches.id", ondelete="SET NULL")),
        sa.Column("listing_id", ID, sa.ForeignKey("listings.id")),
        sa.Column("event_id", ID, sa.ForeignKey("events.id", ondelete="SET NULL")),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("happened_at", sa.BigInteger, nullable=False),
        sa.Column("price", sa.BigInteger),
        sa.Column("old_price", sa.BigInteger),
        sa.Column("currency", sa.Text),
        sa.Column("price_period", sa.Text),
        sa.Column("unknown", sa.JSON),
        sa.Column("text", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("sent_at", sa.BigInteger),
        sa.UniqueConstraint("event_id", "destination_id"),
    )
    op.create_index(
        "ix_deliveries_destination_id_status_due_at", "deliveries", ["destination_id", "status", "due_at"]
    )
    op.create_index("ix_deliveries_listing_id", "deliveries", ["listing_id"])
    op.create_index("ix_deliveries_search_id", "deliveries", ["search_id"])

    op.create_table(
        "parcels",
        sa.Column("id", ID, primary_key=True),
        sa.Column("county_id", ID, sa.ForeignKey("counties.id"), nullable=False),
        sa.Column("parcel_id", KEY, nullable=False),
        sa.Column("block", sa.Text),
        sa.Column("lot", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("town", sa.Text),
        sa.Column("state", sa.Text),
        sa.Column("postcode", sa.Text),
        sa.Column("owner", sa.Text),
        sa.Column("previous_owner", sa.Text),
        sa.Column("mail_name", sa.Text),
        sa.Column("mail_address", sa.Text),
        sa.Column("mail_town", sa.Text),
        sa.Column("mail_state", sa.Text),
        sa.Column("mail_postcode", sa.Text),
        sa.Column("value", sa.BigInteger),
        sa.Column("land_value", sa.BigInteger),
        sa.Column("building_value", sa.BigInteger),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("boundary", sa.Text),
        sa.Column("absentee", sa.Boolean),
        sa.Column("company_owner", sa.Boolean),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("document_id", ID, sa.ForeignKey("documents.id"), nullable=False),
        sa.UniqueConstraint("county_id", "parcel_id"),
    )
    op.create_index("ix_parcels_document_id", "parcels", ["document_id"])

    op.create_table(
        "record_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("document_id", ID, sa.ForeignKey("documents.id"), nullable=False),
        sa.Column("county_id", ID, sa.ForeignKey("counties.id"), nullable=False),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("holds", sa.Text, nullable=False),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id")),
        sa.Column("waiting", sa.Text),
        sa.Column("columns", sa.JSON),
    )
    op.create_index("ix_record_files_document_id", "record_files", ["document_id"])
    op.create_index("ix_record_files_run_id", "record_files", ["run_id"])
    op.create_index("ix_record_files_source_id", "record_files", ["source_id"])

    op.create_table(
        "rejects",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id")),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id")),
        sa.Column("document_id", ID, sa.ForeignKey("documents.id", ondelete="SET NULL")),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("external_id", sa.Text),
        sa.Column("row", sa.Integer),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("raw_values", sa.JSON, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("closed_at", sa.BigInteger),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_rejects_document_id", "rejects", ["document_id"])
    op.create_index("ix_rejects_run_id", "rejects", ["run_id"])
    op.create_index("ix_rejects_source_id_external_id", "rejects", ["source_id", "external_id"])

    op.create_table(
        "list_members",
        sa.Column("list_id", ID, sa.ForeignKey("parcel_lists.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("parcel", ID, sa.ForeignKey("parcels.id"), primary_key=True),
        sa.Column("joined_at", sa.BigInteger, nullable=False),
        sa.Column("exported_at", sa.BigInteger),
    )

    op.create_table(
        "property_parcels",
        sa.Column("property_id", ID, sa.ForeignKey("properties.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("parcel", ID, sa.ForeignKey("parcels.id")),
        sa.Column("confidence", sa.Double),
    )
    op.create_index("ix_property_parcels_parcel", "property_parcels", ["parcel"])

    op.create_table(
        "signals",
        sa.Column("id", ID, primary_key=True),
        sa.Column("county_id", ID, sa.ForeignKey("counties.id"), nullable=False),
        sa.Column("source_id", ID, sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("external_id", sa.Text),
        sa.Column("status", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("town", sa.Text),
        sa.Column("postcode", sa.Text),
        sa.Column("stated_parcel_id", sa.Text),
        sa.Column("case_number", sa.Text),
        sa.Column("case_key", sa.Text),
        sa.Column("date", sa.Date),
        sa.Column("amount", sa.BigInteger),
        sa.Column("parties", sa.JSON, nullable=False),
        sa.Column("closes", sa.Boolean, nullable=False),
        sa.Column("closed_as", sa.Text),
        sa.Column("document_id", ID, sa.ForeignKey("documents.id"), nullable=False),
        sa.Column("row", sa.Integer),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("parcel", ID, sa.ForeignKey("parcels.id")),
        sa.Column("confidence", sa.Double),
        sa.Column("evidence", sa.JSON),
        sa.Column("reason", sa.Text),
        sa.Column("by_hand", sa.Boolean, nullable=False),
        sa.UniqueConstraint("county_id", "key"),
    )
    op.create_index("ix_signals_county_id_case_key", "signals", ["county_id", "case_key"])
    op.create_index("ix_signals_document_id", "signals", ["document_id"])
    op.create_index("ix_signals_parcel", "signals", ["parcel"])
    op.create_index("ix_signals_source_id_external_id", "signals", ["source_id", "external_id"])
    op.create_index("ix_signals_state_county_id", "signals", ["state", "county_id"])

    op.create_table(
        "signal_events",
        sa.Column("id", ID, primary_key=True),
        sa.Column("signal_id", ID, sa.ForeignKey("signals.id"), nullable=False),
        sa.Column("parcel", ID, sa.ForeignKey("parcels.id"), nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Column("document_id", ID, sa.ForeignKey("documents.id"), nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
    )
    op.create_index("ix_signal_events_document_id", "signal_events", ["document_id"])
    op.create_index("ix_signal_events_signal_id", "signal_events", ["signal_id"])

    for statement in FULL_TEXT[dialect]:
        op.execute(statement)
