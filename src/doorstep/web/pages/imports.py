"""Import through the browser: uploaded files, and pages that the bookmarklet sends."""

import asyncio
import json
import os
import shutil
from datetime import UTC, date, datetime, time
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response, UploadFile

from doorstep.collect.files.importer import import_file, stands_alone
from doorstep.collect.files.load import Loaded
from doorstep.collect.files.options import File, ImportOptions, Placing
from doorstep.collect.files.saved_pages import Taken, import_saved
from doorstep.extract.page.dom.document import LARGEST
from doorstep.extract.saved import SUFFIXES
from doorstep.extract.tables import Column
from doorstep.installation import Installation
from doorstep.model import Hints, Transaction, UsageError
from doorstep.web.pages.formats import Country, country_names
from doorstep.web.pages.render import fragment, page
from doorstep.web.security import Admin
from doorstep.web.site import Checkbox, TheInstallation, site_url

router = APIRouter()

LARGEST_MB = 100
_SCRIPT = (
    "(()=>{const site=%s,saver=open(site+'/save'),origin=new URL(site).origin;"
    "addEventListener('message',function send(event){if(event.source!==saver||event.origin!==origin)return;"
    "removeEventListener('message',send);"
    "saver.postMessage({url:location.href,title:document.title,html:document.documentElement.outerHTML},origin)"
    "})})()"
)
_UTF8 = b"\xef\xbb\xbf"  # outranks the charset that the page declared before the browser decoded it


@router.get("/import")
async def import_form(request: Request, caller: Admin) -> Response:
    return await page(
        request,
        "operate/import.html",
        countries=country_names(),
        largest_mb=LARGEST_MB,
        suffixes=SUFFIXES,
        bookmarklet=bookmarklet(site_url(request)),
    )


@router.post("/import", max_body_size=LARGEST_MB * 1_000_000)
async def upload(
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
    options = ImportOptions(hints=Hints(country=country, transaction=transaction), url=url.strip() or None)
    moment = datetime.combine(as_of, time(), UTC) if as_of else None
    placing = Placing(source=source.strip() or None, as_of=moment, complete=complete)
    if len(file) > 1 and (complete or options.url):
        raise UsageError(
            "An address, or holding everything that a source had, describes one file. Choose one."
        )
    tables, taken = await asyncio.to_thread(_load, installation, file, saved_at.split(), options, placing)
    return fragment(request, "operate/imported.html", tables=tables, taken=taken)


def _load(
    installation: Installation,
    uploads: list[UploadFile],
    dates: list[str],
    options: ImportOptions,
    placing: Placing,
) -> tuple[list[tuple[Loaded, list[Column]]], Taken | None]:
    """`dates` are the files' own, in Unix seconds: a page saved last month is not today's."""
    tables, pages = [], []
    with TemporaryDirectory() as folder:
        for number, upload in enumerate(uploads):
            with Path(folder, str(number)).open("wb") as copy:
                shutil.copyfileobj(upload.file, copy)
            if len(dates) == len(uploads):
                os.utime(copy.name, (int(dates[number]),) * 2)
            name = PureWindowsPath(upload.filename or "upload").name  # knows both kinds of slash
            file = File(name, Path(copy.name), options)
            if stands_alone(file, placing):
                pages.append(file)
            else:
                columns: list[Column] = []
                tables.append((import_file(installation, file, placing, columns.extend), columns))
        return tables, import_saved(installation, pages, placing.as_of) if pages else None


def bookmarklet(site: str) -> str:
    """It holds no secret: it hands the page to our window, which asks."""
    return "javascript:" + quote(_SCRIPT % json.dumps(site.rstrip("/")), safe="(){}=>;,.:/'+|!")


@router.get("/save")
async def confirm(request: Request, caller: Admin) -> Response:
    response = await page(request, "operate/save.html")
    response.headers["Cross-Origin-Opener-Policy"] = "unsafe-none"  # it has to hear from the portal's window
    return response


@router.post("/save", max_body_size=LARGEST + 100_000)
async def save(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    file: UploadFile,
    url: Annotated[str, Form(min_length=1, max_length=16_000)],
) -> Response:
    viewed = File("This page", _UTF8 + await file.read(), ImportOptions(url=url))
    taken = await asyncio.to_thread(import_saved, installation, [viewed], installation.now())
    return fragment(request, "operate/imported.html", tables=[], taken=taken)
