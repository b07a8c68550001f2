"""The main flows in Chromium, on a simulated market. The tile server has no tiles to give."""

import csv
import re
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from doorstep.accounts.links import setup_link
from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import list_searches
from doorstep.collect.feeds import add_feed
from doorstep.demo.history import load_history
from doorstep.installation import open_installation
from doorstep.market import update_market
from doorstep.match.review import review_count, review_queue
from doorstep.settings import Settings
from doorstep.store.schema.history import events, listings, properties
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS, PASSWORD
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, rows, store
from tests.support.server import Reply, server_in_thread
from tests.support.simulator import simulator_in_thread
from tests.support.telegram import TOKEN, Telegram
from tests.support.threads import in_thread

PHONE = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def web_settings():
    with server_in_thread() as tiles:
        tiles.on("*", Reply(status=204))
        yield NO_LIMITS | {"tile_url": tiles.url + "/{z}/{x}/{y}.png"}


@pytest.fixture(scope="module")
def market(tmp_path_factory, web_settings):
    # A wide band of doubt, so that pairs wait for review whatever the matcher's weights.
    settings = Settings(web=web_settings, matching={"review": 0.05, "duplicate": 0.95, "photos": 0})
    with (
        simulator_in_thread(size=220) as portals,
        open_installation(tmp_path_factory.mktemp("market"), settings=settings) as installation,
    ):
        load_history(installation, portals, days=21)
        update_market(installation)
        with installation.db.write() as db:
            user = add_user(db, "admin@example.com", "admin", installation.now())
            token = start_session(db, installation, user.id).token
        with served(installation) as url:
            cookie = {"name": SESSION_COOKIE, "value": token, "url": url}
            yield SimpleNamespace(installation=installation, url=url, user=user, cookie=cookie)


@pytest.fixture
def page(browser, market, request):
    with watched_page(browser, market.url, **getattr(request, "param", {})) as opened:
        opened.context.add_cookies([market.cookie])
        yield opened


def button(page, name):
    return page.get_by_role("button", name=name)


def count_shown(page):
    """The sure matches and the possible ones."""
    return sum(map(int, re.findall(r"\d+", page.locator("#results h1").inner_text())))


def expect_the_map_to_agree(page):
    total = "[...document.querySelectorAll('.pin')].reduce((sum, pin) => sum + (+pin.innerText || 1), 0)"
    page.wait_for_function(f"count => {total} === count", arg=count_shown(page))


def test_the_first_run_leads_from_the_setup_link_to_a_test_message(browser, web_settings, folder):
    with simulator_in_thread(size=30) as portals, in_thread(Telegram()) as telegram:
        telegram.writers = [{"id": 42, "first_name": "Tester"}]
        network = {"delay": 0, "allow_private": [urlsplit(portals["canalside"].url).netloc]}
        settings = Settings(
            web=web_settings, network=network, alerts={"telegram_url": telegram.url}, matching={"photos": 0}
        )
        with (
            open_installation(folder, settings=settings) as installation,
            served(installation) as url,
            watched_page(browser, url) as page,
        ):
            with installation.db.write() as db:
                link = setup_link(db, installation.now())
            page.goto(link)
            page.get_by_label("E-mail address").fill("me@example.com")
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")

            page.get_by_label("The address of a search").fill(portals["canalside"].search_url("rent"))
            page.keyboard.press("Enter")
            on_offer = portals.listings("canalside", "rent")
            expect(page.locator("#preview h2")).to_contain_text(f"Read {len(on_offer)} homes")
            expect(page.locator("#preview")).to_contain_text(on_offer[0].title)
            assert rows(installation, listings) == []
            button(page, "Follow this search").click()

            page.get_by_label("Price, to").fill("€ 9.000")
            page.expect_refusal(422)
            page.get_by_label("Bot token").fill("no token")
            button(page, "Add and send a test").click()
            expect(page.get_by_role("alert")).to_be_visible()
            page.get_by_label("Bot token").fill(TOKEN)
            button(page, "Add and send a test").click()
            expect(page.get_by_text("A test message was sent")).to_be_visible()
            assert [(one.chat, "This is a test" in one.text) for one in telegram.posted] == [("42", True)]
            button(page, "Finish").click()

            page.wait_for_url("**/homes?max_price=9000")
            expect(page.locator(".card, #show-arrivals").first).to_be_visible()
            with installation.db.read() as db:
                [search] = list_searches(db, 1)
            assert (search.name, search.filters.max_price, len(search.destination_ids)) == (
                "Up to 9,000",
                9000,
                1,
            )


