"""Parquet (GeoParquet for rows with coordinates) and GeoPackage, both from Arrow batches."""

import shutil
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import orjson
import shapely

from doorstep.exports.table import Column, Row, Table, point_of
from doorstep.model import DoorstepError, MissingExtra
from doorstep.model.cells import as_text
from doorstep.store.batches import batches

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    import pyogrio
except ImportError:
    raise MissingExtra("geo", "Writing Parquet or GeoPackage") from None

BATCH_ROWS = 10_000
MOST_GPKG_COLUMNS = 1998  # SQLite's limit, less the feature's id and geometry
GEOMETRY = "geometry"

_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.timestamp("ms", "UTC"),
    "list": pa.list_(pa.string()),
    "mapping": pa.string(),
}
# With no `crs`, GeoParquet means longitude and latitude on WGS 84.
_GEOPARQUET = {
    "version": "1.1.0",
    "primary_column": GEOMETRY,
    "columns": {GEOMETRY: {"encoding": "WKB", "geometry_types": ["Point"]}},
}


def write_parquet(table: Table, file: IO[bytes]) -> None:
    schema = _schema(table, table.names)
    if table.has_points:
        schema = schema.with_metadata({"geo": orjson.dumps(_GEOPARQUET)})
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in _batches(table, schema):
            writer.write_batch(batch)


def write_gpkg(table: Table, file: IO[bytes]) -> None:
    if len(table.columns) > MOST_GPKG_COLUMNS:
        raise DoorstepError(
            f"A GeoPackage holds at most {MOST_GPKG_COLUMNS:,} columns, and this table has "
            f"{len(table.columns):,}. Narrow the export, or choose parquet."
        )
    # A GeoPackage has no lists, so they become JSON text.
    flat = [Column(name, "text" if kind == "list" else kind) for name, kind in table.columns]
    table = replace(table, columns=flat)
    schema = _schema(table, _distinct_in_any_case(table.names))
    kind = "Unknown" if table.has_boundaries else "Point"
    geometry = {"geometry_name": GEOMETRY, "geometry_type": kind, "crs": "EPSG:4326"}
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "table.gpkg"
        try:
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(schema, _batches(table, schema)),
                path,
                layer=table.name,
                driver="GPKG",
                **(geometry if table.has_points else {}),
            )
        except (pyogrio.errors.DataLayerError, pyogrio.errors.DataSourceError) as error:
            raise DoorstepError(
                f"The GeoPackage can't be written in {scratch}: {error}. "
                "Free some space there, or set TMPDIR."
            ) from error
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def _distinct_in_any_case(names: Sequence[str]) -> list[str]:
    taken, distinct = {"fid", "geom", GEOMETRY}, []
    for name in names:
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        distinct.append(name)
    return distinct


def _schema(table: Table, names: Sequence[str]) -> Any:
    fields = [(name, _TYPES[column.kind]) for name, column in zip(names, table.columns, strict=True)]
    return pa.schema([*fields, (GEOMETRY, pa.binary())] if table.has_points else fields)


def _batches(table: Table, schema: Any) -> Iterator[Any]:
    for rows in batches(table.rows, BATCH_ROWS):
        arrays = [_values(column, rows) for column in table.columns]
        if table.has_points:
            arrays.append([_well_known_binary(table, row) for row in rows])
        yield pa.record_batch(arrays, schema=schema)


def _well_known_binary(table: Table, row: Row) -> bytes | None:
    if table.has_boundaries and row.get("boundary"):
        return shapely.from_geojson(str(row["boundary"])).wkb
    return struct.pack("<BIdd", 1, 1, *point) if (point := point_of(row)) else None


def _values(column: Column, rows: Sequence[Row]) -> list[Any]:
    values = [row.get(column.name) for row in rows]
    if column.kind in ("text", "mapping"):
        return [None if value is None else as_text(value) for value in values]
    if column.kind == "number":
        return [None if value is None else float(value) for value in values]
    return values
