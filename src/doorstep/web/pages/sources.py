"""Sources and their feeds."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.collect.feeds import find_feeds
from doorstep.collect.health import source_health
from doorstep.jobs.follow import follow_feed, get_feed
from doorstep.jobs.sources import remove_feeds
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter()


@router.get("/sources")
async def sources(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    standings = await installation.reading(source_health, installation.now())
    feed_ids = {feed.url: feed.id for feed in await installation.reading(find_feeds)}
    return await page(request, "operate/sources.html", sources=standings, feed_ids=feed_ids)


@router.post("/sources/feeds/{feed_id}")
async def reschedule(
    request: Request, collector: TheCollector, caller: Admin, feed_id: Id, every: Annotated[str, Form()]
) -> Response:
    feed = await collector.installation.reading(get_feed, feed_id)
    await collector.installation.writing(follow_feed, collector, feed.url, every, details=feed.details)
    return go_to(request, "/sources", "Schedule changed.")


@router.post("/sources/feeds/{feed_id}/delete")
async def stop_following(
    request: Request, installation: TheInstallation, caller: Admin, feed_id: Id
) -> Response:
    await installation.writing(remove_feeds, (await installation.reading(get_feed, feed_id)).url)
    return go_to(request, "/sources", "No longer followed. Its homes and their history stay.")
