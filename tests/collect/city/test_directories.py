import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from overturemaps import core
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

from doorstep.collect.city.cities import add_city
from doorstep.collect.city.directories import ask_directories
from doorstep.collect.city.overture import box_around, read_places
from doorstep.jobs.pipeline import open_collector
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.server import Reply, server_in_thread
from tests.support.town import DELFT, overture_place, write_places

AGENT = {"type": "way", "id": 1, "tags": {"name": "Eik", "contact:website": "eik.example;www.eik.example"}}


async def ask(installation, name="Delft", country=None):
    async with open_collector(installation) as collector:
        answers = await ask_directories(collector, await installation.writing(add_city, name, country))
    return {answer.directory: answer.problem or [lead.url for lead in leads] for answer, leads in answers}


def with_overpass(make_installation, server, *replies):
    url = server.on("/api/interpreter", *replies)
    return make_installation(discovery={"directories": ["openstreetmap"], "overpass_url": url})


@sqlite_only
async def test_a_name_that_the_map_lacks_falls_back_to_a_circle(make_installation, server):
    replies = [json.dumps({"elements": found}) for found in ([], [AGENT, {"tags": {"website": 5}}, 7])]
    found = await ask(with_overpass(make_installation, server, *replies))
    assert found["openstreetmap"] == ["https://eik.example/"]
    first, second = (one.body.decode() for one in server.received)
    assert "is_in" in first and "around" in second


@sqlite_only
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(status=429), "busy"),
        (Reply(status=406), "HTTP 406"),
        (json.dumps({"elements": [AGENT], "remark": "runtime error: Query timed out"}), "timed out"),
        ("<html>Sign in to this network", "not Overpass's"),
    ],
)
async def test_a_failure_is_not_an_empty_answer(make_installation, server, reply, said):
    assert said in (await ask(with_overpass(make_installation, server, reply)))["openstreetmap"]
    assert len(server.received) == 1


@sqlite_only
async def test_a_town_with_no_position_asks_nobody(make_installation, server):
    found = await ask(with_overpass(make_installation, server, "{}"), "Nergenshuizen", "NL")
    assert ("does not know where" in found["openstreetmap"], server.received) == (True, [])


@sqlite_only
async def test_a_missing_file_of_places_is_named(make_installation, tmp_path):
    settings = {"directories": ["overture"], "overture_file": str(tmp_path / "nowhere.parquet")}
    assert "nowhere.parquet" in (await ask(make_installation(discovery=settings)))["overture"]


async def test_stored_adverts_of_the_city_name_their_agents_sites(installation):
    adverts = [("Eik Verhuur", "Delft", "www.eikverhuur.example"), ("Es", "Utrecht", "www.es.example")]
    for n, (agent, city, text) in enumerate(adverts):
        where = {"city": city, "country": "NL", "address": None, "neighbourhood": None}
        store(installation, make_listing(n, agent=agent, description=text, **where))
    assert await ask(installation) == {"adverts": ["https://www.eikverhuur.example/"]}


def test_the_official_package_reads_the_latest_release(tmp_path, monkeypatch):
    """Its catalog is a local server, and its bucket a folder."""
    places = [
        overture_place("Eik", ["https://eik.example"]),
        overture_place("Samen", ["https://samen.example"], "housing_cooperative"),
        overture_place("Bakker", ["https://bakker.example"], "bakery"),
        overture_place("Ver", ["https://ver.example"], at=(53.2, 6.56)),
        overture_place("Zonder", None),
    ]
    file = write_places(tmp_path / "bucket/r1/part.parquet", places)
    item = {"collection": "place", "type": "Feature", "bbox": {"xmin": 0, "xmax": 9, "ymin": 50, "ymax": 54}}
    item["assets"] = {"aws": {"alternate": {"s3": {"href": "s3://bucket/r1/part.parquet"}}}}
    pq.write_table(pa.Table.from_pylist([item]), index := io.BytesIO())
    with server_in_thread() as stac:
        stac.on("/r1/collections.parquet", index.getvalue())
        monkeypatch.setattr(core, "STAC_CATALOG_URL", stac.on("/catalog.json", '{"latest": "r1"}'))
        monkeypatch.setattr(core, "STAC_INDEX_URL_TEMPLATE", stac.url + "/{release}/collections.parquet")
        bucket = SubTreeFileSystem(str(tmp_path), LocalFileSystem())
        monkeypatch.setattr(core, "_s3_filesystem", lambda *_: bucket)
        found = list(read_places(box_around(DELFT, 8), None))
    assert found == [("https://eik.example", "Eik"), ("https://samen.example", "Samen")]
    assert list(read_places(box_around(DELFT, 8), file)) == found
