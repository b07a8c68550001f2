from datetime import time

from doorstep.alerts.destinations import add_terminal
from doorstep.alerts.searches import list_searches, save_search
from doorstep.collect.feeds import find_feeds
from doorstep.search.filters import Filters
from doorstep.store import work
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.work import work as work_table
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor

pytestmark = sqlite_only


async def test_a_feed_is_followed_rescheduled_and_dropped(site):
    admin = Visitor(site, "admin")
    assert await admin.texts("/", "h1") == ["Where do you look for homes?"]
    refused = await admin.send("/start/preview", 422, url="ftp://portal.example/")
    assert refused.headers["HX-Reswap"] == "none"
    await admin.send("/start", url="https://portal.example/rent", every="900s", country="")
    await admin.send("/sources/feeds/1", every="604800s")
    assert await admin.texts("/sources", "option[selected]") == ["Every week"]
    await admin.send("/sources/feeds/1/delete")
    assert await site.installation.reading(find_feeds) == []


async def test_dead_work_is_shown_and_retried(site):
    with site.installation.db.write() as db:
        work.enqueue(db, "match", [1], site.installation.now())
        db.execute(work_table.update().values(dead=True, error="The disk is full."))
    admin = Visitor(site, "admin")
    assert await admin.texts("/health", "td") == ["Match", "0", "1", "The disk is full."]
    await admin.send("/health/retry")
    assert await admin.texts("/health", "td") == ["Match", "1", "0", ""]


async def test_editing_a_watchs_search_keeps_its_feeds_and_its_terminal(site):
    me, now = Visitor(site, "admin"), site.installation.now()
    with site.installation.db.write() as db:
        terminal = add_terminal(db, me.user.id, "watch", now)
        save_search(db, me.user.id, "watch", Filters(), [terminal], feed_ids=[7], now=now)
    form = {"name": "watch", "max_price": "2k", "events": "new", "digest_at": "08:00", "quiet_from": ""}
    await me.send("/searches/1", **form)
    [search] = await site.installation.reading(list_searches, me.user.id)
    assert (search.filters.max_price, search.events, search.timing.digest_at) == (2000, ("new",), time(8))
    assert (search.feed_ids, search.destination_ids) == ([7], [terminal])
    assert await me.texts("/searches", ".badge.warn") == ["No healthy feed covers this"]
    await Visitor(site, "member").send("/searches/1/delete", 404)
    await me.send("/searches/1/delete")
    assert await me.texts("/searches", ".empty h2") == ["No saved searches"]


async def test_a_reviewer_sees_refused_duplicates_as_things_stand_and_overrules_them(site):
    marketplace, reviewer = (
        site.key(site.person("admin"), "submit", source="market"),
        Visitor(site, "reviewer"),
    )
    flat = {
        "transaction": "rent",
        "price": 1725,
        "country": "NL",
        "address": "Wibautstraat 131-2",
        "area_m2": 64,
    }
    for name in "abbc":
        await marketplace.post("/submissions", json=flat | {"external_id": name})
        await site.work()
    await marketplace.delete("/submissions/listings/a")
    refused = "/submissions?status=duplicate"
    assert await reviewer.texts(refused, "nav.segments a") == ["Waiting 0", "Refused as duplicates 2"]
    assert await reviewer.texts(refused, ".pair-heads .badge") == ["Submitted", "Off the market"]
    await reviewer.send("/submissions/4", verdict="approve", queue="duplicate")
    await reviewer.send("/submissions/3", verdict="approve", queue="duplicate")  # from a page opened before
    assert len(rows(site.installation, listings)) == 2
    assert "also resembles" in (await reviewer.texts(refused, "main [role=alert]"))[0]
    await reviewer.send("/submissions/3", verdict="approve", queue="duplicate", despite=2)
    assert len(rows(site.installation, listings)) == 3


async def test_a_held_submission_is_shown_beside_its_match_and_decided(make_site):
    site = await make_site(matching={"duplicate": 1, "review": 0.3})
    marketplace, reviewer = (
        site.key(site.person("admin"), "submit", source="market"),
        Visitor(site, "reviewer"),
    )
    flat = {
        "transaction": "rent",
        "price": 1725,
        "country": "NL",
        "city": "Amsterdam",
        "area_m2": 64,
        "floor": 2,
    }
    for name in "abc":
        listing = flat | {
            "external_id": name,
            "address": "Wibautstraat 131-2",
            "title": f"Corner flat {name}",
        }
        await marketplace.post("/submissions", json=listing | {"bedrooms": 2})
        await site.work()
    assert (await reviewer.texts("/submissions", ".pair h2"))[0] == "Corner flat c"
    assert await reviewer.texts("/homes", '.sidebar a[href="/submissions"]') == ["Review 2"]
    await reviewer.send("/submissions/3", verdict="reject", reason="A copy")
    assert await reviewer.texts("/submissions", ".pair h2") == ["Corner flat b", "Corner flat a"]
    assert await reviewer.texts("/submissions", ".pair-heads .row") == [
        "Submitted market b",
        "Listed market a Its history",
    ]
    await reviewer.send("/submissions/2", verdict="link")
    assert await reviewer.texts("/submissions", ".empty h2") == ["No submissions wait"]
    assert len(rows(site.installation, listings)) == 2
    assert len(rows(site.installation, properties, properties.c.status == "active")) == 1
