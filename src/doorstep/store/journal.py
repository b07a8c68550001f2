"""Note what a run's transactions change, row by row, so that the run can be undone.

It listens to the statements themselves, so code that writes need not know of it. A new row costs only its
key, and a changed one only the columns that changed.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import orjson
import zstandard
from sqlalchemy import Connection, Date, Delete, Insert, LargeBinary, Table, Update, event, func, select
from sqlalchemy.sql.dml import UpdateBase

from doorstep.model import DoorstepError
from doorstep.store.batches import Values, as_stored, batches, insert_rows
from doorstep.store.bulk import among
from doorstep.store.schema.collect import documents, feed_listings, rejects, runs, taken_in
from doorstep.store.schema.dumps import dumps, sightings
from doorstep.store.schema.history import events, listing_aliases, listings
from doorstep.store.schema.journal import journal_entries, journals
from doorstep.store.schema.match import judgements, match_sketches
from doorstep.store.schema.places import places

KEPT_FOR = timedelta(days=30)

Key = tuple[Any, ...]


class Change(NamedTuple):
    """A row's values before and after a run, as they are stored: times and money are integers."""

    before: Values | None  # None for a row that was added
    after: Values | None  # None for one that was deleted


class _Noted(NamedTuple):
    key: tuple[str, ...]  # rows are looked up by its first column, with any others that they all share
    watched: tuple[str, ...] = ()  # what is noted of a new row


# Each comes after those that it refers to. Properties, blocks and figures follow from these.
NOTED = {
    places: _Noted(("key",)),
    listings: _Noted(("id",), ("last_seen_at", "checked_at", "detailed_at")),
    events: _Noted(("id",), ("listing_id",)),
    dumps: _Noted(("id",), ("source_id",)),
    sightings: _Noted(("key", "source_id", "at", "dump_id", "row")),
    documents: _Noted(("id",)),
    rejects: _Noted(("key",), ("run_id", "closed_at")),
    taken_in: _Noted(("id",)),
    feed_listings: _Noted(("listing_id", "feed_id")),
    listing_aliases: _Noted(("alias", "source")),
    match_sketches: _Noted(("listing_id",)),
    judgements: _Noted(("id",), ("listing_a", "listing_b")),
}
STORED = {table: as_stored(table) for table in NOTED}


def start_journal(connection: Connection, run_id: int) -> None:
    last_ids = {
        str(one.name): connection.scalar(select(func.max(one.c.id))) or 0 for one in (events, judgements)
    }
    connection.execute(journals.insert().values(run_id=run_id, last_ids=last_ids))


def has_journal(connection: Connection, run_id: int) -> bool:
    return connection.scalar(select(journals.c.run_id).filter_by(run_id=run_id)) is not None


def drop_journals(connection: Connection, run_ids: Collection[int]) -> None:
    for table in (journal_entries, journals):
        connection.execute(table.delete().where(table.c.run_id.in_(run_ids)))


def journals_begun_before(connection: Connection, moment: datetime) -> Sequence[int]:
    return connection.scalars(select(runs.c.id).join(journals).where(runs.c.started_at < moment)).all()


@contextmanager
def noting(connection: Connection, run_id: int) -> Iterator[None]:
    """Note the block's writes in the run's journal, and mark the work that it asks for as the run's."""
    notes = _Notes(connection)

    def listen(
        _: Connection, statement: object, many: Sequence[Values], one: Values, options: object
    ) -> None:
        if isinstance(statement, UpdateBase):
            notes.take(statement, many or [one])

    event.listen(connection, "before_execute", listen)
    connection.info.update(before_write=notes.take, run_id=run_id)
    info = connection.info  # which a connection that has been lost no longer gives
    try:
        yield
    finally:
        event.remove(connection, "before_execute", listen)
        del info["before_write"], info["run_id"]
    notes.save(run_id)


