"""Sightings to and from their rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import Connection, literal_column, select

from doorstep.catalog.dumps.describing import digest_of
from doorstep.catalog.dumps.lookalikes import is_content_key, numbered
from doorstep.catalog.record import find_listings
from doorstep.catalog.stored import Row
from doorstep.store.batches import batches, execute_many, upsert
from doorstep.store.schema.dumps import descriptions, sightings

Kind = Literal["live", "gone", "rejected", "removed", "stale"]
ELSEWHERE = 0  # in place of a dump's id: a crawl, a check or an earlier home saw it
REJECTED = sightings.c.kind == literal_column("'rejected'")  # spelt out, or the partial index goes unused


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
    """Safe to repeat."""
    rows, contents = [], {}
    for key, at, dump_id, row, kind, content in seen:
        digest = content.decode() if kind == "rejected" else digest_of(content)
        place = {"source_id": source_id, "key": key, "at": at, "dump_id": dump_id, "row": row}
        rows.append(place | {"kind": kind, "digest": digest})
        if kind != "rejected":
            contents[digest] = content
    new = [{"digest": digest, "content": content} for digest, content in contents.items()]
    execute_many(connection, upsert(connection, descriptions).on_conflict_do_nothing(), new)
    execute_many(connection, upsert(connection, sightings).on_conflict_do_nothing(), rows)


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
) -> dict[str, dict[str, Row]]:
    """For each key, its stored listings by external id. `expected` is how many a key is likely to have."""
    found: dict[str, dict[str, Row]] = {key: {} for key in expected}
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
