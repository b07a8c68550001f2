"""Sources and their feeds."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.catalog.feeds import find_feeds
from doorstep.catalog.standing import source_standings
from doorstep.jobs.following import follow_feed, get_feed
from doorstep.jobs.sources import remove_feeds
from doorstep.web.pages.rendering import go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheCollector, TheHome

router = APIRouter()


@router.get("/sources")
async def sources(request: Request, home: TheHome, caller: Admin) -> Response:
    standings = await home.reading(source_standings, home.now())
    feed_ids = {feed.url: feed.id for feed in await home.reading(find_feeds)}
    return await page(request, "operate/sources.html", sources=standings, feed_ids=feed_ids)


@router.post("/sources/feeds/{feed_id}")
async def reschedule(
    request: Request, collector: TheCollector, caller: Admin, feed_id: Id, every: Annotated[str, Form()]
) -> Response:
    feed = await collector.home.reading(get_feed, feed_id)
    await collector.home.writing(follow_feed, collector, feed.url, every, details=feed.details)
    return go_to(request, "/sources", "Schedule changed.")


@router.post("/sources/feeds/{feed_id}/delete")
async def stop_following(request: Request, home: TheHome, caller: Admin, feed_id: Id) -> Response:
    await home.writing(remove_feeds, (await home.reading(get_feed, feed_id)).url)
    return go_to(request, "/sources", "No longer followed. Its homes and their history stay.")
