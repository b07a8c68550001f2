"""The client, which puts the layers in order: redirects, robots.txt, retries, budget, guard and wire."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from importlib.metadata import version
from itertools import cycle
from math import isfinite

import orjson
from aiohttp import FormData
from multidict import CIMultiDict
from yarl import URL

from doorstep.installation import Installation
from doorstep.model import DataRequest, UsageError
from doorstep.net.budget import Budget
from doorstep.net.messages import Request, Response
from doorstep.net.proxies import Proxies
from doorstep.net.redirects import follow
from doorstep.net.retry import with_retries
from doorstep.net.robots import ROBOT_NAME, IsChallenge, Robots
from doorstep.net.turns import Turns
from doorstep.net.urls import endpoint, host_name, read_url
from doorstep.net.wire import Transport, Wire

log = logging.getLogger(__name__)

USER_AGENT = f"{ROBOT_NAME}/{version('doorstep')} (self-hosted property-market tracker)"


class Client:
    """The guarded, polite HTTP client. It returns any final status, and raises `FetchError` if none comes."""

    def __init__(
        self, installation: Installation, delay: float, transport: Transport, is_challenge: IsChallenge
    ) -> None:
        self.settings = installation.settings.network
        self._installation, self._delay = installation, delay
        self._turns = Turns(installation.db)
        self._agents = cycle(self.settings.user_agents or [USER_AGENT])
        self._exempt = {endpoint(read_url(f"http://{pair}")) for pair in self.settings.allow_private}
        self._budgets: dict[str, Budget] = {}
        self._proxies = Proxies(installation.settings)
        self._robots = Robots(self._within_budget, installation.now, is_challenge)
        self._wire = Wire(self.settings, transport)

    def trust(self, url: str) -> None:
        """Exempts a URL's exact host and port from the address guard. Only for what the operator gave."""
        self._exempt.add(endpoint(read_url(url)))

    def pause(self, url: str, seconds: float) -> None:
        """Pause a URL's host: for this long, `get` raises `Paused` for it in every process."""
        self._budget(read_url(url)).pause(seconds)

    async def get(
        self,
        url: str,
        *,
        source: str | None = None,
        etag: str | None = None,
        last_modified: str | None = None,
        max_bytes: int | None = None,
        urgent: bool = False,
    ) -> Response:
        """Fetch a URL within its robots.txt and its host's pace, following redirects.

        An urgent request goes ahead of the host's waiting ones.
        """
        conditions = {"If-None-Match": etag, "If-Modified-Since": last_modified}
        headers = {name: value for name, value in conditions.items() if value}
        request = Request(
            url=read_url(url), headers=headers, source=source, urgent=urgent, max_bytes=max_bytes
        )
        response = await follow(request, self.one_hop)
        return response if response.redirects or response.url == url else replace(response, url=url)

    async def ask(self, wanted: DataRequest, *, source: str | None = None, urgent: bool = False) -> Response:
        """Makes a page's own request for data, as politely as `get`, and with no cookies."""
        headers = {"Accept": "application/json, */*", "X-Requested-With": "XMLHttpRequest"}
        request = Request(
            url=read_url(wanted.url),
            method="GET" if wanted.body is None else "POST",
            headers=headers | ({"Content-Type": wanted.content_type} if wanted.content_type else {}),
            body=None if wanted.body is None else wanted.body.encode(),
            source=source,
            urgent=urgent,
            uses_jar=False,
        )
        return await follow(request, self.one_hop)

    async def send(
        self,
        method: str,
        url: str,
        *,
        json: object = None,
        data: bytes | str | Mapping[str, str] | FormData | None = None,
        headers: Mapping[str, str] | None = None,
        trusted: bool,
    ) -> Response:
        """One request to an API: guarded and capped, with no robots.txt, budget, retry, cookie or redirect.

        `trusted` says that the operator gave this URL, so it may be private. If not, it never may.
        """
        sent = CIMultiDict({"User-Agent": USER_AGENT})
        if json is not None:
            data, sent["Content-Type"] = orjson.dumps(json), "application/json"
        sent.update(headers or {})
        request = Request(url=read_url(url), method=method, headers=sent, body=data, uses_jar=False)
        return await self._wire.exchange(
            request, proxy=self._proxies.from_environment(request.url), exempt=trusted
        )

    async def one_hop(self, request: Request) -> Response:
        """A polite request whose redirect, if any, is left to the caller."""
        crawl_delay = await self._robots.permit(request)
        self._budget(request.url).pace.crawl_delays[endpoint(request.url)] = crawl_delay
        return await self._within_budget(request)

    async def aclose(self) -> None:
        await self._robots.close()
        await asyncio.gather(*(budget.close() for budget in self._budgets.values()))
        await self._wire.close()

    async def _within_budget(self, request: Request) -> Response:
        budget = self._budget(request.url)
        return await with_retries(
            request, self._exchange, budget, self.settings.retries, self._installation.now
        )

    async def _exchange(self, request: Request) -> Response:
        url = request.url
        response = await self._wire.exchange(
            replace(request, headers={**request.headers, "User-Agent": next(self._agents)}),
            proxy=self._proxies.for_portal(url, request.source),
            exempt=endpoint(url) in self._exempt,
        )
        log.debug("%s %s%s: %d", request.method, url.host_port_subcomponent, url.raw_path, response.status)
        return response

    def _budget(self, url: URL) -> Budget:
        host = host_name(url)
        if host not in self._budgets:
            self._budgets[host] = Budget(self._installation, host, self._delay, self._turns)
        return self._budgets[host]


@asynccontextmanager
async def open_client(
    installation: Installation,
    *,
    trusted: Iterable[str] = (),
    delay: float | None = None,
    transport: Transport | None = None,
    is_challenge: IsChallenge = lambda response: False,
) -> AsyncIterator[Client]:
    """Open a client, which is closed with the block.

    `trusted` are URLs that the operator gave. `delay` overrides the setting. A crawler gives `is_challenge`,
    as it takes a reader of pages to know a challenge.
    """
    delay = installation.settings.network.delay if delay is None else delay
    if delay < 0 or not isfinite(delay):
        raise UsageError("The delay must be 0 or more seconds.")
    async with aclosing(Client(installation, delay, transport or Transport(), is_challenge)) as client:
        for url in trusted:
            client.trust(url)
        yield client
