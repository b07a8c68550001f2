"""The built extension in Chromium, against the server and portals on loopback."""

import json
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import pytest
from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.installation import open_installation
from doorstep.search.marks import set_mark
from doorstep.settings import Settings
from doorstep.store.schema.accounts import api_keys
from doorstep.store.schema.history import events, listings
from tests.support.api import NO_LIMITS
from tests.support.board import Flat, document
from tests.support.browsing import served
from tests.support.extension import browser_with_extension, panel, until
from tests.support.listings import rows
from tests.support.needs import shared_data
from tests.support.server import Reply, server_in_thread

STRICT = {"Content-Security-Policy": "default-src 'none'"}
NAMES = count()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Doorstep is behind a proxy, which sees all that the extension sends and can be made to fail."""
    settings = Settings(web=NO_LIMITS, matching={"photos": 0})
    with (
        open_installation(tmp_path_factory.mktemp("home"), settings=settings) as installation,
        served(installation) as url,
        server_in_thread() as proxy,
        server_in_thread() as portal,
        browser_with_extension(tmp_path_factory.mktemp("profile")) as browser,
    ):

        async def forward(request):
            options = {"headers": request.headers, "data": await request.read(), "allow_redirects": False}
            async with (
                aiohttp.ClientSession(auto_decompress=False) as client,
                client.request(request.method, url + request.raw_path, **options) as reply,
            ):
                return Reply(
                    await reply.read(),
                    reply.status,
                    {k.title(): v for k, v in reply.headers.items() if k.title() != "Transfer-Encoding"},
                )

        proxy.on("*", forward)
        with installation.db.write() as db:
            user = add_user(db, "ada@example.com", "contributor", installation.now())
            token = start_session(db, installation, user.id).token
        yield SimpleNamespace(**locals())


@pytest.fixture
def browser(world):
    """Paired, with no tab left from another test."""
    browser, before = world.browser, set(world.browser.context.pages)
    if not rows(world.installation, api_keys):
        browser.pair(world.proxy.url, world.token)
    yield browser
    for page in set(browser.context.pages) - before:
        page.close()


@pytest.fixture
def site(world, browser):
    """A portal of this test's own, which is turned on."""
    url = f"http://portal{next(NAMES)}.test:{world.portal.port}"
    browser.turn_on(url)
    return url


def path_of(flat):
    return f"/property/flat-{7001000 + flat.number}"


def advert(flat, more=""):
    return document(f"{flat.bedrooms} bedroom flat to rent", flat.facts + more)


def results(flats):
    cards = (
        f'<div class="card"><h2><a href="{path_of(one)}">Flat to rent</a></h2>{one.facts}</div>'
        for one in flats
    )
    return document("Flats to rent in Leeds", f"<section>{''.join(cards)}</section>")


def sent(world, site):
    pages = (one for one in world.proxy.received if one.path == "/api/v1/extension/pages")
    return [one for one in pages if one.json["url"].startswith(site)]


def stored(world, site):
    return rows(world.installation, listings, listings.c.url.startswith(site))


def test_from_results_to_an_advert_whose_price_is_cut(world, browser, site):
    flats = [Flat(number) for number in range(3)]
    world.portal.on("/to-rent", Reply(results(flats), headers=STRICT))
    world.portal.on(path_of(flats[0]), Reply(advert(flats[0]), headers=STRICT))
    page = browser.open(f"{site}/to-rent")
    expect(panel(page)).to_contain_text("Tracking starts now for 3 homes.")
    page.click(".card a")
    page.wait_for_url("**/property/*")
    expect(panel(page)).to_contain_text("Tracking starts now.")

    flats[0].price = 810
    world.portal.on(path_of(flats[0]), Reply(advert(flats[0]), headers=STRICT))
    page.reload()
    history = panel(page).locator("section", has_text="Price history").locator("li")
    expect(history).to_contain_text(["Price cut£810", "Listed£900"])
    panel(page).get_by_role("button", name="Favourite").dblclick()
    expect(panel(page).get_by_role("button", name="Favourite")).to_have_attribute("aria-pressed", "true")
    panel(page).get_by_role("button", name="Follow").click()
    expect(panel(page)).to_contain_text("Add a destination")

    page.go_back()  # to the results, which still have the old price
    assert until(page, lambda: browser.marks(page))[:2] == ["Favourite", "Price cut 10%"]
    assert [row.price for row in stored(world, site)] == [810, 935, 970]
    second = browser.open(site + path_of(flats[0]))
    panel(second).get_by_role("button", name="Hide").click()
    expect(panel(second).get_by_role("button", name="Hidden")).to_be_visible()
    page.reload()
    assert until(page, lambda: browser.marks(page)) == ["Hidden"]
    assert [one.path for one in world.portal.received if site.endswith(one.host) and "flat-" in one.path] == [
        path_of(flats[0])
    ] * 3


