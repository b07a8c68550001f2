import asyncio
import json
from datetime import timedelta

import pytest
from yarl import URL

from doorstep.collect.geocoder import backfill, geocode_pending
from doorstep.history.placement import reapply_places
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Paused, open_client
from doorstep.places.address.parser import street_in
from doorstep.settings.sections import GeocoderSettings
from doorstep.store.schema.history import listings, properties
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.server import Reply, Server, server_in_thread


def nominatim(*found):
    """Each is a latitude, a longitude and an address."""
    return json.dumps(
        [
            {"lat": str(lat), "lon": str(lon), "display_name": "x", "address": where}
            for lat, lon, where in found
        ]
    )


SAMMONKATU = nominatim((61.4961, 23.8021, {"road": "Sammonkatu", "house_number": "28"}))


def flat(number=1, address="Sammonkatu 28 A 4, Kaleva, Tampere", **values):
    return make_listing(number, 700 * number, address=address, country="FI", area_m2=30 * number, **values)


def point(row):
    return row.latitude, row.longitude, row.geo_precision


def queries(server):
    return [URL(path).query["q"] for path in server.paths]


@pytest.fixture
async def server():
    async with Server() as running:
        yield running


@pytest.fixture
def installation(make_installation, server):
    return make_installation(geocoder={"service": "nominatim", "url": server.url, "gap": "0.001s"})


async def run(installation, job=backfill, *arguments):
    async with open_client(installation) as client:
        return await job(installation, client, *arguments)


async def test_a_street_address_is_looked_up_once_and_keeps_its_coordinates(installation, server):
    server.on("/search", SAMMONKATU)
    store(installation, flat(1), flat(2, "Sammonkatu 28 B 9, Tampere"), flat(3, "Kaleva, Tampere"))
    store(installation, flat(4, latitude=61.5, longitude=23.8))
    assert await run(installation) == {"located": 2, "no street": 1, "requests": 1, "left": 0}
    assert queries(server) == ["Sammonkatu 28, Tampere"]
    assert server.received[0].headers["User-Agent"].lower().startswith("doorstep/")
    [its_property] = rows(
        installation, properties, properties.c.id == rows(installation, listings)[0].property_id
    )
    assert point(its_property) == (61.4961, 23.8021, "exact")

    store(installation, flat(1, title="Now with a title"))
    reapply_places(installation)
    assert point(rows(installation, listings)[0]) == (61.4961, 23.8021, "exact")
    assert point(rows(installation, listings)[3]) == (61.5, 23.8, "exact")


async def test_a_miss_is_remembered_until_the_address_changes(installation, server):
    server.on("/search", "[]", SAMMONKATU)
    store(installation, flat(1, "Olematonkatu 1, Tampere"))
    assert (await run(installation))["missed"] == 1
    store(installation, flat(2, "Olematonkatu 1, Tampere"))
    assert await run(installation) == {"missed": 1, "left": 0}
    store(installation, flat(1))
    assert (await run(installation))["located"] == 1
    assert len(server.paths) == 2


@sqlite_only
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (nominatim((61.49, 23.8, {"road": "Sammonkatu"})), (61.49, 23.8, "street")),
        (nominatim((61.49, 23.8, {"road": "Sammonkatu", "house_number": "2"})), (61.49, 23.8, "street")),
        (
            nominatim((60.1, 24.9, {"road": "Sammonkatu"}), (61.49, 23.8, {"road": "Sammonkatu"})),
            (61.49, 23.8, "street"),
        ),
        (nominatim((61.49, 23.8, {"road": "Teiskontie"})), (61.498, 23.8, "neighbourhood")),
        (nominatim((61.49, 23.76, {"city": "Tampere"})), (61.498, 23.8, "neighbourhood")),
    ],
)
async def test_an_answer_is_believed_only_as_far_as_it_fits(installation, server, answer, expected):
    server.on("/search", answer)
    store(installation, flat())
    await run(installation)
    assert point(rows(installation, listings)[0]) == expected


