"""Correcting how a source's cards are read, in Chromium at a phone's width."""

import asyncio

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.collect.templates import find_corrections
from doorstep.web.cookies import SESSION_COOKIE
from tests.support import agency
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.marks import sqlite_only
from tests.support.portal import QUICK, crawl
from tests.support.server import server_in_thread


@sqlite_only
def test_a_slot_and_a_card_are_corrected_and_undone_from_the_sources(make_installation):
    installation = make_installation(web=NO_LIMITS, **QUICK)
    with installation.db.write() as db:
        user = add_user(db, "admin@example.com", "admin", installation.now())
        token = start_session(db, installation, user.id).token
    with server_in_thread() as portal:
        loan = agency.LOAN.replace("Loan", "&lt;img src=x&gt; Loan")
        asyncio.run(crawl(installation, agency.publish(portal, range(5), more=[loan])))
        with (
            served(installation) as url,
            chromium() as browser,
            watched_page(browser, url, viewport={"width": 390, "height": 800}) as page,
        ):
            page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
            page.goto("/sources")
            page.get_by_role("link", name="Preview").click()
            rents = page.locator(".slots > li", has_text="£725")
            rents.get_by_role("combobox").select_option("price")
            rents.get_by_role("button", name="Save").dblclick()
            expect(rents).to_contain_text("read as the price")
            expect(page.locator("#preview .price").first).to_contain_text("£700")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            page.get_by_text("Is one of the cards not a home?").click()
            page.locator("li", has_text="<img src=x>").get_by_role("button", name="Not a home").click()
            expect(page.get_by_text("Left out, as not homes: 1 card.")).to_be_visible()
            page.go_back()
            page.go_forward()
            page.locator("li", has_text="is the price").get_by_role("button", name="Undo").click()
            expect(page.locator("#preview .price").first).to_contain_text("£2,000")
    with installation.db.read() as db:
        assert [one.correction.by for one in find_corrections(db)] == ["link"]
