"""One run of a records source: fetch what its URL leads to, and land it."""

import asyncio
from collections import deque
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import Connection, select
from yarl import URL

from doorstep.catalog.runs import Outcome, Run, end_run, start_run
from doorstep.catalog.stored import Row
from doorstep.collect.landing import Collector
from doorstep.collect.records import paging
from doorstep.collect.records.landing import Origin, land_file
from doorstep.collect.records.portal import PortalProfile, links_on
from doorstep.collect.records.unpacking import FILING_SUFFIXES, unpacked
from doorstep.extract.records.html_tables import html_cells, is_html
from doorstep.model import DoorstepError
from doorstep.net import Response, Unreachable
from doorstep.net.browser import render
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.collection import documents

_SECRETS = ("token", "key", "secret", "password")


@dataclass(frozen=True)
class _Visit:
    collector: Collector
    source: Row
    profile: PortalProfile
    run: Run
    afresh: bool


async def collect_source(collector: Collector, source: Row, *, afresh: bool = False) -> Run:
    """A filing is fetched once, unless `afresh`. One link that fails holds up no other."""
    home = collector.home
    run = await home.writing(lambda db: start_run(db, "collect", home.now(), source_id=source["source_id"]))
    visit = _Visit(collector, source, PortalProfile(**source["profile"]), run, afresh)
    collector.client.trust(source["url"])  # only the operator adds a source
    first = paging.first_page(source["url"])
    queue, met = deque([(first, False)]), {first}
    faults: list[str] = []
    while queue and run.counts["pages"] + len(faults) < visit.profile.max_pages:
        url, is_file = queue.popleft()
        try:
            leads = await _fetch(visit, url, is_file=is_file)
        except DatabaseUnavailable:
            raise
        except DoorstepError as error:
            if isinstance(error, Unreachable) and error.offline and url == first:
                await home.writing(end_run, run, home.now(), "offline", str(error))
                return run
            faults.append(f"{public_url(url)}: {error}")
            continue
        queue.extend(lead for lead in leads if lead[0] not in met)
        met.update(link for link, _ in leads)
    if queue:
        faults.append(f"It stopped at max_pages, {visit.profile.max_pages}.")
    if not faults and not run.counts["files"]:
        faults.append("It led to no table and no filing. Give it a profile, or the browser.")
    outcome: Outcome = "complete" if not faults else "incomplete" if run.counts["files"] else "failed"
    await home.writing(end_run, run, home.now(), outcome, " ".join(faults[:3]) or None)
    return run


async def _fetch(visit: _Visit, url: str, *, is_file: bool) -> list[tuple[str, bool]]:
    """Returns the links that it leads to, each with whether that is a file."""
    home = visit.collector.home
    is_filing = is_file and urlsplit(url).path.lower().endswith(FILING_SUFFIXES)
    if is_filing and not visit.afresh and await home.reading(_has_landed, url, visit.source["source_id"]):
        visit.run.counts["files"] += 1
        return []
    response = await _get(visit, url, in_browser=visit.profile.browser and not is_file)
    if response.status != 200:
        raise DoorstepError(f"it answered {response.status}.")
    leads = []
    if is_html(response.body) and is_filing:
        raise DoorstepError("it answered with a web page, and not the document.")
    if is_html(response.body) and not is_file:
        links = links_on(response.body, response.url, visit.profile)
        leads = [*((link, True) for link in links.files), *((link, False) for link in links.pages)]
        if not html_cells(response.body).headers:
            visit.run.counts["pages"] += 1
            return leads
    elif paging.is_json(response.body) and (following := paging.next_page(url, response)):
        leads = [(following, True)]
    await asyncio.to_thread(_land, visit, url, response.body)
    visit.run.counts["pages"] += 1
    return leads


async def _get(visit: _Visit, url: str, *, in_browser: bool) -> Response:
    client, name = visit.collector.client, visit.source["name"]
    if in_browser:
        return (await render(client, url, source=name)).steps[-1].page
    return await client.get(url, source=name, max_bytes=visit.collector.home.settings.records.max_bytes)


def _land(visit: _Visit, url: str, body: bytes) -> None:
    home, origin = visit.collector.home, Origin(*(visit.source[name] for name in Origin._fields))
    for name, content in unpacked(public_url(url), body, home.settings.records.max_bytes):
        landed = land_file(home, origin, name, content, reread=False)
        visit.run.counts.update(files=1, new_files=landed.is_new)


def _has_landed(connection: Connection, url: str, source_id: int) -> bool:
    query = select(documents.c.id).filter_by(url=public_url(url), source_id=source_id)
    return connection.scalar(query.limit(1)) is not None


def public_url(url: str) -> str:
    """Without a password or a token, since a document's name is shown and exported."""
    parsed = URL(url).with_user(None)
    secret = [name for name in parsed.query if name.lower().endswith(_SECRETS)]
    return str(parsed.without_query_params(*secret))