def test_a_search_lives_in_the_url_and_can_be_exported_and_saved(page, market):
    page.goto("/homes")
    everything = count_shown(page)
    expect_the_map_to_agree(page)
    expect(page.locator(".place-label").first).to_be_visible()

    page.keyboard.press("/")
    page.keyboard.type("apartment -studio")
    page.keyboard.press("Enter")
    page.get_by_label("Rent", exact=True).check()
    button(page, "Filters").click()
    page.get_by_label("Add a place").fill("West, Amsterdam")
    page.keyboard.press("Enter")
    page.wait_for_url("**/homes?q=apartment&transaction=rent&places=nl/amsterdam/west&without_words=studio")
    expect(page.get_by_label("Search the adverts")).to_have_value("apartment")
    expect(page.get_by_label("Add a place")).to_be_empty()
    page.reload()
    found = count_shown(page)
    counted = page.locator("#results h1").inner_text()
    assert 0 < found < everything
    expect(page.locator(".card .price").first).to_have_text(re.compile(r"€\s\d\.\d{3} / month"))
    expect_the_map_to_agree(page)

    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == found

    page.get_by_role("link", name="Save search").click()
    page.get_by_label("name the search").fill("Out west")
    button(page, "Save search").click()
    expect(page.get_by_role("listitem").filter(has_text="Out west")).to_contain_text(counted)


def test_the_controls_require_and_rule_out_and_the_doubtful_homes_come_last(page, market):
    adverts = {
        "Lighthouse with a cat": {"features": {"pets": True}},
        "Lighthouse that says nothing": {},
        "Lighthouse for the summer": {"features": {"temporary": True}},
        "Lighthouse basement": {},
        "Lighthouse by the market": {"neighbourhood": "De Pijp"},
    }
    for n, (title, values) in enumerate(adverts.items()):
        stated = {"country": "NL", "city": "Amsterdam", "neighbourhood": "Jordaan"} | values
        store(
            market.installation,
            make_listing(f"lighthouse-{n}", title=title, area_m2=30 * 2**n, **stated),
            via="file",
        )
    page.goto("/homes?q=lighth")
    button(page, "Filters").click()
    page.get_by_label("Pets allowed").check()
    page.get_by_label("Temporary let").check()
    page.get_by_text("More filters").click()
    for label, typed in (("Words to rule out", "attic, base*"), ("Rule out a place", "De Pijp")):
        page.get_by_label(label).fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_label(label)).to_be_empty()
    button(page, "Show 1 home and 1 possible").click()
    in_order = ["Lighthouse with a cat", "Possible matches", "Lighthouse that says nothing"]
    expect(page.locator(".cards h2")).to_have_text(in_order)
    expect(page.locator(".not-known")).to_have_text(["Not known: pets"])
    page.locator("#results").get_by_label("Remove the filter Without “base*”").click()
    expect(page.locator("#results h1")).to_have_text("1 home and 2 possible")
    page.wait_for_url(lambda url: "base" not in url)
    page.go_back()
    expect(page.locator(".cards h2")).to_have_text(in_order)


def test_a_bad_filter_is_explained_and_keeps_the_list(page):
    page.goto("/homes")
    before = count_shown(page)
    page.expect_refusal(422)
    page.keyboard.press("f")
    page.get_by_label("Price, to").fill("cheap")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text(
        "Write the maximum price as a number, like 1500, 1,500 or 450k, not 'cheap'."
    )
    expect(page.get_by_label("Price, to")).to_have_value("cheap")
    assert count_shown(page) == before


