"""From an agent's home page to a followed list, in Chromium at a phone's width."""

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.store.schema.collect import feeds
from doorstep.web.cookies import SESSION_COOKIE
from tests.support import agency
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.server import server_in_thread


@sqlite_only
def test_a_home_page_is_previewed_and_its_list_is_followed(make_installation):
    with server_in_thread() as site:
        network = {"delay": 0, "allow_private": [f"127.0.0.1:{site.port}"]}
        installation = make_installation(web=NO_LIMITS, network=network)
        with installation.db.write() as db:
            user = add_user(db, "admin@example.com", "admin", installation.now())
            token = start_session(db, installation, user.id).token
        to_let = agency.publish(site, range(5))
        with (
            served(installation) as url,
            chromium() as browser,
            watched_page(browser, url, viewport={"width": 390, "height": 800}) as page,
        ):
            page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
            page.goto("/start")
            page.locator("input[name=url]").fill(site.on("/", '<nav><a href="/to-let">To let</a></nav>'))
            page.get_by_role("button", name="Preview").click()
            expect(page.get_by_role("heading", name="A list of homes for rent (5)")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            page.get_by_role("button", name="Preview it").dblclick()
            page.get_by_role("button", name="Follow this search").click()
            page.wait_for_url("**/searches/new*")
    assert [feed.url for feed in rows(installation, feeds)] == [to_let]
