import asyncio
import socket
from datetime import timedelta

import pytest
from sqlalchemy import text

from doorstep.history.due import due_listings, due_query
from doorstep.net import Transport
from doorstep.store.schema.history import events, listings, properties
from tests.support.listings import history, make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, QUICK, check, crawl, detail_page, path_of, publish, search_page
from tests.support.server import Reply, redirect


@pytest.fixture
async def crawled(installation, server, clock):
    await crawl(installation, publish(server, range(1, 9)), details=True)
    server.on("/", "<html lang=en><title>Homes</title><h1>Welcome</h1></html>")
    clock.advance(days=2)


def first(installation):
    return rows(installation, listings)[0]


@sqlite_only
@pytest.mark.parametrize(
    ("reply", "reason", "evidence"),
    [
        (Reply(status=404), "unknown", "HTTP 404"),
        (Reply(status=410), "unknown", "HTTP 410"),
        (redirect("/search"), "unknown", "redirected to"),
        (redirect("/"), "unknown", "redirected to"),
        (detail_page(1, notice="<p>This property has been let.</p>"), "let", "let"),
        (detail_page(1, notice="<p>This property has been sold.</p>"), "sold", "sold"),
        (detail_page(1, notice="<p>This property has been withdrawn.</p>"), "withdrawn", "withdrawn"),
    ],
    ids=range(7),
)
async def test_what_proves_a_removal(installation, server, crawled, reply, reason, evidence):
    server.on(path_of(1), reply)
    run = await check(installation)
    assert (run.outcome, run.counts["removed"], run.counts["live"]) == ("complete", 1, 7)
    removal = rows(installation, events)[-1]
    assert (first(installation).status, removal.kind, removal.reason) == ("removed", "removed", reason)
    assert evidence in removal.evidence.lower().replace("http", "HTTP", 1)


async def stall(request):
    await asyncio.Event().wait()


@sqlite_only
@pytest.mark.parametrize(
    "reply",
    [
        redirect(f"/login?next={path_of(1)}"),
        redirect("/consent"),
        redirect("/?returnUrl=%2Fto-rent"),
        redirect("/login/1000001"),
        Reply(BLOCK_PAGE),
        Reply(status=403),
        Reply(status=429),
        Reply(status=503),
        Reply("<div id=app></div>"),
        stall,
    ],
    ids=range(10),
)
async def test_what_proves_nothing(make_installation, clock, server, crawled, reply):
    installation = make_installation(clock=clock, network=QUICK["network"] | {"timeout": 1})
    server.on("/consent", search_page([]))
    server.on(path_of(1), reply)
    assert (await check(installation)).counts["unproven"] == 1
    row = first(installation)
    assert (row.status, row.last_seen_at) == ("active", row.first_seen_at)
    assert installation.now() < row.next_check_at < installation.now() + timedelta(days=1)


async def test_a_redirect_that_keeps_the_id_updates_the_url(installation, server, crawled):
    server.on(path_of(1), redirect("/to-rent/lovely-flat-1000001", 301))
    moved = server.on("/to-rent/lovely-flat-1000001", detail_page(1, 1350))
    await check(installation)
    assert (first(installation).url, first(installation).status, len(rows(installation, listings))) == (
        moved,
        "active",
        8,
    )
    assert history(installation)[-1] == ("price_changed", 1500, 1350)


@sqlite_only
async def test_under_offer_and_hidden_labels_leave_it_active(installation, server, crawled):
    server.on(path_of(1), detail_page(1, notice="<span>Under offer</span>"))
    server.on(path_of(2), detail_page(2, notice="<p hidden>This property has been let.</p>"))
    assert (await check(installation)).counts["live"] == 8
    assert first(installation).availability == "under_offer"


@sqlite_only
async def test_a_listing_that_returns_is_relisted(installation, server, crawled, clock):
    server.on(path_of(1), Reply(status=404))
    await check(installation)
    clock.advance(days=3)
    await crawl(installation, publish(server, range(1, 9)), details=True)
    kinds = [
        event.kind for event in rows(installation, events, events.c.listing_id == first(installation).id)
    ]
    assert (kinds, first(installation).status) == (["listed", "removed", "relisted"], "active")


