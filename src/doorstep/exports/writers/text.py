"""JSON Lines, GeoJSON and CSV."""

import codecs
import csv
from typing import IO, Any

import orjson

from doorstep.exports.table import Column, Row, Table, point_of
from doorstep.model.cells import as_text, guarded
from doorstep.model.plain import plain


def write_jsonl(table: Table, file: IO[bytes]) -> None:
    for row in table.rows:
        file.write(orjson.dumps(_plain_row(table, row), default=plain, option=orjson.OPT_APPEND_NEWLINE))


def write_geojson(table: Table, file: IO[bytes]) -> None:
    """Write a table as GeoJSON. A row without coordinates is a feature without a geometry."""
    file.write(b'{"type":"FeatureCollection","name":%b,"features":[' % orjson.dumps(table.name))
    for n, row in enumerate(table.rows):
        point, boundary = point_of(row), table.has_boundaries and row.get("boundary")
        at_point = point and {"type": "Point", "coordinates": point}
        feature = {
            "type": "Feature",
            "geometry": orjson.Fragment(boundary) if boundary else at_point,
            "properties": {column.name: _one_type(column, row.get(column.name)) for column in table.columns},
        }
        file.write((b",\n" if n else b"\n") + orjson.dumps(feature, default=plain))
    file.write(b"\n]}\n")


def write_csv(table: Table, file: IO[bytes]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    names = table.names
    writer.writerow(map(guarded, names))
    writer.writerows([_csv_cell(row.get(name)) for name in names] for row in table.rows)


def _plain_row(table: Table, row: Row) -> dict[str, Any]:
    values = ((name, row.get(name)) for name, _ in table.columns)
    return {name: dict(sorted(one.items())) if isinstance(one, dict) else plain(one) for name, one in values}


def _one_type(column: Column, value: Any) -> Any:
    """A value in its column's type, as GIS readers take that type from the values."""
    if value is not None and column.kind == "number":
        return float(value)
    return as_text(value) if value is not None and column.kind == "text" else plain(value)


def _csv_cell(value: Any) -> str:
    if value is None:
        return ""
    return guarded(as_text(value)) if isinstance(value, str | list | tuple | dict) else as_text(value)
