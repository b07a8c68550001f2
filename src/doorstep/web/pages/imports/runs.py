"""Preview and apply a reparse, and undo it or an import."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.collect.rehearsal import rehearsal
from doorstep.collect.reparse import reparse
from doorstep.collect.run_events import RunEvents, events_of_run
from doorstep.collect.runs import Run
from doorstep.installation import Installation
from doorstep.normalise.display import counted
from doorstep.undo.runs import undo_run
from doorstep.web.pages.imports.turns import in_turn
from doorstep.web.pages.render import fragment, go_to, own_path
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheInstallation

router = APIRouter()

Source = Annotated[str, Form(max_length=300)]


@router.post("/runs/reparse/preview")
async def preview_reparse(
    request: Request, installation: TheInstallation, caller: Admin, source: Source = ""
) -> Response:
    run, events = await in_turn(_rehearse, installation, source)
    return fragment(request, "imports/reparse.html", counts=run.counts, events=events, source=source)


def _rehearse(installation: Installation, source: str) -> tuple[Run, RunEvents]:
    with rehearsal(installation) as scratch:
        run = reparse(scratch, source or None)
        with scratch.db.read() as connection:
            return run, events_of_run(connection, run.id)


@router.post("/runs/reparse")
async def apply_reparse(
    request: Request, installation: TheInstallation, caller: Admin, source: Source = ""
) -> Response:
    counts = (await in_turn(reparse, installation, source or None)).counts
    return go_to(
        request,
        "/import",
        f"Corrected {counted(counts['corrected'], 'advert')}, and added {counts['new']:,}.",
    )


@router.post("/runs/{run_id}/undo")
async def undo(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    run_id: Id,
    back: Annotated[str, Form()] = "/import",
) -> Response:
    undone = await installation.writing(undo_run, installation, run_id)
    return go_to(request, own_path(back), undone.summary())
