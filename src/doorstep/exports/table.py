"""What every writer takes: typed columns, and rows that are read once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson

from doorstep.model.plain import plain

Format = Literal["jsonl", "csv", "xlsx", "geojson", "gpkg", "parquet"]
# A `number` may be a Decimal; a `list` holds text; a `mapping` holds plain JSON values.
Kind = Literal["text", "integer", "number", "boolean", "date", "time", "list", "mapping"]
Row = Mapping[str, Any]


class Column(NamedTuple):
    name: str
    kind: Kind = "text"


@dataclass(frozen=True)
class Table:
    name: str  # of its sheet or layer
    columns: Sequence[Column]
    rows: Iterable[Row]  # a key that is absent is an unknown value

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


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON has it."""
    value = plain(value)
    return value if isinstance(value, str) else orjson.dumps(value, default=plain).decode()
