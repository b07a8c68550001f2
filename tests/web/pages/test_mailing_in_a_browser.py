"""From a county's two files to a mailing, in Chromium and with no terminal."""

import csv

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, table

WITH_THE_CITY = ROLL + "A01 0006,20 ALDER ST,CITY OF ELM GROVE,1 CIVIC SQ,ELM GROVE OH 45999,50000\n"
SALES = table(
    "case,address", *((f"F{n}", f"{n} Alder St, Elm Grove, OH 45999") for n in (10, 12, 14, 18, 20))
)


def upload(page, name, content, holds, outcome):
    page.set_input_files("[name=file]", {"name": name, "mimeType": "text/csv", "buffer": content.encode()})
    page.get_by_label("County").first.fill("Elm")
    page.get_by_label("What it holds").select_option(holds)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Load").click()
    expect(page.locator("#load")).to_contain_text(outcome)


def letters(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").first.click()
    rows = csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines())
    return started.value.suggested_filename, [
        (row["mail_name"], row["mail_address"], row["parcels"]) for row in rows
    ]


@sqlite_only
def test_two_uploaded_files_become_a_mailing(make_installation):
    installation = make_installation(web=NO_LIMITS)
    with installation.db.write() as db:
        token = start_session(
            db, installation, add_user(db, "a@example.com", "admin", installation.now()).id
        ).token
    with chromium() as browser, served(installation) as url, watched_page(browser, url) as page:
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        page.goto("/lists")
        page.get_by_role("link", name="Load a county's files").click()
        upload(page, "roll.csv", WITH_THE_CITY, "roll", "6 parcels")
        page.get_by_role("link", name="Load another file").click()
        upload(page, "sales.csv", SALES, "foreclosure", "5 matched")
        page.get_by_role("link", name="Make a list").click()

        count = page.locator(".rule-count")
        page.get_by_label("Name").fill("West side")
        page.get_by_label("Lives elsewhere").check()
        page.get_by_label("Foreclosure").check()
        page.get_by_label("ZIP codes").fill("45999")
        expect(count).to_contain_text("4 properties: absentee and foreclosure and zip = 45999")
        page.get_by_label("Year built to").fill("1950")
        expect(count).to_contain_text("No parcel has a known year built.")
        page.get_by_label("Year built to").clear()
        page.get_by_label("Leave out public bodies").check()
        expect(count).to_contain_text("3 properties")
        page.get_by_role("button", name="Save the list").click()
        expect(page.get_by_text("3 properties are new")).to_be_visible()
        expect(page.get_by_label("Leave out public bodies")).to_be_checked()

        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        page.get_by_role("button", name="Make a batch").dblclick()
        expect(page.get_by_text("0 properties are new")).to_be_visible()
        other_tab.get_by_role("button", name="Make a batch").click()
        expect(other_tab.get_by_text("Nothing is new")).to_be_visible()
        expect(other_tab.get_by_label("Batches").get_by_role("listitem")).to_have_count(1)
        name, rows = letters(page)
        assert name.startswith("West-side-batch-1-20")
        assert rows == [("SAMPLE HOLDINGS LLC", "PO BOX 4", "2"), ("BRINDO BRAM", "3 QUARRY RD", "1")]

        page.set_viewport_size({"width": 375, "height": 740})
        page.get_by_role("button", name="Take back").click()
        expect(page.get_by_text("3 properties are new")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        the_list = page.url
        page.goto("/parcels")
        page.get_by_label("Search parcels").fill("bram brindo")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="14 ALDER ST").click()
        page.get_by_role("button", name="Don't mail this owner").click()
        expect(page.locator(".rows")).to_contain_text("BRINDO BRAM")
        page.go_back()
        expect(page.get_by_role("heading", name="14 ALDER ST")).to_be_visible()
        page.goto(the_list)
        expect(page.get_by_text("leaves out 1 more")).to_be_visible()
        page.get_by_role("button", name="Make a batch").click()
        expect(page.get_by_text("Batch 2", exact=True)).to_be_visible()
        assert letters(page)[1] == rows[:1]

        page.get_by_label("Lives elsewhere").uncheck()
        page.get_by_label("Foreclosure").uncheck()
        page.get_by_label("ZIP codes").clear()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("2 properties are new. Of those, 1 can't be delivered to.")).to_be_visible()
        expect(page.locator("#export")).to_contain_text("1 property has no address to deliver to.")
