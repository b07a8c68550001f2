"""What every writer takes: typed columns, and rows that are read once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from doorstep.model.cells import Kind, typed

Format = Literal["jsonl", "csv", "xlsx", "geojson", "gpkg", "parquet"]
Row = Mapping[str, Any]

_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits


class Column(NamedTuple):
    name: str
    kind: Kind = "text"


@dataclass(frozen=True)
class Table:
    name: str  # of its sheet or layer
    columns: Sequence[Column]
    rows: Iterable[Row]  # a key that is absent is an unknown value
    has_boundaries: bool = False  # a row's `boundary`, a GeoJSON geometry, then stands in for its point

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def mappings(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.kind == "mapping")

    @property
    def has_points(self) -> bool:
        return {"latitude", "longitude"} <= set(self.names)


def point_of(row: Row) -> tuple[float, float] | None:
    """A row's longitude and latitude, in that order, as every geographic format has it."""
    longitude, latitude = row.get("longitude"), row.get("latitude")
    return None if longitude is None or latitude is None else (longitude, latitude)


def spread(table: Table, rows: Iterable[Row]) -> Table:
    """Flatten a table, so that each key of a mapping column becomes a column of its own.

    `rows` hold the mappings that the table's rows will. Their order decides neither names nor types.
    """
    kinds: dict[str, defaultdict[str, set[Kind]]] = {name: defaultdict(set) for name in table.mappings}
    for row in rows:
        for name, by_key in kinds.items():
            for key, value in (row.get(name) or {}).items():
                by_key[key].add(_kind(typed(value)))
    widest = {f"{name}.{key}": _widest(kinds[name][key]) for name in kinds for key in sorted(kinds[name])}

    def flat(row: Row) -> Row:
        values = ((f"{name}.{key}", one) for name in kinds for key, one in (row.get(name) or {}).items())
        return {**row, **{column: one if widest[column] == "text" else typed(one) for column, one in values}}

    def in_place_of(column: Column) -> list[Column]:
        if column.name not in kinds:
            return [column]
        return [Column(name, kind) for name, kind in widest.items() if name.startswith(f"{column.name}.")]

    columns = [one for column in table.columns for one in in_place_of(column)]
    return Table(table.name, columns, map(flat, table.rows))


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
