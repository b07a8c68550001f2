"""Where data comes from, and what each attempt to collect it brought."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, UniqueConstraint

from doorstep.store.schema.columns import Json, Moment, StatedMoment, metadata, primary_id, refers_to

sources = Table(
    "sources",
    metadata,
    primary_id(),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),  # portal, file, mail, api or records
    Column("country", Text),
    Column("trouble", Text),  # the outcome that the operator was last told of; null while healthy
    Column("created_at", Moment, nullable=False),
    Column("url_noise", Json),  # the parts of its adverts' URLs that it was seen to vary, by shape of URL
    Column("needs_reread", Boolean),  # an earlier release's reader read its pages; a migration sets this
    Column("refused_at", Moment),  # when a check last met a block page or a rule of robots.txt
)

feeds = Table(
    "feeds",
    metadata,
    primary_id(),
    refers_to("sources", "source_id", nullable=False),
    Column("url", Text, nullable=False, unique=True),
    Column("every_seconds", Double),  # null: read only when asked
    Column("trusted", Boolean, nullable=False),  # the operator gave this URL, so it may be a private address
    Column("details", Boolean, nullable=False),
    Column("newest_first", Boolean),
    Column("swept_at", Moment),  # the start of the last run that read every page
    Column("primed_at", Moment),  # the end of its first healthy sweep; until then it is silent
    Column("known_pages", Integer),  # if no run has reached its end: the pages whose listings we know
    Column("created_at", Moment, nullable=False),
    Column("front", Json),  # the `ids` on its first page and its stated `total`, as last read
    Column("trouble", Text),  # blocked, unhealthy or failing; null while healthy
)

feed_listings = Table(
    "feed_listings",
    metadata,
    refers_to("feeds", "feed_id", ondelete="CASCADE", primary_key=True),
    refers_to("listings", "listing_id", primary_key=True, index=True),
    Column("first_seen_at", Moment, nullable=False),
    Column("last_seen_at", Moment, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    primary_id(),
    Column("kind", Text, nullable=False),  # sweep, poll, check, import, visit or reparse
    refers_to("sources", "source_id"),
    refers_to("feeds", "feed_id", ondelete="SET NULL"),
    Column("started_at", Moment, nullable=False),
    Column("as_of", StatedMoment),  # the date that an imported file describes
    Column("ended_at", Moment),
    Column("outcome", Text),
    Column("message", Text),
    Column("counts", Json, nullable=False),
    Column("progress", Json),  # where an unfinished run goes on from
    Column("cause", Text),  # of its trouble, as `collect.troubles` names it
    Index(None, "source_id", "started_at"),
    Index(None, "feed_id", "kind", "started_at"),
)

documents = Table(
    "documents",
    metadata,
    primary_id(),
    Column("hash", Text, nullable=False, index=True),  # the raw store holds the bytes once, under this
    Column("role", Text, nullable=False),  # search, detail, file or filing
    Column("url", Text, nullable=False, index=True),  # as asked for; a file's name
    Column("final_url", Text),  # after redirects, where that differs
    Column("status", Integer),
    Column("content_type", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("size", Integer, nullable=False),
    refers_to("sources", "source_id"),
    refers_to("runs", "run_id", index=True),
    refers_to("listings", "listing_id", index=True),
    Column("landed_at", Moment, nullable=False),
    Index(None, "role", "landed_at"),
)

rejects = Table(
    "rejects",
    metadata,
    primary_id(),
    refers_to("sources", "source_id"),
    refers_to("runs", "run_id", index=True),
    refers_to("documents", "document_id", ondelete="SET NULL", index=True),
    Column("key", Text, nullable=False, unique=True),  # meeting the same record again adds no row
    Column("external_id", Text),
    Column("row", Integer),
    Column("reason", Text, nullable=False),
    Column("raw_values", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("closed_at", Moment),
    Column("sheet_row", Integer),  # as a spreadsheet numbers it, where `row` counts only the records
    Index(None, "source_id", "external_id"),
)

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
    refers_to(
        "users", "owner_id", ondelete="CASCADE"
    ),  # who alone sees its private links; null: the operator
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
    Column("changed_at", StatedMoment),  # its `lastmod`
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

# Both go by a source's name, as a page can be previewed and corrected before its source is stored.
templates = Table(
    "templates",
    metadata,
    Column("source", Text, primary_key=True),
    Column("reader", Text, nullable=False),  # the release that learned it
    Column("learned", Json, nullable=False),
    Column("learned_at", Moment, nullable=False),
)

template_corrections = Table(
    "template_corrections",
    metadata,
    primary_id(),
    Column("source", Text, nullable=False),
    Column("correction", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
)

data_requests = Table(
    "data_requests",
    metadata,
    Column("page_url", Text, primary_key=True),  # of a list that a script fills
    Column("request", Json, nullable=False),  # a `DataRequest`, which holds no cookie or token
    Column("final_url", Text, nullable=False),
    Column("whole_up_to", Integer),
    Column("learned_at", Moment, nullable=False),
)
