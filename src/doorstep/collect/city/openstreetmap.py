"""The estate agents that OpenStreetMap has in a city, from an Overpass server."""

import json
from typing import Any

from doorstep.collect.city.addresses import Lead, leads_in
from doorstep.collect.city.cities import KnownCity
from doorstep.model import DoorstepError
from doorstep.net import Client
from doorstep.places.place import Point

_KINDS = ('[office~"^(estate_agent|property_management)$"]', "[shop=estate_agent]")
_WEBSITE = ("website", "contact:website", "url")


async def ask_overpass(client: Client, url: str, city: KnownCity, centre: Point) -> list[Lead]:
    """Ask for the agents within a city's boundary, or around its centre if its name is spelt otherwise."""
    point = f"{centre[0]:.5f},{centre[1]:.5f}"
    # `is_in` keeps out a namesake's agents.
    area = f"is_in({point})->.all;area.all[boundary=administrative][name={json.dumps(city.name)}]->.city;"
    elements = await _elements(client, url, area, "area.city")
    elements = elements or await _elements(client, url, "", f"around:{city.radius_km * 1000:.0f},{point}")
    tagged = [one["tags"] for one in elements if isinstance(one, dict) and isinstance(one.get("tags"), dict)]
    return [
        lead
        for tags in tagged
        for lead in leads_in(next(filter(None, map(tags.get, _WEBSITE)), None), tags.get("name"))
    ]


async def _elements(client: Client, url: str, prelude: str, within: str) -> list[Any]:
    agents = "".join(f"nwr{kind}({within});" for kind in _KINDS)
    query = f"[out:json][timeout:25];{prelude}({agents});out tags center;"
    response = await client.send("POST", url, data={"data": query}, trusted=True)
    if response.status in (429, 504):
        raise DoorstepError("Its server is busy. Try again in a few minutes.")
    if response.status != 200:
        raise DoorstepError(f"Its server answered HTTP {response.status}.")
    try:
        reply = json.loads(response.body)
    except ValueError:
        reply = None
    if not (isinstance(reply, dict) and isinstance(reply.get("elements"), list)):
        raise DoorstepError("Its server's answer is not Overpass's.")
    if reply.get("remark"):  # a query that ran out of time still has status 200
        raise DoorstepError(f"Its server gave up: {str(reply['remark'])[:200]}")
    return list(reply["elements"])
