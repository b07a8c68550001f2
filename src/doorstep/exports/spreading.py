"""A mapping in each row, such as a listing's attributes, as typed columns of their own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from doorstep.exports.table import Column, Row, Table
from doorstep.model.cells import Kind, typed

_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits


def spread(table: Table, name: str, mappings: Iterable[Mapping[str, Any]]) -> Table:
    """`mappings` are those that the rows will hold. Their order decides neither names nor types."""
    prefix = f"{name}."
    kinds: defaultdict[str, set[Kind]] = defaultdict(set)
    for mapping in mappings:
        for key, value in mapping.items():
            kinds[key].add(_kind(typed(value)))
    widest = {key: _widest(kinds[key]) for key in sorted(kinds)}

    def flat(row: Row) -> Row:
        values = (row.get(name) or {}).items()
        return {**row, **{prefix + key: one if widest[key] == "text" else typed(one) for key, one in values}}

    kept = [column for column in table.columns if column.name != name]
    added = [Column(prefix + key, kind) for key, kind in widest.items()]
    return Table(table.name, kept + added, map(flat, table.rows))


def _kind(value: Any) -> Kind:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return "integer" if abs(value) < _LARGEST_EXACT else "text"
    return "number" if isinstance(value, float) else "text"


def _widest(kinds: set[Kind]) -> Kind:
    if len(kinds) == 1:
        return next(iter(kinds))
    return "number" if kinds == {"integer", "number"} else "text"
