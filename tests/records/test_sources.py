import io
import json
import zipfile

import pytest
from aiohttp import web

from doorstep.alerts.destinations import add_destination
from doorstep.jobs.once import whatever_is_due
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.runner import run_stages
from doorstep.model import UsageError
from doorstep.records.collect.portal import read_profile
from doorstep.records.collect.sources import extract_again, find_sources, remove_source, save_source
from doorstep.records.stages import prepare_county, records_stages
from doorstep.store.schema.records import parcels, signals
from doorstep.store.users import operator_id
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.records import ROLL, load, make_list, pdf, placed, stored, table
from tests.support.server import Reply, Server

HOUSES = [f"{number} Alder St" for number in (10, 12, 14, 16, 18)]
ALL = [f"A01 000{lot}" for lot in range(1, 6)]


@pytest.fixture
def installation(make_installation, clock):
    installation = make_installation(clock=clock, network={"delay": 0, "retries": 0})
    load(installation, ROLL, "roll")
    return installation


@pytest.fixture
async def server():
    async with Server() as running:
        yield running


def schedule(installation, url, holds="lien", **profile):
    with installation.db.write() as connection:
        values = {"url": url, "holds": holds, "every_seconds": 86_400, "profile": profile}
        save_source(
            connection,
            "clerk",
            values | {"county_id": prepare_county(connection, "Elm", holds, {}, installation.now())},
            installation.now(),
        )


async def work(installation):
    """Whatever is due. Returns the source, with its last run."""

    async def at_once():
        return True

    async with open_collector(installation) as collector:
        await run_stages(installation, records_stages(collector, lambda name, run: None), until=at_once)
    return next(iter(await installation.reading(find_sources)), None)


def page(body):
    return Reply(f"<!doctype html><body>{body}", 200, {"Content-Type": "text/html"})


async def test_a_zip_is_downloaded_on_its_schedule_and_can_be_read_again(installation, server, clock):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("liens.csv", table("id,address", (1, HOUSES[0])))
        archive.writestr("notices/2.pdf", pdf("NOTICE OF LIEN", f"Property address: {HOUSES[1]}"))
        archive.writestr("README.txt", "About these files")
    schedule(installation, server.on("/all.zip", Reply(file.getvalue())) + "?token=hush")

    def downloads():
        return sum(path.startswith("/all.zip") for path in server.paths)

    await work(installation)
    assert placed(installation) == ALL[:2]
    assert stored(installation)[0]["document"] == f"{server.url}/all.zip/liens.csv"
    before = rows(installation, signals)
    clock.advance(hours=12)
    await installation.writing(extract_again, "clerk", installation.now())
    await work(installation)
    assert downloads() == 1
    clock.advance(hours=12)
    await work(installation)
    assert (downloads(), rows(installation, signals)) == (2, before)
    await installation.writing(remove_source, "clerk", installation.now())
    clock.advance(days=2)
    await work(installation)
    assert downloads() == 2


@sqlite_only
async def test_socrata_is_read_page_by_page(installation, server):
    async def answer(request):
        assert request.query["$order"] == ":id"
        start = int(request.query.get("$offset", 0))
        return web.json_response([{"id": one, "address": one} for one in HOUSES[start : start + 2]])

    schedule(installation, server.on("/resource/abcd-1234.json", answer) + "?$limit=2")
    assert (await work(installation))["outcome"] == "complete"
    assert placed(installation) == ALL


@sqlite_only
async def test_arcgis_gives_a_roll_with_its_shapes(installation, server):
    async def answer(request):
        start = int(request.query.get("resultOffset", 0))
        feature = {"attributes": {"PARID": ALL[start]}, "geometry": {"x": -84.1, "y": 39 + start}}
        fields = [{"name": "PARID", "type": "string", "alias": "Parcel", "length": 20}]
        return web.json_response(
            {"fields": fields, "features": [feature], "exceededTransferLimit": start < 2}
        )

    schedule(installation, server.on("/FeatureServer/0/query", answer).removesuffix("/query"), "roll")
    await work(installation)
    assert [(row.latitude, row.owner) for row in rows(installation, parcels)][2:4] == [
        (41, "BRINDO BRAM"),
        (None, "CALLOWEN CORA"),
    ]


