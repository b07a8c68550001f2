"""Which homes or adverts somebody is looking at, and the quickest way to them.

A common condition is best tested row by row along an index, which stops as soon as a page is full.
For a rare one that would read the whole catalog, so its few rows are looked up first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    CompoundSelect,
    Connection,
    Select,
    Table,
    Text,
    and_,
    any_,
    cast,
    func,
    literal,
    select,
    union_all,
)

from doorstep.catalog.browsing_text import mentioning
from doorstep.catalog.query import among_constants, from_sources, matching, place_ranges
from doorstep.catalog.query_geometry import Box
from doorstep.model import UsageError
from doorstep.model.filters import Filters
from doorstep.store.schema.browsing import LAYERS, layer_of
from doorstep.store.schema.catalog import listings, properties

Status = Literal["active", "stale", "removed", "any"]
Condition = ColumnElement[bool]
Ids = Select[int] | CompoundSelect[int]

FEW = 4000


@dataclass(frozen=True)
class Browse:
    filters: Filters = field(default_factory=Filters)
    status: Status = "active"
    box: Box | None = None  # only what is pinned inside it
    among: Select[int] | None = None  # only these ids, of which there are few, such as a user's favourites
    also: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        box = self.box
        if box and not (-90 <= box.south <= box.north <= 90 and -180 <= box.west <= box.east <= 180):
            raise UsageError("A box runs from south to north (-90 to 90) and west to east (-180 to 180).")

    @property
    def statuses(self) -> tuple[str, ...]:
        return ("active", "stale", "removed") if self.status == "any" else (self.status,)


class Scope(NamedTuple):
    condition: Condition  # all but the status
    few: Condition | None  # for a rare search: the status, and the ids that it is among


def scope_of(connection: Connection, table: Table, browse: Browse) -> Scope:
    _prefer_indexes(connection)
    condition = and_(matching(browse.filters, table), *browse.also)
    if browse.status == "active":
        condition &= table.c.availability.is_distinct_from("gone")
    if browse.box:
        condition &= in_box(table, browse.box)
    ids = _shortlist(connection, table, browse)
    if ids is None:
        return Scope(condition, None)
    # Joined to an empty text, the status can't tempt the database to one of its indexes.
    return Scope(condition, _among(connection, table, ids) & (table.c.status + "").in_(browse.statuses))


def _among(connection: Connection, table: Table, ids: str) -> Condition:
    if connection.dialect.name == "postgresql":
        return table.c.id == any_(cast(literal(f"{{{ids}}}", Text), ARRAY(BigInteger)))
    return table.c.id.in_(select(func.json_each(f"[{ids}]").table_valued("value").c.value))


def _prefer_indexes(connection: Connection) -> None:
    """For this transaction. PostgreSQL can't estimate our filters, and would often scan and compile."""
    if connection.dialect.name == "postgresql":
        choices = ("enable_seqscan = off", "jit = off", "max_parallel_workers_per_gather = 0")
        connection.exec_driver_sql("; ".join(f"SET LOCAL {choice}" for choice in choices))


def count_up_to(connection: Connection, query: Select[Any] | CompoundSelect[Any], most: int) -> int:
    return connection.execute(select(func.count()).select_from(query.limit(most).subquery())).scalar_one()


def in_box(table: Table, box: Box) -> Condition:
    return table.c.latitude.between(box.south, box.north) & table.c.longitude.between(box.west, box.east)


def on_layers(browse: Browse, layers: int = LAYERS) -> Condition:
    """Together with a box, this leads into the map's index."""
    return properties.c.status.in_(browse.statuses) & among_constants(layer_of(properties), range(layers))


def _shortlist(connection: Connection, table: Table, browse: Browse) -> str | None:
    """A few ids that include every match. They go back as one value: a planner would undo a subquery."""

    def ids_of(query: Ids) -> tuple[int, str]:
        [found] = query.subquery().c
        joined = func.coalesce(func.aggregate_strings(cast(found, Text), ","), "")
        count, ids = connection.execute(select(func.count(), joined)).one()
        return count, ids

    if browse.among is not None:
        return ids_of(browse.among)[1]
    for query, most in _candidates(connection, table, browse):
        count, ids = ids_of(query.limit(most + 1))
        if count <= most:
            return ids
    return None


def _candidates(connection: Connection, table: Table, browse: Browse) -> Iterator[tuple[Ids, int]]:
    """Queries that each hold every match, with the most rows worth having.

    Where an index alone can show that one has more, that is asked first.
    """
    filters, place = browse.filters, properties.c.place_key
    if (worded := mentioning(connection, filters.words, browse.statuses)) is not None:
        if table is listings:
            yield worded, FEW
        elif connection.dialect.name == "postgresql":  # its index holds no removed listing, so all are work
            yield worded.with_only_columns(listings.c.property_id), FEW // 2
        elif count_up_to(connection, worded, FEW + 1) <= FEW:
            yield select(listings.c.property_id).where(listings.c.id.in_(worded)), FEW
    if table is listings:
        return
    ids = select(properties.c.id)
    if browse.box:
        yield ids.where(on_layers(browse), in_box(properties, browse.box)), FEW
    if filters.places:
        inside, unknown = place_ranges(filters.places, place)
        ranges = inside if filters.strict else inside + unknown
        # Joined by OR, the ranges would be read to their ends, whatever the limit.
        if count_up_to(connection, union_all(*map(select(place).where, ranges)), FEW + 1) <= FEW:
            yield union_all(*map(ids.where, ranges)), FEW
    if filters.sources:
        theirs = select(listings.c.source_id).where(from_sources(filters.sources, listings))
        if count_up_to(connection, theirs, FEW + 1) <= FEW:
            yield theirs.with_only_columns(listings.c.property_id), FEW
