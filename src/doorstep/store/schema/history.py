"""Listings, the properties that they advertise, and their events."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    text,
    true,
)

from doorstep.store.features import Features
from doorstep.store.schema.columns import (
    BulkyJson,
    Deadline,
    Id,
    Json,
    Key,
    Moment,
    Money,
    StatedMoment,
    metadata,
    primary_id,
    refers_to,
)


def _facts() -> list[Column[Any]]:
    """What listings and properties both have, so that one filter serves either table."""
    return [
        Column("title", Text),
        Column("price", Money),
        Column("currency", Text),
        Column("price_period", Text),
        Column("comparable_price", Money),  # a rent by the month; any other price as it is
        Column("transaction", Text),
        Column("property_type", Text),
        Column("availability", Text),
        Column("bedrooms", Integer),
        Column("rooms", Double),
        Column("bathrooms", Double),
        Column("floor", Integer),
        Column("area_m2", Double),
        Column("plot_m2", Double),
        Column("address", Text),
        Column("postcode", Text),
        Column("neighbourhood", Text),
        Column("city", Text),
        Column("country", Text),
        Column("place_key", Key),
        Column("places", Json, nullable=False),
        Column("latitude", Double),
        Column("longitude", Double),
        Column("geo_precision", Text),
        Column("furnished", Boolean),
        Column("bills_included", Boolean),
        Column("service_charge", Money),
        Column("total_cost", Money),  # by the month
        Column("deposit", Money),
        Column("available_from", Date),
        Column("available_until", Date),
        Column("year_built", Integer),
        Column("energy_class", Text),
        Column("features", Features, nullable=False, server_default="0"),
        Column("status", Text, nullable=False),  # active, stale or removed
        Column("first_seen_at", Moment, nullable=False),
        Column("on_market_since", Moment, nullable=False),  # the start of the latest spell
        Column("off_market_at", Moment),  # its end, unless active
    ]


FACT_NAMES = tuple(str(column.name) for column in _facts())

# Removed rows soon outnumber the rest, so on PostgreSQL the larger indexes leave them out.
NOT_REMOVED = "status <> 'removed'"

properties = Table(
    "properties",
    metadata,
    primary_id(),
    *_facts(),
    Column("photo", Text),
    Column("warnings", Json, nullable=False, server_default="[]"),  # those of its lead listing
    Column("lead_listing_id", Id),  # the listing that sets the price
    Column("listing_count", Integer, nullable=False),
    Column("merged_into", Id),  # set, with status "merged", once its last listing has moved
    Column("revision", Integer, nullable=False),  # rises with any change to it, its listings or their events
    Index(None, "place_key"),
    Index(None, "latitude", "longitude"),
)

listings = Table(
    "listings",
    metadata,
    primary_id(),
    refers_to("sources", "source_id", nullable=False),
    Column("external_id", Text, nullable=False),
    refers_to("properties", "property_id", index=True),  # null until it is matched
    *_facts(),
    Column("url", Text),
    Column("has_page", Boolean, nullable=False, server_default=true()),  # else `url` is that of its list
    Column("packed_description", LargeBinary),  # read and written through `store.descriptions`
    Column("agent", Text),
    Column("reference", Text),
    Column("photos", BulkyJson, nullable=False),
    Column("feature_words", Json, nullable=False, server_default="{}"),
    Column("attributes", Json, nullable=False),
    Column("listed_at", StatedMoment),
    Column("words", Text, nullable=False),  # what it is found by: see `history.words`
    Column("stated_neighbourhood", Text),  # as the source wrote them, so that places can be applied again
    Column("stated_city", Text),
    Column("coordinates_from", Text),  # source, geocoder or place
    Column("wordings", Json, nullable=False),  # the price as its card, and as its page, last gave it
    Column("card_digest", Text),
    Column("detailed_at", Moment),  # when its own page or a file last described it
    Column("last_seen_at", Moment),  # when it was last known to be live
    Column("checked_at", Moment),  # when its own page last gave a verdict
    Column("next_check_at", Deadline),
    Column("copy_of", Id),  # the listing that it seems to be a clone of
    Column("copy_warning", Text),
    UniqueConstraint("source_id", "external_id"),
    Index(
        "ix_listings_copy_of",
        "copy_of",
        sqlite_where=text("copy_of IS NOT NULL"),
        postgresql_where=text("copy_of IS NOT NULL"),
    ),
    Index(
        "ix_listings_due",
        "next_check_at",
        sqlite_where=text("status = 'active'"),
        postgresql_where=text("status = 'active'"),
    ),
    # Every check rewrites a wide row, and by default a fifth of the table may be dead before it is reused.
    postgresql_with={"autovacuum_vacuum_scale_factor": 0.02},
)

listing_aliases = Table(
    "listing_aliases",
    metadata,
    Column("source", Text, primary_key=True),  # by name: a portal that moves house is another source
    Column("alias", Text, primary_key=True),  # a later id, or its URL without the parts that vary
    refers_to("listings", "listing_id", ondelete="CASCADE", nullable=False, index=True),
)

private_links = Table(
    "private_links",
    metadata,
    primary_id(),
    refers_to("listings", "listing_id", ondelete="CASCADE", nullable=False, index=True),
    refers_to("users", "owner_id", ondelete="CASCADE"),  # null: the operator, where there was none yet
    Column("url", Text, nullable=False),  # from an alert e-mail: see `history.private_links`
)

events = Table(
    "events",
    metadata,
    primary_id(),
    refers_to("listings", "listing_id", nullable=False),
    refers_to("runs", "run_id"),
    Column("at", Moment, nullable=False, index=True),
    Column("recorded_at", Moment, nullable=False),
    Column("old_price", Money),  # in this event's currency and period
    Column("new_price", Money),
    Column("kind", Text, nullable=False),  # listed, price_changed, removed, stale, relisted or corrected
    Column("currency", Text),
    Column("price_period", Text),
    Column("silent", Boolean, nullable=False),
    Column("reason", Text),  # of a removal: sold, let, withdrawn or unknown; of a return: available
    Column("evidence", Text),
    Index("ix_events_listing_id", "listing_id").ddl_if(dialect="postgresql"),
    # A listing's events lie far apart. Where room is cheap, the market reads them from the index alone.
    Index(
        "ix_events_histories",
        *("listing_id", "at", "kind", "new_price", "currency", "price_period", "silent", "run_id"),
    ).ddl_if(dialect="sqlite"),
)
