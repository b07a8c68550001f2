"""How the installation is doing: its sources and their feeds, its queues, runs and rejects."""

import asyncio

from fastapi import APIRouter, Request, Response

from doorstep.alerts.destinations import list_destinations
from doorstep.collect.feeds import find_feeds
from doorstep.collect.health import source_health
from doorstep.collect.mail.mailboxes import find_mailboxes
from doorstep.collect.rejects import open_rejects
from doorstep.collect.runs import list_runs
from doorstep.exports.datasets import open_dataset
from doorstep.jobs.follow import follow_feed, get_feed
from doorstep.jobs.sources import remove_feeds, retry_source
from doorstep.normalise.display import counted
from doorstep.ops.status import read_status
from doorstep.search.overview import source_names
from doorstep.store.work import requeue_dead_work
from doorstep.web.pages.downloads import download
from doorstep.web.pages.render import go_to, own_path, page
from doorstep.web.security import Admin, strictly_limited
from doorstep.web.site import Id, Text, TheCollector, TheInstallation

router = APIRouter()


@router.get("/health")
async def health(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    status = await asyncio.to_thread(read_status, installation)
    own = {one.id for one in await installation.reading(list_destinations, caller.user.id)}
    return await page(request, "operate/health.html", status=status, own_destinations=own)


@router.post("/health/retry")
async def retry_dead_work(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    count = await installation.writing(requeue_dead_work, installation.now())
    return go_to(request, "/health", f"Trying {counted(count, 'piece')} of work again.")


@router.get("/runs")
async def runs(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    source: str = "",
    outcome: str = "",
    cursor: str | None = None,
) -> Response:
    found = await installation.reading(list_runs, source=source, outcome=outcome, cursor=cursor)
    names = await installation.reading(source_names)
    return await page(
        request, "operate/runs.html", runs=found, source=source, outcome=outcome, source_names=names
    )


@router.get("/rejects")
async def rejects(
    request: Request, installation: TheInstallation, caller: Admin, cursor: str | None = None
) -> Response:
    return await page(
        request, "operate/rejects.html", rejects=await installation.reading(open_rejects, cursor)
    )


@router.get("/rejects/export")
def export_rejects(installation: TheInstallation, caller: Admin) -> Response:
    with open_dataset(installation, "rejects", flat=True) as table:
        return download(table, "csv")


@router.get("/sources")
async def sources(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    healths = await installation.reading(source_health, installation.now())
    feed_ids = {feed.url: feed.id for feed in await installation.reading(find_feeds)}
    mailboxes = {mailbox.name for mailbox in await installation.reading(find_mailboxes)}
    return await page(
        request, "operate/sources.html", sources=healths, feed_ids=feed_ids, mailboxes=mailboxes
    )


@router.post("/sources/{source_id}/retry")
@strictly_limited
async def try_source_again(
    request: Request, collector: TheCollector, caller: Admin, source_id: Id, back: str = "/sources"
) -> Response:
    return go_to(request, own_path(back), await retry_source(collector, source_id))


@router.post("/sources/feeds/{feed_id}")
async def reschedule(
    request: Request, collector: TheCollector, caller: Admin, feed_id: Id, every: Text
) -> Response:
    feed = await collector.installation.reading(get_feed, feed_id)
    await collector.installation.writing(follow_feed, collector, feed.url, every, details=feed.details)
    return go_to(request, "/sources", "Schedule changed.")


@router.post("/sources/feeds/{feed_id}/delete")
async def stop_following(
    request: Request, installation: TheInstallation, caller: Admin, feed_id: Id
) -> Response:
    feed = await installation.reading(get_feed, feed_id)
    await installation.writing(remove_feeds, feed.url, installation.now())
    return go_to(request, "/sources", "No longer followed. Its homes and their history stay.")