@sqlite_only
async def test_an_api_that_names_its_next_page_is_followed(installation, server):
    server.on("/two", json.dumps({"results": [{"id": 2, "address": HOUSES[1]}], "next": None}))
    schedule(
        installation,
        server.on("/one", json.dumps({"results": [{"id": 1, "address": HOUSES[0]}], "next": "/two"})),
    )
    await work(installation)
    assert placed(installation) == ALL[:2]


@sqlite_only
async def test_a_portal_leads_to_its_tables_and_filings(installation, server, clock):
    listing = f"<table><tr><th>Case<th>Address<tr><td>1<td>{HOUSES[0]}</table>"
    server.on(
        "/case/7", page('<a href="/7.pdf">Notice</a> <a href="/lost.pdf">Lost</a> <a href="/all.csv">All</a>')
    )
    server.on("/7.pdf", Reply(pdf(f"Property address: {HOUSES[1]}")))
    server.on("/all.csv", table("id,address", (1, HOUSES[2])))
    start = server.on(
        "/sales", page(f'{listing}<a class="case" href="/case/7">7</a><a href="/about">About</a>')
    )
    schedule(installation, start, follow="a.case")
    source = await work(installation)
    assert placed(installation) == ALL[:3]
    assert (source["outcome"], source["message"]) == (
        "incomplete",
        f"{server.url}/lost.pdf: it answered 404.",
    )
    clock.advance(days=1)
    await work(installation)
    assert [server.paths.count(path) for path in ("/7.pdf", "/all.csv", "/about")] == [1, 2, 0]


@sqlite_only
async def test_a_portal_that_needs_scripts_is_read_in_the_browser(installation, server):
    program("chromium")
    drawn = f"<table><tr><th>Case<th>Address<tr><td>1<td>{HOUSES[0]}</table>"
    url = server.on("/app", page(f"<script>document.body.innerHTML = {json.dumps(drawn)}</script>"))
    schedule(installation, url)
    assert "no table and no filing" in (await work(installation))["message"]
    schedule(installation, url, browser=True)
    await work(installation)
    assert placed(installation) == ALL[:1]


@sqlite_only
async def test_a_source_that_fails_is_tried_again_within_the_hour(installation, server, clock):
    schedule(installation, server.on("/liens.csv", Reply("down", 404)))
    assert (await work(installation))["outcome"] == "failed"
    server.on("/liens.csv", table("id,address", (1, HOUSES[0])))
    clock.advance(hours=1)
    assert (await work(installation))["outcome"] == "complete"


@sqlite_only
async def test_one_run_collects_what_is_due_and_tells_a_list_of_its_news(make_installation, server, clock):
    installation = make_installation(
        clock=lambda: clock.advance(milliseconds=200), network={"delay": 0, "retries": 0}
    )
    load(installation, ROLL, "roll")
    hook = server.on("/hook", "ok")
    with installation.db.write() as connection:
        ids = add_destination(
            connection, operator_id(connection, installation.now()), hook, installation.now(), trusted=True
        )
    make_list(installation, "absentee and lien", destination_ids=ids)
    schedule(installation, server.on("/liens.csv", Reply("down", 404)))

    async def run():
        async with open_collector(installation) as collector:
            return {name: run.outcome for name, run in await whatever_is_due(collector)}["clerk"]

    assert await run() == "failed"
    server.on("/liens.csv", table("id,address", (1, HOUSES[1])))
    clock.advance(hours=1)
    assert await run() == "complete"
    assert "1 property joined mine" in server.received[-1].json["text"]


@pytest.mark.parametrize(
    ("text", "cause"), [('follow = "a["', "not a CSS selector"), ("colour = 1", "colour")]
)
def test_a_bad_profile_names_the_cause(tmp_path, text, cause):
    (tmp_path / "portal.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_profile(tmp_path / "portal.toml")
