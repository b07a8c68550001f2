"""What each file said of each listing, and which listings a complete file lacks."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Connection, func, literal_column, select, true

from doorstep.history.dumps.lookalikes import is_content_key, key_of, numbered, sparing_key
from doorstep.history.listings import find_listings
from doorstep.model import Listing
from doorstep.model.plain import LISTING_KEYS
from doorstep.store.batches import add_missing_rows, batches
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.dumps import descriptions, sightings
from doorstep.store.schema.history import events, listings

_NAMES = tuple(key for key in LISTING_KEYS if key not in ("source", "external_id", "places"))
_VALUES = attrgetter(*_NAMES)
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("price", "service_charge", "total_cost", "deposit"), Decimal),
    **dict.fromkeys(("available_from", "available_until"), date.fromisoformat),
    "listed_at": datetime.fromisoformat,
}

Kind = Literal["live", "gone", "rejected", "removed", "stale"]
ELSEWHERE = 0  # in place of a dump's id: a crawl, a check or an earlier installation saw it
REJECTED = sightings.c.kind == literal_column("'rejected'")  # spelt out, or the partial index goes unused

_STREAMED = {"yield_per": 5000}


def describe(listing: Listing) -> bytes:
    values = {name: value for name, value in zip(_NAMES, _VALUES(listing), strict=True) if value is not None}
    return orjson.dumps(values if listing.has_page else values | {"has_page": False}, default=str)


def described(values: Mapping[str, Any], source: str, external_id: str | None) -> Listing:
    """Build a listing from a stored description's parsed JSON."""
    typed = {name: read(values[name]) for name, read in _READERS.items() if name in values}
    return Listing(source=source, external_id=external_id, **{**values, **typed})


def digest_of(content: bytes, size: int = 12) -> str:
    return hashlib.blake2b(content, digest_size=size).hexdigest()


class Seen(NamedTuple):
    key: str
    at: datetime
    dump_id: int
    row: int
    kind: Kind
    content: bytes  # a description; for a rejected row, the reject's key


class Remembered(NamedTuple):
    at: datetime
    dump_id: int
    row: int
    kind: Kind
    values: dict[str, Any]


def remember(connection: Connection, source_id: int, seen: Iterable[Seen]) -> None:
    """Store sightings and their descriptions. Safe to repeat."""
    rows, contents = [], {}
    for key, at, dump_id, row, kind, content in seen:
        digest = content.decode() if kind == "rejected" else digest_of(content)
        place = {"source_id": source_id, "key": key, "at": at, "dump_id": dump_id, "row": row}
        rows.append(place | {"kind": kind, "digest": digest})
        if kind != "rejected":
            contents[digest] = content
    new = [{"digest": digest, "content": content} for digest, content in contents.items()]
    add_missing_rows(connection, descriptions, new)
    add_missing_rows(connection, sightings, rows)


def recall(connection: Connection, source_id: int, keys: Collection[str]) -> dict[str, list[Remembered]]:
    """Each key's sightings, oldest first. Equal descriptions are one object."""
    columns = sightings.c["key", "at", "dump_id", "row", "kind", "digest"]
    query = select(*columns).where(sightings.c.source_id == source_id).order_by(*sightings.primary_key)
    rows = [row for batch in batches(keys) for row in connection.execute(query.where(columns.key.in_(batch)))]
    values = {
        digest: orjson.loads(content)
        for batch in batches({row.digest for row in rows})
        for digest, content in connection.execute(
            select(descriptions).where(descriptions.c.digest.in_(batch))
        )
    }
    found = defaultdict(list)
    for key, at, dump_id, row, kind, digest in rows:
        found[key].append(Remembered(at, dump_id, row, kind, values.get(digest, {})))
    return found


def listings_under(
    connection: Connection, source: str, source_id: int, expected: Mapping[str, int]
) -> dict[str, dict[str, ListingRow]]:
    """For each key, its stored listings by external id. `expected` is how many a key is likely to have."""
    found: dict[str, dict[str, ListingRow]] = {key: {} for key in expected}
    wanted = {key: range(1, most + 2) for key, most in expected.items()}
    while wanted:
        names = {
            name: key
            for key, numbers in wanted.items()
            for name in ([numbered(key, n) for n in numbers] if is_content_key(key) else [key])
        }
        rows = find_listings(connection, {source: source_id}, ((source, name) for name in names))
        for (_, name), row in rows.items():
            found[names[name]][name] = row
        # Look-alikes are numbered without gaps, so there are more only if the last one asked for is there.
        wanted = {
            key: range(numbers.stop, numbers.stop * 2)
            for key, numbers in wanted.items()
            if numbered(key, numbers[-1]) in found[key]
        }
    return found


def on_market_at(connection: Connection, source: str, at: datetime | None) -> Counter[str]:
    """For each key, how many of its listings had been listed by then (or by now), and not removed."""
    latest = (
        select(events.c.kind)
        .where(events.c.listing_id == listings.c.id, events.c.at <= at if at else true())
        .order_by(events.c.at.desc(), events.c.id.desc())
        .limit(1)
    )
    query = select(listings.c.external_id).join_from(listings, sources)
    query = query.where(sources.c.name == source, latest.scalar_subquery() != "removed")
    return Counter(map(key_of, connection.scalars(query, execution_options=_STREAMED)))


def lacking(live: Counter[str], present: Iterable[tuple[str, int]], rejected: Iterable[str]) -> Counter[str]:
    """Count the live listings that a file lacks, by key. A rejected row counts as present. Changes `live`."""
    for key, count in present:
        live[key] -= count
    spared = set(rejected)
    return Counter(
        {key: count for key, count in live.items() if count > 0 and sparing_key(key) not in spared}
    )


def absent_keys(connection: Connection, source: str, source_id: int, at: datetime) -> list[str]:
    then = select(sightings.c.key).where(sightings.c.source_id == source_id, sightings.c.at == at)
    # Two files for one date may hold the same rows, so the smaller count is the safe one to go by.
    per_dump = then.add_columns(func.count().label("n")).where(sightings.c.kind == "live")
    counted = per_dump.group_by(sightings.c.key, sightings.c.dump_id).subquery()
    fewest = select(counted.c.key, func.min(counted.c.n)).group_by(counted.c.key)
    rejected = connection.scalars(then.where(REJECTED)).all()
    live = on_market_at(connection, source, at)
    return list(lacking(live, connection.execute(fewest, execution_options=_STREAMED), rejected))
