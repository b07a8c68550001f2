"""The ways in other than a crawl of search pages: mailboxes, saved files, sitemaps, and cities' feeds."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Table, Text, UniqueConstraint

from doorstep.store.schema.columns import Moment, metadata, primary_id, refers_to

mailboxes = Table(
    "mailboxes",
    metadata,
    primary_id(),
    refers_to(
        "sources", "source_id", nullable=False, unique=True
    ),  # whose name is its URL, less the password
    Column("password", Text, nullable=False),
    Column("every_seconds", Double, nullable=False),  # where the server can't be listened to
    Column("details", Boolean, nullable=False),
    Column("uid_validity", BigInteger),
    Column("last_uid", BigInteger, nullable=False),
    Column("primed_at", Moment),  # the end of its first reading; until then it is silent
)

# Outlives the pruning of documents, so that an old page or message is never taken for a new one.
taken_in = Table(
    "taken_in",
    metadata,
    primary_id(),
    Column("key", Text, nullable=False, index=True),  # of a page's bytes and address, or a message's id
    Column("at", Moment, nullable=False),  # the moment that it describes
    Column("hints", Text, nullable=False),
)

sitemap_entries = Table(
    "sitemap_entries",
    metadata,
    primary_id(),
    refers_to("feeds", "feed_id", ondelete="CASCADE", nullable=False),
    Column("url", Text, nullable=False),
    Column("is_sitemap", Boolean, nullable=False),
    Column("changed_at", Moment),  # its `lastmod`
    Column("wanted", Boolean, nullable=False),  # new or changed since it was last read
    Column("silent", Boolean, nullable=False),  # it was there at the first reading, and has yet to be read
    Column("failures", Integer, nullable=False),
    Column("read_at", Moment),
    Column("hash", Text),  # of a sitemap, as last read
    UniqueConstraint("feed_id", "url"),
)

city_feeds = Table(
    "city_feeds",
    metadata,
    refers_to("feeds", "feed_id", ondelete="CASCADE", primary_key=True),
    Column("city", Text, nullable=False),
    Column("every_seconds", Double, nullable=False),  # if the feed's own differs, somebody has chosen that
)
