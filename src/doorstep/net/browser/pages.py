"""Opening a page, waiting until it has settled, and pressing "next" or "load more", or scrolling."""

import asyncio
import logging
import re
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from doorstep.model.text import fold
from doorstep.net.browser.chromium import require_browser, running_chromium
from doorstep.net.browser.relay import Relay, Scripts
from doorstep.net.client import USER_AGENT, Client
from doorstep.net.errors import FetchError, TooLarge, Unreachable
from doorstep.net.messages import Request, Response
from doorstep.net.redirects import is_redirect
from doorstep.net.urls import host_name, read_url

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

log = logging.getLogger(__name__)

BROWSERS_AT_ONCE = 2
QUIET_SECONDS = 0.5  # without a request or a change, after which a page has settled
PATIENCE_SECONDS = 3.0  # without a request, for a page that keeps changing, or hasn't changed yet
STEP_SECONDS = 300.0  # long, as each of a page's requests waits for the host's delay

_BUTTONS = "a, button, [role=button], input[type=button], input[type=submit]"
_DESCRIBE = """buttons => buttons.map(button =>
    button.checkVisibility() && !button.closest('[disabled], [aria-disabled=true], .disabled')
        ? [button.innerText || button.value || '', button.ariaLabel || button.title || '']
        : null)"""
_LINKS = "[...document.links].map(link => link.href)"
# A screen at a time, so that a marker above a tall footer comes into view. A list may scroll in its own pane.
_SCROLL = """async () => {
    const panes = [...document.querySelectorAll('body, body *')].filter(pane =>
        pane.scrollHeight > pane.clientHeight && /auto|scroll/.test(getComputedStyle(pane).overflowY));
    for (const pane of [document.scrollingElement, ...panes.slice(0, 5)].filter(Boolean)) {
        const end = pane.scrollHeight, screen = Math.max(pane.clientHeight, end / 30, 1);
        for (let top = pane.scrollTop; top < end; top += screen) {
            pane.scrollTo({top: top + screen, behavior: 'instant'});
            await new Promise(done => setTimeout(done, 40));
        }
    }
}"""
_WHAT_SHOWS = (
    "[document.body?.innerText.trim() ?? '', ...[...document.links].map(link => link.href)].join('')"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Clicks:
    """What to press, and how often at most: a CSS selector's element, or else one with these words.

    Where there is none, the page is scrolled to its end instead.
    """

    limit: int
    words: Sequence[str] = ()
    selector: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    page: Response  # the rendered HTML, as UTF-8, with the document's own status and redirects
    replies: tuple[Response, ...]  # the data that the page fetched in this step
    failures: tuple[str, ...]  # what went wrong with any of its requests
    requests: tuple[Request, ...] = ()  # one for each reply, with the cookies that it was sent with


@dataclass(frozen=True, slots=True)
class Rendered:
    steps: tuple[Step, ...]  # the page as opened, and after each click
    has_more: bool  # the clicks ran out or failed while there was still something to press


@dataclass(slots=True)
class _Shared:
    scripts: Scripts = field(default_factory=Scripts)
    browsers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(BROWSERS_AT_ONCE))


_shared: WeakKeyDictionary[Client, _Shared] = WeakKeyDictionary()


async def render(
    client: Client, url: str, *, source: str | None = None, clicks: Clicks | None = None
) -> Rendered:
    """Open a URL in Chromium, and return the page as it shows at first and after each click.

    Raises as `Client.get` does. The browser is started for this call, and has ended when it returns.
    """
    program, target = require_browser(client.settings), read_url(url)
    from playwright.async_api import Error

    shared = _shared.setdefault(client, _Shared())
    async with shared.browsers, running_chromium(program) as browser:
        try:
            agent = next(iter(client.settings.user_agents), USER_AGENT)
            page = await browser.new_page(user_agent=agent, service_workers="block", accept_downloads=False)
            frames = await (await page.context.new_cdp_session(page)).send("Page.getFrameTree")
            async with aclosing(
                Relay(client, shared.scripts, source, frames["frameTree"]["frame"]["id"])
            ) as relay:
                await relay.listen(await browser.new_browser_cdp_session())
                return await _Visit(page, relay, client.settings.max_bytes).run(str(target), clicks)
        except TimeoutError:
            raise Unreachable(
                f"A page of {host_name(target)} did not settle in the browser in time."
            ) from None
        except Error as error:
            raise Unreachable(f"The browser could not show a page of {host_name(target)}.") from error


