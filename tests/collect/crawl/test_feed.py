import asyncio

import pytest

from doorstep.collect.crawl.trail import page_after
from doorstep.store.schema.collect import documents, sources
from doorstep.store.schema.history import events, listings
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.portal import BLOCK_PAGE, card, crawl, detail_page, path_of, publish, search_page
from tests.support.server import Reply, redirect

PAGES = [range(1, 5), range(5, 9), range(9, 13)]


async def test_a_sweep_stores_every_page_and_lands_each_body(installation, server):
    run = await crawl(installation, publish(server, *PAGES, total=12), details=True)
    assert (run.outcome, run.counts["pages"], run.counts["new"]) == ("complete", 3, 12)
    stored = rows(installation, listings)
    assert {(row.price, row.currency, row.bathrooms, row.status) for row in stored} == {
        (1500, "GBP", 1, "active")
    }
    assert all(row.property_id for row in stored)
    assert {event.silent for event in rows(installation, events)} == {True}
    landed = {row.url: installation.raw.get(row.hash).decode() for row in rows(installation, documents)}
    assert len(landed) == 15
    assert landed[server.url + path_of(7)] == detail_page(7)


async def test_only_new_and_changed_cards_have_their_pages_fetched(installation, server, clock):
    url = publish(server, range(1, 5))
    await crawl(installation, url, details=True)
    server.on("/search", search_page(range(1, 6)).replace("£1,500", "£1,400", 1))
    server.on(path_of(1), detail_page(1, 1400))
    server.on(path_of(5), detail_page(5))
    server.received.clear()
    clock.advance(hours=1)
    await crawl(installation, url, details=True)
    assert sorted(server.paths) == ["/search", path_of(1), path_of(5)]
    assert history(installation)[4:] == [("listed", None, 1500), ("price_changed", 1500, 1400)]
    assert not any(event.silent for event in rows(installation, events)[4:])


@sqlite_only
async def test_pages_that_no_crawl_had_reached_hold_no_news(installation, server):
    await crawl(installation, publish(server, *PAGES), max_pages=1)
    await crawl(installation, publish(server, [13, 1, 2, 3], *PAGES[1:]))
    await crawl(installation, publish(server, [13, 1, 2, 3], PAGES[1], [9, 10, 11, 14]))
    news = {event.listing_id for event in rows(installation, events, ~events.c.silent)}
    assert [row.external_id for row in rows(installation, listings, listings.c.id.in_(news))] == [
        "1000013",
        "1000014",
    ]


@sqlite_only
async def test_a_portal_that_refuses_detail_pages_is_not_asked_for_them_all(installation, server):
    url = publish(server, range(1, 21))
    for number in range(1, 21):
        server.on(path_of(number), Reply(status=403))
    assert (await crawl(installation, url, details=True)).outcome == "complete"
    assert len(server.paths) <= 1 + 5 + installation.settings.network.concurrency


@sqlite_only
async def test_the_users_filters_survive_a_pager_that_drops_them(installation, server):
    server.on("/search?max=1800", search_page(range(1, 5), next_url="/search?page=2"))
    server.on("/search", search_page(range(5, 9)))
    await crawl(installation, f"{server.url}/search?max=1800&utm_source=mail")
    assert [sorted(path.partition("?")[2].split("&")) for path in server.paths] == [
        ["max=1800"],
        ["max=1800", "page=2"],
    ]


@sqlite_only
async def test_a_portal_that_repeats_its_last_page_for_ever_is_left(installation, server):
    async def endless(request):
        return search_page(range(1, 5), next_url=f"/search?page={int(request.query.get('page', 1)) + 1}")

    run = await crawl(installation, server.on("/search", endless))
    assert (run.outcome, run.counts["pages"], run.counts["listings"]) == ("complete", 2, 4)


@sqlite_only
async def test_a_sweep_short_of_the_stated_total_is_incomplete(installation, server):
    run = await crawl(installation, publish(server, *PAGES, total=40))
    assert (run.outcome, run.message) == ("incomplete", "found 12 of the 40 results that the portal states")


@sqlite_only
async def test_an_unchanged_page_is_read_from_the_raw_store(installation, server, clock):
    async def conditional(request):
        unchanged = request.headers.get("If-None-Match") == '"v1"'
        return Reply(status=304) if unchanged else Reply(search_page(range(1, 5)), headers={"ETag": '"v1"'})

    url = server.on("/search", conditional)
    for _ in range(3):
        clock.advance(hours=1)
        run = await crawl(installation, url)
    assert (run.outcome, server.received[-1].headers["If-None-Match"]) == ("complete", '"v1"')
    assert {row.last_seen_at for row in rows(installation, listings)} == {installation.now()}
    assert len(rows(installation, documents)) == 1


