"""Review in Chromium, as two people with keyboards use it."""

import pytest
from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import match_decisions
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, rows, store
from tests.support.records import ROLL, load, placed, table
from tests.support.server import Reply, server_in_thread


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def installation(make_installation):
    with server_in_thread() as tiles:
        tiles.on("*", Reply(status=204))
        web = NO_LIMITS | {"tile_url": tiles.url + "/{z}/{x}/{y}.png"}
        yield make_installation(web=web, matching={"duplicate": 1, "photos": 0})


@pytest.fixture
def reviewers(browser, installation):
    with served(installation) as url, watched_page(browser, url) as ada, watched_page(browser, url) as bram:
        for page, name in ((ada, "ada"), (bram, "bram")):
            with installation.db.write() as db:
                user = add_user(db, f"{name}@example.com", "reviewer", installation.now())
                token = start_session(db, installation, user.id).token
            page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        yield ada, bram


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name, how="click"):
    with page.expect_navigation():
        getattr(page.get_by_role("button", name=name).first, how)()


def pair_on(page):
    return tuple(int(page.locator(f"input[name={side}]").input_value()) for side in "ab")


def standing(installation):
    found = rows(installation, match_decisions, match_decisions.c.undone_at.is_(None))
    return [(one.kind, tuple(sorted((one.listing_a, one.listing_b)))) for one in sorted(found)]


def test_two_reviewers_rule_on_the_pairs_that_they_see(installation, reviewers):
    for n in range(3):
        flat = {"address": f"Kade {n + 1}-2", "city": "Amsterdam", "country": "NL", "area_m2": 31.5 * 2**n}
        store(installation, *(make_listing(n, 1111 * 2**n, source=one, **flat) for one in ("one", "other")))
    ada, bram = reviewers
    for page in reviewers:
        page.goto("/review")
    first = pair_on(ada)
    for key in "sud":
        press(ada, key)
    assert standing(installation) == [("split", first)]

    press(bram, "s")
    expect(bram.get_by_role("alert")).to_contain_text("ada@example.com had already decided")
    assert standing(installation) == [("split", first)]

    second = pair_on(ada)
    assert pair_on(bram) == second
    press(ada, "n")
    third = pair_on(ada)
    click(bram, "Same home", "dblclick")
    assert standing(installation) == [("split", first), ("merge", second)]
    ada.reload()
    assert pair_on(ada) == third  # though the one that she skipped has left the queue

    ada.goto("/decisions")
    expect(ada.locator(".rows h2")).to_have_text(["Same home", "Different homes", "Same home"])
    ada.goto("/review")
    press(ada, "u")
    assert pair_on(ada) == first
    press(ada, "s")
    assert standing(installation) == [("merge", second), ("merge", first)]

    [merged] = rows(installation, listings, listings.c.id == first[0])
    ada.goto(f"/homes/{merged.property_id}")
    ada.on("dialog", lambda dialog: dialog.accept())
    click(ada, "This is another home")
    taken_out = max(rows(installation, match_decisions)).listing_a
    [alone] = rows(installation, listings, listings.c.id == taken_out)
    assert ada.url.endswith(f"/homes/{alone.property_id}")


def test_a_record_is_matched_after_a_look_at_the_parcel_and_only_once(installation, reviewers):
    load(installation, ROLL, "roll")
    load(installation, table("Address", ["the old mill"]))
    ada, bram = reviewers
    ada.goto("/review")
    bram.goto("/account")
    bram.get_by_role("link", name="Review 1").click()
    bram.get_by_role("link", name="Duplicates").click()
    bram.get_by_role("link", name="Review 1 public record").click()
    ada.get_by_label("Parcel id").fill("a01-3")
    ada.get_by_role("button", name="Look up").click()
    expect(ada.locator(".looked-up")).to_contain_text("14 ALDER ST")
    assert placed(installation) == ["unmatched"]
    click(ada, "This one", "dblclick")
    click(bram, "It has no parcel")
    expect(bram.get_by_role("alert")).to_contain_text("ada@example.com had already decided")
    assert (placed(installation), len(rows(installation, match_decisions))) == (["A01 0003"], 1)

    bram.get_by_role("alert").get_by_role("link", name="Decisions").click()
    click(bram, "Undo")
    expect(bram.get_by_role("heading", name="the old mill")).to_be_visible()
    click(bram, "It has no parcel")
    assert placed(installation) == ["dismissed"]
