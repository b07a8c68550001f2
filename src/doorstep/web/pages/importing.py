"""Import a file through the browser."""

import asyncio
import shutil
from datetime import UTC, date, datetime, time
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from doorstep.collect.loading.load import Loaded
from doorstep.collect.loading.opening import import_file
from doorstep.collect.loading.options import File, Placing, Reading
from doorstep.extract.tables import Column
from doorstep.model import Hints, Transaction
from doorstep.store.home import Home
from doorstep.web.pages.countries import Country, country_names
from doorstep.web.pages.rendering import fragment, page
from doorstep.web.security import Admin
from doorstep.web.site import TheHome

router = APIRouter()

LARGEST_MB = 100


@router.get("/import")
async def import_form(request: Request, caller: Admin) -> Response:
    return await page(request, "operate/import.html", countries=country_names(), largest_mb=LARGEST_MB)


@router.post("/import", max_body_size=LARGEST_MB * 1_000_000)
async def upload(
    request: Request,
    home: TheHome,
    caller: Admin,
    file: UploadFile,
    source: Annotated[str, Form(max_length=100)] = "",
    country: Country = None,
    transaction: Annotated[Transaction | None, Form()] = None,
    as_of: Annotated[date | None, Form()] = None,
    complete: Annotated[bool, Form()] = False,
) -> Response:
    reading = Reading(hints=Hints(country=country, transaction=transaction))
    moment = datetime.combine(as_of, time(), UTC) if as_of else None
    placing = Placing(source=source.strip() or None, as_of=moment, complete=complete)
    loaded, columns = await asyncio.to_thread(_load, home, file, reading, placing)
    return fragment(request, "operate/imported.html", loaded=loaded, columns=columns)


def _load(home: Home, upload: UploadFile, reading: Reading, placing: Placing) -> tuple[Loaded, list[Column]]:
    name = PureWindowsPath(upload.filename or "upload").name  # knows both kinds of slash
    columns: list[Column] = []
    with TemporaryDirectory() as folder:
        with Path(folder, "upload").open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        return import_file(home, File(name, Path(copy.name), reading), placing, columns.extend), columns
