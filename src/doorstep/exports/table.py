"""What every writer takes: typed columns, and rows that are read once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from doorstep.model.cells import Kind

Format = Literal["jsonl", "csv", "xlsx", "geojson", "gpkg", "parquet"]
Row = Mapping[str, Any]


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
    def has_points(self) -> bool:
        return {"latitude", "longitude"} <= set(self.names)


def point_of(row: Row) -> tuple[float, float] | None:
    """Longitude first, as every geographic format has it."""
    longitude, latitude = row.get("longitude"), row.get("latitude")
    return None if longitude is None or latitude is None else (longitude, latitude)
