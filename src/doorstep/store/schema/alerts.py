"""Saved searches, where their alerts go, and each message that is owed."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    Time,
    UniqueConstraint,
)

from doorstep.store.schema.columns import (
    Deadline,
    Id,
    Json,
    Key,
    Moment,
    Money,
    metadata,
    primary_id,
    refers_to,
)

destinations = Table(
    "destinations",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE"),  # null for an API key's webhook
    Column("channel", Text, nullable=False),  # a name in channels.registry, or terminal
    Column("url", Text, nullable=False),  # a secret: show the label
    Column("label", Text, nullable=False),
    Column("secret", Text, nullable=False),  # signs its webhooks and unsubscribe links
    Column("trusted", Boolean, nullable=False),  # the operator gave this URL, so it may be a private address
    Column("notices", Boolean, nullable=False),  # it gets run summaries and source trouble
    Column("memory", Json, nullable=False),  # what the service told us, such as a group's new id
    Column("status", Text, nullable=False),  # active, paused, disabled, suspended or unsubscribed
    Column("error", Text),  # until a message gets through, it is failing
    Column("failures", Integer, nullable=False),  # in a row
    Column("rests_until", Deadline, nullable=False),
    Column("created_at", Moment, nullable=False),
    # The key then holds the URL and the secret, so that revoking it leaves neither behind.
    refers_to("api_keys", "key_id", ondelete="SET NULL", unique=True),
    Column("name", Text),  # its owner's, shown in place of the label
    UniqueConstraint("owner_id", "url"),
)

telegram_bots = Table(
    "telegram_bots",
    metadata,
    primary_id(),
    Column("key", Text, nullable=False, unique=True),  # the bot's number, and its token's hash
    Column("next_update", BigInteger),  # those before it are dealt with, which Telegram has yet to be told
    Column("chats", Json, nullable=False),  # the last few that wrote to it
)

searches = Table(
    "searches",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE", nullable=False),
    Column("name", Text, nullable=False),
    Column("filters", Json, nullable=False),
    Column("feed_ids", Json),  # only homes seen in these feeds; null for every home
    # A property is followed through one of its listings, which no merge or split loses.
    refers_to("listings", "followed_listing_id", index=True),
    Column("events", Json, nullable=False),
    Column("min_drop", Double, nullable=False),
    Column("digest_at", Time),
    Column("quiet_from", Time),
    Column("quiet_until", Time),
    Column("revision", Id, nullable=False, index=True),
    Column("created_at", Moment, nullable=False),  # or last resumed: it hears of nothing earlier
    Column("paused_at", Moment),
    UniqueConstraint("owner_id", "name"),
)

# One row. Its lock makes revisions commit in order, so each process can catch up on what was saved.
search_revision = Table("search_revision", metadata, primary_id(), Column("latest", Id, nullable=False))

search_destinations = Table(
    "search_destinations",
    metadata,
    refers_to("searches", "search_id", ondelete="CASCADE", primary_key=True),
    refers_to("destinations", "destination_id", ondelete="CASCADE", primary_key=True, index=True),
)

monthly_reports = Table(
    "monthly_reports",
    metadata,
    refers_to("destinations", "destination_id", ondelete="CASCADE", primary_key=True),
    Column("place_key", Key, primary_key=True),
    Column("owed_at", Moment),  # when its last delivery was made up
)

deliveries = Table(
    "deliveries",
    metadata,
    primary_id(),
    Column("key", Text, nullable=False),  # the id that a receiver sees, the same on every attempt
    refers_to("destinations", "destination_id", ondelete="CASCADE", nullable=False),
    refers_to("searches", "search_id", ondelete="SET NULL", index=True),
    refers_to("listings", "listing_id", index=True),  # the property is this listing's, whatever merges follow
    refers_to("events", "event_id", ondelete="SET NULL"),
    Column("kind", Text, nullable=False),  # new, price_drop, back, removed, notice or submission
    Column("happened_at", Moment, nullable=False),
    Column("price", Money),
    Column("old_price", Money),
    Column("currency", Text),
    Column("price_period", Text),
    Column("unknown", Json),  # the filters that the home passed for want of a value
    Column("text", Text),  # of a notice
    Column("status", Text, nullable=False),  # pending, sent, failed or cancelled
    Column("due_at", Deadline, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Column("created_at", Moment, nullable=False),
    Column("sent_at", Moment),
    refers_to("submissions", "submission_id", ondelete="CASCADE", index=True),  # one each: its latest outcome
    Column("topic", Text, index=True),  # of a notice of trouble: what is in trouble
    Column("cleared_at", Moment),  # when that trouble ended
    Column("attachment", Json),  # of a notice that brings a report: its `name` and `html`
    UniqueConstraint("event_id", "destination_id"),
    Index(None, "destination_id", "status", "due_at"),
)
