"""The request that brings a scripted page's homes, kept so that the page is polled without a browser."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from urllib.parse import unquote

from sqlalchemy import Connection, bindparam, select

from doorstep.collect.collector import Collector, Fetched, land
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.template.own_page import Known
from doorstep.extract.page.template.platforms import platform_request
from doorstep.model import DataRequest, DoorstepError, Hints
from doorstep.model.threads import read_in_thread
from doorstep.net import Disallowed, FetchError, Paused, Response
from doorstep.net.browser import Step
from doorstep.net.messages import Request
from doorstep.store.batches import upsert
from doorstep.store.schema.collect import data_requests

KEPT = timedelta(days=7)  # a request can go stale without failing, as when it holds a date
ANY_NUMBER = 10**9
LONGEST = 20_000  # characters, of its URL and body

_SECRET_NAME = re.compile(
    r"""(token|nonce|[cx]srf|secret|passw|session|signature|credential|jwt|api[_-]?key|auth(?!or\b)"""
    r"""|(?<![a-z])(?:key|sig|sid|security)(?![a-z]))[\w\]-]{0,40}\\?["']?\s*[=:\r]|eyJ[\w-]{8,}\.[\w-]{8,}|://[^/]*@""",
    re.IGNORECASE,
)
_CACHE_BUSTER = re.compile(r"[?&]_=\d+$")
_REMEMBERED = select(data_requests).where(
    data_requests.c.page_url == bindparam("url"), data_requests.c.learned_at > bindparam("since")
)


@dataclass(frozen=True)
class Remembered:
    request: DataRequest
    final_url: str  # the page's URL after redirects, which the reply's links are relative to
    whole_up_to: int | None  # a reply with no more homes than this is the whole list; None if it is one page

    @property
    def believes_empty(self) -> bool:
        """Whether a reply without homes means an empty list, and not that the request has stopped working."""
        return self.whole_up_to in (0, ANY_NUMBER)


@dataclass(frozen=True)
class Wanted:
    """A page that is being fetched."""

    collector: Collector
    url: str
    source: str
    hints: Hints
    urgent: bool
    known: Known | None

    async def read(self, reply: Response, page_url: str | None = None) -> Fetched:
        """Read a reply as if the page had given it.

        Its validators are dropped, as they are not the page's.
        """
        headers = {"Content-Type": reply.content_type} if reply.content_type else {}
        as_page = replace(reply, url=page_url or self.url, headers=headers)
        return await land(self.collector, self.url, as_page, self.hints, self.known)


async def ask(wanted: Wanted, request: DataRequest, page_url: str | None = None) -> Fetched:
    reply = await wanted.collector.client.ask(request, source=wanted.source, urgent=wanted.urgent)
    return await wanted.read(reply, page_url)


async def ask_again(wanted: Wanted, before: Remembered) -> Fetched | None:
    """Repeat the request that brought a page's homes before. None if it has stopped working."""
    try:
        fetched = await ask(wanted, before.request, before.final_url)
    except FetchError:
        return None
    page = fetched.page
    if fetched.status != 200 or page.kind not in ("search", "empty"):
        return None
    count = len(page.listings)
    is_whole = before.whole_up_to is not None and (page.total or 0) <= count <= before.whole_up_to
    # A reply's own paging is not the page's.
    return replace(fetched, page=replace(page, next_url=None), has_more=not is_whole)


async def ask_platform(wanted: Wanted, shell: Response) -> Fetched | None:
    """Fetch a scripted page's homes by its known platform's request. None if there is none, or it fails.

    A page that says that the platform blocks us is returned as it is.
    """

    def request_in(body: bytes) -> DataRequest | None:
        document = open_document(body, shell.url, content_type=shell.content_type)
        return platform_request(document, wanted.collector.profiles)

    try:
        if (request := await read_in_thread(request_in, shell.body)) is None:
            return None
        fetched = await ask(wanted, request, shell.url)
    except (Disallowed, Paused):
        raise
    except DoorstepError:
        return None
    if fetched.status == 200 and fetched.page.kind in ("search", "empty"):
        await remember(wanted, Remembered(request, shell.url, ANY_NUMBER))
        return replace(fetched, page=replace(fetched.page, next_url=None))
    return fetched if fetched.page.kind == "blocked" else None


async def learn_request(wanted: Wanted, step: Step, shown: Fetched, *, is_whole: bool) -> Remembered | None:
    """Find the browser's request that, made again without cookies, gives the homes and prices shown."""
    for sent, reply in zip(step.requests, step.replies, strict=True):
        if (request := without_secrets(sent)) and _has_listings_of(
            shown, await wanted.read(reply, shown.url)
        ):
            again = await ask_again(wanted, Remembered(request, shown.url, None))
            if again and _has_listings_of(shown, again):
                is_whole = is_whole and not shown.page.next_url
                return Remembered(request, shown.url, len(again.page.listings) if is_whole else None)
    return None


def _has_listings_of(shown: Fetched, reply: Fetched) -> bool:
    """Whether a reply has exactly the listings and prices that the page shows.

    A script may filter what it gets, and the search must keep its filters.
    """
    ours, theirs = ({(one.external_id, one.price) for one in each.page.listings} for each in (shown, reply))
    return ours == theirs


async def remember(wanted: Wanted, learned: Remembered | None) -> None:
    installation = wanted.collector.installation
    await installation.writing(_keep, wanted.url, learned, installation.now())


def without_secrets(sent: Request) -> DataRequest | None:
    """A browser's request less its cookies and headers. None if its URL or body seems to hold a token."""
    url = _CACHE_BUSTER.sub("", str(sent.url))
    try:
        body = sent.body.decode() if isinstance(sent.body, bytes) else ""
    except UnicodeDecodeError:
        return None
    text = f"{url} {body}"
    if sent.method not in ("GET", "POST") or len(text) > LONGEST or _SECRET_NAME.search(unquote(text)):
        return None
    content_type = next(
        (value for name, value in sent.headers.items() if name.lower() == "content-type"), None
    )
    return DataRequest(url=url, body=body if sent.method == "POST" else None, content_type=content_type)


def remembered_request(connection: Connection, page_url: str, now: datetime) -> Remembered | None:
    row = connection.execute(_REMEMBERED, {"url": page_url, "since": now - KEPT}).first()
    return Remembered(DataRequest(**row.request), row.final_url, row.whole_up_to) if row else None


def _keep(connection: Connection, page_url: str, learned: Remembered | None, now: datetime) -> None:
    """Store a page's request, or forget it if None. Requests that are too old are forgotten too."""
    columns = data_requests.c
    connection.execute(
        data_requests.delete().where((columns.page_url == page_url) | (columns.learned_at <= now - KEPT))
    )
    if learned:
        row = {"page_url": page_url, "learned_at": now, **asdict(learned)}
        connection.execute(upsert(connection, data_requests).on_conflict_do_nothing(), row)
