"""Feeds and sitemaps on the schedule, and what is offered when a portal says no."""

import gzip

from doorstep.collect.crawl import sitemaps
from doorstep.collect.crawl.preview import preview
from doorstep.jobs.reports import summary
from doorstep.store.schema.history import events, listings
from tests.support.feeds import rss, sitemap, xml
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.portal import BLOCK_PAGE, crawl, detail_page, path_of, publish
from tests.support.server import Reply, Server

DAY, NEXT_DAY = "2026-03-01", "2026-03-02"


def news(installation):
    return [(one.kind, one.new_price) for one in rows(installation, events) if not one.silent]


def name_pages(server, dates, path="/sitemap.xml"):
    for number in dates:
        server.on(path_of(number), detail_page(number))
    return server.on(path, xml(sitemap({server.url + path_of(n): day for n, day in dates.items()})))


@sqlite_only
async def test_an_rss_feeds_listings_are_the_crawled_ones(installation, server):
    await crawl(installation, publish(server, [1, 2, 3]))
    feed = server.on(
        "/rss", xml(rss(server.url, {1: 1500, 2: 1500})), xml(rss(server.url, {4: 900, 1: 1500}))
    )
    assert (await crawl(installation, feed)).outcome == "complete"
    assert (len(rows(installation, listings)), news(installation)) == (3, [])
    await crawl(installation, feed)
    assert news(installation) == [("listed", 900)]


async def test_a_sitemaps_first_reading_is_silent_and_then_only_changes_are_fetched(installation, server):
    url = name_pages(server, {1: DAY, 2: DAY, 3: None})
    assert (await crawl(installation, url, details=True)).counts["new"] == 3
    name_pages(server, {1: DAY, 2: NEXT_DAY, 3: None, 4: NEXT_DAY})
    server.on(path_of(2), detail_page(2, price=1400))
    server.received.clear()
    assert (await crawl(installation, url, details=True)).outcome == "complete"
    assert server.paths == ["/sitemap.xml", path_of(2), path_of(4)]
    assert news(installation) == [("price_changed", 1400), ("listed", 1500)]


@sqlite_only
async def test_a_run_is_bounded_and_what_it_leaves_stays_silent(installation, server):
    url = name_pages(server, dict.fromkeys(range(5), DAY))
    assert (await crawl(installation, url, details=True, max_pages=2)).outcome == "partial"
    assert len(rows(installation, listings)) == 2
    name_pages(server, dict.fromkeys(range(5), DAY) | {9: DAY})
    server.on(path_of(9), detail_page(9, price=999))
    await crawl(installation, url, details=True, max_pages=2)
    assert news(installation) == [("listed", 999)]
    await crawl(installation, url, details=True)
    assert (len(rows(installation, listings)), len(news(installation))) == (6, 1)


@sqlite_only
async def test_an_index_leads_only_to_its_own_changed_sitemaps(installation, server):
    old, new = name_pages(server, {1: DAY}, "/old.xml"), f"{server.url}/new.xml.gz"
    server.on(path_of(2), detail_page(2, price=800))
    async with Server() as elsewhere:
        named = {old: DAY, f"{server.url}/index.xml": None, f"{elsewhere.url}/sitemap.xml": None}
        url = server.on(
            "/index.xml",
            xml(sitemap(named, "sitemapindex")),
            xml(sitemap(named | {new: DAY}, "sitemapindex")),
        )
        server.on("/new.xml.gz", gzip.compress(sitemap({server.url + path_of(2): DAY}).encode()))
        await crawl(installation, url, details=True)
        await crawl(installation, url, details=True)
    assert server.paths == ["/index.xml", "/old.xml", path_of(1), "/index.xml", "/new.xml.gz", path_of(2)]
    assert (elsewhere.received, news(installation)) == ([], [("listed", 800)])


@sqlite_only
async def test_the_sitemaps_of_a_long_undated_index_take_turns(installation, server, clock, monkeypatch):
    monkeypatch.setattr(sitemaps, "MOST_SITEMAPS", 2)
    named = dict.fromkeys(name_pages(server, {n: DAY}, f"/{n}.xml") for n in range(3))
    url = server.on("/index.xml", xml(sitemap(named, "sitemapindex")))
    for _ in range(2):
        await crawl(installation, url, details=True)
        clock.advance(hours=1)
    assert (len(rows(installation, listings)), news(installation)) == (3, [])


@sqlite_only
async def test_a_portal_that_blocks_a_sitemaps_pages_is_left_alone(installation, server):
    url = server.on("/sitemap.xml", xml(sitemap({server.url + path_of(n): DAY for n in range(20)})))
    server.on("*", BLOCK_PAGE)
    run = await crawl(installation, url, details=True)
    assert (run.outcome, len(server.paths)) == ("blocked", 6)


@sqlite_only
async def test_a_block_and_a_robots_rule_both_name_the_other_ways_in(installation, server):
    server.on("/robots.txt", "User-agent: *\nDisallow: /private")
    for url in (server.on("/search", Reply(BLOCK_PAGE, 403)), f"{server.url}/private"):
        run = await crawl(installation, url)
        assert run.outcome == "blocked"
        assert all(way in summary("portal", run) for way in ("alert e-mails", "doorstep import", "sitemap"))


@sqlite_only
async def test_trying_a_forbidden_search_finds_the_sitemap_which_can_be_tried_too(installation, server):
    url = name_pages(server, {1: DAY}, "/homes.xml")
    server.on(
        "/robots.txt", f"User-agent: *\nDisallow: /search\nSitemap: {url}\nSitemap: {server.url}/lost.xml"
    )
    refused = await preview(installation, f"{server.url}/search", trusted=True)
    assert [offer.url for offer in refused.offers] == [url]
    assert "/search" not in server.paths
    tried = await preview(installation, url, trusted=True)
    assert (tried.problem, [one["price"] for one in tried.listings]) == (None, [1500])
    assert rows(installation, listings) == []


@sqlite_only
async def test_trying_a_search_finds_the_feed_that_it_announces(installation, server):
    server.on("/rss", xml(rss(server.url, {1: 900, 2: 950})))
    url = server.on("/search", '<link rel="alternate" type="application/rss+xml" href="/rss"><p>Loading</p>')
    [offer] = (await preview(installation, url, trusted=True)).offers
    assert (offer.url, offer.what) == (f"{server.url}/rss", "a feed of listings (2)")


@sqlite_only
async def test_a_date_with_no_time_hides_nothing_of_its_day(installation, server, clock):
    today = clock().date().isoformat()
    url = server.on("/index.xml", xml(sitemap({name_pages(server, {1: today}): today}, "sitemapindex")))
    await crawl(installation, url, details=True)
    name_pages(server, {1: today, 2: today})
    server.on(path_of(1), detail_page(1, price=1400))
    await crawl(installation, url, details=True)
    assert news(installation) == [("listed", 1500)]
    clock.advance(days=2)
    await crawl(installation, url, details=True)
    assert news(installation) == [("listed", 1500), ("price_changed", 1400)]
    server.received.clear()
    await crawl(installation, url, details=True)
    assert server.paths == ["/index.xml"]
