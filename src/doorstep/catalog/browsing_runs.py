"""Sources and runs, as an operator looks them over."""

from sqlalchemy import Connection, func, select

from doorstep.catalog.browsing_cursors import Page, newest_rows
from doorstep.catalog.stored import Row
from doorstep.model.refusals import NotFound
from doorstep.store.schema.catalog import listings
from doorstep.store.schema.collection import runs, sources

_RUNS = select(runs, sources.c.name.label("source")).outerjoin_from(runs, sources)


def list_sources(connection: Connection, cursor: str | None = None, limit: int = 100) -> Page[Row]:
    """Each with how many `listings` it has brought, and its `last_run_at`."""
    count = select(func.count()).where(listings.c.source_id == sources.c.id).scalar_subquery()
    last = select(func.max(runs.c.started_at)).where(runs.c.source_id == sources.c.id).scalar_subquery()
    query = select(sources, count.label("listings"), last.label("last_run_at"))
    return newest_rows(connection, query, sources.c.id, cursor, limit)


def list_runs(
    connection: Connection,
    *,
    source: str | None = None,
    outcome: str | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> Page[Row]:
    query = _RUNS.where(sources.c.name == source) if source else _RUNS
    return newest_rows(
        connection, query.where(runs.c.outcome == outcome) if outcome else query, runs.c.id, cursor, limit
    )


def get_run(connection: Connection, run_id: int) -> Row:
    if (row := connection.execute(_RUNS.where(runs.c.id == run_id)).mappings().first()) is None:
        raise NotFound(f"There is no run {run_id}.")
    return row
