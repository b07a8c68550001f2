"""Chromium with the built extension, driven through the extension's own popup and panel."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from doorstep.web.cookies import SESSION_COOKIE
from doorstep.web.extension.pages import BUILT
from tests.support.browsing import PATIENCE_MS
from tests.support.needs import program

ONLY_LOOPBACK = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Browser:
    def __init__(self, context):
        self.context = context
        self.worker = (
            context.service_workers[0] if context.service_workers else context.wait_for_event("serviceworker")
        )
        self.id = urlsplit(self.worker.url).netloc
        self._settings, self.popup = (
            self.open("chrome://extensions"),
            self.open(f"chrome-extension://{self.id}/popup.html"),
        )

    def open(self, url):
        page = self.context.new_page()
        page.goto(url, wait_until="domcontentloaded")
        return page

    def press(self, button, url):
        """A headless browser shows no prompt, so the answer is given beforehand, as in its settings."""
        parts = urlsplit(url)
        grant = "([id, host]) => chrome.developerPrivate.addHostPermission(id, host)"
        self._settings.evaluate(grant, [self.id, f"{parts.scheme}://{parts.hostname}/*"])
        self.popup.bring_to_front()
        self.popup.fill("[name=address]", url)
        self.popup.get_by_role("button", name=button, exact=True).click()

    def pair(self, url, token):
        """Returns the dashboard's page."""
        self.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url, "httpOnly": True}])
        dashboard = self.open(f"{url}/extension")
        self.press("Pair", dashboard.url)
        expect(self.popup.locator("#paired")).to_contain_text("Paired with")
        expect(dashboard.locator("#paired li")).to_have_count(1)
        return dashboard

    def turn_on(self, url):
        self.press("Turn on", url)
        expect(self.popup.locator("#sites")).to_contain_text(urlsplit(url).netloc)
        self.worker.evaluate("navigator.locks.request('sites', () => {})")  # until its script is registered

    def marks(self, page):
        """Their texts, which only a debugger can see."""

        def texts(node):
            pairs = node.get("attributes", [])
            yield from (
                value for name, value in zip(pairs[::2], pairs[1::2], strict=True) if name == "data-text"
            )
            if "hidden" not in pairs[::2]:
                for child in (*node.get("shadowRoots", ()), *node.get("children", ())):
                    yield from texts(child)

        debugger = self.context.new_cdp_session(page)
        found = list(texts(debugger.send("DOM.getDocument", {"depth": -1, "pierce": True})["root"]))
        debugger.detach()
        return found


def until(page, found):
    """Waits for what no locator can reach, and returns it."""
    for _ in range(PATIENCE_MS // 100):
        if value := found():
            return value
        page.wait_for_timeout(100)
    raise AssertionError("it never happened")


def panel(page):
    frame = until(page, lambda: next((one for one in page.frames if "/panel.html" in one.url), None))
    return frame.locator("main")


@contextmanager
def browser_with_extension(profile, **options):
    expect.set_options(timeout=PATIENCE_MS)
    loading = [f"--disable-extensions-except={BUILT}", f"--load-extension={BUILT}"]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=program("chromium"),
            args=[*loading, ONLY_LOOPBACK, "--no-proxy-server"],
            **options,
        )
        context.set_default_timeout(PATIENCE_MS)
        yield Browser(context)
        context.close()
