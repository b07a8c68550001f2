import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.alerting import see
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.marks import sqlite_only
from tests.support.routers import HOMES, STOPS, Motis
from tests.support.threads import in_thread


@sqlite_only
def test_from_a_press_on_the_map_to_a_saved_search_on_a_phone(make_installation):
    with in_thread(Motis(lambda: datetime.now(UTC), STOPS)) as motis:
        installation = make_installation(web=NO_LIMITS | {"tile_url": ""}, commute={"motis_url": motis.url})
        see(installation, *HOMES)
        with installation.db.write() as connection:
            user = add_user(connection, "ada@example.com", "admin", installation.now())
            token = start_session(connection, installation, user.id).token
        with (
            served(installation) as url,
            chromium() as browser,
            watched_page(browser, url, viewport={"width": 375, "height": 740}) as page,
        ):
            page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
            page.goto("/commutes")
            page.get_by_label("Choose the place").click()
            expect(page.get_by_label("Where")).to_have_value(re.compile(r"52\.\d+, 4\.\d+"))
            page.get_by_label("Where").fill("52.0, 4.3")
            page.get_by_label("Name").fill("<b>Work & co")
            page.get_by_role("button", name="Save place").dblclick()
            page.get_by_role("link", name="Homes within 30 min").click()
            expect(page.locator("#results h1")).to_have_text("2 homes and 2 possible")
            expect(page.locator("[data-home='1'] .commute")).to_have_text(
                "<b>Work & co: 15–20 min by public transport"
            )
            page.get_by_role("button", name="Filters").click()
            page.get_by_label("To <b>Work & co").select_option(label="Up to 50 min")
            page.get_by_role("button", name="Show 3 homes").click()
            page.locator(".view-switch").click()
            expect(page.locator("path.reach")).to_have_count(1)
            expect(page.locator(".pin.commute")).to_have_text("<b>Work & co")
            page.goto("/homes/5")
            expect(page.locator(".panel", has_text="Your commutes")).to_contain_text("Not known")
            page.go_back()
            expect(page.locator("path.reach")).to_be_visible()
            page.locator(".view-switch").click()
            page.get_by_role("link", name="Save search").click()
            page.get_by_role("button", name="Save search").click()
            expect(page.get_by_text("Within 50 min of <b>Work & co").first).to_be_visible()
            assert len(motis.asked) == 1
