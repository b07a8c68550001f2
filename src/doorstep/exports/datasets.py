"""What can be exported. To add a dataset, write a function that returns a Table, and name it in DATASETS."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case, func, literal, select, true
from sqlalchemy import Table as StoredTable

from doorstep.exports import columns
from doorstep.exports.table import Column, Row, Table, spread
from doorstep.installation import Installation
from doorstep.match.review import export_rows
from doorstep.model import Remedy, UsageError
from doorstep.model.scams import warnings_in
from doorstep.records.queries import signal_query
from doorstep.search.checks import in_doubt, leaves_doubt, matching, unknown_values
from doorstep.search.filters import Filters
from doorstep.search.properties import PROPERTY_ROWS
from doorstep.store.descriptions import DESCRIPTION
from doorstep.store.schema.collect import documents, feeds, rejects, runs, sources
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.records import counties, parcels, signal_events, signals

Query = Select[*tuple[Any, ...]]

_SOURCE = sources.c.name.label("source")
_AT_A_TIME = {"yield_per": 1000}


@dataclass(frozen=True)
class Request:
    connection: Connection
    filters: Filters
    flat: bool  # a mapping becomes columns of its own

    def rows(self, query: Query) -> Iterator[Row]:
        result = self.connection.execute(query, execution_options=_AT_A_TIME)
        names = tuple(result.keys())
        return (dict(zip(names, row, strict=True)) for row in result)

    def table(self, name: str, wanted: Sequence[Column], query: Query) -> Table:
        table = Table(name, wanted, self.rows(query))
        if not (self.flat and table.mappings):
            return table
        alone = query.with_only_columns(*query.selected_columns[table.mappings], maintain_column_froms=True)
        return spread(table, self.rows(alone.order_by(None)))

    def matches(self, wanted: Sequence[Column], query: Query, stored: StoredTable) -> Table:
        """The rows that fit the filters: the sure ones, then the possible ones with what is not known."""
        query = query.where(self.matching(stored))
        if not leaves_doubt(self.filters):
            return self.table(str(stored.name), wanted, query)
        doubted = case((in_doubt(self.filters, stored), stored.c.id)).label("unknown")
        query = query.add_columns(doubted).order_by(None).order_by(doubted.nulls_first(), stored.c.id)
        table = self.table(str(stored.name), [*wanted, Column("unknown", "list")], query)

        def explained(rows: Iterator[Row]) -> Iterator[Row]:
            while batch := list(islice(rows, _AT_A_TIME["yield_per"])):
                ids = [row["unknown"] for row in batch if row["unknown"]]
                unknown = unknown_values(self.connection, stored, self.filters, ids)
                yield from ({**row, "unknown": unknown.get(row["unknown"], [])} for row in batch)

        return replace(table, rows=explained(iter(table.rows)))

    def matching(self, stored: StoredTable) -> ColumnElement[bool]:
        """The filters as SQL. Unless they describe a home, swaps and wanted adverts pass too."""
        filters = self.filters if self.is_about_properties else replace(self.filters, include_swaps=True)
        return matching(filters, stored)

    @property
    def is_about_properties(self) -> bool:
        return bool(self.filters.to_json().keys() - {"sources", "without_sources", "strict", "include_swaps"})

    def of_sources(self, name: str) -> ColumnElement[bool]:
        """The filters by source as SQL, for a dataset that is not about homes.

        Any other filter is refused.
        """
        if self.is_about_properties:
            raise UsageError(
                f"Only the filters by source apply to {name}.",
                Remedy("Drop the others.", in_terminal="Give only --source and --without-source."),
            )
        wanted, unwanted = self.filters.sources, self.filters.without_sources
        among = sources.c.name.in_(wanted) if wanted else true()
        return among & sources.c.name.in_(unwanted).is_not(True) if unwanted else among


def listing_query(*more: ColumnElement[Any]) -> Query:
    stored = {**listings.c, "description": DESCRIPTION}
    own = (stored[column.name] for column in columns.LISTINGS if column.name != "source")
    return select(_SOURCE, *own, *more).join_from(listings, sources).order_by(listings.c.id)


def reject_query() -> Query:
    return (
        select(rejects.c.key.label("reject_id"), _SOURCE, documents.c.url.label("document"))
        .add_columns(*rejects.c["row", "sheet_row", "external_id", "reason", "created_at"])
        .add_columns(rejects.c.raw_values.label("values"))
        .outerjoin_from(rejects, sources)
        .outerjoin(documents, rejects.c.document_id == documents.c.id)
        .order_by(rejects.c.id)
    )


def _listings(request: Request) -> Table:
    def with_warnings(row: Row) -> Row:
        values = {name: value for name, value in row.items() if name != "copy_warning"}
        return values | {"warnings": warnings_in(row["feature_words"], row["copy_warning"])}

    query = listing_query(listings.c.copy_warning)
    table = request.matches([*columns.LISTINGS, columns.WARNINGS], query, listings)
    return replace(table, rows=map(with_warnings, table.rows))


def _properties(request: Request) -> Table:
    known = PROPERTY_ROWS.selected_columns
    shown = (known[column.name] for column in columns.PROPERTIES if column.name in known)
    query = (
        PROPERTY_ROWS.with_only_columns(properties.c.id.label("property_id"), *shown)
        .where(properties.c.status != "merged")
        .order_by(properties.c.id)
    )
    return request.matches(columns.PROPERTIES, query, properties)


def _events(request: Request) -> Table:
    own = (events.c[column.name] for column in columns.EVENTS if column.name in events.c)
    query = (
        select(_SOURCE, listings.c.external_id, listings.c.property_id, *own)
        .join_from(events, listings)
        .join(sources, sources.c.id == listings.c.source_id)
        .where(request.matching(listings))
        .order_by(events.c.at, events.c.id)
    )
    streams = [request.rows(query)]
    if not request.is_about_properties:
        streams.append(request.rows(_match_events().where(request.of_sources("events"))))
    return Table("events", columns.EVENTS + columns.OF_A_MATCH, heapq.merge(*streams, key=itemgetter("at")))


def _match_events() -> Query:
    return (
        select(
            literal("signal_matched").label("kind"),
            *signal_events.c["at", "signal_id", "confidence", "document_id"],
        )
        .add_columns(signal_events.c.at.label("recorded_at"), signals.c.external_id, parcels.c.parcel_id)
        .add_columns(
            sources.c.name.label("source"), counties.c.name.label("county"), documents.c.url.label("document")
        )
        .join_from(signal_events, signals)
        .join(parcels, parcels.c.id == signal_events.c.parcel)
        .join(counties, counties.c.id == parcels.c.county_id)
        .join(sources, sources.c.id == signals.c.source_id)
        .join(documents, documents.c.id == signal_events.c.document_id)
        .order_by(signal_events.c.at, signal_events.c.id)
    )


def _signals(request: Request) -> Table:
    query = signal_query(owners=True).where(request.of_sources("signals"))
    rows = request.rows(query)
    if request.flat:
        rows = (
            {**row, "parties": [f"{one['role']}: {one['name']}" for one in row["parties"]]} for row in rows
        )
    return Table("signals", columns.SIGNALS, rows)


def _rejects(request: Request) -> Table:
    query = reject_query().where(rejects.c.closed_at.is_(None), request.of_sources("rejects"))
    return request.table("rejects", columns.REJECTS, query)


def _duplicates(request: Request) -> Table:
    if request.filters.to_json():
        raise UsageError("Filters don't apply to duplicates. Leave them out.")
    rows = (
        row | {"decided_at": datetime.fromisoformat(row["decided_at"])}
        for row in export_rows(request.connection)
    )
    return Table(
        "duplicates", columns.DUPLICATES + ([] if request.flat else [Column("evidence", "mapping")]), rows
    )


def _runs(request: Request) -> Table:
    file = select(func.min(documents.c.url)).where(
        documents.c.role.in_(("file", "filing")), documents.c.run_id == runs.c.id
    )
    own = (runs.c[column.name] for column in columns.RUNS if column.name in runs.c)
    query = (
        select(runs.c.id.label("run_id"), _SOURCE, *own)
        .add_columns(func.coalesce(feeds.c.url, file.scalar_subquery()).label("target"))
        .outerjoin_from(runs, sources)
        .outerjoin(feeds, feeds.c.id == runs.c.feed_id)
        .where(request.of_sources("runs"))
        .order_by(runs.c.id)
    )
    return request.table("runs", columns.RUNS, query)


DATASETS: dict[str, Callable[[Request], Table]] = {
    "listings": _listings,
    "properties": _properties,
    "events": _events,
    "rejects": _rejects,
    "duplicates": _duplicates,
    "signals": _signals,
    "runs": _runs,
}


@contextmanager
def snapshot(installation: Installation) -> Iterator[Connection]:
    """Give a connection whose reads all see one state of the database, while others go on writing."""
    with installation.db.read() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


@contextmanager
def open_dataset(
    installation: Installation, name: str, filters: Filters | None = None, *, flat: bool
) -> Iterator[Table]:
    """Give a dataset as a table. Its rows stream from the database, so read them inside the block."""
    if name not in DATASETS:
        raise UsageError(f"There is no '{name}' to export. Choose from {', '.join(DATASETS)}.")
    with snapshot(installation) as connection:
        yield DATASETS[name](Request(connection, filters or Filters(), flat))
