import pytest

from doorstep.collect.crawl import site
from doorstep.collect.crawl.site import MOST_LISTS, find_searches
from doorstep.jobs.pipeline import open_collector
from tests.support.agency import card, own_page, path_of, results
from tests.support.server import Reply

XML = {"Content-Type": "application/xml"}
ABOUT = f"<p>{'We have let and sold homes in this town for many years. ' * 6}</p>"


def home(*links, more=""):
    menu = "".join(f'<a href="{url}">{label}</a>' for url, label in links)
    return f'<html lang="en-GB"><title>Ely Lettings</title><nav>{menu}</nav>{ABOUT}{more}</html>'


def homes(numbers, transaction="rent"):
    page = results(map(card, numbers))
    if transaction == "sale":
        return page.replace("to rent", "for sale").replace("To let", "For sale").replace("£", "£250,")
    return page


@pytest.fixture
def find(installation, server, monkeypatch):
    monkeypatch.setattr(site, "why_no_browser", lambda collector: "Install the browser.")

    async def find(path="/", **options):
        async with open_collector(installation, delay=0) as collector:
            collector.client.trust(server.url)
            found = await find_searches(collector, server.url + path, **options)
        lists = [
            (one.url.removeprefix(server.url), one.transaction, len(one.listings), one.way)
            for one in found.searches
        ]
        return lists or found.reason

    return find


async def test_a_home_page_leads_to_its_lists_and_not_to_its_own_selection(server, find):
    selection = f"<ul>{''.join(map(card, range(3)))}</ul>"
    server.on("/", home(("/let", "To let"), ("/buy", "For sale"), ("/all", "Properties"), more=selection))
    server.on("/let", homes(range(5)))
    server.on("/buy", homes(range(10, 14), "sale"))

    assert sorted(await find()) == [("/buy", "sale", 4, "navigation"), ("/let", "rent", 5, "navigation")]
    assert len(server.paths) == 3
    assert await find(transaction="rent") == [("/let", "rent", 5, "navigation")]


async def test_a_list_is_its_own_answer(server, find):
    server.on("/to-let", homes(range(5)))
    assert await find("/to-let") == [("/to-let", None, 5, "given")]
    assert server.paths == ["/to-let"]


async def test_an_adverts_page_leads_to_the_list_of_each_type_of_home(server, find):
    menu = '<nav><a href="/rent/flats">Flats</a><a href="/rent/houses">Houses</a></nav><main>'
    server.on(path_of(1), own_page(1).replace("<main>", menu))
    server.on("/rent/flats", homes(range(5)))
    server.on("/rent/houses", homes(range(5, 9)))
    assert [url for url, *_ in await find(path_of(1))] == ["/rent/flats", "/rent/houses"]


async def test_a_page_about_renting_leads_on_to_the_frame_that_it_embeds(server, find):
    server.on("/", home(("/renting", "Rent")))
    server.on("/renting", home(("/renting", "Rent"), more='<iframe src="/widget?firm=7"></iframe>'))
    server.on("/widget", homes(range(4)))
    assert await find() == [("/widget?firm=7", "rent", 4, "frame")]


async def test_a_list_that_is_empty_for_now_counts(server, find):
    server.on("/", home(("/to-let", "To let")))
    server.on("/to-let", results([], above="<p>No properties found.</p>"))
    assert await find() == [("/to-let", "rent", 0, "navigation")]


@pytest.mark.parametrize(("title", "found"), [("Flat, £900 pcm", True), ("Our summer party", False)])
async def test_a_feed_counts_if_it_holds_homes(server, find, title, found):
    server.on("/", '<link rel="alternate" type="application/rss+xml" href="/feed">' + home())
    items = "".join(f"<item><title>{title}</title><link>{path_of(n)}</link></item>" for n in range(3))
    server.on("/feed", Reply(f'<rss version="2.0"><channel>{items}</channel></rss>', headers=XML))
    assert await find() == ([("/feed", None, 3, "feed")] if found else "no_homes")


async def test_a_sitemap_is_the_last_resort(server, find):
    server.on("/", home())
    entries = "".join(f"<url><loc>{server.on(path_of(n), own_page(n))}</loc></url>" for n in range(30))
    server.on("/sitemap.xml", Reply(f"<urlset>{entries}</urlset>", headers=XML))
    assert await find() == [("/sitemap.xml", None, 1, "sitemap")]
    assert len(server.paths) == 3


@pytest.mark.parametrize(
    ("path", "reply", "reason"),
    [
        ("/", Reply("Forbidden", 403), "blocked"),
        ("/to-let", Reply("Forbidden", 403), "blocked"),
        ("/robots.txt", "User-agent: *\nDisallow: /to-let", "forbidden"),
        ("/", Reply(status=404), "dead"),
        ("/to-let", home(), "no_homes"),
        ("/to-let", '<div id="app"></div><script src="/app.js"></script>', "needs_browser"),
    ],
)
async def test_a_site_without_lists_has_a_reason(server, find, path, reply, reason):
    server.on("/", home(("/to-let", "To let")))
    server.on(path, reply)
    assert await find() == reason


async def test_an_endless_site_gets_few_requests(server, find):
    async def maze(request):
        return home(*((f"{request.path.rstrip('/')}/{word}", "To rent") for word in ("rent", "homes")))

    server.on("*", maze)
    assert await find() == "no_homes"
    assert len(server.paths) <= MOST_LISTS + 2


async def test_a_search_of_the_sites_articles_is_no_empty_list(server, find):
    server.on("/", home(("/search", "Search")))
    server.on("/search", home(more="<h1>No results found</h1>"))
    assert await find() == "no_homes"


async def test_a_site_that_refuses_is_asked_for_nothing_more(server, find):
    server.on("/", home(("/let", "To let"), ("/buy", "For sale")))
    server.on("*", Reply("Forbidden", 403))
    assert (await find(), len(server.paths)) == ("blocked", 2)
