"""A county's file from its upload to its undoing, in Chromium."""

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.marks import sqlite_only
from tests.support.records import stored, table

ODD = table("Zq,Xq,<b>Note</b>", ["the old mill", "soon", "weeds"], ["the new mill", "soon", "weeds"])


@sqlite_only
def test_a_file_is_previewed_corrected_loaded_and_undone(make_installation):
    installation = make_installation(web=NO_LIMITS)
    with installation.db.write() as db:
        token = start_session(
            db, installation, add_user(db, "a@example.com", "admin", installation.now()).id
        ).token
    phone = {"viewport": {"width": 390, "height": 800}}
    with chromium() as browser, served(installation) as url, watched_page(browser, url, **phone) as page:
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        page.goto("/records")
        page.set_input_files(
            "[name=file]", {"name": "odd.csv", "mimeType": "text/csv", "buffer": ODD.encode()}
        )
        page.get_by_label("County").first.fill("Elm")
        page.get_by_label("What it holds").select_option("violation")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator(".panel > .bad").first).to_have_text(
            "No column names a property. The headers are: Zq, Xq, <b>Note</b>. "
            "Choose the column of the address or of the parcel id below."
        )
        page.get_by_label("Zq").select_option("address")
        page.get_by_role("button", name="Preview again").click()
        expect(page.get_by_role("cell", name="the old mill")).to_be_visible()
        expect(page.get_by_text("No row has a date.")).to_be_visible()
        expect(page.get_by_text("not used: Xq, <b>Note</b>")).to_be_visible()
        assert (stored(installation), page.evaluate("document.documentElement.scrollWidth")) == ([], 390)

        page.get_by_role("button", name="Load").dblclick()
        expect(page.locator("#load")).to_contain_text("2 signals (2 new)")
        page.get_by_role("link", name="Correct it").click()
        page.get_by_label("<b>Note</b>").select_option("status")
        page.get_by_role("button", name="Load").click()
        expect(page.locator("#load")).to_contain_text("2 signals (2 updated)")
        assert [one["status"] for one in stored(installation)] == ["weeds", "weeds"]

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#loads")).to_contain_text("Undone.")
        assert stored(installation) == []
