"""The formats, and how a table gets to a file."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple

from doorstep.exports.table import Format, Row, Table
from doorstep.files import replacing
from doorstep.model import Remedy, UsageError


class Traits(NamedTuple):
    module: str  # under `writers`; loaded on use, as some are heavy or optional
    suffixes: tuple[str, ...]
    media_type: str
    binary: bool = False


FORMATS: dict[Format, Traits] = {
    "jsonl": Traits("text", (".jsonl", ".ndjson"), "application/jsonl"),
    "csv": Traits("text", (".csv",), "text/csv; charset=utf-8"),
    "geojson": Traits("text", (".geojson",), "application/geo+json"),
    "xlsx": Traits(
        "xlsx", (".xlsx",), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", binary=True
    ),
    "gpkg": Traits("arrow", (".gpkg",), "application/geopackage+sqlite3", binary=True),
    "parquet": Traits("arrow", (".parquet", ".geoparquet"), "application/vnd.apache.parquet", binary=True),
}


def is_flat(format: Format) -> bool:
    """Whether a mapping, such as attributes, has to become columns."""
    return format != "jsonl"


def format_named_by(path: Path) -> Format | None:
    return next((name for name, traits in FORMATS.items() if path.suffix.lower() in traits.suffixes), None)


def choose_format(chosen: Format | None, output: Path | None) -> Format:
    if chosen or output is None:
        return chosen or "jsonl"
    if named := format_named_by(output):
        return named
    raise UsageError(
        f"The name '{output.name}' doesn't tell a format.",
        Remedy(f"Name one of {', '.join(FORMATS)}.", in_terminal=f"Add --format {'|'.join(FORMATS)}."),
    )


def write_table(table: Table, format: Format, file: IO[bytes]) -> int:
    """Write a table to a file in a format, and return the number of rows."""
    writer = getattr(import_module(f"doorstep.exports.writers.{FORMATS[format].module}"), f"write_{format}")
    count = 0

    def counted() -> Iterator[Row]:
        nonlocal count
        for row in table.rows:
            count += 1
            yield row

    writer(replace(table, rows=counted()), file)
    return count


def save_table(table: Table, format: Format, path: Path) -> int:
    with replacing(path) as file:
        return write_table(table, format, file)
