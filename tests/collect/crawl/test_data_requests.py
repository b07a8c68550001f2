import json

import pytest

from doorstep.collect.crawl.data_requests import without_secrets
from doorstep.collect.crawl.fetch import fetch_pages
from doorstep.jobs.pipeline import open_collector
from doorstep.model import DataRequest, Hints
from doorstep.net.messages import Request
from doorstep.net.urls import read_url
from doorstep.store.schema.collect import data_requests
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.server import Reply

SHELL = """<html lang=en-GB><body><ul></ul><p id=end></p><script>
let page = 0;
async function more() {
  const options = {method: 'POST', body: `page=${++page}`, headers: {Authorization: 'Bearer hush'}};
  for (const home of (await (await fetch('API', options)).json()).results)
    document.querySelector('ul').insertAdjacentHTML('beforeend', `<li style="height:600px">
      <a href="${home.url}"><h2>${home.title}</h2></a><p>£${home.price} pcm</p><p>2 bedrooms</p></li>`);
}
more().then(() => new IntersectionObserver(([end]) => end.isIntersecting && more()).observe(end));
</script>"""


def api(*pages, needs_cookie=False):
    async def answer(request):
        if needs_cookie and "Cookie" not in request.headers:
            return Reply(status=401)
        shown = dict(enumerate(pages, 1)).get(int((await request.text()).removeprefix("page=")), ())
        homes = [
            {"url": f"/homes/{4100001 + n}", "title": "Flat to rent", "price": 900 + n, "bedrooms": 2}
            for n in shown
        ]
        return Reply(json.dumps({"results": homes}), headers={"Content-Type": "application/json"})

    return answer


@pytest.fixture
def fetch(installation, server):
    program("chromium")

    async def fetch(api_path="/api", *, is_poll):
        """The homes at each step, whether there may be more, and whether the page itself was opened."""
        url = server.on("/rent", Reply(SHELL.replace("API", api_path), headers={"Set-Cookie": "visit=hush"}))
        server.received.clear()
        async with open_collector(installation, delay=0) as collector:
            collector.client.trust(url)
            steps = await fetch_pages(
                collector, url, "", Hints(), urgent=True, clicks=1 if is_poll else 9, is_poll=is_poll
            )
        return [len(one.page.listings) for one in steps], steps[-1].has_more, "/rent" in server.paths

    return fetch


@sqlite_only
async def test_a_scrolling_list_is_swept_in_the_browser_and_polled_without(installation, server, fetch):
    server.on("/api", api(range(3), range(3, 6)))
    assert await fetch(is_poll=False) == ([3, 6], False, True)
    assert await fetch(is_poll=True) == ([3], True, False)
    assert server.paths == ["/api"]
    assert "hush" not in repr([rows(installation, data_requests), server.received[-1]])

    server.on("/api", Reply(status=404))
    server.on("/v2", api(range(4)))
    assert await fetch("/v2", is_poll=True) == ([4], False, True)
    assert await fetch("/v2", is_poll=False) == ([4], False, False)  # it is known to be the whole list


@sqlite_only
async def test_a_request_that_needs_a_cookie_is_not_kept(installation, server, fetch):
    server.on("/api", api(range(3), needs_cookie=True))
    assert await fetch(is_poll=True) == ([3], False, True)
    assert not rows(installation, data_requests)


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ("?access_token=a", None),
        ("?x-algolia-api-key=a", None),
        ("?key=a", None),
        ("", b"action=list&_wpnonce=a"),
        ("", b"filter%5Bcsrf%5D=a"),
        ("", b'{"sessionId": "a"}'),
        ("", b'{"t": "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.x"}'),
        ("", b'--b\r\nContent-Disposition: form-data; name="nonce"\r\n\r\na'),
    ],
)
def test_a_request_with_a_token_is_not_kept(query, body):
    assert not without_secrets(Request(url=read_url(f"http://a.example/{query}"), method="POST", body=body))


def test_a_plain_request_is_kept_without_its_headers_and_its_timestamp():
    url = "http://a.example/?keywords=garden&city=sidney"
    sent = Request(url=read_url(f"{url}&_=1767000000"), headers={"Cookie": "a=b"})
    assert without_secrets(sent) == DataRequest(url=url)
