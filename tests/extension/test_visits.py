"""Pages as the extension sends them, through the API."""

from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from doorstep.accounts.roles import set_role
from doorstep.accounts.users import get_user
from doorstep.alerts.searches import list_searches
from doorstep.collect.reparse import reparse
from doorstep.jobs.pipeline import settle
from doorstep.store.schema.collect import documents, runs, templates
from doorstep.store.schema.history import events
from tests.support.alerting import operator
from tests.support.api import NO_LIMITS, answer, open_site, refusal
from tests.support.board import Board, Flat, document
from tests.support.listings import history, make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.server import Reply

BLOCKED = Reply("<title>Just a moment...</title><h1>Verify you are human</h1>", 403)


@pytest.fixture
def installation(make_installation, clock, server):
    return make_installation(
        clock=clock, web=NO_LIMITS, network={"delay": 0, "allow_private": [f"127.0.0.1:{server.port}"]}
    )


@pytest.fixture
async def site(installation):
    async with open_site(installation) as opened:
        yield opened


@pytest.fixture
def board(installation, server, clock):
    return Board(installation, server, clock).fill(4)


class Browser:
    def __init__(self, site, board, role):
        self.person, self.board = site.person(role), board
        self.key = site.key(self.person, "extension")

    async def send(self, url, html, **more):
        page = {"url": url, "html": html, "age_seconds": 0} | more
        found = answer(await self.key.post("/extension/pages", json=page))
        await settle(self.board.installation)
        return found

    def url_of(self, flat):
        return self.board.server.url + self.board.link(flat)

    async def advert(self, flat, **more):
        return await self.send(self.url_of(flat), self.board.page_of(flat), **more)

    async def results(self):
        html = await self.board.results(SimpleNamespace(query={}))
        links = [f"{self.url_of(flat)}?utm_source=list" for flat in self.board.flats]
        return await self.send(self.board.url, html, links=[*links, self.board.url, "javascript:void(0)"])

    async def marks(self):
        return [[badge["text"] for badge in card["badges"]] for card in (await self.results())["cards"]]

    async def choose(self, panel, **choices):
        return await self.key.patch(f"/extension/properties/{panel['property_id']}", json=choices)


@pytest.fixture
def ada(site, board):
    return Browser(site, board, "contributor")


def lines(panel, name):
    return [(line["label"], line["value"]) for line in panel[name]]


async def test_what_is_opened_joins_the_history_under_a_crawls_ids(ada, board, clock, installation):
    first = await ada.results()
    assert first["summary"] == "Tracking starts now for 4 homes."
    assert first["cards"][0] == {
        "links": [ada.url_of(board.flats[0]) + "?utm_source=list"],
        "badges": [],
        "hidden": False,
    }
    assert (await ada.advert(board.flats[0]))["summary"] == "Tracking starts now."
    clock.advance(days=3)
    board.flats[0].price = 900
    panel = (await ada.advert(board.flats[0]))["panel"]
    assert lines(panel, "history") == [("Price cut", "£900"), ("Listed", "£1,005")]
    assert lines(panel, "facts")[0] == ("On the market", "3 days")
    assert (await ada.marks())[:2] == [["Price cut 10%", "Seen before · 3 days"], ["Seen before · 3 days"]]
    assert {row.last_seen_at for row in board.stored} == {clock()}
    await board.crawl()
    assert len(board.stored) == 4
    assert [run.counts["pages"] for run in rows(installation, runs, runs.c.kind == "visit")] == [2, 2]


@sqlite_only
async def test_a_member_looks_up_until_an_admin_makes_them_a_contributor(site, board, installation, clock):
    bob = Browser(site, board, "member")
    found = await bob.advert(board.flats[0])
    assert "doesn't know this advert" in found["summary"]
    assert (found["contributes"], board.stored) == (False, [])
    await board.crawl()
    clock.advance(days=1)
    board.flats[0].price = 1
    assert lines((await bob.advert(board.flats[0]))["panel"], "history") == [("Listed", "£1,005")]
    board.flats[0].price = 950
    await installation.writing(set_role, bob.person.user.id, "contributor", clock())
    assert lines((await bob.advert(board.flats[0]))["panel"], "history")[0] == ("Price cut", "£950")


