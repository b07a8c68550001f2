"""The drop zone, the bookmarklet and a first run with no URL."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.store.schema.collect import feeds
from doorstep.store.schema.history import listings
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS, open_site
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.portal import BLOCK_PAGE, detail_page, path_of, search_page
from tests.support.server import Reply, server_in_thread
from tests.support.transport import local_transport

pytestmark = sqlite_only


@pytest.fixture
def installation(make_installation):
    return make_installation(web=NO_LIMITS, matching={"photos": 0})


@pytest.fixture
def opened(installation):
    with installation.db.write() as db:
        token = start_session(
            db, installation, add_user(db, "admin@example.com", "admin", installation.now()).id
        ).token
    with (
        served(installation) as url,
        server_in_thread() as portal,
        chromium() as browser,
        watched_page(browser, url) as page,
    ):
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        portal.on("/favicon.ico", Reply(status=204))
        yield SimpleNamespace(url=url, portal=portal, page=page, token=token)


def test_the_bookmarklet_saves_the_page_once_the_user_confirms(installation, opened):
    page = opened.page
    page.goto("/import")
    bookmark = page.get_by_role("link", name="Save to Doorstep").get_attribute("href")
    assert opened.token not in bookmark
    old_charset = Reply(
        search_page([1, 2, 3]).encode("cp1252"), headers={"Content-Type": "text/html; charset=cp1252"}
    )
    page.goto(opened.portal.on("/search", old_charset))
    with page.expect_popup() as popup:
        page.evaluate("address => { location.href = address }", bookmark)
    expect(popup.value.get_by_role("heading", name="Flats to rent")).to_be_visible()
    assert rows(installation, listings) == []
    popup.value.get_by_role("button", name="Save its homes").click()
    expect(popup.value.get_by_role("heading", name="Saved 3 listings")).to_be_visible()
    assert [(one.url, one.currency, one.area_m2) for one in rows(installation, listings)] == [
        (opened.portal.url + path_of(n), "GBP", 50 + n) for n in (1, 2, 3)
    ]


def test_another_site_can_neither_post_a_page_nor_offer_one_as_a_portals(installation, opened):
    page, forged = (
        opened.page,
        {"url": f"https://portal.example{path_of(1)}", "html": detail_page(1), "title": "Forged"},
    )
    page.goto(opened.portal.on("/", "<h1>Another site</h1>"))
    with page.expect_popup() as popup:
        page.evaluate(_OFFER_TWO_PAGES, [opened.url, forged])
    expect(popup.value.get_by_role("heading", name="Its own")).to_be_visible()  # the forged one came first
    page.expect_refusal(403)
    with page.expect_response(f"{opened.url}/save") as answer:
        page.evaluate(_POST_A_PAGE, [opened.url, forged])
    assert answer.value.status == 403
    assert rows(installation, listings) == []


_OFFER_TWO_PAGES = """([site, forged]) => {
  const saver = open(`${site}/save`);
  const own = { url: location.href, html: "", title: "Its own" };
  addEventListener("message", () => [forged, own].forEach((one) => saver.postMessage(one, "*")));
}"""
_POST_A_PAGE = """([site, forged]) => {
  document.body.innerHTML = `<form method="post" enctype="multipart/form-data" action="${site}/save">
    <input name="url" value="${forged.url}"><input type="file" name="file"></form>`;
  const chosen = new DataTransfer();
  chosen.items.add(new File([forged.html], "page.html"));
  document.forms[0].file.files = chosen.files;
  document.forms[0].submit();
}"""


def test_a_dropped_folder_is_imported_with_its_files_dates(installation, opened, tmp_path):
    folder, page = tmp_path / "saved", opened.page
    (folder / "more").mkdir(parents=True)
    canonical = f'<link rel="canonical" href="{opened.portal.url}/search">'
    (folder / "more" / "flats.html").write_text(canonical + search_page([1, 2, 3]), "utf-8")
    (folder / "block.html").write_text(BLOCK_PAGE)
    (folder / "notes.csv").write_text("id,title,price\n1,Flat,900\n")
    page.goto("/import")
    box, devtools = page.locator(".drop strong").bounding_box(), page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        devtools.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": dragged}
        )
    expect(page.locator("[name=saved_at]")).not_to_have_value("")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported into")).to_be_visible()
    expect(page.get_by_text("block.html is a block page")).to_be_visible()
    saved_at = int((folder / "more" / "flats.html").stat().st_mtime)
    assert [one.first_seen_at.timestamp() for one in rows(installation, listings)] == [saved_at] * 3


async def test_the_first_run_follows_a_city(installation):
    async with open_site(installation, local_transport({})) as site:
        admin = Visitor(site, "admin")
        refused = await admin.send("/start/city", 422, city="Nergenshuizen", transaction="rent")
        answer = await admin.send("/start/city", city="Utrecht", transaction="rent", is_first="true")
    assert "country too" in refused.text
    assert answer.headers["HX-Redirect"] == "/cities/1?first_run=1"
    assert {("utrecht" in one.url, one.trusted) for one in rows(installation, feeds)} == {(True, False)}
