"""What a feed's sitemaps have named, and which of those pages are still to be read."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.catalog.feeds import Feed
from doorstep.catalog.stored import Row
from doorstep.extract.syndication import Entry
from doorstep.store.batches import Values, batches, update_rows, upsert
from doorstep.store.schema.inlets import sitemap_entries as entries

MOST_FAILURES = 3  # after that, a page waits for its next change


def find_entry(connection: Connection, feed: Feed, url: str) -> Row | None:
    return connection.execute(select(entries).filter_by(feed_id=feed.id, url=url)).mappings().first()


def note_entries(
    connection: Connection, feed: Feed, named: Sequence[Entry], *, is_sitemap: bool, silent: bool
) -> None:
    """A page is wanted when it is new or its date has moved on. A sitemap with no date always is."""
    fresh = {"feed_id": feed.id, "is_sitemap": is_sitemap, "wanted": True, "silent": silent, "failures": 0}
    for batch in batches(named):
        query = select(entries).where(
            entries.c.feed_id == feed.id, entries.c.url.in_([one.url for one in batch])
        )
        known = {row.url: row for row in connection.execute(query)}
        changes: dict[int, Values] = {}
        for url, changed_at in batch:
            if (row := known.get(url)) is None:
                continue
            has_moved = changed_at is not None and (row.changed_at is None or changed_at > row.changed_at)
            if has_moved or (is_sitemap and changed_at is None):
                changes[row.id] = {"changed_at": changed_at, "wanted": True, "failures": 0}
        update_rows(connection, entries, changes)
        if new := [fresh | one._asdict() for one in batch if one.url not in known]:
            connection.execute(upsert(connection, entries).on_conflict_do_nothing(), new)


def wanted_entries(
    connection: Connection,
    feed: Feed,
    limit: int,
    *,
    is_sitemap: bool,
    only_news: bool,
    other_than: Collection[int] = (),
) -> Sequence[Row]:
    """Of pages, news first and then the latest changed. Sitemaps take turns, as some are always wanted."""
    query = select(entries).filter_by(feed_id=feed.id, is_sitemap=is_sitemap, wanted=True)
    query = query.where(entries.c.id.not_in(other_than), *([~entries.c.silent] if only_news else []))
    order = (entries.c.silent, entries.c.failures, entries.c.changed_at.desc().nulls_last(), entries.c.id)
    turn = [entries.c.read_at.nulls_first()] if is_sitemap else []
    return connection.execute(query.order_by(*turn, *order).limit(limit)).mappings().all()


def note_read(connection: Connection, entry: Row, now: datetime, digest: str | None = None) -> None:
    update_rows(
        connection, entries, {entry["id"]: {"wanted": False, "silent": False, "read_at": now, "hash": digest}}
    )


def note_failure(connection: Connection, entry: Row) -> None:
    failures = entry["failures"] + 1
    update_rows(
        connection, entries, {entry["id"]: {"failures": failures, "wanted": failures < MOST_FAILURES}}
    )


def silence_entries(connection: Connection, feed: Feed) -> None:
    """A feed that starts afresh has no news, whatever was left over from before."""
    connection.execute(
        entries.update().filter_by(feed_id=feed.id, wanted=True, silent=False).values(silent=True)
    )
