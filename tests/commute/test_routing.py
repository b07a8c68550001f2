"""When a router is asked, what it is told, and what happens when it fails."""

from datetime import UTC, datetime, time

import pytest

from doorstep.alerts.searches import set_time_zone
from doorstep.commute.grid import Grid
from doorstep.commute.saved import store_grid
from doorstep.model import UsageError
from doorstep.search.commutes import travel_times
from doorstep.settings import Settings, load_settings
from doorstep.store.schema.commute import commute_runs
from tests.support.alerting import member, operator, see
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.routers import HOMES, OFFICE, home_at, places, route_due, save_place, see_each
from tests.support.server import Reply

PATH = "/api/v6/one-to-all"


def durations(installation, owner):
    with installation.db.read() as connection:
        found = travel_times(connection, [owner], range(1, 20))
    return [found[n][0].duration for n in sorted(found)]


async def test_one_request_gives_every_homes_time_and_holds_no_home(installation, motis, clock):
    owner = operator(installation)
    with installation.db.write() as connection:
        set_time_zone(connection, owner, "Asia/Tokyo", clock())
    save_place(installation, owner, "Work", OFFICE, arrive_by=time(18, 30))
    await route_due(installation)
    see_each(installation, [*HOMES, home_at(7, (52.0, 4.33))])
    save_place(installation, owner, " work", OFFICE, arrive_by=time(18, 30))
    await route_due(installation)
    assert durations(installation, owner) == [
        *("15–20 min", "20–25 min", "45–50 min", "over 90 min", "not known", "not known"),
        "30–35 min",  # on foot all the way
    ]
    [(_, asked)], [request] = motis.asked, motis.received
    arrival = datetime.fromisoformat(asked.pop("time"))
    assert (arrival.weekday(), arrival.timetz()) == (1, time(9, 30, tzinfo=UTC))
    assert asked == {"one": "52.000000,4.300000", "arriveBy": "true", "maxTravelTime": "90"}
    assert request.headers["User-Agent"].endswith("me@example.com")


@sqlite_only
@pytest.mark.parametrize("reply", [Reply(status=502), "<h1>Welcome</h1>", "[]", '{"all": [{"place": null}]}'])
async def test_a_router_that_fails_leaves_times_unknown_or_as_they_were(installation, motis, clock, reply):
    owner = operator(installation)
    see(installation, HOMES[0])
    motis.on(PATH, reply, motis.one_to_all, reply)
    save_place(installation, owner, "Work", OFFICE)
    for minutes, requests, duration, is_failing in [
        (0, 1, "not known", True),
        (14, 1, "not known", True),
        (2, 2, "15–20 min", False),
        (29 * 24 * 60, 2, "15–20 min", False),
        (2 * 24 * 60, 3, "15–20 min", True),
    ]:
        clock.advance(minutes=minutes)
        await route_due(installation)
        [place] = places(installation, owner)
        assert (len(motis.received), durations(installation, owner)) == (requests, [duration])
        assert (bool(place.error), "127.0.0.1" in (place.error or "")) == (is_failing, False)


@sqlite_only
async def test_a_429_stops_every_users_requests_for_a_while(installation, motis, clock):
    owners = [member(installation) for _ in range(3)]
    for owner in owners:
        for number in range(8):
            save_place(installation, owner, f"Place {number}", OFFICE)
    await route_due(installation)
    assert (len(motis.asked), motis.refused) == (21, ["too many requests"])
    clock.advance(minutes=16)
    await route_due(installation)
    assert all(one.routed_at and not one.error for owner in owners for one in places(installation, owner))


@sqlite_only
async def test_a_place_with_no_timetable_has_no_times(installation, motis):
    owner, motis.stops = operator(installation), []
    see(installation, HOMES[0])
    save_place(installation, owner, "Work", OFFICE)
    await route_due(installation)
    assert durations(installation, owner) == ["not known"]
    assert "no stop near" in places(installation, owner)[0].error


async def test_a_place_that_moves_loses_its_times_and_takes_no_late_answer(installation, clock):
    owner = operator(installation)
    old = save_place(installation, owner, "Work", OFFICE)
    await route_due(installation)
    new = save_place(installation, owner, "WORK", (48.85, 2.35))
    with installation.db.write() as connection:
        store_grid(connection, old.id, Grid(600, [(0, 5)]), clock())
    assert (places(installation, owner), new.name, new.routed_at) == ([new], "Work", None)
    assert rows(installation, commute_runs) == []


def test_no_router_is_a_default_and_transitous_needs_a_contact(folder):
    routers = Settings().commute
    assert (routers.valhalla_url, routers.motis_url) == (None, None)
    assert 60 / routers.motis_gap < 20
    folder.mkdir()
    (folder / "doorstep.toml").write_text('[commute]\nmotis_url = "https://API.transitous.org/"')
    with pytest.raises(UsageError, match="needs contact"):
        load_settings(folder)
