from doorstep.collect.runs import end_run, start_run
from doorstep.market import update_market
from doorstep.store.schema.collect import feeds
from tests.support.api import ORIGIN, answer, every_item, refusal
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.server import Reply
from tests.support.webhooks import Receiver, is_signed


async def test_a_saved_search_alerts_its_destination(make_site):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url})
        member = site.person()
        [hook] = answer(await member.post("/destinations", json={"url": "https://hooks.example/t0ken"}), 201)
        wanted = {"name": "Cheap", "filters": {"max_price": 1000}, "destination_ids": [hook["id"]]}
        search = answer(await member.post("/searches", json=wanted), 201)
        refusal(await member.post("/searches", json=wanted), 409)
        wanted |= {"name": "Dearer", "filters": {"max_price": 1600, "places": ["Amsterdam"]}}
        edited = answer(await member.put(f"/searches/{search['id']}", json=wanted))
        assert (edited["id"], edited["filters"]["places"]) == (search["id"], ["nl/amsterdam"])
        store(site.installation, make_listing(1, 1500), make_listing(2, 1700))
        await site.work()
        secret = answer(await member.get(f"/destinations/{hook['id']}/secret"))["secret"]
        assert [is_signed(request, secret) for request in receiver.received] == [True]
        receiver.interfere = lambda: Reply(status=500)
        assert "answered 500" in refusal(await member.post(f"/destinations/{hook['id']}/test"), 424)
    assert [(one["status"], one["property_id"]) for one in await every_item(member, "/deliveries")] == [
        ("sent", 1)
    ]
    assert (
        await every_item(site.person(email="bob@example.com"), "/deliveries", destination_id=hook["id"]) == []
    )
    assert "t0ken" not in (await member.get("/destinations")).text


async def test_market_figures_and_valuations(site, clock):
    where = {"city": "Amsterdam", "country": "NL", "property_type": "apartment"}
    properties = [
        make_listing(n, 1000 + 25 * n, area_m2=40 + n, address=f"Laan {n + 1}", **where) for n in range(41)
    ]
    store(site.installation, *properties)
    update_market(site.installation)
    member = site.person()
    [week] = answer(await member.get("/market", params={"place": "amsterdam"}))
    assert (week["week"], week["active"], week["median"]) == ("2026-03-02", 41, 1500)
    assert [row["place"] for row in answer(await member.get("/market/places?place=NL"))] == ["Amsterdam"]
    answer(await member.get("/market/index?place=Amsterdam&transaction=rent&currency=EUR&price_period=month"))
    stored = answer(await member.get("/properties/21/valuation"))
    described = answer(await member.post("/valuation", json=where | {"transaction": "rent", "area_m2": 60}))
    for valuation in (stored, described):
        assert 1400 < valuation["estimate"] < 1600
        assert valuation["comparables"][0]["address"].startswith("Laan")


async def test_the_review_queue_shrinks_as_pairs_are_decided(make_site):
    site = await make_site(matching={"duplicate": 1})
    reviewer = site.person("reviewer")
    for n in range(3):
        flat = {"address": f"Kade {n + 1}-2", "city": "Amsterdam", "country": "NL", "area_m2": 31.5 * 2**n}
        store(
            site.installation,
            *(make_listing(n, 1111 * 2**n, source=source, **flat) for source in ("one", "other")),
        )
    pairs = await every_item(reviewer, "/review/pairs", limit=1)
    assert len(pairs) == 3
    a, b = pairs[0]["listing_a"], pairs[0]["listing_b"]
    assert answer(await reviewer.get(f"/review/pairs/{a}/{b}"))["b"]["source"] == "other"
    answer(
        await reviewer.post(
            "/review/decisions", json={"listing_a": a, "listing_b": b, "verdict": "different"}
        ),
        201,
    )
    assert await every_item(reviewer, "/review/pairs") == pairs[1:]


async def test_an_operator_sees_feeds_runs_and_metrics(site):
    admin, installation = site.person("admin"), site.installation
    feed = answer(await admin.post("/feeds", json={"url": "https://portal.example/rent", "every": "5m"}), 201)
    assert [(row.every_seconds, row.trusted) for row in rows(installation, feeds)] == [(300, False)]
    store(installation, make_listing(source=feed["source"]))
    with installation.db.write() as db:
        end_run(db, start_run(db, "sweep", installation.now(), source_id=1), installation.now(), "complete")
    assert [(one["name"], one["listings"]) for one in await every_item(admin, "/sources")] == [
        (feed["source"], 1)
    ]
    assert [run["kind"] for run in await every_item(admin, "/runs", outcome="complete")] == ["sweep"]
    scraped = (await site.key(admin, "metrics").get(f"{ORIGIN}/metrics")).text
    assert 'doorstep_listings{status="active"} 1.0' in scraped
    assert 'doorstep_work{kind="sweep",state="due"} 1.0' in scraped
    assert f'doorstep_last_good_run_timestamp_seconds{{source="{feed["source"]}"}} 1.7724528e+09' in scraped
    assert 'doorstep_request_seconds_count{route="list_runs",status="200"} 1.0' in scraped
    answer(await admin.delete(f"/feeds/{feed['id']}"), 204)
    assert await every_item(admin, "/feeds") == []


@sqlite_only
async def test_a_feed_must_be_a_web_page_on_a_sane_schedule(site):
    admin = site.person("admin")
    for wanted in ({"url": "file:///etc/hosts"}, {"every": "1s"}, {"every": "often"}):
        refusal(await admin.post("/feeds", json={"url": "https://portal.example/rent"} | wanted), 422)


@sqlite_only
async def test_marks_are_each_users_own(site):
    store(site.installation, make_listing())
    ada, bob = site.person(), site.person(email="bob@example.com")
    answer(await ada.patch("/properties/1/mark", json={"favourite": True}))
    answer(await ada.patch("/properties/1/mark", json={"note": "Ring at five"}))
    assert answer(await ada.get("/properties/1/mark")) == {
        "favourite": True,
        "hidden": False,
        "note": "Ring at five",
        "application": None,
        "viewing_at": None,
    }
    assert answer(await bob.get("/properties/1/mark"))["note"] == ""
    assert [len(await every_item(person, "/marked")) for person in (ada, bob)] == [1, 0]


async def test_an_application_is_set_listed_and_cleared(site):
    store(site.installation, make_listing())
    ada, viewing = site.person(), {"status": "viewing", "viewing_at": "2027-03-04T13:00:00+01:00"}
    mark = answer(await ada.put("/properties/1/application", json=viewing))
    assert (mark["application"], mark["viewing_at"]) == ("viewing", "2027-03-04T12:00:00Z")
    assert [one["id"] for one in answer(await ada.get("/marked?mark=application"))["items"]] == [1]

    answer(await ada.put("/properties/1/application", json={"status": None}))
    assert answer(await ada.get("/marked?mark=application"))["items"] == []
