"""Makes a browser's requests through the client, so that they are as polite and guarded as any other."""

import asyncio
import logging
from base64 import b64decode, b64encode
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from doorstep.net.client import Client
from doorstep.net.errors import FetchError, Refused
from doorstep.net.messages import Request, Response
from doorstep.net.redirects import is_redirect
from doorstep.net.urls import host_name, read_url

if TYPE_CHECKING:
    from playwright.async_api import CDPSession


log = logging.getLogger(__name__)

MAX_REQUESTS_A_STEP = 200
KEPT_SECONDS, MAX_BYTES = 3600, 30_000_000  # of scripts

_CARRIED = ("Document", "Script", "XHR", "Fetch", "Preflight", "Other")  # not images, fonts, media or beacons
_OURS_TO_SEND = ("host", "user-agent", "accept-encoding", "content-length", "connection")
_SPENT = ("content-encoding", "content-length", "transfer-encoding")  # the body arrives decoded
# A style sheet holds no facts, but many applications stop if theirs fails to load.
_NO_STYLES = Response(
    url="", status=200, headers={"Content-Type": "text/css", "Access-Control-Allow-Origin": "*"}
)

Intercepted = dict[str, Any]  # a Fetch.requestPaused event


class Scripts:
    """The scripts that pages have fetched, kept for the next page."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Response]] = {}

    def get(self, url: str) -> Response | None:
        until, response = self._kept.get(url, (0, None))
        return response if monotonic() < until else None

    def keep(self, response: Response) -> None:
        """Cache a script only as long as its server allows, since it may carry the listings themselves."""
        directives = [each.strip() for each in response.headers.get("Cache-Control", "").lower().split(",")]
        ages = [each.removeprefix("max-age=") for each in directives if each.startswith("max-age=")]
        if response.status != 200 or "no-cache" in directives or not ages or not ages[0].isdecimal():
            return
        self._kept[response.url] = monotonic() + min(float(ages[0]), KEPT_SECONDS), response
        while sum(len(kept.body) for _, kept in self._kept.values()) > MAX_BYTES:
            del self._kept[next(iter(self._kept))]


@dataclass(slots=True)
class Haul:
    """What one step fetched."""

    replies: list[Response] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)  # one for each reply
    failures: list[str] = field(default_factory=list)
    asked: list[tuple[str, object]] = field(default_factory=list)


class Relay:
    def __init__(self, client: Client, scripts: Scripts, source: str | None, main_frame: str) -> None:
        self.haul = Haul()
        self.documents: list[Response] = []  # the main frame's, redirects included
        self.error: Exception | None = None  # why the page itself can't be had
        self._client, self._scripts, self._source, self._main_frame = client, scripts, source, main_frame
        self._tasks: set[asyncio.Task[None]] = set()
        self._awaited = 0
        self._last_active = monotonic()
        self._stopped = False

    @property
    def quiet_for(self) -> float:
        return 0 if self._awaited else monotonic() - self._last_active

    async def listen(self, session: "CDPSession") -> None:
        def start(paused: Intercepted) -> None:
            if not self._stopped:
                task = asyncio.create_task(self._answer(session, paused))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

        session.on("Fetch.requestPaused", start)
        await session.send("Fetch.enable")

    def begin_step(self) -> None:
        self.haul, self._last_active = Haul(), monotonic()

    def document(self) -> Response:
        """The main frame's last response, with the redirects that led to it."""
        passed: list[str] = []
        for document in self.documents[:-1]:
            passed = [*passed, document.url] if is_redirect(document) else []
        return replace(self.documents[-1], redirects=tuple(passed))

    async def aclose(self) -> None:
        self._stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _answer(self, session: "CDPSession", paused: Intercepted) -> None:
        from playwright.async_api import Error

        response, which = await self._response_to(paused), {"requestId": paused["requestId"]}
        try:
            if response is None:
                await session.send("Fetch.failRequest", which | {"errorReason": "BlockedByClient"})
            else:
                await session.send("Fetch.fulfillRequest", which | _for_browser(response))
        except Error:
            log.debug("The page no longer wants one of its requests.")

    async def _response_to(self, paused: Intercepted) -> Response | None:
        kind = paused["resourceType"]
        if kind not in _CARRIED or _is_needless(paused["request"]["headers"]):
            return _NO_STYLES if kind == "Stylesheet" else None
        is_page = kind == "Document" and paused["frameId"] == self._main_frame
        try:
            request = _for_client(paused["request"], self._source, urgent=is_page)
            response = await self._fetch(request, kind)
        except Exception as error:  # raised by `render`, as nobody awaits this task
            if is_page or not isinstance(error, FetchError):
                self.error = error
            self.haul.failures.append(str(error))
            return None
        if is_page:
            self.documents.append(response)
        elif response.status == 200 and kind != "Script" and _is_data(response, kind):
            self.haul.replies.append(response)
            self.haul.requests.append(request)
        elif response.status >= 400:
            self.haul.failures.append(f"{host_name(read_url(response.url))} answered {response.status}.")
        return response

    async def _fetch(self, request: Request, kind: str) -> Response:
        identity = (str(request.url), request.body)
        if kind == "Script" and (kept := self._scripts.get(identity[0])):
            self._last_active = monotonic()
            return kept
        if len(self.haul.asked) >= MAX_REQUESTS_A_STEP:
            raise Refused(f"The page made more than {MAX_REQUESTS_A_STEP} requests.")
        is_polling = kind != "Document" and self.haul.asked.count(identity) >= 2  # and would never go quiet
        self.haul.asked.append(identity)
        if is_polling:
            return await self._client.one_hop(request)
        self._awaited += 1
        try:
            response = await self._client.one_hop(request)
        finally:
            self._awaited, self._last_active = self._awaited - 1, monotonic()
        if kind == "Script":
            self._scripts.keep(response)
        return response


def _is_needless(headers: dict[str, str]) -> bool:
    """Whether a request is for an image, an event stream or a prefetch, which only its headers show."""
    is_guess = any(name.lower().endswith(("purpose", "prefetch")) for name in headers)
    return is_guess or headers.get("Accept", "").startswith(("image/", "text/event-stream"))


def _for_client(request: dict[str, Any], source: str | None, *, urgent: bool) -> Request:
    return Request(
        url=read_url(request["url"]),
        method=request["method"],
        headers={
            name: value for name, value in request["headers"].items() if name.lower() not in _OURS_TO_SEND
        },
        body=b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        or None,
        source=source,
        urgent=urgent,
        uses_jar=False,
    )


def _for_browser(response: Response) -> dict[str, Any]:
    lines = (f"{name}: {value}" for name, value in response.headers.items() if name.lower() not in _SPENT)
    return {
        "responseCode": response.status,
        "responsePhrase": "Relayed",  # Chromium knows no phrase for some statuses, and would refuse them
        "binaryResponseHeaders": b64encode("\0".join(lines).encode(errors="surrogateescape")).decode(),
        "body": b64encode(response.body).decode(),
    }


def _is_data(response: Response, kind: str) -> bool:
    """Whether a response is JSON, or markup that a script asked for to put in its page."""
    if kind in ("XHR", "Fetch") and "html" in (response.content_type or ""):
        return True
    return "json" in (response.content_type or "") or response.body.lstrip().startswith((b"{", b"["))
