"""County rolls, the public records that sit on their parcels, and lists over both."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from doorstep.model.signal import PARCEL_DETAILS, DetailKind
from doorstep.store.schema.columns import (
    Deflated,
    Id,
    Json,
    Key,
    Moment,
    Money,
    metadata,
    primary_id,
    refers_to,
)

_DETAIL_TYPES: dict[DetailKind, Any] = {
    "choice": Text,
    "year": Integer,
    "date": Date,
    "money": Money,
    "area": BigInteger,
}

counties = Table(
    "counties",
    metadata,
    primary_id(),
    Column("key", Text, nullable=False, unique=True),  # its name without case or punctuation
    Column("name", Text, nullable=False),
    Column("corrections", Json, nullable=False),  # what --map said, for "roll" and for "signals"
    # What its rolls show of it:
    Column("state", Text),
    Column("towns", Json, nullable=False),
    Column("postcodes", Json, nullable=False),
    Column("hyphenated", Boolean, nullable=False),  # 104-47 is one house number here, and no range
)

parcels = Table(
    "parcels",
    metadata,
    primary_id(),
    refers_to("counties", "county_id", nullable=False),
    Column("parcel_id", Key, nullable=False),
    *(Column(name, Text) for name in ("block", "lot", "address", "town", "state", "postcode")),
    *(Column(name, Text) for name in ("owner", "previous_owner", "mail_name", "mail_address")),
    *(Column(name, Text) for name in ("mail_town", "mail_state", "mail_postcode")),
    *(Column(name, Money) for name in ("value", "land_value", "building_value")),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("boundary", Text),
    *(Column(name, _DETAIL_TYPES[kind]) for name, kind in PARCEL_DETAILS.items()),
    Column("other_ids", Json),
    Column("other_columns", Json),  # the cells that have no field, by header
    Column("absentee", Boolean),
    Column("company_owner", Boolean),
    Column("public_body", Boolean),
    Column("retired", Boolean, nullable=False, server_default=false()),  # it is kept only for its history
    Column("digest", Text, nullable=False),
    refers_to("documents", "document_id", nullable=False, index=True),
    UniqueConstraint("county_id", "parcel_id"),
)

parcel_keys = Table(
    "parcel_keys",
    metadata,
    Column("county_id", Id, primary_key=True),
    Column("key", Key, primary_key=True),
    Column("parcel", Id, primary_key=True),
    sqlite_with_rowid=False,
)

parcel_streets = Table(
    "parcel_streets",
    metadata,
    Column("county_id", Id, primary_key=True),
    Column("street", Key, primary_key=True),
)

# A landed document, and how it is to be read.
record_files = Table(
    "record_files",
    metadata,
    primary_id(),
    refers_to("documents", "document_id", nullable=False, index=True),
    refers_to("counties", "county_id", nullable=False),
    refers_to("sources", "source_id", nullable=False, index=True),
    Column("holds", Text, nullable=False),  # "roll", a kind of signal, or "signals" that state their own
    refers_to("runs", "run_id", index=True),  # its latest reading
    Column("waiting", Text),  # why it can't be read yet
    Column("columns", Json),  # the field of each header, as it was last read
    Column("report", Json),  # the rest of what that reading showed
    Column("complete", Boolean),  # whether it succeeds earlier files, if a person has said
    Column("undone_at", Moment),
)

# The ids of the parcels, or of the signals, that a file gives, and of those that it ends by leaving them out.
file_contents = Table(
    "file_contents",
    metadata,
    refers_to("record_files", "file_id", primary_key=True),
    Column("table_name", Text, primary_key=True),
    Column("stated", Deflated, nullable=False),
    Column("ended", Deflated, nullable=False),
)

record_sources = Table(
    "record_sources",
    metadata,
    primary_id(),
    refers_to("sources", "source_id", nullable=False, unique=True),
    refers_to("counties", "county_id", nullable=False),
    Column("holds", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("every_seconds", Double, nullable=False),
    Column("profile", Json, nullable=False),
)

signals = Table(
    "signals",
    metadata,
    primary_id(),
    refers_to("counties", "county_id", nullable=False),
    refers_to("sources", "source_id", nullable=False),
    Column("key", Text, nullable=False),  # the same record has the same key, in whichever file
    Column("digest", Text, nullable=False),
    Column("kind", Text, nullable=False),
    *(Column(name, Text) for name in ("external_id", "status", "address", "town", "postcode")),
    *(Column(name, Text) for name in ("stated_parcel_id", "case_number", "case_key")),
    Column("date", Date),
    Column("amount", Money),
    Column("parties", Json, nullable=False),
    Column("closes", Boolean, nullable=False),  # it is itself a cancellation or a release
    Column("dropped", Boolean, nullable=False, server_default=false()),  # a later complete file lacks it
    Column("closed_as", Text),  # the status that ended it, its own or a later record's; null while open
    refers_to("documents", "document_id", nullable=False, index=True),
    Column("row", Integer),
    Column("state", Text, nullable=False),  # pending, matched, review, unmatched or dismissed
    refers_to("parcels", "parcel", index=True),
    Column("confidence", Double),
    Column("evidence", Json),  # the best candidates, each with what speaks for and against it
    Column("reason", Text),  # why it has no parcel
    Column("by_hand", Boolean, nullable=False),
    UniqueConstraint("county_id", "key"),
    Index(None, "county_id", "case_key"),
    Index(None, "source_id", "external_id"),
    Index(None, "state", "county_id"),
)

signal_events = Table(
    "signal_events",
    metadata,
    primary_id(),
    refers_to("signals", "signal_id", nullable=False, index=True),
    refers_to("parcels", "parcel", nullable=False),
    Column("confidence", Double, nullable=False),
    refers_to("documents", "document_id", nullable=False, index=True),
    Column("at", Moment, nullable=False),
)

property_parcels = Table(
    "property_parcels",
    metadata,
    refers_to("properties", "property_id", ondelete="CASCADE", primary_key=True),
    Column("revision", Integer, nullable=False),  # the property's, when it was looked for
    refers_to("parcels", "parcel", index=True),  # null if none was found
    Column("confidence", Double),
)

parcel_lists = Table(
    "parcel_lists",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE", nullable=False),
    Column("name", Text, nullable=False),
    Column("rule", Text, nullable=False),
    refers_to("counties", "county_id"),  # null for every county
    Column("created_at", Moment, nullable=False),
    Column("gaps", Json, nullable=False, server_default="[]"),  # what its rule asks and the data doesn't say
    UniqueConstraint("owner_id", "name"),
)

list_members = Table(
    "list_members",
    metadata,
    refers_to("parcel_lists", "list_id", ondelete="CASCADE", primary_key=True),
    refers_to("parcels", "parcel", primary_key=True),
    Column("joined_at", Moment, nullable=False),
    Column("kinds_of_signal", Integer, nullable=False, server_default="0"),  # open ones, which rank it
)

list_batches = Table(
    "list_batches",
    metadata,
    primary_id(),
    refers_to("parcel_lists", "list_id", ondelete="CASCADE", nullable=False),
    Column("number", Integer, nullable=False),
    Column("made_at", Moment, nullable=False),
    Column("rule", Text, nullable=False),
    Column("by_owner", Boolean, nullable=False),
    *(
        Column(name, Integer, nullable=False)
        for name in ("parcels", "letters", "undeliverable", "do_not_mail")
    ),
    Column("taken_back_at", Moment),
    UniqueConstraint("list_id", "number"),
)

# A parcel goes by its county's own id, so that it stays exported when its roll is removed and loaded again.
batch_parcels = Table(
    "batch_parcels",
    metadata,
    refers_to("list_batches", "batch_id", ondelete="CASCADE", primary_key=True),
    Column("place", Integer, primary_key=True, autoincrement=False),
    Column("county_key", Text, nullable=False),
    Column("parcel_id", Key, nullable=False, index=True),
    Column("deliverable", Boolean, nullable=False),
    Column("row", Json, nullable=False),  # as it was exported
)

do_not_mail = Table(
    "do_not_mail",
    metadata,
    primary_id(),
    refers_to("users", "owner_id", ondelete="CASCADE", nullable=False),
    Column("entry", Text, nullable=False),
    Column("added_at", Moment, nullable=False),
    UniqueConstraint("owner_id", "entry"),
)

# Where a signal says that its property is.
signal_places = Table(
    "signal_places",
    metadata,
    refers_to("signals", "signal_id", ondelete="CASCADE", primary_key=True),
    Column("digest", Text, nullable=False),  # the signal's, when it was read
    Column("town", Text),
    Column("postcode", Text),
)

list_destinations = Table(
    "list_destinations",
    metadata,
    refers_to("parcel_lists", "list_id", ondelete="CASCADE", primary_key=True),
    refers_to("destinations", "destination_id", ondelete="CASCADE", primary_key=True, index=True),
)
