"""A real Valhalla on a made-up town, and a stand-in for MOTIS that enforces its documented limits."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from doorstep.commute.saved import list_commutes, save_commute
from doorstep.commute.stage import commute_stage
from doorstep.net import open_client
from tests.support.alerting import run_due, see
from tests.support.listings import make_listing
from tests.support.needs import program
from tests.support.server import Server

VALHALLA = Path(__file__).resolve().parents[2] / ".ci" / "valhalla" / "bin"  # where `.ci/run` installs it


@contextmanager
def running_valhalla():
    """Yields its URL."""
    programs = Path(program("valhalla_service", VALHALLA)).parent
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as folder:  # a short path, as its sockets are in it
        options = {"cwd": folder, "env": os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}}
        script = Path(__file__).with_name("valhalla_map.py")
        for command in (
            ["python", "-I", script, folder, str(port)],
            ["valhalla_build_tiles", "-c", "valhalla.json", "-j", "1", "town.osm.pbf"],
        ):
            subprocess.run(command, check=True, **options)
        with subprocess.Popen(
            ["valhalla_service", "valhalla.json", "1"], start_new_session=True, **options
        ) as service:
            try:
                while not _listens(port):
                    assert service.poll() is None, "Valhalla has stopped"
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}"
            finally:
                os.killpg(service.pid, signal.SIGKILL)  # the program is a script that starts the real one


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Motis(Server):
    """`stops` are latitude, longitude and minutes. Its timetable runs for a month from today."""

    def __init__(self, now, stops=()):
        super().__init__()
        self.now, self.stops, self.asked, self.refused = now, list(stops), [], []
        self._replies["/api/v6/one-to-all"] = [self.one_to_all]

    async def one_to_all(self, request):
        query, now = dict(request.query), self.now()
        self.asked.append((now, query))
        if sum(now - at < timedelta(minutes=1) for at, _ in self.asked) > 20:
            return self._refuse(429, "too many requests")
        if request.method != "GET" or not request.headers.get("User-Agent", "").startswith("Doorstep/"):
            return self._refuse(403, "name your program")
        if query.keys() - {"one", "maxTravelTime", "time", "arriveBy"}:
            return self._refuse(400, "unknown parameter")
        latitude, longitude = map(float, query["one"].split(","))
        if (longest := int(query["maxTravelTime"])) > 90:
            return self._refuse(400, f"maxTravelTime too large: {longest} > 90")
        if not timedelta() <= datetime.fromisoformat(query["time"]) - now <= timedelta(days=30):
            return self._refuse(400, "outside the timetable")
        reached = [
            {"place": {"name": "A stop", "lat": north, "lon": east}, "duration": minutes, "k": 1}
            for north, east, minutes in self.stops
            if minutes <= longest
        ]
        return web.json_response({"one": {"lat": latitude, "lon": longitude}, "all": reached})

    def _refuse(self, status, error):
        self.refused.append(error)
        return web.json_response({"error": error}, status=status)


def save_place(installation, owner_id, name, point, mode="transit", **options):
    with installation.db.write() as connection:
        return save_commute(connection, installation, owner_id, name, point, mode, **options)


def places(installation, owner_id):
    with installation.db.read() as connection:
        return list_commutes(connection, owner_id)


async def route_due(installation):
    async with open_client(installation) as client:
        await run_due(installation, [commute_stage(installation, client)])


def home_at(number, point, precision="exact", **values):
    latitude, longitude = point or (None, None)
    pin = {"latitude": latitude, "longitude": longitude, "geo_precision": point and precision}
    return make_listing(number, **{"title": f"Home {number}"} | pin | values)


OFFICE = (52.0, 4.3)
STOPS = [(52.0, 4.3, 1), (52.1, 4.3, 17), (52.2, 4.3, 47), (53.0, 4.3, 200)]
# By its minutes to the office: 17, 22 after a walk, 47, out of reach, and twice not known.
HOMES = [
    home_at(1, (52.1, 4.3)),
    home_at(2, (52.103, 4.3), "street"),
    home_at(3, (52.2, 4.3)),
    home_at(4, (53.0, 4.3)),
    home_at(5, (52.1, 4.3), "neighbourhood"),
    home_at(6, None),
]


def see_each(installation, homes):
    """One at a time, so that home n is property n on either database."""
    for home in homes:
        see(installation, home, via="file")
