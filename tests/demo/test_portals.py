from html import unescape
from io import BytesIO

import aiohttp
import pytest
from PIL import Image, ImageChops, ImageStat
from selectolax.lexbor import LexborHTMLParser

from doorstep.demo.listings import PORTAL_NAMES
from doorstep.demo.server import Simulator


@pytest.fixture
async def portals():
    async with Simulator(size=120, page_size=5) as simulator:
        yield simulator


@pytest.fixture
async def get():
    async with aiohttp.ClientSession() as session:

        async def fetch(url, **headers):
            async with session.get(url, headers=headers, allow_redirects=False) as response:
                return response.status, response.headers, await response.read()

        yield fetch


@pytest.mark.parametrize("name", PORTAL_NAMES)
async def test_paging_keeps_the_filters_and_shows_the_newest_first(portals, get, name):
    site, shown = portals[name], []
    url = site.search_url(max_price=2600)
    while url:
        body = (await get(url))[2].decode()
        assert "made up" in body
        links = LexborHTMLParser(body).css("main a")
        shown += [link.attributes["href"] for link in links if "/property/" in link.attributes["href"]]
        onward = [link for link in links if "Next" in link.html]
        url = onward and site.url + unescape(onward[0].attributes["href"])
    wanted = [each.path for each in portals.listings(name, "rent") if each.price_at(portals.now()) <= 2600]
    assert list(dict.fromkeys(shown)) == wanted
    assert len(wanted) > site.page_size


async def test_each_portal_ends_an_advert_in_its_own_way(portals, get):
    answers = {}
    for name in PORTAL_NAMES:
        listing = portals.add(name)
        assert (await get(portals.url_of(listing)))[0] == 200
        portals.remove(listing)
        answers[name] = await get(portals.url_of(listing))
        assert b"Page not found" not in (await get(portals.url_of(portals.relist(listing))))[2]
    assert answers["canalside"][0] == 410
    assert answers["keyring"][1]["Location"] == "/rent/amsterdam"
    assert b"This property has been let" in answers["gablestone"][2]


async def test_a_page_is_not_modified_until_its_advert_changes(portals, get):
    listing = portals.listings("canalside")[0]
    url = portals.url_of(listing)
    condition = {"If-None-Match": (await get(url))[1]["ETag"]}
    await get(url, **condition)
    portals.reprice(listing, 999)
    assert "€999" in (await get(url, **condition))[2].decode()
    assert [visit.status for visit in portals["canalside"].log] == [200, 304, 200]


@pytest.mark.parametrize(("fault", "status"), [("outage", 503), ("blocked", 403), ("not_found", 404)])
async def test_a_fault_answers_for_one_portal(portals, get, fault, status):
    portals["keyring"].fault = fault
    assert (await get(portals["keyring"].search_url()))[0] == status
    assert (await get(portals["canalside"].search_url()))[0] == 200


async def test_one_home_has_the_same_photos_on_every_portal(portals, get):
    first = portals.add("canalside")
    listings = [first, portals.add("keyring", same_property_as=first), portals.add("keyring")]
    bodies = [(await get(portals.listing(listing).photos[0]))[2] for listing in listings]
    own, same, other = (Image.open(BytesIO(body)).convert("L").resize((32, 32)) for body in bodies)
    assert ImageStat.Stat(ImageChops.difference(own, same)).mean[0] < 3
    assert ImageStat.Stat(ImageChops.difference(own, other)).mean[0] > 10