@sqlite_only
@pytest.mark.parametrize("search_too", [True, False])
async def test_a_portal_that_answers_404_to_everything_removes_nothing(
    installation, server, crawled, search_too
):
    for path in [*map(path_of, range(1, 9)), *["/search"] * search_too]:
        server.on(path, Reply(status=404))
    assert (await check(installation)).outcome == "unhealthy"
    assert {row.status for row in rows(installation, listings)} == {"active"}


@sqlite_only
@pytest.mark.parametrize("status", [200, 404])
async def test_a_stock_page_that_says_let_about_everything_removes_nothing(
    installation, server, crawled, status
):
    for number in range(1, 9):
        server.on(path_of(number), Reply("<h1>Sorry, this property has been let.</h1>", status))
    assert (await check(installation)).outcome == "unhealthy"
    assert {row.status for row in rows(installation, listings)} == {"active"}


@sqlite_only
@pytest.mark.parametrize("now_listed", [[], range(20, 24)])
async def test_a_real_wave_of_removals_is_believed(installation, server, crawled, now_listed):
    publish(server, now_listed)
    for number in range(1, 9):
        server.on(path_of(number), Reply(status=404))
    assert (await check(installation)).counts["removed"] == 8


@sqlite_only
async def test_a_host_that_keeps_failing_is_left_alone(installation, server, crawled):
    for number in range(1, 9):
        server.on(path_of(number), Reply(status=500))
    server.received.clear()
    assert ((await check(installation)).outcome, len(server.paths)) == ("failed", 5)
    assert all(
        row.status == "active" and row.next_check_at > installation.now()
        for row in rows(installation, listings)
    )


@sqlite_only
async def test_offline_changes_nothing(installation, clock):
    async def no_dns(host, port):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    store(installation, make_listing())
    before = rows(installation, listings)
    clock.advance(days=60)
    assert (await check(installation, transport=Transport(resolve=no_dns))).outcome == "offline"
    assert rows(installation, listings) == before


@sqlite_only
async def test_a_good_check_is_not_repeated_within_22_hours(installation, crawled, clock):
    assert (await check(installation, force=False, everything=False)).counts["checked"] == 8
    clock.advance(hours=21)
    assert await check(installation, force=False) is None
    clock.advance(hours=1)
    assert (await check(installation, force=False, everything=False)).counts["checked"] == 0


async def test_what_nothing_confirms_for_45_days_goes_stale_and_can_come_back(installation, clock):
    store(installation, make_listing(url=None), via="file")
    clock.advance(days=46)
    assert (await check(installation)).counts["stale"] == 1
    [row] = rows(installation, properties)
    assert (row.status, row.off_market_at) == ("stale", installation.now() - timedelta(days=1))
    store(installation, make_listing(url=None), via="file")
    assert [(event.kind, event.silent) for event in rows(installation, events)[1:]] == [
        ("stale", True),
        ("relisted", True),
    ]


def test_the_interval_follows_age_and_source(make_installation, clock):
    installation = make_installation(
        clock=clock, sources={"brisk": {"check_intervals": [{"from_days": 0, "every_days": 0.5}]}}
    )
    aged = [
        make_listing(days, listed_at=installation.now() - timedelta(days=days)) for days in (13, 14, 59, 60)
    ]
    store(installation, *aged, make_listing(source="brisk"))
    waits = [
        (row.next_check_at - installation.now()) / timedelta(days=1) for row in rows(installation, listings)
    ]
    assert waits == [1.9, 6.8, 6.8, 13.8, 0.5]


def test_the_most_overdue_for_its_own_interval_goes_first(installation, clock):
    [old] = store(installation, make_listing("old", listed_at=installation.now() - timedelta(days=90)))
    clock.advance(days=16)
    [young] = store(installation, make_listing("young"))
    clock.advance(days=2)
    with installation.db.read() as connection:
        assert [row[0] for row in due_listings(connection, installation.now(), 9)] == [old, young]
        assert [row[0] for row in due_listings(connection, clock.advance(days=2), 1)] == [young]


def test_the_due_query_uses_the_partial_index(installation):
    store(installation, *(make_listing(number) for number in range(600)), match=False)
    with installation.db.write() as connection:
        connection.execute(text("ANALYZE"))
        query = due_query(installation.now(), 1000).compile(
            connection, compile_kwargs={"literal_binds": True}
        )
        explain = "EXPLAIN QUERY PLAN" if connection.dialect.name == "sqlite" else "EXPLAIN"
        assert "ix_listings_due" in str(connection.execute(text(f"{explain} {query}")).all())