@sqlite_only
async def test_photon(make_installation, server):
    found = {"type": "house", "street": "Sammonkatu", "housenumber": "28", "countrycode": "FI"}
    feature = {"properties": found, "geometry": {"coordinates": [23.8021, 61.4961]}}
    server.on("/photon/api", json.dumps({"features": [feature]}))
    installation = make_installation(geocoder={"service": "photon", "url": f"{server.url}/photon/"})
    store(installation, flat())
    await run(installation, geocode_pending)
    assert point(rows(installation, listings)[0]) == (61.4961, 23.8021, "exact")


@sqlite_only
async def test_a_run_stops_at_its_limit_or_a_failure_and_the_next_goes_on(installation, server):
    server.on("/search", "[]", "<html>Wrong server</html>", "[]")
    store(installation, *(flat(n, f"Sammonkatu {n}, Tampere") for n in (1, 2, 3)))
    assert (await run(installation, backfill, 1))["left"] == 2
    with pytest.raises(DoorstepError, match="can't be read"):
        await run(installation)
    assert (await run(installation))["left"] == 0
    assert queries(server) == [f"Sammonkatu {n}, Tampere" for n in (3, 2, 2, 1)]


@sqlite_only
@pytest.mark.parametrize("status", [403, 429, 503])
async def test_a_server_that_objects_is_left_alone(installation, server, status):
    server.on("/search", Reply(status=status))
    store(installation, flat())
    assert not await run(installation, geocode_pending)
    with pytest.raises(Paused):
        await run(installation)
    assert len(server.paths) == 1


@sqlite_only
async def test_listings_are_recorded_while_the_geocoder_thinks_and_the_portals_coordinates_win(
    installation, server
):
    async def slow(request):
        await asyncio.to_thread(store, installation, flat(latitude=61.5, longitude=23.81))
        return SAMMONKATU

    server.on("/search", slow)
    store(installation, flat())
    await run(installation, geocode_pending)
    assert point(rows(installation, listings)[0]) == (61.5, 23.81, "exact")


@sqlite_only
async def test_nothing_is_sent_until_a_service_is_chosen(make_installation, server):
    installation = make_installation(geocoder={"url": server.url})
    store(installation, flat())
    assert not await run(installation, geocode_pending)
    with pytest.raises(UsageError, match="is off"):
        await run(installation)
    assert server.received == []


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        ({"service": "nominatim"}, 15),
        ({"service": "photon"}, 15),
        ({"service": "nominatim", "url": "http://Nominatim.OpenStreetMap.org:80/"}, 15),
        ({"service": "nominatim", "url": "http://geocoder.example"}, 0.1),
    ],
)
def test_a_public_server_gets_at_most_four_requests_a_minute(settings, seconds):
    assert GeocoderSettings(gap="0.1s", **settings).least_gap == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("address", "street"),
    [
        ("Apartment 1e Jerichostraat 57 A, Rotterdam", "1e Jerichostraat 57"),
        ("Damrak 12-3, Amsterdam", "Damrak 12"),
        ("Flat 3, 12 High Street, Leeds", "12 High Street"),
        ("Rua das Flores, 816 - Tirol, Natal - RN", "Rua das Flores 816"),
        ("1449 N Ashland Ave Unit 2R, Chicago", "1449 N Ashland Ave"),
        ("211 E Ohio St #1607", "211 E Ohio St"),
        ("Kansikatu 8 A 28, Keskusta", "Kansikatu 8"),
        ("Off Admiralty Way, Lekki Phase 1, Lagos", None),
        ("1094 LV Amsterdam (Indische Buurt)", None),
    ],
)
def test_the_street_is_picked_out_of_an_address(address, street):
    assert street_in(address) == street


@sqlite_only
def test_the_command(make_installation, doorstep, folder):
    store(make_installation(), flat())
    with server_in_thread() as server:
        server.on("/search", SAMMONKATU)
        (folder / "doorstep.toml").write_text(f'[geocoder]\nservice = "nominatim"\nurl = "{server.url}"\n')
        done = doorstep("geocode")
    assert done.stdout == "Located: 1. Not found: 0. No street: 0. Requests: 1. Left: 0.\n"
    assert "OpenStreetMap" in done.stderr
