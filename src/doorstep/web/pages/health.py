"""How the installation is doing: its queues, runs and rejects."""

import asyncio

from fastapi import APIRouter, Request, Response

from doorstep.collect.rejects import open_rejects
from doorstep.collect.runs import list_runs
from doorstep.exports.datasets import open_dataset
from doorstep.ops.status import read_status
from doorstep.search.overview import source_names
from doorstep.store.work import requeue_dead_work
from doorstep.web.pages.downloads import download
from doorstep.web.pages.formats import counted
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import TheInstallation

router = APIRouter()


@router.get("/health")
async def health(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    return await page(
        request, "operate/health.html", status=await asyncio.to_thread(read_status, installation)
    )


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
