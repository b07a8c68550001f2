"""What Valhalla and MOTIS are asked. A request holds a saved place's position, and nothing of any home."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import orjson
import shapely
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry
from yarl import URL

from doorstep.commute.grid import Grid, Stop, grid_of_contours, grid_of_stops
from doorstep.commute.saved import FARTHEST_LATITUDE, USUAL_ARRIVAL, Commute
from doorstep.model import DoorstepError
from doorstep.model.commute import BANDS, LONGEST, Mode
from doorstep.net import Response, Unreachable
from doorstep.places.place import kilometres
from doorstep.store.batches import batches

# A cell takes about a minute to cross, or two on foot from a stop.
CELLS_PER_DEGREE: dict[Mode, int] = {"walk": 1500, "bicycle": 700, "car": 250, "transit": 600}
COSTINGS: dict[Mode, str] = {"walk": "pedestrian", "bicycle": "bicycle", "car": "auto"}
MOST_CONTOURS = 4  # in one request, by Valhalla's default
NEAREST_STREET = 500  # metres. Valhalla would silently start from one that is many km away.
_FAR_FROM_A_STREET = f"The router's map has no street within {NEAREST_STREET} m of this place."
_NO_STREET = (170, 171)  # its error codes
_TUESDAY = 1

Send = Callable[[str, URL, object], Awaitable[Response]]  # a method, a URL and a body of JSON


class OffTheMap(DoorstepError):
    """The router works, but not for this place."""


async def ask_valhalla(send: Send, base: URL, commute: Commute) -> Grid:
    contours: dict[int, BaseGeometry] = {}
    for bands in batches(BANDS, MOST_CONTOURS):
        question = {
            "locations": [{"lat": commute.latitude, "lon": commute.longitude}],
            "show_locations": True,
            "costing": COSTINGS[commute.mode],
            "contours": [{"time": band} for band in bands],
            "polygons": True,
            "reverse": True,  # towards the place, which one-way streets make different
            "denoise": 0,  # or all but the largest piece of an area is dropped
        }
        response = await send("POST", base / "isochrone", question)
        if response.status == 400 and orjson.loads(response.body).get("error_code") in _NO_STREET:
            raise OffTheMap(_FAR_FROM_A_STREET)
        features = orjson.loads(_body(response))["features"]
        # Its contours, and the points of the streets that it started from.
        areas = {
            one["properties"].get("contour") or one["properties"]["type"]: shape(one["geometry"])
            for one in features
        }
        starts = ((north, east) for east, north in shapely.get_coordinates(areas["snapped"]))
        if all(
            kilometres(one, (commute.latitude, commute.longitude)) * 1000 > NEAREST_STREET for one in starts
        ):
            raise OffTheMap(_FAR_FROM_A_STREET)
        contours |= {band: areas[band] for band in bands}
    return await asyncio.to_thread(grid_of_contours, contours, CELLS_PER_DEGREE[commute.mode])


async def ask_motis(send: Send, base: URL, commute: Commute, now: datetime) -> Grid:
    question = {
        "one": f"{commute.latitude:.6f},{commute.longitude:.6f}",
        "time": f"{_arrival(commute, now):%Y-%m-%dT%H:%M:%SZ}",
        "arriveBy": "true",
        "maxTravelTime": str(LONGEST),
    }
    body = _body(await send("GET", (base / "api/v6/one-to-all").with_query(question), None))
    return await asyncio.to_thread(_read_stops, body, commute)


def _read_stops(body: bytes, commute: Commute) -> Grid:
    stops = [
        Stop(one["place"]["lat"], one["place"]["lon"], one["duration"]) for one in orjson.loads(body)["all"]
    ]
    if not (stops := [one for one in stops if abs(one.latitude) <= FARTHEST_LATITUDE and one.minutes >= 0]):
        raise OffTheMap("The router's timetables have no stop near this place. Choose another way to travel.")
    return grid_of_stops((commute.latitude, commute.longitude), stops, CELLS_PER_DEGREE[commute.mode])


def _arrival(commute: Commute, now: datetime) -> datetime:
    """The time to arrive by, on the coming Tuesday, which is a working day in every country."""
    zone = ZoneInfo(commute.time_zone) if commute.time_zone else None
    today = now.astimezone(zone).date()
    day = today + timedelta(days=(_TUESDAY - today.weekday()) % 7 or 7)
    return datetime.combine(day, commute.arrive_by or USUAL_ARRIVAL, zone).astimezone(UTC)


def _body(response: Response) -> bytes:
    if response.status != 200:
        raise Unreachable(f"It answered with status {response.status}. Check its address and its limits.")
    return response.body
