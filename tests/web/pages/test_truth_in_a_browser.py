"""What a page promises or shows agrees with what happens, and with every other view."""

import csv
import io
import json
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import true

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.alerts.messages import comparison_text
from doorstep.alerts.searches import load_searches
from doorstep.collect.feeds import add_feed, schedule_feed
from doorstep.market.valuation import refresh_estimates
from doorstep.search.properties import get_property
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.alerting import see, take_down
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, store
from tests.support.server import Reply, server_in_thread
from tests.support.simulator import simulator_in_thread
from tests.support.smtp import MailServer
from tests.support.threads import in_thread

ME = "me@example.com"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def mail():
    with in_thread(MailServer()) as server:
        yield server


@pytest.fixture
def installation(make_installation, mail, request):
    alerts = {"smtp_url": mail.url(ME)} if getattr(request, "param", True) else {}
    with server_in_thread() as tiles:
        tiles.on("*", Reply(status=204))
        web = NO_LIMITS | {"tile_url": tiles.url + "/{z}/{x}/{y}.png"}
        yield make_installation(web=web, alerts=alerts, matching={"photos": 0})


@pytest.fixture
def page(browser, installation):
    with installation.db.write() as db:
        user = add_user(db, ME, "admin", installation.now())
        token = start_session(db, installation, user.id).token
    with served(installation) as url, watched_page(browser, url) as opened:
        opened.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        yield opened


def button(page, name):
    return page.get_by_role("button", name=name)


def sent_to(installation):
    with installation.db.read() as db:
        return {search.name: search.destination_ids for search in load_searches(db, true())}


def mailed(mail):
    return [message.get_body("plain").get_content() for _, message in mail.received]


def type_address(page, address):
    page.goto("/searches/new?first_run=1")
    if page.locator("#destinations input").count():
        page.get_by_text("Add a destination").click()
    page.locator("#new-address").fill(address)


def test_an_address_that_is_only_typed_is_added_by_finish(page, installation, mail):
    with simulator_in_thread(size=6) as portals:
        with installation.db.write() as db:
            url, now = portals["canalside"].search_url("rent"), installation.now()
            feed = add_feed(db, url, "canalside", now, trusted=True)
            schedule_feed(db, feed, timedelta(hours=1), now, details=False)
        type_address(page, f" {ME} ")  # with Telegram still chosen
        button(page, "Finish").dblclick()
        expect(page.locator(".toast")).to_contain_text("All set.")
    assert sent_to(installation) == {"Every new home": [1]}
    assert ["Your alerts will arrive here." in text for text in mailed(mail)] == [True]


def test_finish_again_after_back_or_in_a_second_tab_keeps_one_search(page, installation, mail):
    mail.refusals["busy@example.com"] = "451 Greylisted"
    second = page.context.new_page()
    type_address(second, "busy@example.com")
    type_address(page, ME)
    for _ in range(2):
        button(page, "Finish").click()
        page.wait_for_url("**/homes")
        page.go_back()
    button(second, "Finish").click()
    expect(second.locator(".toast")).to_contain_text("did not arrive. The mail server answered 451.")
    assert sent_to(installation) == {"Every new home": [1, 2]}
    assert sum("This is a test." in text for text in mailed(mail)) == 1


def test_finish_says_what_is_missing(page, installation, mail):
    mail.refusals["gone@example.com"] = "550 5.1.1 No such user"
    cases = {
        "": "no working destination",
        "gone@example.com": "did not arrive",
        ME: "nothing that you follow",
    }
    for address, missing in cases.items():
        type_address(page, address)
        page.get_by_label("name the search").fill(missing)
        button(page, "Finish").click()
        expect(page.locator(".toast")).to_contain_text(missing)


@pytest.mark.parametrize("installation", [False], indirect=True)
def test_an_address_that_cannot_be_mailed_keeps_the_form_and_says_what_to_do(page, installation):
    type_address(page, ME)
    page.expect_refusal(422)
    button(page, "Finish").click()
    expect(page.get_by_role("alert")).to_contain_text("No mail server is set. Choose another service.")
    expect(page.locator("#new-address")).to_have_value(ME)
    assert sent_to(installation) == {}


def test_a_later_destination_joins_the_searches_that_are_ticked(page, installation, mail):
    for name in ("Flats", "Houses"):
        page.goto("/searches/new")
        page.get_by_label("name the search").fill(name)
        button(page, "Save search").click()
        page.wait_for_url("**/searches")
    page.goto("/destinations")
    page.locator("#new-address").fill(ME)
    page.get_by_label("Houses").uncheck()
    button(page, "Add and send a test").click()
    expect(page.get_by_text("Gets the alerts of Flats")).to_be_visible()
    assert sent_to(installation) == {"Flats": [1], "Houses": []}

    page.get_by_label(f"Edit {ME}").click()
    page.get_by_label("Flats").uncheck()
    button(page, "Save").click()
    expect(page.get_by_text("No search sends to it.")).to_be_visible()
    with page.expect_navigation():
        button(page, "Send a test").first.click()
    joined, alone = mailed(mail)
    assert "will arrive" in joined
    assert "No search sends its alerts here" in alone


@pytest.fixture
def valued_flats(installation):
    def flats(prices):
        alike = {"country": "NL", "city": "Amsterdam", "area_m2": 60}
        store(
            installation, *(make_listing(n, n, address=f"Straat {n}", **alike) for n in prices), silent=True
        )

    flats([1500, *range(1900, 2100, 7)])
    refresh_estimates(installation)
    flats(range(2401, 2405))  # they would move a new fit, and are too few to make one due


def test_one_estimate_serves_card_page_export_filter_api_and_alert(valued_flats, page, installation):
    with installation.db.read() as db:
        home = get_property(db, 1).facts
    gap = re.search(r"\d+% under the estimate", comparison_text(home))[0]

    page.goto("/homes?max_over_estimate=-20")
    expect(page.locator(".card")).to_contain_text([gap])
    page.locator(".card h2 a").click()
    expect(page.locator(".estimate")).to_contain_text(f"It is priced {gap}. Eight")
    shown = re.sub(r"\D", "", page.locator(".estimate strong").inner_text())
    exported = page.request.get("/homes/export?max_over_estimate=-20").body().decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(exported))
    valued = page.request.get("/api/v1/properties/1/valuation").json()
    assert float(shown) == float(row["estimate"]) == valued["estimate"] == home["estimate"]
    assert float(row["over_estimate"]) == valued["over_estimate"]


@pytest.fixture
def repost(installation):
    now = installation.now()
    old = make_listing("old", 2300, listed_at=now - timedelta(days=20))
    first = see(installation, old, at=now - timedelta(days=9), then_plan=False)
    see(installation, make_listing("new", 2100), same_property_as=first, then_plan=False)
    take_down(installation, first)


def test_a_repost_is_one_advert_with_a_cut_and_its_dates_agree(repost, page):
    page.goto("/homes")
    expect(page.locator(".card")).to_contain_text("Cut by 9%")
    expect(page.locator(".card")).not_to_contain_text("adverts")
    page.locator(".card h2 a").click()
    lines = page.locator(".timeline li")
    expect(lines).to_contain_text([re.compile(r"Posted again.*−8\.7%.*2,100", re.S), "Listed"])
    [line] = json.loads(page.locator("[data-chart]").get_attribute("data-chart"))["lines"]
    assert [price for _, price in line["points"]] == [2300, 2100, 2100]
    adverts = page.locator(".panel", has=page.get_by_role("heading", name="Adverts")).locator("li")
    expect(adverts).to_contain_text(lines.locator("time").all_inner_texts())
