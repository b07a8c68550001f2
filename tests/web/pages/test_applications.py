"""From an alert to a viewing, on a phone's screen."""

from pathlib import Path

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import save_search, set_time_zone
from doorstep.demo import chat
from doorstep.installation import open_installation
from doorstep.search.filters import Filters
from doorstep.settings import Settings
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.server import Reply, server_in_thread
from tests.support.threads import in_thread

PHONE = {"viewport": {"width": 375, "height": 740}, "permissions": ["clipboard-read"]}


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_home_goes_from_alert_to_viewing_and_a_second_user_sees_none_of_it(folder):
    with in_thread(chat.simulated_chat()) as chat_url, server_in_thread() as portal:
        settings = Settings(
            web=NO_LIMITS | {"tile_url": portal.url + "/{z}/{x}/{y}.png"},
            alerts={"telegram_url": chat_url},
            matching={"photos": 0},
        )
        flat = {
            "title": "Canal flat",
            "address": "12 Mill Lane",
            "agent": "Canal Lets",
            "url": portal.on("/1", "Flat"),
        }
        portal.on("*", Reply(status=204))
        with open_installation(folder, settings=settings) as installation, chromium() as browser:
            with installation.db.write() as db:
                users = [
                    add_user(db, f"{role}@example.com", role, installation.now())
                    for role in ("admin", "member")
                ]
                ada, bob = (start_session(db, installation, user.id).token for user in users)
                set_time_zone(db, users[0].id, "Europe/Amsterdam", installation.now())
                ids = add_destination(db, users[0].id, chat.URL, installation.now())
                save_search(db, users[0].id, "All", Filters(), ids, now=installation.now())
            store(installation, make_listing(**flat), via="file")
            with served(installation) as url:
                with watched_page(browser, url, **PHONE) as page:
                    page.context.add_cookies([{"name": SESSION_COOKIE, "value": ada, "url": url}])
                    apply_and_book_a_viewing(page, chat_url, flat["url"])
                    store(installation, make_listing(price=1400, **flat), via="file")
                    page.goto("/applications")
                    expect(page.locator(".applications")).to_contain_text("Viewing (1)")
                    expect(page.locator(".applications")).to_contain_text("Cut from €1,500")
                    expect(page.get_by_role("link", name="4 Jul 2031, 18:30")).to_be_visible()
                    assert fits(page)
                with watched_page(browser, url, **PHONE) as page:
                    page.context.add_cookies([{"name": SESSION_COOKIE, "value": bob, "url": url}])
                    page.goto("/applications")
                    expect(page.get_by_text("No applications yet")).to_be_visible()
                    page.goto("/homes/1")
                    expect(page.get_by_label("Status")).to_have_value("")
                    assert "Dear" not in page.content() and "2031-07" not in page.content()
                    assert page.request.get("/homes/1/viewing.ics").status == 404


def apply_and_book_a_viewing(page, chat_url, advert):
    page.goto(chat_url)
    page.get_by_role("button", name="Applied").click()
    expect(page.get_by_role("button", name="✓ Applied")).to_be_visible()
    assert fits(page)

    page.goto("/letter")
    page.get_by_role("textbox").fill("Dear {agent}, may I see {address}?")
    page.get_by_role("button", name="Save letter").click()
    expect(page.locator("#letter-state")).to_have_text("Saved")
    page.goto("/applications")
    page.get_by_role("link", name="Canal flat").click()
    expect(page.get_by_label("Status")).to_have_value("applied")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Copy letter and open advert").click()
    opened.value.wait_for_url(advert)
    opened.value.close()
    assert page.evaluate("navigator.clipboard.readText()") == "Dear Canal Lets, may I see 12 Mill Lane?"

    expect(page.get_by_label("Viewing time")).to_be_hidden()
    page.get_by_label("Status").select_option("viewing")
    page.get_by_label("Viewing time").fill("2031-07-04T18:30")
    page.get_by_role("button", name="Save status").dblclick()
    with page.expect_download() as download:
        expect(page.locator("#application-state")).to_contain_text("Saved")
        page.get_by_role("link", name="Add to calendar").click()
    assert b"DTSTART:20310704T163000Z\r\n" in Path(download.value.path()).read_bytes()
    assert fits(page)
    page.go_back()
    expect(page.locator(".applications")).to_contain_text("Viewing (1)")


@sqlite_only
async def test_a_suspect_home_is_listed_with_its_warning_and_a_status_can_be_cleared(site):
    words = {"keys_by_post": "<b>keys</b> by post"}
    store(site.installation, make_listing(feature_words=words))
    store(site.installation, make_listing(price=900, feature_words=words), via="file")
    ada = Visitor(site, "member")
    await ada.send("/homes/1/application", application="interested", viewing_at="")

    assert await ada.texts("/homes", ".card .badge") == ["Be wary", "New", "Interested"]
    assert await ada.texts("/homes/1", ".warnings li") == [
        "The keys are to come by post: “<b>keys</b> by post”."
    ]
    await ada.send("/homes/1/application", 422, application="viewing", viewing_at="0026-03-04T12:00")
    await ada.send("/homes/1/application", application="")
    assert await ada.texts("/applications", ".applications li") == []
