"""Which properties or listings somebody is looking at, and the quickest way to them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    CompoundSelect,
    Connection,
    Select,
    Table,
    Text,
    and_,
    any_,
    cast,
    exists,
    func,
    literal,
    select,
    union_all,
)

from doorstep.model import UsageError
from doorstep.places.stored import place_keys
from doorstep.search.checks import from_sources, in_box, in_doubt, leaves_doubt, matching, place_ranges
from doorstep.search.filters import Filters
from doorstep.search.geometry import Box
from doorstep.search.outcomes import Condition, among_constants
from doorstep.search.values import RESTRICTIONS
from doorstep.search.words import mentioning
from doorstep.store.schema.collect import feed_listings
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.search import LAYERS, layer_of

Status = Literal["active", "stale", "removed", "any"]
Certainty = Literal["sure", "possible"]
Ids = Select[int] | CompoundSelect[int]

FEW = 4000


def with_place_keys(connection: Connection, filters: Filters) -> Filters:
    """Turns the names of its places into their keys."""
    keys: dict[str, Any] = {
        name: place_keys(connection, names) for name, names in filters.named_places.items()
    }
    return replace(filters, **keys) if keys else filters


@dataclass(frozen=True)
class Browse:
    filters: Filters = field(default_factory=Filters)
    status: Status = "active"
    box: Box | None = None  # only what is pinned inside it
    among: Select[int] | None = None  # only these ids, of which there are few, such as a user's favourites
    without: Select[int] | None = None  # not these ids
    feed_ids: Collection[int] | None = None  # only what these feeds have brought
    certainty: Certainty | None = None  # only the sure matches, or only the possible ones

    def __post_init__(self) -> None:
        box = self.box
        if box and not (-90 <= box.south <= box.north <= 90 and -180 <= box.west <= box.east <= 180):
            raise UsageError("A box runs from south to north (-90 to 90) and west to east (-180 to 180).")

    @property
    def statuses(self) -> tuple[str, ...]:
        return ("active", "stale", "removed") if self.status == "any" else (self.status,)

    def by_certainty(self) -> list["Browse"]:
        """A `Browse` for the sure matches, and one for the possible ones if there can be any."""
        if not leaves_doubt(self.filters):
            return [self]
        return [replace(self, certainty="sure"), replace(self, certainty="possible")]


class Scope(NamedTuple):
    condition: Condition  # all but the status
    few: Condition | None  # for a rare search: the status, and the ids that it is among


def scope_of(connection: Connection, table: Table, browse: Browse) -> Scope:
    _prefer_indexes(connection)
    if browse.certainty == "sure":
        browse = replace(browse, filters=replace(browse.filters, strict=True))
    condition = matching(browse.filters, table)
    if browse.certainty == "possible":
        condition = and_(in_doubt(browse.filters, table), condition)
    if browse.status == "active":
        condition &= table.c.availability.is_distinct_from("gone")
    if browse.feed_ids is not None:
        fed = listings.alias("fed")
        own = (fed.c.id if table is listings else fed.c.property_id) == table.c.id
        condition &= exists().where(
            own, feed_listings.c.listing_id == fed.c.id, feed_listings.c.feed_id.in_(browse.feed_ids)
        )
    if browse.without is not None:
        condition &= table.c.id.not_in(browse.without)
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
    """Make PostgreSQL use indexes for the rest of this transaction.

    It can't estimate our filters, and would often scan and compile.
    """
    if connection.dialect.name == "postgresql":
        choices = ("enable_seqscan = off", "jit = off", "max_parallel_workers_per_gather = 0")
        connection.exec_driver_sql("; ".join(f"SET LOCAL {choice}" for choice in choices))


@contextmanager
def in_index_order(connection: Connection) -> Iterator[None]:
    """Make PostgreSQL read in an index's order instead of sorting.

    Under many filters PostgreSQL expects few matches, and would test every home in order to sort them.
    """
    is_postgres = connection.dialect.name == "postgresql"
    if is_postgres:
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    yield
    if is_postgres:
        connection.exec_driver_sql("SET LOCAL enable_sort = on")


def properties_after(property_id: int) -> Select[int]:
    return select(properties.c.id).where(properties.c.id > property_id).correlate(None)


def count_up_to(connection: Connection, query: Select[Any] | CompoundSelect[Any], most: int) -> int:
    return connection.execute(select(func.count()).select_from(query.limit(most).subquery())).scalar_one()


def on_layers(browse: Browse, layers: int = LAYERS) -> Condition:
    """The condition that a property is in the first layers of the map's sample.

    Together with a box, this leads into the map's index.
    """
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
    worded = mentioning(connection, filters.words, browse.statuses)
    if worded is not None and not _is_common_whole(connection, browse):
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
    if stated := tuple(name for name in filters.features if filters.strict or name in RESTRICTIONS):
        having = matching(Filters(features=stated, strict=True, include_swaps=True), properties)
        yield ids.where(on_layers(browse), having), FEW
    if filters.sources:
        theirs = select(listings.c.source_id).where(from_sources(filters.sources, listings))
        if count_up_to(connection, theirs, FEW + 1) <= FEW:
            yield theirs.with_only_columns(listings.c.property_id), FEW


def _is_common_whole(connection: Connection, browse: Browse) -> bool:
    """Whether the search's beginnings of words have many matches even as whole words.

    Worth asking first: SQLite streams a whole word's listings, but gathers all those of a beginning.
    """
    whole = tuple(phrase.rstrip("*") for phrase in browse.filters.words)
    if connection.dialect.name != "sqlite" or whole == browse.filters.words:
        return False
    worded = mentioning(connection, whole, browse.statuses)
    return worded is not None and count_up_to(connection, worded, FEW + 1) > FEW