def test_areas_are_drawn_on_the_map(page):
    page.goto("/homes")
    everything, box = count_shown(page), page.locator("#homes-map").bounding_box()
    x, y = box["x"] + box["width"] * 0.4, box["y"] + box["height"] / 2
    for tool, names, clicks in (
        ("Radius", ["near"], [(0, 0), (70, 0)]),
        ("Draw", ["near", "polygon"], [(-150, -90), (60, -90), (0, 90), (-150, -90)]),
    ):
        button(page, tool).click()
        for across, down in clicks:
            page.mouse.click(x + across, y + down)
        page.wait_for_url(re.compile(r"/homes\?" + "&".join(f"{name}=[^&]+" for name in names) + "$"))
        expect(page.locator("#results .chip")).to_have_count(len(names))
        assert 0 < count_shown(page) < everything
        expect_the_map_to_agree(page)
    button(page, "Density").click()
    expect(page.locator(".heat").first).to_be_attached()
    expect(page.locator(".pin")).to_have_count(0)


def test_more_homes_load_on_scrolling_and_new_ones_are_announced(page, market):
    page.goto("/homes")
    page.locator(".cards .more").scroll_into_view_if_needed()
    expect(page.locator(".card").nth(30)).to_be_attached()
    vague = {"country": "NL", "city": "Amsterdam", "neighbourhood": "Bijlmer"}
    store(market.installation, make_listing(title="Fresh windmill", **vague))
    button(page, "Show 1 new home").click()
    expect(page.locator(".card").first).to_contain_text("Fresh windmill")

    page.goto("/homes?q=windmill")
    page.locator(".pin.approximate").click()
    expect(page.locator(".pin-homes")).to_contain_text("Somewhere in this neighbourhood")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The location is approximate")).to_be_visible()


