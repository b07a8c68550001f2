"""Fetch a page plainly or in the browser, and say why one gave nothing."""

import asyncio
from dataclasses import replace

from doorstep.collect.collector import Collector, Fetched, land
from doorstep.collect.documents import latest_document
from doorstep.extract.page.template.own_page import Known
from doorstep.model import DoorstepError, Hints
from doorstep.net import Response
from doorstep.net.browser import Clicks, Step, render, require_browser
from doorstep.normalise import next_page_phrases
from doorstep.store.raw import DocumentLost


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
    known: Known | None = None,
) -> list[Fetched]:
    """One page; or, in the browser, also what each of up to `clicks` presses of "next" or "more" shows."""
    settings, profile = collector.installation.settings, collector.profiles.for_url(url)
    always = (source in settings.sources and settings.sources[source].browser) or (
        profile and profile.browser
    )
    if not always or why_no_browser(collector):
        plain, body = await fetch_plainly(collector, url, source, hints, urgent=urgent, known=known)
        if not may_need_browser(plain, body):
            return [plain]
        if no_browser := why_no_browser(collector):
            plain.page.evidence = f"{plain.page.evidence}. It may need JavaScript. {no_browser}"
            return [plain]
    pressing = Clicks(limit=clicks, words=next_page_phrases()) if clicks else None
    rendered = await render(collector.client, url, source=source, clicks=pressing)
    *earlier, last = [await _best_of(collector, url, step, hints, known) for step in rendered.steps]
    return [*earlier, replace(last, has_more=rendered.has_more)]


async def fetch_plainly(
    collector: Collector, url: str, source: str, hints: Hints, *, urgent: bool, known: Known | None = None
) -> tuple[Fetched, bytes]:
    """A page and its bytes, without the browser."""
    profile = collector.profiles.for_url(url)
    asked = profile.fetch_url(url) if profile else url
    response = await _get(collector, asked, source, urgent)
    return await land(collector, asked, response, hints, known), response.body


def may_need_browser(plain: Fetched, body: bytes) -> bool:
    return plain.page.kind == "unreadable" and plain.status == 200 and b"<script" in body.lower()


def why_no_browser(collector: Collector) -> str | None:
    try:
        require_browser(collector.installation.settings.network)
    except DoorstepError as error:
        return str(error)
    return None


async def _best_of(collector: Collector, url: str, step: Step, hints: Hints, known: Known | None) -> Fetched:
    """What the browser showed or, if that has no listings, the JSON behind it that has the most."""
    # Without its validators: the shell's staying the same says nothing of what it then loads.
    shown = await land(
        collector, url, replace(step.page, headers={"Content-Type": "text/html"}), hints, known
    )
    if shown.page.kind != "unreadable":
        return shown
    replies = [
        await land(collector, url, replace(reply, url=step.page.url, headers={}), hints, known)
        for reply in step.replies
    ]
    return max([shown, *replies], key=lambda fetched: len(fetched.page.listings))


async def _get(collector: Collector, url: str, source: str, urgent: bool) -> Response:
    """A conditional GET, whose "not modified" is answered from the raw store."""
    installation, get = collector.installation, collector.client.get
    last = await installation.reading(latest_document, url)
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