def test_real_saved_pages(world, browser, site):
    folder = shared_data("pages")
    labels = {one["file"]: one for one in map(json.loads, (folder / "pages.jsonl").read_text().splitlines())}

    def show(name, *change):
        html, path = (folder / name).read_text("utf-8"), urlsplit(labels[name]["url"]).path
        html = html.replace("https://www.kleinanzeigen.de", site)
        world.portal.on(path, Reply(html.replace(*change) if change else html, headers=STRICT))
        return panel(browser.open(site + path))

    expect(show("kleinanzeigen/search-1.html")).to_contain_text("Tracking starts now for")
    assert len(stored(world, site)) >= len(labels["kleinanzeigen/search-1.html"]["urls"])
    expect(show("kleinanzeigen/listing-1.html")).to_contain_text("Tracking starts now.")
    [price] = [int(row.price) for row in stored(world, site) if row.detailed_at]
    was, cut = (f"{amount:,}".replace(",", ".") for amount in (price, price - 100))
    expect(show("kleinanzeigen/listing-1.html", was, cut).locator("li")).to_contain_text(
        [f"Price cut{cut}", f"Listed{was}"]
    )


def test_a_page_that_is_drawn_late_and_reached_without_a_reload(world, browser, site):
    first, second = Flat(5), Flat(6)
    world.portal.on(path_of(first), "<html lang='en-GB'><body>Loading</body></html>")
    page = browser.open(site + path_of(first))
    until(page, lambda: sent(world, site))
    offer = {"@type": "Offer", "price": first.price, "priceCurrency": "GBP", "sku": "of-the-first"}
    data = f'<script type="application/ld+json">{json.dumps(offer)}</script>'
    page.evaluate("html => document.head.insertAdjacentHTML('beforeend', html)", data)
    page.evaluate("html => document.body.innerHTML = html", advert(first))
    expect(panel(page)).to_contain_text("£1,075")

    before = len(sent(world, site))
    page.evaluate(
        "path => { history.pushState({}, '', path); document.body.append('Loading') }", path_of(second)
    )
    until(page, lambda: len(sent(world, site)) > before)  # with the first home still on show
    page.evaluate("html => document.body.innerHTML = html", advert(second))
    until(page, lambda: len(stored(world, site)) == 2)
    assert [(row.url, row.price) for row in stored(world, site)] == [
        (site + path_of(one), one.price) for one in (first, second)
    ]
    assert "of-the-first" not in sent(world, site)[-1].json["html"]