class _Visit:
    def __init__(self, page: "Page", relay: Relay, max_bytes: int) -> None:
        self._page, self._relay, self._max_bytes = page, relay, max_bytes
        self._shown = [""]  # what the page showed at each step, from blank

    async def run(self, url: str, clicks: Clicks | None) -> Rendered:
        from playwright.async_api import Error

        async with asyncio.timeout(STEP_SECONDS):
            try:
                await self._page.goto(url, wait_until="commit", timeout=0)
            except Error:
                return self._without_browser()
            await self._settle()
            steps = [await self._step()]
        try:
            while clicks:
                async with asyncio.timeout(STEP_SECONDS):
                    button = await _find_button(self._page, clicks)
                    is_enough = len(steps) > clicks.limit
                    if button and is_enough:
                        return Rendered(tuple(steps), has_more=True)
                    self._relay.begin_step()
                    if not await (self._press(button) if button else self._scroll()):
                        return Rendered(tuple(steps), has_more=self._has_failed(pressed=bool(button)))
                    if is_enough:
                        return Rendered(tuple(steps), has_more=True)
                    steps.append(await self._step())
        except (FetchError, TimeoutError, Error) as error:
            log.warning("The browser stopped after %d steps. %s", len(steps), str(error).partition("\n")[0])
            return Rendered(tuple(steps), has_more=True)
        return Rendered(tuple(steps), has_more=False)

    async def _press(self, button: "Locator") -> bool:
        # By script, as a consent banner may cover it.
        await button.evaluate("button => { button.removeAttribute('target'); button.click() }")
        return await self._settle()

    async def _scroll(self) -> bool:
        """Scroll to the end, and return whether that brought more links. New text alone may be a footer."""
        links = set(await self._page.evaluate(_LINKS))
        await self._page.evaluate(_SCROLL)
        await asyncio.sleep(QUIET_SECONDS)
        if self._relay.haul.asked:
            await self._settle()
        return not links.issuperset(await self._page.evaluate(_LINKS))

    def _has_failed(self, *, pressed: bool) -> bool:
        """Whether a request of this step failed: any after a press, or one to the page's host after a scroll.

        Scrolling sets off a site's trackers, whose failures say nothing of its list.
        """
        own = host_name(read_url(self._relay.document().url))
        return any(pressed or own in failure for failure in self._relay.haul.failures)

    def _without_browser(self) -> Rendered:
        """Return the relay's response for a page that Chromium would not show, or raise if there is none.

        Chromium shows no download, and no error that has an empty body, but the response still counts.
        """
        documents = self._relay.documents
        if self._relay.error:
            raise self._relay.error
        if not documents or is_redirect(documents[-1]):
            raise Unreachable("The browser could not open the page, or was redirected too often.")
        return Rendered((Step(self._relay.document(), (), ()),), has_more=False)

    async def _settle(self) -> bool:
        """Waits for the page, and says whether it shows something new."""
        from playwright.async_api import Error

        shows, steady_since = self._shown[-1], monotonic()
        while True:
            await asyncio.sleep(0.1)
            if self._relay.error:
                raise self._relay.error
            if self._relay.quiet_for == 0:
                continue
            with suppress(Error):  # it is between two documents
                if (now_shows := await self._page.evaluate(_WHAT_SHOWS)) != shows:
                    shows, steady_since = now_shows, monotonic()
            is_new, quiet_for = shows not in self._shown, self._relay.quiet_for
            if quiet_for > PATIENCE_SECONDS or (
                is_new and min(quiet_for, monotonic() - steady_since) > QUIET_SECONDS
            ):
                self._shown.append(shows)
                return is_new

    async def _step(self) -> Step:
        # The byte order mark overrides whatever charset the document declares.
        html = (await self._page.content()).encode("utf-8-sig", "replace")
        if len(html) > self._max_bytes:
            raise TooLarge(f"The rendered page is larger than the limit of {self._max_bytes:,} bytes.")
        page = replace(
            self._relay.document(), body=html, headers={"Content-Type": "text/html; charset=utf-8"}
        )
        if self._page.url.startswith("http"):  # its scripts may have moved it on
            page = replace(page, url=self._page.url)
        haul = self._relay.haul
        return Step(page, tuple(haul.replies), tuple(haul.failures), tuple(haul.requests))


async def _find_button(page: "Page", clicks: Clicks) -> "Locator | None":
    buttons = page.locator(f"css={clicks.selector or _BUTTONS}")
    # From the last: paging comes after the cards, whose photo galleries have a "next" of their own.
    usable = [(n, labels) for n, labels in enumerate(await buttons.evaluate_all(_DESCRIBE)) if labels][::-1]
    if clicks.selector:
        return buttons.nth(usable[0][0]) if usable else None
    phrases = set(map(_words_of, clicks.words))
    shown = (n for n, (text, _) in usable if _says(text, phrases))
    spoken = (n for n, (_, hidden_label) in usable if _says(hidden_label, phrases))
    return next((buttons.nth(n) for n in (*shown, *spoken)), None)


def _says(label: str, phrases: set[str]) -> bool:
    """Whether a label is one of the phrases, or starts with one of several words.

    `Load 20 more homes` says "load more", but `Next to the park` doesn't say "next".
    """
    words = _words_of(label)
    return bool(words) and any(
        words == each or (" " in each and words.startswith(f"{each} ")) for each in phrases
    )


def _words_of(label: str) -> str:
    """A label's words, folded and without numbers. A label of signs alone, such as `›`, stays as it is."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(label))) or label.strip()
