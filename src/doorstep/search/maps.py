"""Homes by where they are: the nearest to a point, and clusters for a map."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    case,
    cast,
    func,
    select,
    tuple_,
    type_coerce,
)

from doorstep.search.checks import in_box, in_doubt, unknown_values
from doorstep.search.filters import Filters
from doorstep.search.geometry import EARTH_KM, SLACK_KM, Box, box_around, haversine, haversine_at
from doorstep.search.properties import property_rows
from doorstep.search.scope import Browse, on_layers, scope_of
from doorstep.search.values import Circle
from doorstep.store.cursors import Position, ResultPage, page_of, read_cursor
from doorstep.store.schema.history import properties
from doorstep.store.schema.search import LAYERS

WORLD = Box(-90, 90, -180, 180)
FIRST_KM = 0.1
# Past this many matches, a map is drawn from a sample of this size.
SAMPLE = 4000
# Where matches are scarce, looking at this many homes is enough, once it has found the least sample.
MOST_VISITS, LEAST_SAMPLE = 16_000, 250

_LATITUDE, _LONGITUDE = properties.c.latitude, properties.c.longitude


class Cluster(NamedTuple):
    latitude: float  # the middle of its homes
    longitude: float
    homes: int
    possible: int  # those of its homes that are only possible matches
    approximate: bool  # its pins stand for a neighbourhood or a city; these never share a cluster with others
    box: Box  # around its homes
    property_id: int | None  # if it is known to be one home


@dataclass(frozen=True)
class Clusters:
    clusters: list[Cluster]
    homes: int
    estimated: bool  # counts are scaled up from a sample, and a lone home may be missing until one zooms in


def nearby_properties(
    connection: Connection, browse: Browse, around: Circle, cursor: str | None = None, limit: int = 24
) -> ResultPage[dict[str, Any]]:
    """A page of the properties in a circle, the nearest first, as cards with `distance_km` and `unknown`.

    The search starts small, and widens until it holds a page.
    """
    Filters(near=around)  # checks the circle
    condition, few = scope_of(connection, properties, browse)
    distance = type_coerce(haversine(func, around, _LATITUDE, _LONGITUDE), Double)
    query = select(distance, properties.c.id).where(condition, on_layers(browse) if few is None else few)
    km = FIRST_KM if few is None else around.km
    if after := read_cursor("nearest", cursor):
        query = query.where(tuple_(distance, properties.c.id) > (after.value or 0, after.id))
        km += _km(after.value or 0)
    query = query.order_by(distance, properties.c.id).limit(limit + 1)
    while True:
        km = min(km, around.km)
        inside = in_box(properties, box_around((around[:2],), km)) & (distance <= haversine_at(km))
        found = [Position(*row) for row in connection.execute(query.where(inside))]
        if len(found) > limit or km == around.km:
            break
        km *= 2.5
    page = page_of(found, limit, "nearest", lambda position: position)
    away = {one.id: round(_km(one.value or 0), 3) for one in page.items}
    cards = property_rows(connection, list(away))
    unknown = unknown_values(connection, properties, browse.filters, away)
    return ResultPage(
        [{**card, "distance_km": away[card["id"]], "unknown": unknown[card["id"]]} for card in cards],
        page.next_cursor,
    )


def map_clusters(connection: Connection, browse: Browse, across: int = 12) -> Clusters:
    """Cluster the matches for a map, in at most `across` + 1 cells each way over the box or the world."""
    box = browse.box or WORLD
    condition, few = scope_of(connection, properties, replace(browse, box=box))
    layers = _layers_needed(connection, browse, box, condition) if few is None else LAYERS
    cells = (
        _cell(_LATITUDE, box.north - box.south, across).label("row"),
        _cell(_LONGITUDE, box.east - box.west, across).label("col"),
        case((properties.c.geo_precision.in_(list(SLACK_KM)), 1), else_=0).label("approximate"),
    )
    query = (
        select(func.avg(_LATITUDE), func.avg(_LONGITUDE), func.count(), func.min(properties.c.id))
        .add_columns(func.count().filter(in_doubt(browse.filters, properties)))
        .add_columns(
            func.min(_LATITUDE), func.max(_LATITUDE), func.min(_LONGITUDE), func.max(_LONGITUDE), *cells
        )
        .where(condition, on_layers(browse, layers) if few is None else few)
        .group_by("row", "col", "approximate")
        .order_by("row", "col", "approximate")
    )
    clusters = []
    for latitude, longitude, count, first, doubted, *edges, _, _, approximate in connection.execute(
        query
    ).all():
        homes, possible = (round(n * LAYERS / layers) for n in (count, doubted))
        alone = first if count == 1 and layers == LAYERS else None
        clusters.append(Cluster(latitude, longitude, homes, possible, bool(approximate), Box(*edges), alone))
    return Clusters(clusters, sum(cluster.homes for cluster in clusters), estimated=layers < LAYERS)


def extent(connection: Connection, browse: Browse) -> Box | None:
    """The box around the matches' pins, for a map to open on. None if no match has a pin."""
    boxes = [cluster.box for cluster in map_clusters(connection, browse).clusters]
    if not boxes:
        return None
    souths, norths, wests, easts = zip(*boxes, strict=True)
    return Box(min(souths), max(norths), min(wests), max(easts))


def _layers_needed(connection: Connection, browse: Browse, box: Box, condition: ColumnElement[bool]) -> int:
    """How many layers of the sample the map needs, judged from the first."""
    first = select(func.count(), func.count().filter(condition)).where(
        on_layers(browse, 1), in_box(properties, box)
    )
    visits, matches = connection.execute(first).one()
    if not matches:
        return LAYERS
    affordable = max(MOST_VISITS / visits, LEAST_SAMPLE / matches)
    return int(min(LAYERS, math.ceil(min(SAMPLE / matches, affordable))))


def _cell(degrees: ColumnElement[Any], span: float, across: int) -> ColumnElement[int]:
    """The SQL for a coordinate's cell on the map's grid.

    Cells have a few fixed sizes, so that clusters stay put while a map is dragged.
    """
    size = 2 ** (math.ceil(2 * math.log2(max(span / across, 1e-7))) / 2)
    return cast((degrees + 180) * (1 / size), BigInteger)


def _km(distance: float) -> float:
    return 2 * EARTH_KM * math.asin(math.sqrt(min(max(distance, 0), 1)))
