"""Fetch a page plainly or in the browser, and say why one gave nothing."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from itertools import dropwhile

from doorstep.collect.collector import Ahead, Collector, Fetched, land
from doorstep.collect.crawl.data_requests import (
    Wanted,
    ask,
    ask_again,
    ask_platform,
    learn_request,
    remember,
    remembered_request,
)
from doorstep.collect.documents import latest_document
from doorstep.extract.page.template.own_page import Known
from doorstep.model import DoorstepError, Hints
from doorstep.net import Response
from doorstep.net.browser import Clicks, Step, render, require_browser
from doorstep.normalise import next_page_phrases
from doorstep.store.raw import DocumentLost

FRESH = timedelta(seconds=30)


async def fetch_page(
    collector: Collector,
    url: str,
    source: str,
    hints: Hints,
    *,
    urgent: bool = False,
    known: Known | None = None,
) -> Fetched:
    return (await fetch_pages(collector, url, source, hints, urgent=urgent, clicks=0, known=known))[0]


async def fetch_pages(
    collector: Collector,
    url: str,
    source: str,
    hints: Hints,
    *,
    urgent: bool,
    clicks: int,
    is_poll: bool = False,
    known: Known | None = None,
) -> list[Fetched]:
    """Fetch one page and, in the browser, what each of up to `clicks` presses of "next" or "more" shows.

    A poll makes do with the first homes of a scripted list, if that spares it the browser.
    """
    installation, profile = collector.installation, collector.profiles.for_url(url)
    wanted, before, recalled = Wanted(collector, url, source, hints, urgent, known), None, None
    if known is None and (before := await installation.reading(remembered_request, url, installation.now())):
        recalled = await ask_again(wanted, before)
        is_believed = recalled and (recalled.page.listings or before.believes_empty)
        if recalled and is_believed and (is_poll or not clicks or not recalled.has_more):
            return [recalled]
    sources = installation.settings.sources
    always = (source in sources and sources[source].browser) or (profile and profile.browser)
    if not always or why_no_browser(collector):
        plain, body = await fetch_plainly(collector, url, source, hints, urgent=urgent, known=known)
        if not may_need_browser(plain, body):
            return [plain]
        if no_browser := why_no_browser(collector):
            plain.page.evidence = f"{plain.page.evidence}. It may need JavaScript. {no_browser}"
            return [recalled if recalled and recalled.page.listings else plain]
    pressing = Clicks(limit=clicks, words=next_page_phrases()) if clicks else None
    rendered = await render(collector.client, url, source=source, clicks=pressing)
    steps = [await _best_of(wanted, step) for step in rendered.steps]
    first, is_whole = steps[0], bool(clicks) and len(steps) == 1 and not rendered.has_more
    if before and recalled and recalled.page.kind == first.page.kind == "empty":
        await remember(wanted, replace(before, whole_up_to=0))
    elif known is None and first.page.kind == "search":
        await remember(wanted, await learn_request(wanted, rendered.steps[0], first, is_whole=is_whole))
    # A list further down may not load until it is scrolled to.
    *earlier, last = list(dropwhile(lambda one: one.page.kind == "unreadable", steps)) or steps
    return [*earlier, replace(last, has_more=rendered.has_more)]


async def fetch_plainly(
    collector: Collector, url: str, source: str, hints: Hints, *, urgent: bool, known: Known | None = None
) -> tuple[Fetched, bytes]:
    """Fetch a page and its bytes without the browser. A profile may know what its script would ask for."""
    ahead = collector.fetched_ahead.pop(url, None)
    if ahead and collector.installation.now() < ahead.until:
        return ahead.fetched, ahead.body
    wanted, profile = Wanted(collector, url, source, hints, urgent, known), collector.profiles.for_url(url)
    asked = profile.fetch_url(url) if profile else url
    if profile and profile.endpoint and profile.endpoint.body is not None and asked != url:
        return await ask(wanted, profile.endpoint.request(asked)), b""
    response = await _get(collector, asked, source, urgent)
    plain = await land(collector, asked, response, hints, known)
    if known is None and plain.status == 200 and plain.page.kind in ("unreadable", "empty"):
        return await ask_platform(wanted, response) or plain, response.body
    return plain, response.body


async def fetch_ahead(collector: Collector, url: str, source: str, hints: Hints) -> Fetched:
    """Fetch a page that is about to be crawled, and keep it briefly so that the crawl needs no request."""
    fetched, body = await fetch_plainly(collector, url, source, hints, urgent=True)
    collector.fetched_ahead[url] = Ahead(fetched, body, collector.installation.now() + FRESH)
    return fetched


def may_need_browser(plain: Fetched, body: bytes) -> bool:
    return plain.page.kind == "unreadable" and plain.status == 200 and b"<script" in body.lower()


def why_no_browser(collector: Collector) -> str | None:
    try:
        require_browser(collector.installation.settings.network)
    except DoorstepError as error:
        return str(error)
    return None


async def _best_of(wanted: Wanted, step: Step) -> Fetched:
    """Read the page that the browser showed or, if it is unreadable, the reply with the most listings."""
    shown = await wanted.read(replace(step.page, headers={"Content-Type": "text/html"}), step.page.url)
    if shown.page.kind != "unreadable":
        return shown
    replies = [await wanted.read(reply, step.page.url) for reply in step.replies]
    return max([shown, *replies], key=lambda fetched: len(fetched.page.listings))


async def _get(collector: Collector, url: str, source: str, urgent: bool) -> Response:
    """A conditional GET, whose "not modified" is answered from the raw store."""
    installation, get = collector.installation, collector.client.get
    last = await installation.reading(latest_document, url)
    if not urgent:
        await collector.backlog.wait_for_room()
    if last is None or last["status"] != 200:
        return await get(url, source=source, urgent=urgent)
    response = await get(
        url, source=source, urgent=urgent, etag=last["etag"], last_modified=last["last_modified"]
    )
    if response.status != 304:
        return response
    try:
        body = await asyncio.to_thread(installation.raw.get, last["hash"])
    except DocumentLost:
        return await get(url, source=source, urgent=urgent)
    headers = {
        "Content-Type": last["content_type"],
        "ETag": last["etag"],
        "Last-Modified": last["last_modified"],
    }
    return replace(
        response, status=200, body=body, headers={name: value for name, value in headers.items() if value}
    )


def explain_refusal(fetched: Fetched) -> str:
    page = fetched.page
    if page.kind == "blocked":
        return f"the portal refused the request ({page.evidence})"
    if fetched.status >= 400:
        return f"the portal answered HTTP {fetched.status}"
    if page.kind == "gone":
        return f"the page is gone ({page.evidence})"
    return f"no listing could be read ({page.evidence})"
