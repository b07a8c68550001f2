"""A table that Doorstep wrote, read again so that it can be added to."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson
from python_calamine import CalamineWorkbook

from doorstep.exports.table import Column, Format, Row
from doorstep.model import DoorstepError, MissingExtra
from doorstep.model.cells import Kind, from_cell, from_csv, unguarded


def read_back(path: Path, format: Format, columns: Sequence[Column]) -> Iterator[Row]:
    """Rows as they were before they were written. A table with other columns is refused."""
    kinds = {column.name: column.kind for column in columns}
    mappings = [name for name, kind in kinds.items() if kind == "mapping"]
    try:
        for cells in _cells(path, format, kinds):
            row: dict[str, Any] = {name: {} for name in mappings}
            if missing := kinds.keys() - cells.keys() - row.keys():
                raise ValueError(f"it has no column '{min(missing)}'")
            for name, cell in cells.items():
                mapping, _, key = name.partition(".")
                if name not in kinds and mapping not in mappings:
                    raise ValueError(f"it has a column of its own, '{name}'")
                if (value := from_cell(kinds.get(name), cell)) is not None:
                    (row if name in kinds else row[mapping])[key or name] = value
            yield row
    except (OSError, DoorstepError):
        raise
    except Exception as error:  # each format's library has its own
        raise DoorstepError(
            f"{path} is not a table that a crawl wrote ({error}). Choose another file."
        ) from error


def _cells(path: Path, format: Format, kinds: dict[str, Kind]) -> Iterator[Row]:
    if format == "csv":
        csv.field_size_limit(2**31 - 1)
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            names = [unguarded(name) for name in next(lines, [])]
            for line in filter(any, lines):
                yield {name: from_csv(kinds.get(name), text) for name, text in zip(names, line, strict=True)}
    elif format == "jsonl":
        with path.open("rb") as file:
            yield from (orjson.loads(line) for line in file if line.strip())
    elif format == "geojson":
        yield from (feature["properties"] for feature in orjson.loads(path.read_bytes())["features"])
    elif format == "xlsx":
        with CalamineWorkbook.from_path(path) as book:
            header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
        yield from (dict(zip(map(str, header), row, strict=True)) for row in rows)
    else:
        yield from _arrow_cells(path, format)


def _arrow_cells(path: Path, format: Format) -> Iterator[Row]:
    try:
        import pyarrow.parquet as pq
        import pyogrio
    except ImportError:
        raise MissingExtra("geo", "Reading Parquet or GeoPackage") from None
    if format == "parquet":
        table = pq.read_table(path).drop_columns("geometry")
    else:
        _, table = pyogrio.read_arrow(path, read_geometry=False)
    for batch in table.to_batches(1000):
        yield from batch.to_pylist()