def test_the_site_reads_nothing_of_ours_and_we_send_nothing_that_is_typed(world, browser, site):
    flat, note = Flat(7), "<img src=x> damp cellar"
    form = '<input type="hidden" value="zq7"><input id="a"><textarea>zq7</textarea><p contenteditable>zq7</p>'
    world.portal.on(path_of(flat), Reply(advert(flat, form), headers={"Set-Cookie": "session=zq7"}))
    page = browser.open(site + path_of(flat))
    expect(panel(page)).to_contain_text("Tracking starts now.")
    with world.installation.db.write() as db:
        set_mark(db, world.user.id, stored(world, site)[0].property_id, note=note)
    page.fill("#a", "zq7")
    page.evaluate("a.setAttribute('value', a.value); document.body.append('Thanks')")  # as React does
    expect(panel(page).locator(".note")).to_have_text(note)
    seen = page.evaluate("""[
        document.documentElement.outerHTML.includes("cellar"),
        window.find("cellar", false, false, true, false, true),
        [...document.querySelectorAll("*")].some((one) => one.shadowRoot), frames.length]""")
    assert seen == [False, False, False, 0]
    assert [one for one in sent(world, site) if b"zq7" in one.body or "Cookie" in one.headers] == []
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_site_that_is_off_sends_nothing(world, browser, site):
    never, flat = f"http://never.test:{world.portal.port}", Flat(8)
    world.portal.on(path_of(flat), advert(flat))
    with server_in_thread() as neighbour:  # the same host on another port
        neighbour.on(path_of(flat), advert(flat))
        beside = site.replace(str(world.portal.port), str(neighbour.port))
        others = [browser.open(url + path_of(flat)) for url in (never, beside)]
    page = browser.open(site + path_of(flat))
    expect(panel(page)).to_contain_text("Tracking starts now.")
    browser.popup.locator("li", has_text=urlsplit(site).netloc).get_by_role("button").click()
    until(page, lambda: len(page.frames) == 1)
    page.evaluate("document.body.append('More')")
    browser.open(site + path_of(flat))
    assert (sent(world, never), sent(world, beside)) == ([], [])

    browser.turn_on(never)  # which needs no reload
    expect(panel(others[0])).to_contain_text("£1,180")
    assert (len(sent(world, site)), sent(world, beside)) == (1, [])


def test_pages_wait_while_doorstep_is_away_and_keep_their_time(world, browser, site):
    world.proxy.on("*", Reply("Bad gateway", 502))
    flat = Flat(9)
    world.portal.on(path_of(flat), advert(flat))
    page = browser.open(site + path_of(flat))
    expect(panel(page)).to_contain_text("This page is kept")
    browser.worker.evaluate("""async () => {  // as if it had been away for 60 pages, an hour apart
        const { queue: [page] } = await chrome.storage.local.get("queue");
        const queue = Array.from({ length: 60 }, (_, n) => ({ ...page, at: page.at - (60 - n) * 3600000 }));
        await chrome.storage.local.set({ queue });
    }""")
    world.portal.on(path_of(flat), advert(Flat(9, price=1100)))
    page.reload()
    expect(browser.popup.locator("#trouble")).to_contain_text("Pages that wait to be sent: 50.")
    world.proxy.on("*", world.forward)
    browser.worker.evaluate("chrome.alarms.create('flush', { when: Date.now() })")
    expect(browser.popup.locator("#trouble")).to_be_hidden()
    listed, cut = rows(world.installation, events, events.c.listing_id == stored(world, site)[0].id)
    assert (round((cut.at - listed.at).total_seconds() / 3600), cut.new_price) == (49, 1100)


def test_a_revoked_key_stops_it(world, browser, site):
    flat = Flat(10)
    world.portal.on(path_of(flat), advert(flat))
    dashboard = browser.open(f"{world.proxy.url}/extension")
    dashboard.on("dialog", lambda dialog: dialog.accept())
    dashboard.get_by_role("button", name="Revoke").click()
    expect(dashboard.locator("#paired li")).to_have_count(0)
    expect(panel(browser.open(site + path_of(flat)))).to_contain_text("key was revoked")
    expect(browser.popup.get_by_role("button", name="Pair", exact=True)).to_be_visible()
    browser.open(site + path_of(flat))
    browser.pair(world.proxy.url, world.token)
    assert (len(sent(world, site)), stored(world, site)) == (1, [])
    browser.popup.get_by_role("button", name="Unpair").click()
    until(dashboard, lambda: not rows(world.installation, api_keys))
