"""For operators: sources, their feeds, and runs."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query

from doorstep.collect import feeds, runs
from doorstep.collect.runs import Outcome
from doorstep.jobs.follow import follow_feed, get_feed
from doorstep.jobs.sources import remove_feeds, retry_source
from doorstep.web.api.shapes import Country, Input, Line, Output, Paged, PageOf, Paging, Url
from doorstep.web.security import Admin, strictly_limited
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter(tags=["sources"])


class Source(Output):
    id: int
    name: str
    kind: str
    country: str | None
    trouble: str | None
    """Null while it is healthy."""
    listings: int
    last_run_at: datetime | None


class FeedInput(Input):
    url: Url
    """A portal's search page, best sorted newest first."""
    every: Line = "normal"
    """Such as `5m` or `1h`, or fast, normal, hourly or weekly."""
    country: Country | None = None
    details: bool = True
    """Fetch the page behind each new or changed card."""


class Feed(Output):
    id: int
    url: str
    source: str
    every_seconds: float | None
    details: bool
    swept_at: datetime | None
    primed_at: datetime | None
    """The end of its first healthy sweep. Until then it alerts nobody."""


class RunQuery(Paging):
    source: Line | None = None
    outcome: Outcome | None = None


class Run(Output):
    id: int
    kind: str
    source: str | None
    feed_id: int | None
    started_at: datetime
    ended_at: datetime | None
    outcome: str | None
    message: str | None
    cause: str | None
    """Of its trouble, such as `refused`, `moved` or `redesigned`."""
    counts: dict[str, Any]


@router.get("/sources")
async def list_sources(paging: Paged, installation: TheInstallation, _: Admin) -> PageOf[Source]:
    return PageOf[Source].model_validate(await installation.reading(runs.list_sources, **dict(paging)))


@router.post("/sources/{source_id}/retry", status_code=204)
@strictly_limited
async def try_source_again(source_id: Id, collector: TheCollector, _: Admin) -> None:
    """Have it read now, without waiting for its turn."""
    await retry_source(collector, source_id)


@router.get("/feeds")
async def list_feeds(paging: Paged, installation: TheInstallation, _: Admin) -> PageOf[Feed]:
    found = await installation.reading(feeds.find_feeds)
    return PageOf[Feed].model_validate(paging.of(found))


@router.post("/feeds", status_code=201)
async def add_feed(wanted: FeedInput, collector: TheCollector, _: Admin) -> Feed:
    """It is read at once, and then on its schedule. The same URL again changes its schedule."""
    return Feed.model_validate(await collector.installation.writing(follow_feed, collector, **dict(wanted)))


@router.delete("/feeds/{feed_id}", status_code=204)
async def remove_feed(feed_id: Id, installation: TheInstallation, _: Admin) -> None:
    """Its listings and their history stay."""
    await installation.writing(lambda db: remove_feeds(db, get_feed(db, feed_id).url, installation.now()))


@router.get("/runs")
async def list_runs(
    query: Annotated[RunQuery, Query()], installation: TheInstallation, _: Admin
) -> PageOf[Run]:
    """The newest first."""
    return PageOf[Run].model_validate(await installation.reading(runs.list_runs, **dict(query)))


@router.get("/runs/{run_id}")
async def get_run(run_id: Id, installation: TheInstallation, _: Admin) -> Run:
    return Run.model_validate(await installation.reading(runs.get_run, run_id))
