"""Give rows their earlier values back."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, Table, bindparam, select

from doorstep.store.batches import Values
from doorstep.store.journal import NOTED, STORED, Change, Key
from doorstep.undo.footprint import among


def put_back(
    connection: Connection, table: Table, changes: Mapping[Key, Change], only: Collection[str] | None = None
) -> None:
    """Delete what was added, and restore what was changed or deleted. With `only`, just restore columns."""
    stored, names = STORED[table], [f"its_{name}" for name in NOTED[table].key]
    is_it = [stored.c[name] == bindparam(f"its_{name}") for name in NOTED[table].key]
    added, deleted = [], []
    changed: defaultdict[frozenset[str], list[Values]] = defaultdict(list)
    _forget_lost_references(connection, table, [one.before for one in changes.values() if one.before])
    for key, (before, after) in changes.items():
        if before is None:
            added.append(dict(zip(names, key, strict=True)))
        elif after is None:
            deleted.append(before)
        elif values := {name: value for name, value in before.items() if only is None or name in only}:
            changed[frozenset(values)].append(values | dict(zip(names, key, strict=True)))
    if added and only is None:
        connection.execute(stored.delete().where(*is_it), added)
    for rows in changed.values():
        connection.execute(stored.update().where(*is_it), rows)
    if deleted and only is None:
        connection.execute(stored.insert(), deleted)


def _forget_lost_references(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """Clear, in `rows`, the optional references to rows that no longer exist.

    A page or a poll may have been pruned once the run had taken away the last reference to it.
    """
    for reference in (one for one in table.foreign_keys if one.parent.nullable):
        name, target = reference.parent.name, reference.column
        referring = [row for row in rows if row.get(name) is not None]
        there = {n for (n,) in among(connection, select(target), target, {row[name] for row in referring})}
        for row in referring:
            if row[name] not in there:
                row[name] = None
