"""Simulated routers for the demo, which answer as Valhalla and MOTIS do, for a made-up city."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from doorstep.demo.server import serving
from doorstep.settings.sections import CommuteSettings

KM_A_MINUTE = {"pedestrian": 0.065, "bicycle": 0.21, "auto": 0.4, "tram": 0.35}
TRAM_LINES = 7
_KM_A_DEGREE = 111.2


@asynccontextmanager
async def simulated_routers() -> AsyncIterator[CommuteSettings]:
    app = web.Application()
    app.router.add_post("/isochrone", _contours)
    app.router.add_get("/api/v6/one-to-all", _stops)
    async with serving(app) as url:
        yield CommuteSettings(valhalla_url=url, motis_url=url, valhalla_gap=0, motis_gap=0)


async def _contours(request: web.Request) -> web.Response:
    """Answer as Valhalla's isochrone does, with rings that bulge along five main roads."""
    asked = await request.json()
    [place] = asked["locations"]
    start: dict[str, Any] = {"type": "MultiPoint", "coordinates": [[place["lon"], place["lat"]]]}
    features = [{"type": "Feature", "properties": {"type": "snapped"}, "geometry": start}]
    for contour in asked["contours"]:
        km = contour["time"] * KM_A_MINUTE[asked["costing"]]
        angles = (math.radians(degrees % 360) for degrees in range(0, 361, 5))
        ring = [
            _away(place["lat"], place["lon"], one, km * (1 + math.sin(5 * one) / 9))[::-1] for one in angles
        ]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"contour": contour["time"]}, "geometry": geometry})
    return web.json_response({"type": "FeatureCollection", "features": features})


async def _stops(request: web.Request) -> web.Response:
    """Answer as MOTIS does, with trams that run straight out from the place and stop every two minutes."""
    latitude, longitude = map(float, request.query["one"].split(","))
    stops = []
    for line in range(TRAM_LINES):
        for minutes in range(2, 40, 2):
            north, east = _away(
                latitude, longitude, line * math.tau / TRAM_LINES, minutes * KM_A_MINUTE["tram"]
            )
            stops.append({"place": {"lat": north, "lon": east}, "duration": minutes + 4, "k": 1})
    return web.json_response({"all": stops})


def _away(latitude: float, longitude: float, angle: float, km: float) -> tuple[float, float]:
    north, east = km * math.cos(angle), km * math.sin(angle) / math.cos(math.radians(latitude))
    return latitude + north / _KM_A_DEGREE, longitude + east / _KM_A_DEGREE
