"""What `crawl --output` writes: a folder for each run, or one table that is read back and grows."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

import orjson
from python_calamine import CalamineWorkbook
from sqlalchemy import ColumnElement, Connection, select

from doorstep.collect.runs import Run
from doorstep.exports import columns
from doorstep.exports.datasets import Query, Request, listing_query, reject_query, snapshot
from doorstep.exports.formats import choose_format, is_flat, save_table
from doorstep.exports.table import Column, Format, Row, Table, spread
from doorstep.files import replacing
from doorstep.installation import Installation
from doorstep.model import DoorstepError, MissingExtra, UsageError
from doorstep.model.cells import Kind, from_cell, from_csv, unguarded
from doorstep.model.plain import LATER_KEYS
from doorstep.search.filters import Filters
from doorstep.store.raw import DocumentErased
from doorstep.store.schema.collect import documents, feed_listings, feeds, rejects, runs, sources
from doorstep.store.schema.history import listings

_ORIGIN = [Column("collected_from"), Column("collected_at", "time")]
CLEANED = [*_ORIGIN, *columns.LISTINGS]
_DUPLICATES = [Column("duplicate_of_source"), Column("duplicate_of_id"), *CLEANED]
_NEWS = ("price", "currency", "price_period", "availability", "status")


@dataclass(frozen=True)
class _Crawl:
    run_id: int
    started_at: datetime
    feed_id: int
    url: str
    source_id: int
    source: str


def check_crawl_output(output: Path, *, append: bool, format: Format | None, pages: bool) -> None:
    """Raise if the output can't be written. Call it before crawling, so a mistake costs no requests."""
    if _is_folder(output, append):
        if append:
            raise UsageError(f"--append adds to one table, but {output} is a folder.")
        return
    chosen = choose_format(format, output)
    if pages:
        raise UsageError("Pages are saved in a run's folder, so give --output a folder.")
    if append and output.exists():
        next(read_back(output, chosen, CLEANED), None)


def write_crawl_output(
    installation: Installation,
    runs: Sequence[Run],
    output: Path,
    *,
    append: bool,
    format: Format | None,
    pages: bool,
) -> list[Path]:
    """Write what the runs saw, and return the folders or the file. A run that read nothing writes none."""
    check_crawl_output(output, append=append, format=format, pages=pages)
    with snapshot(installation) as connection:
        crawls = _crawls(connection, [run.id for run in runs if not run.failed or run.counts["listings"]])
        if _is_folder(output, append):
            return [
                _write_folder(connection, installation, crawl, output, format or "csv", pages)
                for crawl in crawls
            ]
        if not crawls:
            return []
        _write_file(connection, crawls, output, choose_format(format, output), append and output.exists())
        return [output]


def _is_folder(output: Path, append: bool) -> bool:
    return output.is_dir() or not (append or output.exists() or output.suffix)


def _crawls(connection: Connection, run_ids: Sequence[int]) -> list[_Crawl]:
    query = (
        select(runs.c.id, runs.c.started_at, feeds.c.id, feeds.c.url, sources.c.id, sources.c.name)
        .join_from(runs, feeds)
        .join(sources, sources.c.id == feeds.c.source_id)
        .where(runs.c.id.in_(run_ids))
    )
    return [_Crawl(*row) for row in connection.execute(query.order_by(runs.c.id))]


def _collected(crawl: _Crawl, *more: ColumnElement[str]) -> Query:
    origin = feeds.c.url.label("collected_from"), feed_listings.c.last_seen_at.label("collected_at")
    return (
        listing_query(*origin, *more)
        .join(feed_listings, feed_listings.c.listing_id == listings.c.id)
        .join(feeds, feeds.c.id == feed_listings.c.feed_id)
        .where(feeds.c.id == crawl.feed_id, feed_listings.c.last_seen_at >= crawl.started_at)
    )