@sqlite_only
@pytest.mark.parametrize("opened", ["results", "adverts"])
async def test_news_that_a_visit_sees_first_is_told_once(ada, board, clock, opened):
    await board.crawl()
    clock.advance(minutes=1)
    board.flats[0].price = 800
    board.flats.insert(0, Flat(10))
    for flat in board.flats[:2]:
        await (ada.results() if opened == "results" else ada.advert(flat))
    for _ in range(2):
        await board.crawl()
    assert sorted(board.alerts) == [("new", 1250), ("price_drop", 800)]


@sqlite_only
async def test_old_adverts_make_no_news_but_a_cut_that_no_feed_will_show_does(ada, board, clock):
    await ada.results()
    await ada.advert(Flat(20))
    await ada.advert(Flat(21, page_note="<p>This property has been let.</p>"))
    assert board.alerts == []
    clock.advance(days=2)
    board.flats[1].price = 700
    await ada.results()
    assert board.alerts == [("price_drop", 700)]


@sqlite_only
async def test_an_advert_that_words_its_cards_price_better_is_no_change(ada, board, installation):
    await ada.results()
    await ada.advert(Flat(3, price=955))
    assert {kind for kind, *_ in history(installation)} == {"listed"}
    assert (board.stored[0].price, board.alerts) == (955, [])


@sqlite_only
@pytest.mark.parametrize(("note", "status"), [("<p>This property has been let.</p>", 200), ("", 404)])
async def test_a_page_that_says_let_removes_it_and_its_follower_hears(site, ada, board, clock, note, status):
    flat = board.flats[0]
    panel = (await ada.advert(flat))["panel"]
    assert "Add a destination" in refusal(await ada.choose(panel, following=True), 409)
    follower = await board.installation.reading(get_user, operator(board.installation))
    key, path = (
        site.key(SimpleNamespace(user=follower), "extension"),
        f"/extension/properties/{panel['property_id']}",
    )
    for _ in range(2):
        assert answer(await key.patch(path, json={"following": True}))["following"]
    clock.advance(days=1)
    flat.page_note = note
    gone = (await ada.advert(flat, status=status))["panel"]
    assert (gone["badges"][0]["text"], board.stored[0].status) == ("Off the market", "removed")
    assert [kind for kind, _ in board.alerts] == ["removed"]
    assert not answer(await key.patch(path, json={"following": False}))["following"]
    assert [one.name for one in await board.installation.reading(list_searches, follower.id)] == ["mine"]


@sqlite_only
async def test_a_page_has_its_own_time_and_one_of_unknown_age_stores_nothing(ada, board, clock, installation):
    await ada.advert(Flat(1, price=1000), age_seconds=7200)
    await ada.advert(Flat(1, price=900), age_seconds=3600)
    await ada.advert(Flat(1, price=1000), age_seconds=5000)
    await ada.advert(Flat(1, price=1000), age_seconds=None)
    told = [((clock() - one.at).seconds, one.new_price) for one in rows(installation, events)]
    assert told == [(7200, 1000), (3600, 900)]


@sqlite_only
async def test_nothing_of_the_visitor_is_stored(ada, board, installation):
    secret = "zq7ada"
    header = (
        f'<header>Signed in as {secret}@example.com</header><script>window.user = "{secret}"</script><main>'
    )
    flat = Flat(3, page_note=f"<dl><dt>Your note</dt><dd>{secret}</dd><dt>Heating</dt><dd>Gas</dd></dl>")
    page = board.page_of(flat, canonical=False).replace("<main>", header)
    assert (await ada.send(f"{ada.url_of(flat)}?login={secret}", page))["panel"]["property_id"]
    inbox = await ada.send(
        f"{board.server.url}/inbox", document("Inbox", f"<p>Dear {secret}, come at six.</p>")
    )
    assert inbox["summary"] is None
    assert secret not in repr([board.stored, rows(installation, templates), rows(installation, runs)])
    assert (rows(installation, documents), list(installation.raw.files())) == ([], [])


