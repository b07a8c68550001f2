"""Land fetched pages: keep their bytes in the raw store first, and only then read them."""

import asyncio
import hashlib
import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from doorstep.collect.backlog import Backlog
from doorstep.collect.erased import erase_if_named
from doorstep.collect.runs import Run
from doorstep.collect.templates import keep_learned, template_of
from doorstep.extract.feeds import is_xml_feed
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.reader import ReadResult, read_by_template, read_page, source_name
from doorstep.extract.page.template.learned import Template
from doorstep.extract.page.template.own_page import Known
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Hints, Page
from doorstep.model.threads import read_in_thread
from doorstep.net import Client, Response
from doorstep.profiles import Profiles
from doorstep.store.batches import Values
from doorstep.store.raw import DocumentLost

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Collector:
    """What every fetch needs: the installation, the client, the profiles, and what this process has met."""

    installation: Installation
    client: Client
    profiles: Profiles
    sources_met: set[str] = field(default_factory=set)  # a portal's cards may lead to a sister site
    refusals: dict[str, list[datetime]] = field(default_factory=dict)  # of each source's latest detail pages
    fetched_ahead: dict[str, "Ahead"] = field(default_factory=dict)  # by URL, each for one use
    were_reread: dict[str, bool] = field(default_factory=dict)  # by source, after an upgrade
    reread_locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    last_polls: dict[str, "LastPoll"] = field(default_factory=dict)  # by the feed's URL
    already_read: Mapping[str, "Fetched"] = field(default_factory=dict)  # by hash; these are not read again
    backlog: Backlog = field(default_factory=Backlog)
    _said: set[str] = field(default_factory=set)

    def warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)


@dataclass(frozen=True)
class Fetched:
    url: str  # after redirects
    status: int
    page: Page
    document: Values  # for `keep_document`
    has_more: bool = False  # a button in the browser would have shown more
    erased_body: bytes | None = None  # its bytes, if the raw store may not keep them

    async def body(self, installation: Installation) -> bytes:
        return self.erased_body or await asyncio.to_thread(installation.raw.get, self.document["hash"])


@dataclass(frozen=True)
class Ahead:
    fetched: Fetched
    body: bytes
    until: datetime


@dataclass(frozen=True)
class LastPoll:
    """A feed's latest poll that read its pages."""

    pages: dict[str, list[Fetched]]  # by the URL that was asked for
    run: Run
    same_since: datetime
    feed: tuple[object, ...]  # how the feed stood after it


def is_challenge(response: Response) -> bool:
    """Whether a response is a page that challenges a bot with a script.

    A bare "403 Forbidden" is not, as that is how some hosts say that they have no such file.
    """
    if not (response.body.lstrip().startswith(b"<") and b"<script" in response.body.lower()):
        return False
    document = {"url": response.url, "final_url": None, "status": 200, "content_type": response.content_type}
    return read_landed(response.body, document, Hints(), Profiles(), Template()).page.kind == "blocked"


async def land(
    collector: Collector, asked: str, response: Response, hints: Hints, known: Known | None = None
) -> Fetched:
    """Keep a response's bytes in the raw store, and read them as a page.

    `known` is for the page of an advert that is stored.
    """
    same = collector.already_read and collector.already_read.get(hashlib.sha256(response.body).hexdigest())
    if same and (same.document["url"], same.url, same.status) == (asked, response.url, response.status):
        return same
    document = {
        "hash": await asyncio.to_thread(collector.installation.raw.put, response.body),
        "url": asked,
        "final_url": None if response.url == asked else response.url,
        "status": response.status,
        "content_type": response.content_type,
        "etag": response.etag,
        "last_modified": response.last_modified,
        "size": len(response.body),
    }
    with collector.backlog.one_more():
        page = await read_and_learn(collector, response.body, document, hints, known)
    collector.sources_met.update(listing.source for listing in page.listings if listing.source)
    for name in page.drifted:
        source = page.listings[0].source if page.listings else asked
        collector.warn_once(
            f"{source}: the profile no longer finds '{name}', so the generic reader filled it in."
        )
    is_erased = await asyncio.to_thread(
        erase_if_named, collector.installation, str(document["hash"]), response.body, page.listings
    )
    return Fetched(
        response.url, response.status, page, document, erased_body=response.body if is_erased else None
    )


async def land_again(collector: Collector, document: Values, hints: Hints, known: Known) -> Fetched | None:
    """Read a stored page again as if it had just been fetched. None if its bytes are gone."""
    try:
        body = await asyncio.to_thread(collector.installation.raw.get, document["hash"])
    except DocumentLost:
        return None
    named = {"Content-Type": "content_type", "ETag": "etag", "Last-Modified": "last_modified"}
    headers = {header: document[name] for header, name in named.items() if document[name]}
    url = document["final_url"] or document["url"]
    response = Response(url=url, status=document["status"], headers=headers, body=body)
    return await land(collector, document["url"], response, hints, known)


async def read_and_learn(
    collector: Collector, content: bytes, document: Values, hints: Hints, known: Known | None = None
) -> Page:
    installation, source = collector.installation, source_of_landed(document, collector.profiles)
    template = await installation.reading(template_of, source)
    reading = await read_in_thread(
        lambda body: read_landed(body, document, hints, collector.profiles, template, known), content
    )
    if reading.learned != template.learned:
        await installation.writing(keep_learned, source, reading.learned, installation.now())
    return reading.page


def source_of_landed(document: Values, profiles: Profiles) -> str:
    return source_name(document["final_url"] or document["url"], profiles)


def read_landed(
    content: bytes,
    document: Values,
    hints: Hints,
    profiles: Profiles,
    template: Template,
    known: Known | None = None,
) -> ReadResult:
    """Read a document's bytes as a page. A failure gives an `unreadable` page, so it never stops a run."""
    url = document["final_url"] or document["url"]
    options = {"status": document["status"], "content_type": document["content_type"]}
    try:
        if is_xml_feed(content):
            return ReadResult(
                read_page(content, url, hints=hints, profiles=profiles, **options), template.learned
            )
        opened = open_document(content, url, **options)
        return read_by_template(opened, template, hints=hints, profiles=profiles, known=known)
    except DoorstepError as error:
        evidence = str(error)
    except Exception as error:
        log.debug("Could not read %s", url, exc_info=True)
        evidence = f"the reader failed with {type(error).__name__}"
    return ReadResult(Page(kind="unreadable", evidence=evidence), template.learned)
