"""What Doorstep says when a site keeps it out."""

from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.collect.crawl.preview import preview
from doorstep.collect.health import source_health
from doorstep.jobs.reports import summary
from doorstep.net.filters_in_urls import plainer_urls
from doorstep.net.urls import read_url
from tests.support.marks import sqlite_only
from tests.support.needs import shared_data
from tests.support.portal import BLOCK_PAGE, crawl, search_page
from tests.support.server import Reply
from tests.support.transport import local_transport

CHALLENGE = "<html><title>Just a moment...</title><script>window._cf_chl_opt={}</script><p>Wait</p></html>"
HOME = "<html><title>Huis en Haard</title><script src=/app.js></script><h1>Welcome</h1><p>Page not found</p>"


@sqlite_only
@pytest.mark.parametrize("status", [200, 403, 503])
async def test_a_challenge_in_place_of_robots_txt_is_a_block(installation, server, status):
    server.on("/robots.txt", Reply(CHALLENGE, status))
    run = await crawl(installation, server.on("/rent", search_page(range(3))))
    assert (run.outcome, run.cause, server.paths) == ("blocked", "refused", [])


@sqlite_only
@pytest.mark.parametrize("name", ["funda/blocked-2025.html", "huislijn/blocked-cloudflare-2026.html"])
async def test_real_challenges_are_recognised_there(installation, server, name):
    server.on("/robots.txt", (shared_data("pages") / name).read_bytes())
    run = await crawl(installation, server.on("/rent", search_page(range(3))))
    assert (run.outcome, server.paths) == ("blocked", [])


@sqlite_only
@pytest.mark.parametrize("reply", [Reply(HOME), Reply(HOME, 404), Reply("<h1>403 Access Denied</h1>", 403)])
async def test_another_page_in_its_place_forbids_nothing(installation, server, reply):
    server.on("/robots.txt", reply)
    run = await crawl(installation, server.on("/rent", search_page(range(3))))
    assert run.counts["listings"] == 3


@sqlite_only
@pytest.mark.parametrize(
    ("rule", "asked", "allowed"),
    [
        ("/*sort=", "/rent?maxPrice=900&sort=new&rooms=2", "/rent?maxPrice=900&rooms=2"),
        ("/*?", "/rent?prijs_tot=900&orderBy=date", "/rent"),
        ("/*/preis:", "/s-wohnung/prisdorf/preis::900/c203", "/s-wohnung/prisdorf/c203"),
        ("/*?", "/rent?price=900&rooms=2", None),
        ("/rent", "/rent?price=900", None),
    ],
)
async def test_a_forbidden_price_or_order_is_answered_with_the_allowed_url(
    installation, server, rule, asked, allowed
):
    server.on("/robots.txt", f"User-agent: *\nDisallow: {rule}\n")
    run = await crawl(installation, server.url + asked)
    found = await preview(installation, server.url + asked, trusted=True, delay=0)
    assert [offer.url for offer in found.offers] == ([server.url + allowed] if allowed else [])
    said = summary("portal", run)
    assert (f"allows {server.url}{allowed} " in said and "--max-price" in said) == bool(allowed)
    assert asked not in server.paths


@given(st.dictionaries(st.sampled_from(["sort", "price", "rooms", "q", "preis"]), st.text(max_size=5)))
def test_a_plainer_url_only_ever_loses_the_price_and_the_order(query):
    for url in plainer_urls(read_url(f"https://a.example/rent/delft?{urlencode(query)}")):
        assert url.path == "/rent/delft"
        assert set(query) - {"sort", "price", "preis"} <= set(url.query) < set(query)


@pytest.mark.parametrize(
    ("host", "first"),
    [("www.pararius.nl", "--city"), ("www.immowelt.de", "imaps://"), ("other.example", "Other ways in")],
)
async def test_a_block_is_answered_with_that_portals_way_in(installation, server, host, first):
    server.on(f"{host}/rent", Reply(BLOCK_PAGE, 403))
    run = await crawl(installation, f"https://{host}/rent", transport=local_transport({host: server.url}))
    [source] = await installation.reading(source_health, installation.now())
    assert first in source.trouble.advice("terminal")[0]
    assert first in summary(source.name, run)
    assert "--delay" not in summary(source.name, run)