@sqlite_only
async def test_another_homes_page_at_a_known_address_changes_nothing(ada, board):
    await ada.advert(board.flats[0])
    found = await ada.send(ada.url_of(board.flats[0]), board.page_of(Flat(9), canonical=False))
    assert (found["panel"], board.stored[0].price) == (None, 1005)


@sqlite_only
async def test_a_reparse_does_not_undo_a_visit(ada, board, clock, installation):
    await board.crawl(details=True)
    clock.advance(days=1)
    await ada.advert(Flat(3, price=800))
    reparse(installation)
    assert board.stored[0].price == 800


async def test_a_host_that_refuses_is_asked_once_and_one_that_welcomes_is_checked(ada, board, server, clock):
    await ada.results()
    assert (await board.check()).counts["live"] == 4
    server.on("*", BLOCKED)
    server.received.clear()
    for _ in range(2):
        clock.advance(days=3)
        await ada.results()
        await board.check()
    assert len(server.paths) == 1
    assert {row.next_check_at for row in board.stored} == {None}


async def test_the_same_home_elsewhere_and_a_users_own_marks(site, ada, board, installation, clock):
    flat = board.flats[0]
    await ada.results()
    [own, *_] = board.stored
    facts = {
        name: getattr(own, name) for name in ("address", "area_m2", "bedrooms", "city", "country", "title")
    }
    store(installation, make_listing(price=975, currency="GBP", **facts))
    panel = (await ada.advert(flat))["panel"]
    assert lines(panel, "elsewhere") == [("portal", "£975 / month")]
    answer(await ada.choose(panel, favourite=True))
    assert (await ada.marks())[0] == ["Favourite", "£30 cheaper elsewhere"]
    answer(await ada.choose(panel, hidden=True))
    answer(await ada.person.patch(f"/properties/{panel['property_id']}/mark", json={"note": "Damp"}))
    assert ((await ada.marks())[0], (await ada.advert(flat))["panel"]["note"]) == (["Hidden"], "Damp")
    bob = Browser(site, board, "member")
    assert ((await bob.marks())[0], (await bob.advert(flat))["panel"]["note"]) == (
        ["£30 cheaper elsewhere"],
        "",
    )


@sqlite_only
async def test_warnings_and_an_application_show_and_a_suspect_is_no_bargain(site, ada, board):
    scam = (
        '<h2>Description</h2><p class="description">A bright flat near the park, with a new kitchen and a '
        "large living room. Pay the deposit by Western Union, and I will post you the keys.</p>"
    )
    flat = board.flats[0]
    suspect = Flat(flat.number + 1, page_note=scam)
    assert "Western Union" in str((await Browser(site, board, "member").advert(suspect))["panel"]["warnings"])
    await ada.advert(suspect)
    suspect.price = 400
    panel = (await ada.advert(suspect))["panel"]
    assert "Western Union" in str(panel["warnings"])
    board.flats.insert(1, suspect)
    home = (await ada.advert(flat))["panel"]["property_id"]
    answer(await ada.person.put(f"/properties/{home}/application", json={"status": "applied"}))
    assert (await ada.marks())[:2] == [["Applied"], ["Be wary", "Seen before"]]
    assert (await ada.advert(flat))["panel"]["badges"] == [{"text": "Applied", "tone": "info"}]


@sqlite_only
async def test_bad_pages_are_refused_or_read_as_nothing(ada, board):
    send = lambda **page: ada.key.post("/extension/pages", json={"url": board.url, "html": ""} | page)  # noqa: E731
    assert "http://" in refusal(await send(url="file:///etc/hosts"), 422)
    refusal(await send(age_seconds=-1), 422)
    refusal(await send(html="x" * 20_000_000), 413)
    assert answer(await send(html="<div>" * 50_000, links=["http://[", ""]))["summary"] is None


@sqlite_only
async def test_the_download_is_a_whole_extension(site):
    download = await Visitor(site, "member").client.get("/extension/doorstep-extension.zip")
    names = set(ZipFile(BytesIO(download.content)).namelist())
    assert names >= {"manifest.json", "background.js", "content.js", "panel.html", "popup.html", "icon.png"}
