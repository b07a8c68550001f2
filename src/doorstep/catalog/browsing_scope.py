"""Which homes or adverts somebody is looking at, and the quickest way to them.

A common condition is best tested row by row along an index, which stops as soon as a page is full.
For a rare one that would read the whole catalog, so its few rows are looked up first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    and_,
    any_,
    cast,
    func,
    literal,
    literal_column,
    select,
)

from doorstep.catalog.browsing_text import mentioning
from doorstep.catalog.query import matching
from doorstep.catalog.query_geometry import Box
from doorstep.model import UsageError
from doorstep.model.filters import Filters
from doorstep.store.schema.browsing import LAYERS, layer_of
from doorstep.store.schema.catalog import listings, properties

Status = Literal["active", "stale", "removed", "any"]
Condition = ColumnElement[bool]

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
    shortlists = _shortlists(connection, table, browse)
    short = (ids for probe, ids in shortlists if count_up_to(connection, probe, FEW + 1) <= FEW)
    if (among := next(short, None) if browse.among is None else browse.among) is None:
        return Scope(condition, None)
    # Joined to an empty text, the status can't tempt the database to one of its indexes.
    return Scope(condition, _among(connection, table, among) & (table.c.status + "").in_(browse.statuses))


def _among(connection: Connection, table: Table, shortlist: Select[int]) -> Condition:
    """The ids go out and come back as one value: a planner would turn a subquery inside out."""
    [found] = shortlist.subquery().c
    ids = connection.scalar(select(func.aggregate_strings(cast(found, Text), ","))) or ""
    if connection.dialect.name == "postgresql":
        return table.c.id == any_(cast(literal(f"{{{ids}}}", Text), ARRAY(BigInteger)))
    return table.c.id.in_(select(func.json_each(f"[{ids}]").table_valued("value").c.value))


def _prefer_indexes(connection: Connection) -> None:
    """For this transaction. PostgreSQL can't estimate our filters, and would often scan and compile."""
    if connection.dialect.name == "postgresql":
        choices = ("enable_seqscan = off", "jit = off", "max_parallel_workers_per_gather = 0")
        connection.exec_driver_sql("; ".join(f"SET LOCAL {choice}" for choice in choices))


def count_up_to(connection: Connection, query: Select[int], most: int) -> int:
    return connection.execute(select(func.count()).select_from(query.limit(most).subquery())).scalar_one()


def in_box(table: Table, box: Box) -> Condition:
    return table.c.latitude.between(box.south, box.north) & table.c.longitude.between(box.west, box.east)


def on_layers(browse: Browse, layers: int = LAYERS) -> Condition:
    """Together with a box, this leads into the map's index."""
    first = literal_column(f"({', '.join(map(str, range(layers)))})", BigInteger)
    return properties.c.status.in_(browse.statuses) & layer_of(properties).bool_op("IN")(first)


def _shortlists(
    connection: Connection, table: Table, browse: Browse
) -> Iterator[tuple[Select[int], Select[int]]]:
    """Queries that each hold every match: one to count, and one for the ids in `table`."""
    filters = browse.filters
    if (worded := mentioning(connection, filters.words, browse.statuses)) is not None:
        adverts = listings.alias("worded")
        homes = select(adverts.c.property_id).where(adverts.c.id.in_(worded))
        yield worded, worded if table is listings else homes
    if table is listings:
        return
    ids = select(properties.c.id).correlate(None)
    if browse.box:
        boxed = ids.where(on_layers(browse), in_box(properties, browse.box))
        yield boxed, boxed
    if filters.places:
        placed = ids.where(matching(Filters(places=filters.places, strict=filters.strict), properties))
        yield placed, placed
