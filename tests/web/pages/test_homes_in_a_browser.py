"""The homes and what is typed about them, in Chromium: with Back, two tabs, a slow line and a phone."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from doorstep.accounts.hashes import hash_password
from doorstep.accounts.sessions import end_session, start_session
from doorstep.accounts.users import add_user
from doorstep.search.letters import own_letter
from doorstep.search.marks import marks_of
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS, PASSWORD
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, store
from tests.support.server import Reply, server_in_thread

PHONE = {"width": 390, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def installation(make_installation):
    with server_in_thread() as tiles:
        tiles.on("*", Reply(status=204))
        web = NO_LIMITS | {"tile_url": tiles.url + "/{z}/{x}/{y}.png"}
        yield make_installation(web=web, matching={"photos": 0})


@pytest.fixture
def me(browser, installation):
    with installation.db.write() as db:
        user = add_user(db, "me@example.com", "member", installation.now())
    with served(installation) as url, watched_page(browser, url) as page:

        def sign_in(email=None):
            with installation.db.write() as db:
                who = add_user(db, email, "member", installation.now()) if email else user
                token = start_session(db, installation, who.id).token
            page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
            return token

        def stored(read, *more):
            with installation.db.read() as db:
                return read(db, user.id, *more)

        yield SimpleNamespace(page=page, token=sign_in(), sign_in=sign_in, stored=stored)


def add_homes(installation, count):
    """In rows of ten, some 700 m apart. Home n asks 1,000 + 10 n."""
    homes = (
        make_listing(
            n,
            1000 + 10 * n,
            title=f"Home {n}",
            country="NL",
            city="Amsterdam",
            latitude=52.34 + 0.007 * (n // 10),
            longitude=4.84 + 0.011 * (n % 10),
            geo_precision="exact",
        )
        for n in range(1, count + 1)
    )
    store(installation, *homes)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def draw(page, tool, *clicks):
    box = page.locator("#homes-map").bounding_box()
    button(page, tool).click()
    for across, down in clicks:
        page.mouse.click(box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down)


@contextmanager
def slow_line(page, pattern):
    """The first request for it sets off only when the block ends."""
    held = []
    page.route(pattern, lambda route: route.continue_() if held else held.append(route))
    yield
    while not held:
        page.evaluate("0")
    held[0].continue_()


@contextmanager
def failing(page, pattern):
    page.expect_refusal(502)
    page.route(pattern, lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    yield
    page.unroute(pattern)


def test_back_undoes_each_filter_and_returns_to_the_place_in_the_list(me, installation):
    add_homes(installation, 70)
    page, chips = me.page, me.page.locator("#results .chip")
    page.goto("/homes?sort=cheapest")
    page.get_by_label("Rent", exact=True).check()
    page.wait_for_url(re.compile("transaction"))
    draw(page, "Draw", (-150, -90), (150, -90), (0, 150), (-150, -90))
    page.wait_for_url(re.compile("polygon"))
    draw(page, "Radius", (0, 0), (90, 0))
    page.wait_for_url(re.compile("near"))
    expect(page.locator("#homes-map .outline")).to_have_count(2)
    for left in (["For rent", "Area on the map"], ["For rent"], []):
        page.evaluate("history.back()")
        expect(chips).to_have_text(left)
    expect(page.get_by_label("All", exact=True)).to_be_checked()
    expect(page.get_by_label("Order")).to_have_value("cheapest")

    def card(n):
        return page.locator(".card").filter(has=page.get_by_role("link", name=f"Home {n}", exact=True))

    for last in (24, 48):
        card(last).scroll_into_view_if_needed()
        page.locator(".cards").evaluate("cards => cards.lastElementChild.scrollIntoView()")
        expect(card(last + 1)).to_be_attached()
    card(56).get_by_role("link").click()
    button(page, "Favourite").dblclick(delay=100)
    expect(button(page, "Favourite")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(card(56)).to_be_in_viewport()
    expect(button(card(56), "Favourite")).to_have_attribute("aria-pressed", "true")

    card(56).get_by_role("link").click()
    button(page, "Hide").click()
    expect(button(page, "Hidden")).to_be_visible()
    page.get_by_role("link", name="Back").click()
    expect(card(57)).to_be_in_viewport()
    expect(card(56)).to_have_count(0)


def test_back_shows_a_mark_that_was_still_on_its_way(me, installation):
    add_homes(installation, 2)
    page, held = me.page, []
    page.goto("/homes?sort=cheapest")
    page.get_by_role("link", name="Home 1").click()
    page.route("**/mark", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/mark"):
        button(page, "Hide").click()
    page.go_back()
    expect(page.locator(".card h2")).to_have_text(["Home 2"])


@pytest.mark.parametrize("next_user", [None, "next@example.com"])
def test_back_shows_nothing_of_a_user_who_has_signed_out(me, installation, next_user):
    add_homes(installation, 1)
    page = me.page
    page.goto("/homes/1")
    page.get_by_label("Your notes").press_sequentially("Offer less")
    page.goto("/searches")
    page.goto("/account")
    expect(page.locator("body")).to_contain_text("me@example.com")
    button(page, "Sign out").click()
    page.wait_for_url("**/sign-in")
    if next_user:
        me.sign_in(next_user)

    for _ in range(3):
        page.go_back()
        assert "me@example.com" not in page.content()
        assert ("/sign-in" in page.url) == (next_user is None)
    if next_user:
        expect(page.get_by_label("Your notes")).to_have_value("")


def test_back_leads_to_the_list_from_a_home_whose_link_asked_for_a_sign_in(me, installation):
    add_homes(installation, 1)
    with ThreadPoolExecutor() as elsewhere:  # Playwright has this thread's loop
        hashed = elsewhere.submit(asyncio.run, hash_password(PASSWORD)).result()
    with installation.db.write() as db:
        add_user(db, "you@example.com", "member", installation.now(), password_hash=hashed)
    me.page.context.clear_cookies()
    me.page.goto("/docs")
    with me.page.expect_popup() as opened:
        me.page.evaluate("open('/homes/1', '_blank', 'noreferrer')")
    tab = opened.value
    tab.get_by_label("E-mail").fill("you@example.com")
    tab.get_by_label("Password").fill(PASSWORD)
    button(tab, "Sign in").click()
    tab.get_by_role("link", name="Back").click()
    expect(tab.locator("#results h1")).to_have_text("1 home")


def test_a_phone_keeps_its_map_and_its_sheet_of_filters(me, installation):
    add_homes(installation, 3)
    page, sheet = me.page, me.page.get_by_role("dialog")
    page.set_viewport_size(PHONE)
    page.goto("/homes?transaction=rent&places=Amsterdam&max_price=1020&features=lift")
    page.keyboard.press("f")
    page.keyboard.press("Tab")
    expect(sheet.get_by_role("link", name="Clear all")).to_be_focused()
    for removed in ("Amsterdam", "Up to € 1.020", "Lift", "For rent"):
        sheet.get_by_text(removed).and_(page.locator(".chip")).dblclick(delay=100)
        expect(sheet.locator(".chip", has_text=removed)).to_have_count(0)
    expect(sheet.get_by_label("Price, to")).to_be_empty()
    button(sheet, "Show 3 homes").click()
    assert page.url.endswith("/homes")

    page.get_by_role("link", name="Home 1").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Home 1")
    page.go_back()
    expect(page.get_by_role("link", name="Home 1")).to_be_in_viewport()

    button(page, "Map").click()
    page.locator(".pin", has_text="1.020").click()
    page.locator(".pin-homes a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Home 2")
    page.go_back()
    expect(page.locator(".pin", has_text="1.020")).to_be_visible()


def test_what_was_refused_or_did_not_load_is_said_until_it_is_mended(me, installation):
    add_homes(installation, 3)
    page, heading, alert = me.page, me.page.locator("#results h1"), me.page.get_by_role("alert")
    page.goto("/homes?q=nowhere")
    box = page.get_by_label("Search the adverts")
    box.click(
        position={"x": box.bounding_box()["width"] - 40, "y": box.bounding_box()["height"] / 2}
    )  # its ×
    expect(heading).to_have_text("3 homes")

    page.expect_refusal(422)
    button(page, "Filters").click()
    page.get_by_label("Area in m², from").fill("large")
    page.get_by_label("Price, to").fill("1020,-")
    page.keyboard.press("Enter")
    expect(button(page, "Correct this to see the homes")).to_be_disabled()
    button(page, "Close").click()
    expect(alert).to_contain_text("Write the minimum area as a number of m²")
    expect(page.get_by_role("link", name="Save search")).to_be_hidden()
    button(page, "Filters").click()
    page.get_by_label("Area in m², from").fill("")
    page.keyboard.press("Enter")
    button(page, "Show 2 homes").click()

    with failing(page, "**/homes?*"):
        page.get_by_label("Order").select_option("dearest")
        expect(alert).to_contain_text("The server answered 502.")
    with failing(page, "**/map/clusters?*"):
        button(page, "Try again").click()
        expect(alert).to_contain_text("The map's homes did not load.")
        expect(page.locator(".card h2")).to_have_text(["Home 2", "Home 1"])
        expect(page.locator(".pin")).to_have_count(0)
    button(page, "Try again").click()
    expect(page.locator(".pin")).to_have_count(2)
    expect(alert).to_have_count(0)


@pytest.mark.parametrize("kind", ["note", "letter"])
def test_a_text_outlasts_a_slow_save_an_older_tab_back_and_an_expired_sign_in(me, installation, kind):
    add_homes(installation, 1)
    path, page, older = "/homes/1" if kind == "note" else "/letter", me.page, me.page.context.new_page()
    field, state = page.locator(f"textarea[name={kind}]"), page.locator(f"#{kind}-state")

    def stored():
        return me.stored(marks_of, [1])[1].note if kind == "note" else me.stored(own_letter)

    def save(tab):
        button(tab, f"Save {kind}").click()

    older.goto(path)
    page.goto("/applications")
    page.goto(path)
    with slow_line(page, lambda url: url.endswith(f"/{kind}")):
        field.fill("Roof")
        save(page)
        field.fill("Roof\nBoiler")
        save(page)
    expect(state).to_have_text("Saved")
    assert stored() == "Roof\nBoiler"

    older.locator(f"textarea[name={kind}]").fill("Damp")
    save(older)
    expect(older.locator(f"textarea[name={kind}]")).to_have_value("Roof\nBoiler\n\nDamp")
    assert stored().startswith("Roof\nBoiler")
    save(older)
    expect(older.locator(f"#{kind}-state")).to_have_text("Saved")
    older.close()

    page.reload()
    field.fill("Only the roof")
    page.go_back()
    page.go_forward()
    expect(field).to_have_value("Only the roof")
    save(page)
    expect(state).to_have_text("Saved")

    field.fill("Offer less")
    with installation.db.write() as db:
        end_session(db, me.token)
    save(page)
    page.wait_for_url(re.compile("/sign-in"))
    assert stored() == "Only the roof"
    me.sign_in()
    page.reload()
    expect(field).to_have_value("Offer less")

    page.goto("/account")
    button(page, "Sign out").click()
    page.wait_for_url("**/sign-in")
    assert page.evaluate("localStorage.length") == 0


def test_a_search_that_is_half_edited_comes_back_with_back_but_not_on_a_new_visit(me):
    page = me.page
    page.goto("/searches/new?max_price=1500")
    page.get_by_label("Price, to").fill("2000")
    page.get_by_label("Buy", exact=True).check()
    page.get_by_role("link", name="Account").click()
    page.wait_for_url("**/account")
    page.go_back()
    expect(page.get_by_label("Price, to")).to_have_value("2000")
    expect(page.get_by_label("Buy", exact=True)).to_be_checked()
    page.get_by_role("link", name="Cancel").click()
    page.wait_for_url("**/searches")
    page.goto("/searches/new?max_price=1500")
    expect(page.get_by_label("Price, to")).to_have_value("1500")
