"""One run of a records source: fetch what its URL leads to, page by page, and land it."""

import asyncio
import re
from collections import deque
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import orjson
from sqlalchemy import Connection, select
from yarl import URL

from doorstep.alerts.source_notices import report_source
from doorstep.collect.collector import Collector
from doorstep.collect.runs import Outcome, Run, end_run, start_run
from doorstep.collect.troubles import Cause, Trouble, cause_of_answer, cause_of_error
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.model.threads import read_in_thread
from doorstep.net import FetchError, Response, Unreachable
from doorstep.net.browser import render
from doorstep.records.collect.files import FILING_SUFFIXES, Origin, land_file, unpacked
from doorstep.records.collect.portal import PortalProfile, links_on
from doorstep.records.collect.sources import RecordSourceRow
from doorstep.records.read.html_tables import html_cells, is_html
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.rows import pick
from doorstep.store.schema.collect import documents

SOCRATA_PAGE = 5000

_SOCRATA = re.compile(r"/resource/\w{4}-\w{4}\.(?:geo)?json$")
_ARCGIS = re.compile(r"/(?:Feature|Map)Server/\d+(?:/query)?/?$", re.I)
_NEXT_LINK = re.compile(r'<([^<>]+)>\s*;\s*rel="?next\b')

# A portal's remedies are of no use here.
_AT_A_COUNTY: dict[Cause | None, Cause] = {
    "refused": "records_refused",
    "forbidden": "records_refused",
    "moved": "no_records",
    "unreadable": "no_records",
    None: "no_records",
}
_SECRETS = ("token", "key", "secret", "password")


def first_page(url: str) -> str:
    """The URL of a source's first page, with the parameters that its service needs to give every row once.

    The URL's own parameters are kept.
    """
    given = URL(url)
    if _SOCRATA.search(given.path):
        return str(given.with_query({"$order": ":id", "$limit": str(SOCRATA_PAGE)} | dict(given.query)))
    if _ARCGIS.search(given.path):
        wanted = {"where": "1=1", "outFields": "*", "outSR": "4326"} | dict(given.query) | {"f": "json"}
        return str(
            given.with_path(f"{given.path.rstrip('/').removesuffix('/query')}/query").with_query(wanted)
        )
    return url


def is_json(body: bytes) -> bool:
    return body[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"[", b"{"))


