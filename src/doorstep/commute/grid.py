"""A router's answer as a grid of travel times, and the area that a grid reaches."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from doorstep.model.commute import BANDS, LONGEST, OUT_OF_REACH
from doorstep.search.commutes import cell_number
from doorstep.search.geometry import EARTH_KM, RADIANS
from doorstep.search.values import Point
from doorstep.store.batches import batches

# A walk is this much longer than the straight line, at this many metres a minute.
DETOUR, PACE = 1.3, 80
LONGEST_WALK = 20  # minutes, to a stop

_MINUTES_A_DEGREE = EARTH_KM * 1000 * RADIANS * DETOUR / PACE
_FIRST_CELL = -(2**62)
_SLOTS = OUT_OF_REACH + 1

Times = NDArray[np.int64]  # cell * _SLOTS + band, so that sorting puts a cell's quickest first


class Stop(NamedTuple):
    latitude: float
    longitude: float
    minutes: float  # from there to the place


class Grid(NamedTuple):
    cells_per_degree: int
    runs: Sequence[tuple[int, int]]  # the first cell and the band of each, in order


def grid_of_contours(contours: Mapping[int, BaseGeometry], per_degree: int) -> Grid:
    """Make a grid of travel times from `contours`, which has the area that is within each band."""

    def inside(band: int, area: BaseGeometry) -> Times:
        west, south, east, north = (round(degrees * per_degree) for degrees in area.bounds)
        rows, columns = np.mgrid[south : north + 1, west : east + 1]
        holds = shapely.contains_xy(area, columns / per_degree, rows / per_degree)
        times: Times = cell_number(rows[holds], columns[holds], per_degree) * _SLOTS + band
        return times

    return _grid((inside(band, area) for band, area in contours.items() if not area.is_empty), per_degree)


def grid_of_stops(place: Point, stops: Iterable[Stop], per_degree: int) -> Grid:
    """Make a grid of travel times: by the best stop and the walk there, or by walking all the way."""

    def walks() -> Iterator[Times]:
        yield _walks([Stop(*place, 0)], LONGEST, per_degree)
        for batch in batches(stops, 500):
            yield _walks(batch, LONGEST_WALK, per_degree)

    return _grid(walks(), per_degree)


def area_within(grid: Grid, minutes: int) -> BaseGeometry:
    """The cells from which the place is surely within these minutes, with their corners smoothed."""
    per_degree, was_inside, edges = grid.cells_per_degree, False, []
    for cell, band in grid.runs:
        if (band <= minutes) != was_inside:
            was_inside = not was_inside
            edges.append(cell)
    rows, columns = np.divmod(
        np.array(edges, np.int64), cell_number(1, 0, per_degree) - cell_number(0, 0, per_degree)
    )
    columns -= cell_number(0, 0, per_degree)
    strips = shapely.box(columns[::2] - 0.5, rows[::2] - 0.5, columns[1::2] - 0.5, rows[::2] + 0.5)
    outline = shapely.simplify(shapely.union_all(strips), 0.9)
    return shapely.transform(outline, lambda corners: np.round(corners / per_degree, 5))


def _walks(stops: Sequence[Stop], longest: int, per_degree: int) -> Times:
    latitude, longitude, ride = (np.array(values)[:, None, None] for values in zip(*stops, strict=True))
    narrowing = np.cos(latitude * RADIANS)
    high = math.ceil(longest / _MINUTES_A_DEGREE * per_degree)
    wide = math.ceil(high / narrowing.min())
    rows = np.round(latitude * per_degree).astype(np.int64) + np.arange(-high, high + 1)[:, None]
    columns = np.round(longitude * per_degree).astype(np.int64) + np.arange(-wide, wide + 1)
    walk = np.hypot(rows / per_degree - latitude, (columns / per_degree - longitude) * narrowing)
    walk *= _MINUTES_A_DEGREE
    reached = (walk <= longest) & (walk + ride <= LONGEST)
    bands = np.take(BANDS, np.searchsorted(BANDS, (walk + ride)[reached]))
    return _quickest(cell_number(rows, columns, per_degree)[reached] * _SLOTS + bands)


def _quickest(times: Times) -> Times:
    times = np.sort(times)
    return times[np.flatnonzero(np.diff(times // _SLOTS, prepend=_FIRST_CELL))]


def _grid(parts: Iterable[Times], per_degree: int) -> Grid:
    cells, bands = np.divmod(_quickest(np.concatenate([np.empty(0, np.int64), *parts])), _SLOTS)
    follows_gap = np.diff(cells, prepend=_FIRST_CELL) > 1
    starts = follows_gap | (np.diff(bands, prepend=0) != 0)
    gaps = [_FIRST_CELL, *(cells[np.roll(follows_gap, -1)] + 1).tolist()]
    runs = [*zip(cells[starts].tolist(), bands[starts].tolist(), strict=True)]
    return Grid(per_degree, sorted([*runs, *((cell, OUT_OF_REACH) for cell in gaps)]))