def test_a_property_shows_its_history_and_keeps_marks(page, market):
    cut = {event.listing_id for event in rows(market.installation, events, events.c.kind == "price_changed")}
    live = rows(
        market.installation, properties, properties.c.status == "active", properties.c.listing_count > 1
    )
    property = next(one for one in live if one.lead_listing_id in cut and one.transaction == "rent")
    page.goto(f"/homes/{property.id}")
    expect(page.get_by_role("heading", level=1)).to_have_text(property.title)
    expect(page.locator(".rows > li")).to_have_count(property.listing_count)
    expect(page.locator(".timeline")).to_contain_text("Price cut")
    expect(page.locator(".estimate")).to_contain_text("Eight in ten such homes ask")
    page.wait_for_function("() => document.querySelector('.gallery img').naturalWidth > 0")
    page.wait_for_function("() => document.querySelector('canvas').style.width")

    button(page, "Favourite").click()
    expect(button(page, "Favourite")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Your notes").fill("Ask about <b>the roof</b>")
    button(page, "Save note").click()
    expect(page.locator("#note-state")).to_have_text("Saved")
    page.goto("/homes?show=favourites")
    page.locator(".card h2 a").click()
    expect(page.get_by_label("Your notes")).to_have_value("Ask about <b>the roof</b>")


def test_the_market_sorts_compares_and_goes_down_to_a_place(page):
    page.goto("/market")
    expect(page.get_by_role("heading", level=1)).to_have_text("Amsterdam")
    expect(page.locator(".pin.area").first).to_be_attached()
    areas = page.get_by_role("region", name="Areas")
    button(areas, "On the market").click()
    column = areas.locator("th").all_text_contents().index("On the market") + 1
    counts = [int(text) for text in areas.locator(f"td:nth-child({column})").all_inner_texts()]
    assert len(counts) > 5 and counts == sorted(counts, reverse=True)

    name = areas.locator("td a").first.inner_text()
    page.get_by_label(f"Compare {name}").check()
    page.wait_for_url(re.compile("compare="))
    lines = page.locator("canvas").first.evaluate("canvas => JSON.parse(canvas.dataset.chart).lines")
    assert [line["label"] for line in lines] == ["Amsterdam", name]
    page.locator(".chip").click()
    expect(page.locator(".chip")).to_have_count(0)
    areas.get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_back_on_the_market_shows_the_choices_of_its_figures(page):
    page.goto("/market?terms=rent")
    terms, heading = page.get_by_label("Rent or sale"), page.locator(".stat dt").first
    terms.select_option("sale-EUR")
    expect(heading).to_have_text("Median price")
    page.get_by_label("Month", exact=True).check()
    page.wait_for_url(re.compile("span=month"))
    page.go_back()
    expect(page.get_by_label("Week", exact=True)).to_be_checked()
    page.go_back()
    expect(heading).to_have_text("Median rent")
    expect(terms).to_have_value("rent-EUR-month")
    with page.expect_download() as download:
        page.get_by_role("link", name="Report").click()
    assert "<h1>Amsterdam</h1>" in download.value.path().read_text("utf-8")


def test_a_menu_agrees_with_its_page_after_back_and_after_a_failure(page, market):
    page.goto("/runs")
    page.get_by_label("Outcome").select_option("failed")
    page.wait_for_url(re.compile("outcome=failed"))
    page.go_back()
    expect(page.get_by_label("Outcome")).to_have_value("")

    with market.installation.db.write() as db:
        add_feed(db, "https://quiet.example/rent", "quiet", market.installation.now(), trusted=False)
    page.goto("/sources")
    every = page.get_by_label("How often").first
    before = every.input_value()
    page.expect_refusal(502)
    page.route("**/feeds/*", lambda route: route.fulfill(status=502))
    every.select_option(every.locator("option:not(:checked)").first.get_attribute("value"))
    expect(page.locator(".toast")).to_contain_text("502")
    expect(every).to_have_value(before)


def test_duplicates_are_decided_and_undone_by_keyboard(page, market):
    def press(key, toast):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator(".toast")).to_have_text(toast)

    def properties_of_the_pair():
        return len({row.property_id for row in rows(market.installation, listings, listings.c.id.in_(pair))})

    with market.installation.db.read() as db:
        waiting, [first] = review_count(db), review_queue(db, limit=1)
    pair = (first.listing_a, first.listing_b)
    page.goto("/review")
    expect(page.locator(".decision")).to_contain_text(f"Pair 1 of {waiting}")
    press("s", "Merged into one home.")
    assert properties_of_the_pair() == 1
    press("u", "Undone.")
    assert properties_of_the_pair() == 2
    expect(page.locator(".decision")).to_contain_text(f"Pair 1 of {waiting}")
    press("d", "Kept apart.")
    with market.installation.db.read() as db:
        assert pair not in [(one.listing_a, one.listing_b) for one in review_queue(db, limit=waiting)]


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_phone_reaches_the_map_the_theme_and_the_api(page):
    page.goto("/homes")
    button(page, "Map").click()
    expect(page.locator(".pin").first).to_be_visible()
    button(page, "More").click()
    button(page, "Light theme").click()
    page.get_by_role("link", name="Account").click()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_text("/api/v1/properties", exact=True)).to_be_visible()
    page.goto("/account")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_a_page_that_the_browser_kept_whole_is_asked_for_again(page):
    page.goto("/account")
    page.context.clear_cookies()
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    page.wait_for_url(re.compile("/sign-in"))


def test_a_role_changes_only_once_its_effects_are_confirmed(page, market):
    installation = market.installation
    with installation.db.write() as db:
        deputy = add_user(db, "deputy@example.com", "admin", installation.now())
        add_destination(db, deputy.id, "stranger@example.com", installation.now())
    listed = page.locator("#users li", has_text=deputy.email)

    page.goto("/users")
    listed.get_by_role("link", name="Change role").click()
    page.get_by_role("link", name="Member", exact=True).click()
    expect(page.get_by_text("are suspended until")).to_contain_text("stranger@example.com")
    page.get_by_role("link", name="Cancel").click()
    expect(listed).to_contain_text("Admin")

    page.go_back()
    button(page, "Change to Member").dblclick()
    expect(listed).to_contain_text("Member")