def next_page(url: str, response: Response) -> str | None:
    asked = URL(url)
    try:
        reply = orjson.loads(response.body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        return None  # JSON Lines, or damaged: the table reader will say which
    if isinstance(reply, dict) and reply.get("error"):  # ArcGIS says so with status 200
        raise DoorstepError(f"The service answered with an error: {str(reply['error'])[:200]}")
    rows = reply.get("features", []) if isinstance(reply, dict) else reply
    if _SOCRATA.search(asked.path):
        return _after(asked, "$offset", len(rows)) if len(rows) >= int(asked.query["$limit"]) else None
    if _ARCGIS.search(asked.path):
        return (
            _after(asked, "resultOffset", len(rows)) if rows and reply.get("exceededTransferLimit") else None
        )
    link = _NEXT_LINK.search(response.headers.get("Link", ""))
    named = link[1] if link else _named_next(reply)
    return str(URL(response.url).join(URL(named))) if named else None


def _after(url: URL, parameter: str, rows: int) -> str:
    return str(url.update_query({parameter: int(url.query.get(parameter, 0)) + rows}))


def _named_next(reply: Any) -> str | None:
    if not isinstance(reply, dict):
        return None
    holders = [reply, *(reply.get(name) for name in ("links", "_links", "paging", "meta"))]
    names = ("next", "next_url", "nextUrl", "@odata.nextLink")
    values = (holder.get(name) for holder in holders if isinstance(holder, dict) for name in names)
    return next((one for one in values if isinstance(one, str) and re.match(r"https?://|[/?]", one)), None)


@dataclass(frozen=True)
class _Visit:
    collector: Collector
    source: RecordSourceRow
    profile: PortalProfile
    run: Run
    afresh: bool


async def collect_source(collector: Collector, source: RecordSourceRow, *, afresh: bool = False) -> Run:
    """Fetch and land every page and file that a source leads to, and return the run.

    A filing is fetched once, unless `afresh`. One link that fails holds up no other.
    """
    installation = collector.installation
    run = await installation.writing(
        lambda db: start_run(db, "collect", installation.now(), source_id=source["source_id"])
    )
    visit = _Visit(collector, source, PortalProfile(**source["profile"]), run, afresh)
    collector.client.trust(source["url"])  # only the operator adds a source
    first = first_page(source["url"])
    queue, met = deque([(first, False)]), {first}
    faults: list[str] = []
    while queue and run.counts["pages"] + len(faults) < visit.profile.max_pages:
        url, is_file = queue.popleft()
        try:
            leads = await _fetch(visit, url, is_file=is_file)
        except DatabaseUnavailable:
            raise
        except DoorstepError as error:
            if isinstance(error, FetchError):
                run.cause = cause_of_error(error)
            if isinstance(error, Unreachable) and error.offline and url == first:
                await installation.writing(end_run, run, installation.now(), "offline", str(error))
                return run
            faults.append(f"{public_url(url)}: {error}")
            continue
        queue.extend(lead for lead in leads if lead[0] not in met)
        met.update(link for link, _ in leads)
    if queue:
        faults.append(f"It stopped at max_pages, {visit.profile.max_pages}.")
    if not faults and not run.counts["files"]:
        faults.append("It led to no table and no filing. Give it a profile, or the browser.")
    await installation.writing(_end, installation, source, run, " ".join(faults[:3]) or None)
    return run


def _end(
    connection: Connection, installation: Installation, source: RecordSourceRow, run: Run, fault: str | None
) -> None:
    outcome: Outcome = "incomplete" if fault else "complete"
    trouble = None
    if fault and not run.counts["files"]:
        run.cause = _AT_A_COUNTY.get(run.cause, run.cause)
        outcome = "blocked" if run.cause == "records_refused" else "failed"
        trouble = Trouble.of("blocked" if outcome == "blocked" else "failing", run.cause, fault)
    end_run(connection, run, installation.now(), outcome, fault)
    report_source(connection, installation, source["source_id"], trouble)


async def _fetch(visit: _Visit, url: str, *, is_file: bool) -> list[tuple[str, bool]]:
    """Fetch one URL and land its records. Returns its links, each with whether it leads to a file."""
    installation = visit.collector.installation
    is_filing = is_file and urlsplit(url).path.lower().endswith(FILING_SUFFIXES)
    if (
        is_filing
        and not visit.afresh
        and await installation.reading(_has_landed, url, visit.source["source_id"])
    ):
        visit.run.counts["files"] += 1
        return []
    response = await _get(visit, url, in_browser=visit.profile.browser and not is_file)
    if response.status != 200:
        visit.run.cause = cause_of_answer(response.status)
        raise DoorstepError(f"it answered {response.status}.")
    leads = []
    if is_html(response.body) and is_filing:
        raise DoorstepError("it answered with a web page, and not the document.")
    if is_html(response.body) and not is_file:
        links = await read_in_thread(lambda body: links_on(body, response.url, visit.profile), response.body)
        leads = [*((link, True) for link in links.files), *((link, False) for link in links.pages)]
        if not (await read_in_thread(html_cells, response.body)).headers:
            visit.run.counts["pages"] += 1
            return leads
    elif is_json(response.body) and (following := await asyncio.to_thread(next_page, url, response)):
        leads = [(following, True)]
    await asyncio.to_thread(_land, visit, url, response.body)
    visit.run.counts["pages"] += 1
    return leads


async def _get(visit: _Visit, url: str, *, in_browser: bool) -> Response:
    client, name = visit.collector.client, visit.source["name"]
    if in_browser:
        return (await render(client, url, source=name)).steps[-1].page
    return await client.get(
        url, source=name, max_bytes=visit.collector.installation.settings.records.max_bytes
    )


def _land(visit: _Visit, url: str, body: bytes) -> None:
    installation, origin = visit.collector.installation, Origin(**pick(visit.source, Origin._fields))
    for name, content in unpacked(public_url(url), body, installation.settings.records.max_bytes):
        landed = land_file(installation, origin, name, content, by_hand=False)
        visit.run.counts.update(files=1, new_files=landed.is_new)


def _has_landed(connection: Connection, url: str, source_id: int) -> bool:
    query = select(documents.c.id).filter_by(url=public_url(url), source_id=source_id)
    return connection.scalar(query.limit(1)) is not None


def public_url(url: str) -> str:
    """The URL without a password or a token, since a document's name is shown and exported."""
    parsed = URL(url).with_user(None)
    secret = [name for name in parsed.query if name.lower().endswith(_SECRETS)]
    return str(parsed.without_query_params(*secret))
