"""Every page that the app has a route for, on a phone and on a desk, in both themes.

With SCREENSHOTS set to a folder, it leaves a picture of each there.
"""

import os
import re
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

from doorstep.web.server import create_app
from tests.support.browsing import chromium, watched_page
from tests.support.needs import npm_file
from tests.web.looks.furnished import furnished

SCREENS = {"desk": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}
# Any other route is visited, so a new page can't be forgotten.
NOT_PAGES = re.compile(
    r"/api/.*|/mcp|/healthz|/metrics|/openapi\.json"  # for programs
    r"|.*/(export|report|file|batches/\{number\})|.*\.(zip|ics)"  # downloads
    r"|/map/.*|.*/(suggestions|arrivals|sites)|/lists/\{list_id\}/new|/telegram/link"  # parts of pages
    r"|/enter/.*|/google/.*|/billing/back|/market/find"  # redirects
)
FOR_VISITORS = re.compile(r"/(|contact|sign-in|sign-up|forgot|(setup|reset|verify|unsubscribe)/.*)")
CUT_OFF = (Path(__file__).parent / "cut_off.js").read_text(encoding="utf-8")
# Swagger UI's markup is not ours to mend.
SERIOUS = """async (options) => {
    const {violations} = await axe.run({exclude: ["#swagger-ui"]}, {resultTypes: ["violations"], ...options});
    return violations
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .map(({id, nodes: [first]}) => `${id}: ${first.html.slice(0, 120)} ${first.any[0]?.message ?? ""}`);
}"""
COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"]}
SETTLED = """async () => {
    await document.fonts.ready;
    do await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    while (document.querySelector(".htmx-request"));
}"""
UNFOLD = "document.querySelectorAll('details:not(.menu)').forEach((one) => one.open = true)"


def addresses(site):
    """A route's ids are 1, unless the site has examples of it."""
    app = create_app(SimpleNamespace(installation=site.installation))
    routes = {one.path_format for one in iter_route_contexts(app.routes) if "GET" in (one.methods or ())}
    assert set(site.examples) <= routes
    pages = sorted(route for route in routes if not NOT_PAGES.fullmatch(route))
    return [one for route in pages for one in site.examples.get(route, [re.sub(r"\{\w+\}", "1", route)])]


def tour(page, site):
    """Brings up each page in turn, and then what has no address of its own. Yields their names."""

    def visit(address, cookie=site.admin, status=200):
        page.goto("about:blank")  # or the last page, polling with no cookie, would go off to sign in
        page.context.clear_cookies()
        page.context.add_cookies([cookie] if cookie else [])
        answer = page.goto(address)
        assert (answer.status, answer.url) == (status, site.url + address)

    for address in addresses(site):
        visit(address, None if FOR_VISITORS.fullmatch(address) else site.admin)
        assert not page.locator(".page > .empty").count(), f"{address} needs some data, in furnished.py"
        yield address

    visit("/billing", site.member)
    yield "a member's plan"
    page.get_by_role("button", name="More").click()
    yield "a member's menu"

    page.expect_refusal(404)
    visit("/nowhere", status=404)
    expect(page.get_by_role("navigation", name="Shortcuts")).to_be_visible()
    yield "not found"

    visit("/homes?transaction=rent&max_price=2500&min_bedrooms=2&show=any&sort=dearest")
    page.get_by_role("button", name="Filters").click()
    yield "the filters"

    visit("/start")
    page.get_by_label("The address of a search").fill(site.search_url)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("button", name="Follow this search")).to_be_visible()
    yield "a portal's preview"

    report = page.request.get("/market/report?place=nl/amsterdam")
    assert report.ok
    page.goto("about:blank")
    page.set_content(report.text())
    yield "the market report"


def faults_of(page, name, axe):
    page.evaluate(f"() => {{{axe}\n}}")
    page.evaluate(UNFOLD)
    for (screen, size), theme in product(SCREENS.items(), ("light", "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        page.evaluate(SETTLED)
        if theme == "light":
            faults = page.evaluate(CUT_OFF) + page.evaluate(SERIOUS, {})
        else:  # a theme changes only colours
            faults = page.evaluate(SERIOUS, COLOURS)
        yield from (f"{name} ({screen}, {theme}): {fault}" for fault in faults)
        if folder := os.environ.get("SCREENSHOTS"):
            file = re.sub(r"\W+", "-", f"{screen} {theme} {name[:40]}")
            page.screenshot(path=Path(folder, f"{file}.png"), full_page=True)


@pytest.mark.timeout(1500)  # some sixty pages, four times each
def test_no_page_is_cut_off_or_has_a_serious_fault(tmp_path, monkeypatch):
    monkeypatch.delenv("DOORSTEP_DISCOVERY__DIRECTORIES")  # the simulated town has one of its own
    axe = npm_file("axe-core/axe.min.js").read_text(encoding="utf-8")
    with (
        furnished(tmp_path) as site,
        chromium() as browser,
        watched_page(browser, site.url, reduced_motion="reduce") as page,
    ):
        faults = [fault for name in tour(page, site) for fault in faults_of(page, name, axe)]
        assert not faults, "\n".join(faults)
