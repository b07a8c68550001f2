"""Against a real Valhalla, on the town of `tests/support/valhalla_map.py`."""

import httpx2
import pytest
from shapely import Point
from shapely.geometry import shape

from doorstep.commute.routers import COSTINGS
from doorstep.commute.saved import reachable_area
from doorstep.search.commutes import travel_times
from tests.support.alerting import operator, see
from tests.support.marks import sqlite_only
from tests.support.routers import home_at, places, route_due, running_valhalla, save_place

pytestmark = sqlite_only

WORK = (52.02, 4.33)  # on the west bank
CORNERS = [
    (52 + row * 0.002, 4.3 + column * 0.003 + (0.012 if column > 10 else 0))
    for row in range(1, 20, 2)
    for column in (1, 3, 5, 7, 9, 12, 14, 16, 18)
]
NEAR, OVER_THE_RIVER, OFF_THE_MAP = (52.02, 4.315), (52.02, 4.345), (52.2, 4.33)


@pytest.fixture(scope="module")
def valhalla():
    with running_valhalla() as url:
        yield url


@pytest.fixture
def installation(make_installation, clock, valhalla):
    return make_installation(clock=clock, commute={"valhalla_url": valhalla, "valhalla_gap": 0})


async def times_of(installation, points, mode, place=WORK):
    owner = operator(installation)
    see(installation, *(home_at(n, point) for n, point in enumerate(points)))
    save_place(installation, owner, "Work", place, mode)
    await route_due(installation)
    with installation.db.read() as connection:
        found = travel_times(connection, [owner], range(1, len(points) + 1))
    return [found[n][0] for n in sorted(found)]


@pytest.mark.parametrize("mode", ["walk", "bicycle"])
async def test_a_homes_time_is_that_of_its_own_route(installation, valhalla, mode):
    times = await times_of(installation, CORNERS, mode)
    sources, targets = ([{"lat": north, "lon": east} for north, east in one] for one in (CORNERS, [WORK]))
    question = {"sources": sources, "targets": targets, "costing": COSTINGS[mode], "verbose": False}
    matrix = httpx2.post(f"{valhalla}/sources_to_targets", json=question).json()["sources_to_targets"]
    misses = [
        max(time.min_minutes - seconds / 60, seconds / 60 - (time.max_minutes or 999), 0)
        for time, [seconds] in zip(times, matrix["durations"], strict=True)
    ]
    print(f"{mode}: {misses.count(0)} of {len(misses)} in their band; the worst is {max(misses):.1f} min out")
    assert len({time.band for time in times}) >= 4
    assert max(misses) < 1


async def test_a_river_is_in_the_way_on_the_map_too(installation):
    near, across, far = await times_of(installation, [NEAR, OVER_THE_RIVER, OFF_THE_MAP], "walk")
    assert (near.text, far.text) == ("Work: 10–15 min on foot", "Work: over 90 min on foot")
    assert across.min_minutes >= 60  # as the crow flies, it is as near
    with installation.db.read() as connection:
        area = shape(reachable_area(connection, near.owner_id, "work", 30)["geometry"])
    assert [area.contains(Point(one[::-1])) for one in (NEAR, OVER_THE_RIVER)] == [True, False]


@pytest.mark.parametrize(
    ("home", "place", "gets_there"), [(NEAR, CORNERS[43], True), (CORNERS[43], NEAR, False)]
)
async def test_the_trip_is_towards_the_place(installation, home, place, gets_there):
    [time] = await times_of(installation, [home], "car", place)
    assert (time.max_minutes is not None) == gets_there


@pytest.mark.parametrize("place", [OFF_THE_MAP, (48.85, 2.35)])
async def test_a_place_off_the_map_is_not_routed_from_the_nearest_street(installation, place):
    [time] = await times_of(installation, [NEAR], "bicycle", place)
    assert time.duration == "not known"
    assert "no street within 500 m" in places(installation, time.owner_id)[0].error


def test_the_commands(doorstep, installation, valhalla):
    see(installation, home_at(1, NEAR), home_at(2, OVER_THE_RIVER), home_at(3, None))
    add = ("commutes", "add", "Work", "--at", "52.02, 4.33", "--by", "walk")
    assert "valhalla_url" in doorstep(*add, status=2).stderr
    doorstep.environment |= {
        "DOORSTEP_COMMUTE__VALHALLA_URL": valhalla,
        "DOORSTEP_COMMUTE__VALHALLA_GAP": "0",
    }
    doorstep(*add)
    found = doorstep("search", "--max-commute", "work=20")
    assert "1 sure, 1 possible" in found.stderr
    assert "Work: 10–15 min on foot" in found.stdout
    assert "Not known: commute to Work" in found.stdout
    assert "Home 2" not in found.stdout
    assert "on foot" in doorstep("commutes", "list").stdout
