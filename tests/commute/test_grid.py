"""A grid gives the time of the best walk and ride, anywhere on the globe."""

from bisect import bisect

from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Point

from doorstep.commute.grid import DETOUR, LONGEST_WALK, PACE, Stop, area_within, grid_of_stops
from doorstep.model.commute import BANDS, OUT_OF_REACH
from doorstep.places.place import kilometres
from doorstep.search.commutes import cell_number

PER_DEGREE = 600
CELLS = st.tuples(st.integers(-25, 25), st.integers(-25, 25))


@settings(max_examples=30)
@given(
    st.sampled_from([(52, 4), (0, 0), (-34, 151), (-33, -70), (69, -179)]),
    st.lists(st.tuples(CELLS, st.integers(0, 90)), max_size=8),
    st.lists(CELLS, min_size=10, max_size=20),
)
def test_a_cell_has_the_band_of_its_quickest_way(place, rides, homes):
    def at(cell):
        return place[0] + cell[0] / PER_DEGREE, place[1] + cell[1] / PER_DEGREE

    def walk(start, end):
        return kilometres(start, end) * 1000 * DETOUR / PACE

    def band(minutes):
        return next((band for band in BANDS if band >= minutes), OUT_OF_REACH)

    stops = [Stop(*at(cell), minutes) for cell, minutes in rides]
    grid = grid_of_stops(place, stops, PER_DEGREE)
    area = area_within(grid, 30)
    for home in map(at, homes):
        walks = [(walk(home, stop[:2]), stop.minutes) for stop in stops]
        least, most = (
            min([walk(home, place), *(one + ride for one, ride in walks if one <= LONGEST_WALK - doubt)])
            + doubt
            for doubt in (-0.2, 0.2)
        )
        cell = cell_number(*(round(degrees * PER_DEGREE) for degrees in home), PER_DEGREE)
        found = grid.runs[bisect(grid.runs, (cell, 999)) - 1][1]
        assert band(least) <= found <= band(most)
        if not area.boundary.dwithin(Point(home[::-1]), 1 / PER_DEGREE):
            assert area.contains(Point(home[::-1])) == (found <= 30)
