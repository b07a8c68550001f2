"""Pausing and editing, and what the pages and the API show while something fails."""

from datetime import timedelta

import pytest

from doorstep.jobs.once import whatever_is_due
from doorstep.jobs.sources import schedule_feeds
from doorstep.records.collect.sources import save_source
from doorstep.records.stages import prepare_county
from tests.support.alerting import see
from tests.support.api import NO_LIMITS, answer, open_site, refusal
from tests.support.listings import make_listing
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.portal import BLOCK_PAGE, QUICK, crawl, publish
from tests.support.server import Reply
from tests.support.transport import local_transport
from tests.support.webhooks import Receiver

pytestmark = sqlite_only
ALL_WELL = ["Nothing needs your attention."]


@pytest.fixture
async def receiver():
    async with Receiver() as started:
        yield started


@pytest.fixture
async def site(make_installation, clock, receiver, server):
    clock.step = 0
    installation = make_installation(
        clock=lambda: clock.advance(milliseconds=clock.step), web=NO_LIMITS, **QUICK
    )
    transport = local_transport({"hooks.example": receiver.url, "portal.example": server.url})
    async with open_site(installation, transport) as opened:
        yield opened


async def test_a_failing_webhook_shows_on_every_page_until_it_is_tried_again(site, receiver):
    admin = Visitor(site, "admin")
    await admin.send("/destinations", address="https://hooks.example/secret")
    await admin.send("/searches", destinations=1, events="new")
    receiver.interfere = lambda: Reply(status=500)
    see(site.installation, make_listing())
    await site.work()
    for path in ("/destinations", "/searches", "/deliveries"):
        assert await admin.texts(path, ".badge.bad") == ["Failing"], path
    assert "Waits for the next try" in (await admin.open("/deliveries")).text()
    for path in ("/destinations", "/searches", "/health"):
        [trouble] = await admin.texts(path, ".trouble")
        assert ("answered 500" in trouble, "Try again" in trouble, "secret" in trouble) == (True, True, False)
    assert await admin.texts("/health", ".message.good") == []
    receiver.interfere = lambda: None
    assert (await admin.send("/destinations/1/test?back=/health")).headers["HX-Redirect"] == "/health"
    await site.work()
    assert await admin.texts("/health", ".message") == ALL_WELL
    assert [body["type"] for body in receiver.bodies] == ["notice", "notice", "new"]


@pytest.mark.parametrize("scheduled", [True, False])
async def test_a_blocked_portal_is_explained_without_commands_and_tried_again(site, server, scheduled):
    admin, url = Visitor(site, "admin"), "https://portal.example/search"
    server.on("/search", Reply(BLOCK_PAGE, 403))
    if scheduled:
        await site.installation.writing(schedule_feeds, site.collector, [url], timedelta(hours=1))
        await whatever_is_due(site.collector)
    else:
        await crawl(site.installation, url, transport=local_transport({"portal.example": server.url}))
    for path in ("/sources", "/health", "/runs"):
        [shown] = await admin.texts(path, "main")
        assert "refused the request" in shown
        assert not any(words in shown for words in ("`", "--", "doorstep ")), shown
    assert "turning automatic visitors away" in (await admin.texts("/sources", ".trouble"))[0]
    publish(server, [1, 2, 3])
    await admin.send("/sources/1/retry")
    await whatever_is_due(site.collector)
    assert await admin.texts("/sources", ".trouble") == []
    assert await admin.texts("/health", ".message") == ALL_WELL


async def test_a_blocked_county_source_is_shown_and_told(site, server, receiver, clock):
    clock.step = 200  # lists wait for a load to end
    admin, installation = Visitor(site, "admin"), site.installation
    await admin.send("/destinations", address="https://hooks.example/phone")
    with installation.db.write() as db:
        values = {
            "county_id": prepare_county(db, "Elm", "roll", {}, site.installation.now()),
            "holds": "roll",
            "profile": {},
        }
        where = {"url": "https://portal.example/roll.csv", "every_seconds": 86400}
        save_source(db, "auditor", values | where, installation.now())
    server.on("/roll.csv", Reply(BLOCK_PAGE, 403))
    await whatever_is_due(site.collector)
    assert await admin.texts("/sources", ".badge") == ["Blocked"]
    assert "auditor: blocked" in (await admin.texts("/health", ".trouble"))[0]
    server.on("/roll.csv", "parcel id,address\nA1,1 Elm St\n")
    await admin.send("/sources/1/retry")
    await whatever_is_due(site.collector)
    assert await admin.texts("/sources", ".badge") == ["Healthy"]
    titles = [body["text"].splitlines()[0] for body in receiver.bodies[1:]]
    assert titles == ["Doorstep: auditor is blocked", "Doorstep: auditor has recovered."]


async def test_the_pages_pause_resume_and_edit(site, receiver):
    me = Visitor(site, "member")
    await me.send("/destinations", address="https://hooks.example/a", name="<b>Phone</b>")
    await me.send("/searches", name="flat", destinations=1, events="new")
    for kind in ("searches", "destinations"):
        for action, shown in (("pause", True), ("pause", True), ("resume", False)):
            await me.send(f"/{kind}/1/{action}")
            assert ("Paused" in await me.texts(f"/{kind}", ".badge")) == shown
    assert await me.texts("/destinations", ".rows strong") == ["<b>Phone</b>"]
    await me.send("/destinations/1", 403, name="Lost", address="ntfy://topic")
    await me.send("/destinations/1", name="Laptop", address="https://hooks.example/b")
    assert await me.texts("/destinations", ".rows strong") == ["Laptop"]
    assert [path for path, _ in receiver.taken] == ["/a", "/b"]


async def test_the_api_pauses_resumes_and_edits(site, receiver):
    me = site.person()
    answer(await me.post("/destinations", json={"url": "https://hooks.example/a", "name": "Phone"}), 201)
    answer(await me.post("/searches", json={"name": "flat", "destination_ids": [1]}), 201)
    assert answer(await me.post("/destinations/1/pause"))["status"] == "paused"
    see(site.installation, make_listing(1), make_listing(2))
    answer(await me.patch("/properties/1/mark", json={"hidden": True}))
    await site.work()
    listed = answer(await me.get("/deliveries"))["items"]
    assert [(one["status"], one["waits_for"]) for one in listed] == [
        ("pending", "paused"),
        ("cancelled", None),
    ]
    assert "public" in refusal(await me.patch("/destinations/1", json={"url": "http://127.0.0.1:9/"}), 422)
    changed = answer(await me.patch("/destinations/1", json={"url": "https://hooks.example/b"}))
    assert (changed["label"], changed["status"]) == ("Phone", "paused")
    assert answer(await me.post("/destinations/1/resume"))["status"] == "active"
    await site.work()
    assert [path for path, _ in receiver.taken] == ["/b"]
    assert [answer(await me.post(f"/searches/1/{to}"))["paused"] for to in ("pause", "resume")] == [
        True,
        False,
    ]


async def test_the_first_run_is_all_set_only_with_a_destination_that_works(site, receiver):
    admin = Visitor(site, "admin")
    receiver.interfere = lambda: Reply(status=500)
    await admin.send("/destinations", address="https://hooks.example/a")
    receiver.interfere = lambda: None
    await admin.send("/destinations", address="https://hooks.example/b")
    for number, onward in ((1, "/searches"), (2, "/homes")):
        saved = await admin.send("/searches", name=number, destinations=number, events="new", first_run=True)
        assert saved.headers["HX-Redirect"] == onward