async def stall(request):
    await asyncio.Event().wait()


@sqlite_only
@pytest.mark.parametrize(
    "bad",
    [Reply(status=500), stall, "x" * 30_000, redirect("http://127.0.0.1:1/"), "<div id=app></div>"],
    ids=range(5),
)
async def test_one_bad_page_is_counted_and_stepped_over(make_installation, server, bad):
    installation = make_installation(network={"delay": 0, "retries": 0, "timeout": 1, "max_bytes": 20_000})
    url = publish(server, *PAGES)
    server.on("/search?page=2", bad)
    run = await crawl(installation, url)
    assert (run.outcome, run.counts["bad_pages"], run.counts["listings"]) == ("incomplete", 1, 8)


@sqlite_only
@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/search", Reply(BLOCK_PAGE)),
        ("/search", Reply(status=403)),
        ("/search", Reply(status=429, headers={"Retry-After": "3600"})),
        ("/robots.txt", Reply("User-agent: *\nDisallow: /search")),
    ],
)
async def test_a_refusal_is_blocked_and_not_empty(installation, server, clock, path, reply):
    url = publish(server, range(1, 5))
    await crawl(installation, url)
    server.on(path, reply)
    clock.advance(hours=1)
    assert (await crawl(installation, url)).outcome == "blocked"
    assert all(
        row.status == "active" and row.next_check_at > installation.now()
        for row in rows(installation, listings)
    )
    assert rows(installation, sources)[0].trouble == "blocked"


async def test_missing_from_a_complete_sweep_only_brings_the_check_forward(installation, server, clock):
    url = publish(server, *PAGES)
    await crawl(installation, url)
    publish(server, PAGES[0], PAGES[1], [9, 10, 11])
    clock.advance(hours=1)
    assert (await crawl(installation, url, max_pages=2)).counts["missing"] == 0
    assert (await crawl(installation, url)).counts["missing"] == 1
    [due] = rows(installation, listings, listings.c.next_check_at <= installation.now())
    assert (due.url, due.status) == (server.url + path_of(12), "active")


@sqlite_only
@pytest.mark.parametrize(
    ("page", "message"),
    [
        (search_page([]), "0 adverts, where there are usually 12"),
        (
            search_page(range(1, 12)).replace(" m²", ""),
            "the floor area could be read in none of 11 adverts, and usually can",
        ),
    ],
    ids=["count", "fill rate"],
)
async def test_a_run_far_under_the_usual_is_unhealthy_and_marks_nothing_missing(
    installation, server, clock, page, message
):
    url = publish(server, range(1, 13))
    await crawl(installation, url)
    server.on("/search", page)
    clock.advance(hours=1)
    run = await crawl(installation, url)
    assert (run.outcome, run.message) == ("unhealthy", message)
    assert rows(installation, listings, listings.c.next_check_at <= installation.now()) == []


@pytest.mark.parametrize(
    ("previous", "current", "following"),
    [
        ("/s?max=1800&page=2", "/s?max=1800&page=3", "/s?max=1800&page=4"),
        ("/s?beds=2", "/s?beds=2&offset=24", "/s?beds=2&offset=48"),
        ("/flats/", "/flats/page-2/", "/flats/page-3/"),
        ("/s?after=abc", "/s?after=xyz", None),
    ],
)
def test_the_page_after_a_lost_one(previous, current, following):
    assert page_after(previous, current) == following


SHELL = """<html lang="en-GB"><title>Flats to rent</title>
<ul id="results"></ul><button>Load more</button><script>
let page = 0;
async function more() {
  results.insertAdjacentHTML("beforeend", await (await fetch("/cards?page=" + ++page)).text());
  if (page == 2) document.querySelector("button").remove();
}
document.querySelector("button").onclick = more;
more();
</script></html>"""


@sqlite_only
async def test_a_javascript_shell_is_read_in_the_browser_to_its_last_result(installation, server):
    program("chromium")
    for page, numbers in enumerate(PAGES[:2], 1):
        server.on(f"/cards?page={page}", "".join(map(card, numbers)))
    run = await crawl(installation, server.on("/search", Reply(SHELL, headers={"ETag": '"shell"'})))
    assert (run.outcome, run.counts["listings"]) == ("complete", 8)
    assert rows(installation, documents)[-1].etag is None


@sqlite_only
async def test_without_a_browser_the_message_says_what_is_missing(make_installation, server):
    installation = make_installation(network={"delay": 0, "chromium": "/no/such/chromium"})
    run = await crawl(installation, server.on("/search", SHELL))
    assert run.outcome == "failed"
    assert "JavaScript" in run.message
    assert "chromium" in run.message.lower()