def _duplicates(crawl: _Crawl) -> Query:
    """The listings that advertise the same home as one that was stored before them."""
    other = listings.alias()
    first = (
        select(other.c.external_id)
        .join_from(other, its_source := sources.alias())
        .where(other.c.property_id == listings.c.property_id, other.c.id < listings.c.id)
        .order_by(other.c.id)
        .limit(1)
        .correlate(listings)
    )
    source = first.with_only_columns(its_source.c.name).label("duplicate_of_source")
    return _collected(crawl, source, first.label("duplicate_of_id")).where(first.exists())


def _write_folder(
    connection: Connection,
    installation: Installation,
    crawl: _Crawl,
    output: Path,
    format: Format,
    pages: bool,
) -> Path:
    folder = _new_folder(output / _safe(crawl.source), f"{crawl.started_at:%y-%m-%d-%H-%M}")
    request = Request(connection, Filters(), is_flat(format))
    origin = documents.c.url.label("collected_from"), documents.c.landed_at.label("collected_at")
    refused = reject_query().add_columns(*origin).where(rejects.c.run_id == crawl.run_id)
    for name, wanted, query in (
        ("cleaned", CLEANED, _collected(crawl)),
        ("nonconforming", [*_ORIGIN, *columns.REJECTS], refused),
        ("duplicates", _DUPLICATES, _duplicates(crawl)),
    ):
        save_table(request.table(name, wanted, query), format, folder / f"{name}.{format}")
    if pages:
        _write_pages(installation, request, crawl, folder / "pages")
    return folder


def _new_folder(parent: Path, name: str) -> Path:
    """Make a folder with this name, numbered if a run of the same minute has taken it."""
    names = chain([name], (f"{name}-{n}" for n in count(2)))
    folder = next(parent / one for one in names if not (parent / one).exists())
    folder.mkdir(parents=True)
    return folder


def _write_pages(installation: Installation, request: Request, crawl: _Crawl, folder: Path) -> None:
    query = select(documents).where(
        documents.c.source_id == crawl.source_id, documents.c.landed_at >= crawl.started_at
    )
    index = []
    for n, page in enumerate(request.rows(query.order_by(documents.c.id)), 1):
        name = f"{n:05}-{page['role']}.{'json' if 'json' in (page['content_type'] or '') else 'html'}"
        try:
            content = installation.raw.get(page["hash"])
        except DocumentErased:
            continue
        with replacing(folder / name) as file:
            file.write(content)
        index.append({"file": name, "collected_from": page["url"], "collected_at": page["landed_at"]})
    save_table(Table("pages", [Column("file"), *_ORIGIN], index), "csv", folder / "index.csv")


def _write_file(
    connection: Connection, crawls: Sequence[_Crawl], path: Path, format: Format, keep: bool
) -> None:
    def rows() -> Iterator[Row]:
        """Yield the file's earlier rows, and then one for each listing that is new or has changed."""
        latest = {}
        for row in read_back(path, format, CLEANED) if keep else ():
            latest[row.get("source"), row.get("external_id")] = _news(row)
            yield row
        for crawl in crawls:
            for row in Request(connection, Filters(), flat=False).rows(_collected(crawl)):
                if latest.get(identity := (row["source"], row["external_id"])) != _news(row):
                    latest[identity] = _news(row)
                    yield row

    table = Table("listings", CLEANED, rows())
    if is_flat(format):
        table = spread(table, rows())
    save_table(table, format, path)


def _news(row: Row) -> tuple[object, ...]:
    return tuple(row.get(name) for name in _NEWS)


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".") or "source"


def read_back(path: Path, format: Format, columns: Sequence[Column]) -> Iterator[Row]:
    """Read the rows of a table that a crawl wrote. A table with other columns is refused."""
    kinds = {column.name: column.kind for column in columns}
    mappings = [name for name, kind in kinds.items() if kind == "mapping"]
    try:
        for cells in _cells(path, format, kinds):
            row: dict[str, Any] = {name: {} for name in mappings}
            if missing := kinds.keys() - cells.keys() - row.keys() - {*LATER_KEYS, "has_page"}:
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
