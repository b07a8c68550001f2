"""How the installation is doing: its queues, runs and rejects."""

import asyncio

from fastapi import APIRouter, Request, Response

from doorstep.catalog.browsing_runs import list_runs
from doorstep.catalog.overviews import open_rejects, source_names
from doorstep.exports.datasets import open_dataset
from doorstep.ops.retrying import requeue_dead_work
from doorstep.ops.status import read_status
from doorstep.web.pages.downloads import download
from doorstep.web.pages.rendering import go_to, page
from doorstep.web.pages.wording import counted
from doorstep.web.security import Admin
from doorstep.web.site import TheHome

router = APIRouter()


@router.get("/health")
async def health(request: Request, home: TheHome, caller: Admin) -> Response:
    return await page(request, "operate/health.html", status=await asyncio.to_thread(read_status, home))


@router.post("/health/retry")
async def retry_dead_work(request: Request, home: TheHome, caller: Admin) -> Response:
    count = await home.writing(requeue_dead_work, home.now())
    return go_to(request, "/health", f"Trying {counted(count, 'piece')} of work again.")


@router.get("/runs")
async def runs(
    request: Request,
    home: TheHome,
    caller: Admin,
    source: str = "",
    outcome: str = "",
    cursor: str | None = None,
) -> Response:
    found = await home.reading(list_runs, source=source, outcome=outcome, cursor=cursor)
    names = await home.reading(source_names)
    return await page(
        request, "operate/runs.html", runs=found, source=source, outcome=outcome, source_names=names
    )


@router.get("/rejects")
async def rejects(request: Request, home: TheHome, caller: Admin, cursor: str | None = None) -> Response:
    return await page(request, "operate/rejects.html", rejects=await home.reading(open_rejects, cursor))


@router.get("/rejects/export")
def export_rejects(home: TheHome, caller: Admin) -> Response:
    with open_dataset(home, "rejects", flat=True) as table:
        return download(table, "csv")
