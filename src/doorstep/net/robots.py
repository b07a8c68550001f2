"""robots.txt, as RFC 9309 has it, with Crawl-delay."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from protego import Protego
from yarl import URL

from doorstep.installation import Clock
from doorstep.net.errors import Challenged, Disallowed, Unreachable
from doorstep.net.filters_in_urls import plainer_urls
from doorstep.net.messages import Fetch, Request, Response
from doorstep.net.redirects import TooManyRedirects, follow
from doorstep.net.retry import is_overloaded
from doorstep.net.urls import host_name

ROBOT_NAME = "Doorstep"  # also when the operator has set other User-Agents
MAX_BYTES = 512 * 1024
KEPT_FOR = timedelta(hours=24)
LONGEST_CRAWL_DELAY = 300

IsChallenge = Callable[[Response], bool]


@dataclass(frozen=True, slots=True)
class _Rules:
    parsed: Protego
    read_at: datetime


class Robots:
    def __init__(self, fetch: Fetch, now: Clock, is_challenge: IsChallenge) -> None:
        self._fetch, self._now, self._is_challenge = fetch, now, is_challenge
        self._rules: dict[URL, _Rules] = {}
        self._reading: dict[URL, asyncio.Task[_Rules]] = {}

    async def permit(self, request: Request) -> float:
        """Raises unless the request is allowed, and returns the host's Crawl-delay."""
        rules = (await self._rules_for(request)).parsed
        if not rules.can_fetch(str(request.url), ROBOT_NAME):
            shown = request.url.raw_path + ("?..." if request.url.raw_query_string else "")
            allowed = (url for url in map(str, plainer_urls(request.url)) if rules.can_fetch(url, ROBOT_NAME))
            raise Disallowed(
                f"The robots.txt of {host_name(request.url)} does not allow {shown}", next(allowed, None)
            )
        delay = rules.crawl_delay(ROBOT_NAME) or 0
        if delay > LONGEST_CRAWL_DELAY:
            raise Disallowed(
                f"The robots.txt of {host_name(request.url)} asks for {delay:g} seconds between requests, "
                f"and Doorstep waits at most {LONGEST_CRAWL_DELAY}."
            )
        return delay if delay > 0 else 0

    async def close(self) -> None:
        for task in self._reading.values():
            task.cancel()
        await asyncio.gather(*self._reading.values(), return_exceptions=True)

    async def _rules_for(self, request: Request) -> _Rules:
        origin = request.url.origin()
        known = self._rules.get(origin)
        if known and self._now() - known.read_at < KEPT_FOR:
            return known
        # Requests that arrive together share one reading, and its failure.
        if origin not in self._reading or self._reading[origin].done():
            self._reading[origin] = task = asyncio.create_task(self._read(request, known))
            task.add_done_callback(
                lambda done: done.cancelled() or done.exception()
            )  # its callers may be gone
        self._rules[origin] = await asyncio.shield(self._reading[origin])
        return self._rules[origin]

    async def _read(self, wanted: Request, known: _Rules | None) -> _Rules:
        try:
            return _Rules(await asyncio.to_thread(Protego.parse, await self._download(wanted)), self._now())
        except Unreachable:
            if known is None:
                raise
            return _Rules(known.parsed, self._now() - KEPT_FOR + timedelta(hours=1))  # for another hour

    async def _download(self, wanted: Request) -> str:
        request = Request(
            url=wanted.url.with_path("/robots.txt"),
            source=wanted.source,
            urgent=True,
            max_bytes=MAX_BYTES,
            truncate=True,
        )
        try:
            response = await follow(request, self._fetch)
        except TooManyRedirects:
            return ""
        if await asyncio.to_thread(self._is_challenge, response):
            raise Challenged(f"{host_name(wanted.url)} shows a challenge page in place of its robots.txt.")
        if is_overloaded(response):
            raise Unreachable(
                f"{host_name(wanted.url)} answered {response.status} for its robots.txt, "
                "so nothing may be fetched from it for now."
            )
        if not 200 <= response.status < 300:
            return ""
        text = response.body.decode("utf-8-sig", "replace")
        return (
            text if len(response.body) < MAX_BYTES else text.rpartition("\n")[0]
        )  # half a rule is another rule
