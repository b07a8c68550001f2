"""The dashboard served on loopback, and a Chromium page that reports whatever goes wrong in it."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from doorstep.jobs.pipeline import open_collector
from doorstep.web.server import serve
from tests.support.needs import program
from tests.support.threads import in_thread

PATIENCE_MS = 60_000  # it only bounds a failure


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[only_loopback])
        yield browser
        browser.close()


def served(installation):
    """Yields its URL. The schedule and the workers run too."""

    @asynccontextmanager
    async def serving():
        async with open_collector(installation) as collector:
            url = asyncio.get_running_loop().create_future()
            task = asyncio.create_task(serve(collector, "127.0.0.1", 0, url.set_result))
            await asyncio.wait([task, url], return_when=asyncio.FIRST_COMPLETED)
            yield url.result()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    return in_thread(serving())


@contextmanager
def watched_page(browser, url, **options):
    """Fails on a console error, an uncaught exception or a request to another host.

    A test that provokes a refusal says so with `page.expect_refusal(status)`.
    """
    context = browser.new_context(base_url=url, **{"viewport": {"width": 1400, "height": 900}} | options)
    context.set_default_timeout(PATIENCE_MS)
    page, faults, expected = context.new_page(), [], []
    page.expect_refusal = lambda status: expected.append(f"status of {status}")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    context.on("request", lambda sent: _is_local(sent.url) or faults.append(f"requested {sent.url}"))
    yield page
    context.close()
    assert [fault for fault in faults if not any(words in fault for words in expected)] == []


def _is_local(url):
    return url.startswith("data:") or urlsplit(url).hostname == "127.0.0.1"