class _Notes:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._before: defaultdict[Table, dict[Key, Values | None]] = defaultdict(dict)
        self._deleted: defaultdict[Table, set[Key]] = defaultdict(set)

    def take(self, statement: UpdateBase, rows: Sequence[Values]) -> None:
        """Note the present values of the rows that a statement is about to change."""
        table = statement.table
        if not isinstance(table, Table) or table not in NOTED:
            return
        found = self._about_to_change(table, statement, rows)
        known = self._before[table]
        for key, values in found.items():
            earlier = known.setdefault(key, values)
            if earlier is not None and values is not None:
                known[key] = values | earlier
        if isinstance(statement, Delete):
            self._deleted[table].update(found)
        else:
            self._deleted[table].difference_update(found)

    def _about_to_change(
        self, table: Table, statement: UpdateBase, rows: Sequence[Values]
    ) -> dict[Key, Values | None]:
        connection, names = self._connection, [str(column.name) for column in table.c]
        if isinstance(statement, Insert):
            keys = _keys_of(connection, table, rows if rows[0] else [statement.compile().params])
            may_exist = type(statement) is not Insert  # an upsert
            return dict.fromkeys(keys) | (read_rows(connection, table, keys, names) if may_exist else {})
        assert isinstance(statement, Update | Delete)
        key = table.c[NOTED[table].key]
        if "row_id" in rows[0]:
            ids, names = [row["row_id"] for row in rows], [name for name in rows[0] if name != "row_id"]
            if key.keys() == ["id"]:
                return {**read_rows(connection, table, [(n,) for n in ids], names)}
            conditions = [table.c.id.in_(batch) for batch in batches(ids)]
        else:
            conditions = [statement.whereclause]  # type: ignore[list-item]
        hit = [row._asdict() for one in conditions for row in connection.execute(select(*key).where(one))]
        return {**read_rows(connection, table, _keys_of(connection, table, hit), names)}

    def save(self, run_id: int) -> None:
        entries = [
            {"run_id": run_id, "table_name": table.name, "changes": _packed(self._changes(table))}
            for table, before in self._before.items()
            if before
        ]
        if not has_journal(self._connection, run_id):
            raise DoorstepError(f"Run {run_id} has been undone, so it stops here.")
        insert_rows(self._connection, journal_entries, entries)

    def _changes(self, table: Table) -> list[tuple[Key, Values | None, Values | None]]:
        before, deleted, watched = self._before[table], self._deleted[table], NOTED[table].watched
        added = [key for key, old in before.items() if old is None and key not in deleted]
        changed = {key: old for key, old in before.items() if old is not None and key not in deleted}
        first = read_rows(self._connection, table, added, watched) if watched else {}
        now = read_rows(self._connection, table, changed, {name for old in changed.values() for name in old})
        changes: list[tuple[Key, Values | None, Values | None]] = [
            (key, before[key], None) for key in deleted
        ]
        changes += [(key, None, first.get(key, {})) for key in added]
        for key, old in changed.items():
            new = {name: now[key][name] for name, value in old.items() if value != now[key][name]}
            changes.append((key, {name: old[name] for name in new}, new))
        return changes


def _keys_of(connection: Connection, table: Table, rows: Sequence[Values]) -> list[Key]:
    columns = []
    for name in NOTED[table].key:
        values = [row[name] for row in rows]
        if to_stored := getattr(table.c[name].type, "process_bind_param", None):
            stored = {value: to_stored(value, connection.dialect) for value in set(values)}
            values = [stored[value] for value in values]
        columns.append(values)
    return list(zip(*columns, strict=True))


def read_rows(
    connection: Connection, table: Table, keys: Collection[Key], names: Collection[str]
) -> dict[Key, Values]:
    """Read some columns of the rows with these keys, as they are stored. Missing rows are left out."""
    first, *others = key = [STORED[table].c[name] for name in NOTED[table].key]
    query = select(*key, *(STORED[table].c[name].label(None) for name in names)).where(among(first, "firsts"))
    found = {}
    for batch in batches(keys):
        firsts, *rest = map(set, zip(*batch, strict=True))
        shared = [one == min(values) for one, values in zip(others, rest, strict=True) if len(values) == 1]
        wanted = set(batch)
        for row in connection.execute(query.where(*shared), {"firsts": firsts}).all():
            if (its_key := row[: len(key)]) in wanted:
                found[its_key] = dict(zip(names, row[len(key) :], strict=True))
    return found


def _packed(changes: object) -> bytes:
    return zstandard.compress(orjson.dumps(changes, default=lambda content: b64encode(content).decode()))


def net_changes(connection: Connection, run_id: int, table: Table) -> dict[Key, Change]:
    """Each row of a table that the run wrote, by key, with its values before and after the whole run."""
    readers: dict[str, Callable[[str], object]] = {
        column.name: date.fromisoformat if isinstance(column.type, Date) else b64decode
        for column in table.c
        if isinstance(column.type, Date | LargeBinary)
    }
    query = select(journal_entries.c.changes).filter_by(run_id=run_id, table_name=table.name)
    net: dict[Key, Change] = {}
    for packed in connection.scalars(query.order_by(journal_entries.c.id)).all():
        for key, before, after in orjson.loads(zstandard.decompress(packed)):
            for values in (before, after):
                for name in readers.keys() & (values or ()):
                    values[name] = values[name] and readers[name](values[name])
            if earlier := net.get(key := tuple(key)):
                before = None if earlier.before is None else (before or {}) | earlier.before
                after = None if after is None else (earlier.after or {}) | after
            net[key] = Change(before, after)
    return {key: change for key, change in net.items() if change != (None, None)}
