"""Upload files, preview them, correct how they are read, and import them."""

import asyncio
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Path, Request, Response, UploadFile
from sqlalchemy import Connection

from doorstep.collect.files.options import LABELS
from doorstep.collect.runs import get_run
from doorstep.extract.saved import SUFFIXES
from doorstep.extract.tables.options import FIELDS
from doorstep.model import Transaction, UsageError
from doorstep.search.overview import source_names
from doorstep.undo.runs import undoable_runs
from doorstep.web.pages.formats import Country, country_names
from doorstep.web.pages.imports.bookmarklet import bookmarklet
from doorstep.web.pages.imports.choices import Choices
from doorstep.web.pages.imports.turns import in_turn
from doorstep.web.pages.imports.uploads import Upload, go_on, read_upload, receive
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import Checkbox, TheInstallation, site_url

router = APIRouter()

LARGEST_MB = 100
RECENT = 10

Token = Annotated[str, Path(pattern="^[0-9a-f]{1,32}$")]

_FIELD_NAMES = {"attributes": "Keep as a detail", "ignore": "Ignore", "external_id": "Id", "url": "URL"}
_FIELD_NAMES |= {"area_m2": "Area", "plot_m2": "Plot size"}
_FIELD_NAMES |= {name: name.replace("_", " ").capitalize() for name in FIELDS if name not in _FIELD_NAMES}
_FIELDS = dict(sorted(_FIELD_NAMES.items(), key=lambda one: (one[0] not in ("attributes", "ignore"), one[1])))


@router.get("/import")
async def import_form(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    return await page(
        request,
        "imports/index.html",
        countries=country_names(),
        largest_mb=LARGEST_MB,
        suffixes=SUFFIXES,
        bookmarklet=bookmarklet(site_url(request)),
        recent=await installation.reading(undoable_runs, RECENT),
        source_names=await installation.reading(source_names),
    )


@router.post("/import", max_body_size=LARGEST_MB * 1_000_000)
async def upload_files(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    file: list[UploadFile],
    url: Annotated[str, Form(max_length=4000)] = "",
    saved_at: Annotated[str, Form(pattern=r"^(\d{1,10}( |$))*$")] = "",
    source: Annotated[str, Form(max_length=100)] = "",
    country: Country = None,
    transaction: Annotated[Transaction | None, Form()] = None,
    as_of: Annotated[date | None, Form()] = None,
    complete: Checkbox = False,
) -> Response:
    choices = Choices(
        source=source, as_of=as_of, country=country, transaction=transaction, url=url, complete=complete
    )
    if len(file) > 1 and choices.url:
        raise UsageError("An address describes one saved page, so choose one file.")
    upload = await in_turn(receive, installation, file, saved_at.split(), choices)
    return go_to(request, f"/import/{upload.token}")


@router.get("/import/{upload}")
async def show_upload(
    request: Request, installation: TheInstallation, caller: Admin, upload: Token
) -> Response:
    found = await asyncio.to_thread(read_upload, installation, upload)
    if found.is_imported:
        return await page(
            request, "imports/result.html", upload=found, undone=await installation.reading(_undone, found)
        )
    return await page(
        request,
        "imports/preview.html",
        upload=found,
        countries=country_names(),
        labels=LABELS,
        fields=_FIELDS,
    )


def _undone(connection: Connection, upload: Upload) -> set[int]:
    run_ids = filter(None, (part.outcome.run_id for part in upload.parts))
    return {n for n in run_ids if get_run(connection, n)["outcome"] == "undone"}


@router.post("/import/{upload}", max_body_size=1_000_000)
async def preview_or_import(
    request: Request, installation: TheInstallation, caller: Admin, upload: Token
) -> Response:
    form = {name: value for name, value in (await request.form()).items() if isinstance(value, str)}
    await in_turn(go_on, installation, upload, form, for_real=form.get("step") == "import")
    return go_to(request, f"/import/{upload}")
