"""Load a county's files through the browser: upload, preview and correct, load, and undo."""

import asyncio
from itertools import islice
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from doorstep.collect.rejects import first_rejects
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.model.signal import SIGNAL_KINDS, SignalKind
from doorstep.records.collect import wording
from doorstep.records.collect.files import ANY_KIND, ROLL, File, table_of, unpacked
from doorstep.records.collect.report import PREVIEWED, Preview, fields_of, preview
from doorstep.records.collect.undo import undo_load
from doorstep.records.counties import corrected, corrections_of, county_names, has_roll
from doorstep.records.queries import SignalFilter, count_states, get_file, latest_files
from doorstep.records.read.columns import IGNORE, read_corrections
from doorstep.records.read.headers import bare
from doorstep.records.stages import land_files, source_of
from doorstep.store.raw import DocumentLost
from doorstep.web.pages.render import fragment, from_htmx, go_to, page, url
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/records")

LARGEST_MB = 200
PAGE = 25
MOST_PREVIEWED = 5  # files of a ZIP
HOLDS = {
    ROLL: "A roll of parcels and owners",
    **{str(kind): kind.replace("_", " ").capitalize() for kind in SIGNAL_KINDS},
    ANY_KIND: "Records that say their own kind",
}
Holds = Literal["roll", "signals"] | SignalKind
_COMPLETE = {"": None, "yes": True, "no": False}


class Upload(BaseModel):
    """A file in the raw store and how to read it. The preview's address holds it, so Back and reload work."""

    file: str = Field(pattern=r"^[0-9a-f]{64}$")
    name: str = Field(min_length=1, max_length=4000)
    county: str = Field(pattern=r"[^\W_]", max_length=100)
    holds: Holds
    source: str = Field("", max_length=4000)
    complete: Literal["", "yes", "no"] = ""
    map: list[str] = []  # each as HEADER=FIELD

    def pairs(self) -> list[tuple[str, object]]:
        single = self.model_dump(include=set(Upload.model_fields) - {"map"})
        return [*single.items(), *(("map", one) for one in self.map)]

    def corrections(self) -> dict[str, str]:
        return read_corrections(self.map, fields_of(self.holds))


class Choices(Upload):
    """The preview's form: each column's header, the field that it showed, and the one that is chosen."""

    header: list[str] = []
    shown: list[str] = []
    chosen: list[str] = []
    shown_as: Holds
    load: bool = False


@router.get("")
async def loads(
    request: Request, installation: TheInstallation, caller: Admin, cursor: str | None = None
) -> Response:
    found = await installation.reading(latest_files, cursor, PAGE)
    return await page(
        request,
        "records/loads.html",
        counties=await installation.reading(county_names),
        kinds=HOLDS,
        largest_mb=LARGEST_MB,
        loads=[(file, wording.outcome(file)) for file in found.items],
        cursor=found.next_cursor,
    )


@router.post("", max_body_size=LARGEST_MB * 1_000_000)
async def upload(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    file: UploadFile,
    county: Annotated[str, Form(max_length=100)],
    holds: Annotated[Holds, Form()],
) -> Response:
    if not any(map(str.isalnum, county)):
        raise UsageError("Give the county's name.")
    if (file.size or 0) > (limit := installation.settings.records.max_bytes):
        raise UsageError(
            f"This file is larger than the {limit:,} bytes that the settings allow. Zip or split it."
        )
    name = PureWindowsPath(file.filename or "").name or "upload"  # knows both kinds of slash
    digest = await asyncio.to_thread(installation.raw.put, await file.read())
    return go_to(request, url("/records/preview", file=digest, name=name, county=county.strip(), holds=holds))


@router.get("/preview")
async def show_preview(
    request: Request, installation: TheInstallation, caller: Admin, given: Annotated[Upload, Query()]
) -> Response:
    stored = await installation.reading(corrections_of, given.county, table_of(given.holds))
    previews, count = await asyncio.to_thread(
        _previews, installation, given, corrected(stored, given.corrections())
    )
    columns = {
        header: (cells, one.columns.get(header, IGNORE))
        for one in previews
        for header, cells in one.cells.items()
    }
    return await page(
        request,
        "records/preview.html",
        given=given,
        previews=previews,
        file_count=count,
        columns={header: column for header, column in columns.items() if bare(header)},
        fields={IGNORE: "Not used"}
        | {name: name.replace("_", " ").capitalize() for name in fields_of(given.holds)},
        kinds=HOLDS,
        most_rows=PREVIEWED,
    )


@router.post("/preview")
async def choose(
    request: Request, installation: TheInstallation, caller: Admin, given: Annotated[Choices, Form()]
) -> Response:
    if table_of(given.shown_as) != table_of(
        given.holds
    ):  # the columns were shown for the other sort of table
        given.map, given.load = [], False
    else:
        columns = zip(given.header, given.shown, given.chosen, strict=False)
        changed = [f"{header}={chosen}" for header, shown, chosen in columns if shown != chosen]
        merged = corrected(given.corrections(), read_corrections(changed, fields_of(given.holds)))
        given.map = [f"{header}={field}" for header, field in merged.items()]
    if not given.load:
        return go_to(request, url("/records/preview", given.pairs()))
    file_ids = await asyncio.to_thread(_land, installation, given)
    return go_to(request, f"/records/{file_ids[0]}" if len(file_ids) == 1 else "/records")


@router.get("/{file_id}")
async def one_load(request: Request, installation: TheInstallation, caller: Admin, file_id: Id) -> Response:
    shown = await installation.reading(_about, file_id)
    if from_htmx(request):
        return fragment(request, "records/load_result.html", **shown)
    return await page(request, "records/load.html", kinds=HOLDS, **shown)


@router.post("/{file_id}/undo")
async def undo(request: Request, installation: TheInstallation, caller: Admin, file_id: Id) -> Response:
    removed = await installation.writing(undo_load, file_id, installation.now())
    return go_to(request, "/records", f"Undone. {wording.removed_in_words(removed) if removed else ''}")


def _files(installation: Installation, given: Upload) -> list[File]:
    try:
        content = installation.raw.get(given.file)
    except DocumentLost:
        raise NotFound("This upload is no longer kept. Upload the file again.") from None
    if not (files := list(unpacked(given.name, content, installation.settings.records.max_bytes))):
        raise UsageError(f"{given.name} holds no table and no filing. Choose another file.")
    return files


def _previews(
    installation: Installation, given: Upload, corrections: dict[str, str]
) -> tuple[list[Preview], int]:
    files = _files(installation, given)
    first = islice(files, MOST_PREVIEWED)
    return [preview(content, name, given.holds, corrections) for name, content in first], len(files)


def _land(installation: Installation, given: Upload) -> list[int]:
    return land_files(
        installation,
        _files(installation, given),
        county=given.county,
        holds=given.holds,
        source=given.source or source_of(given.county, given.name),
        corrections=given.corrections(),
        complete=_COMPLETE[given.complete],
    )


def _about(connection: Connection, file_id: int) -> dict[str, Any]:
    file = get_file(connection, file_id)
    is_read = file["outcome"] == "complete" and not (file["is_due"] or file["undone_at"])
    states = count_states(connection, SignalFilter(file["county"]))
    again = {"file": file["hash"], "name": file["url"], "county": file["county"], "holds": file["holds"]}
    return {
        "file": file,
        "is_read": is_read,
        "is_busy": (file["is_due"] and not file["waiting"]) or "pending" in states,
        "outcome": wording.outcome(file),
        "effects": wording.effects(file),
        "rejects": first_rejects(connection, file["run_id"], 5) if is_read else [],
        "states": wording.states_in_words(states),
        "has_roll": has_roll(connection, file["county_id"]),
        "again": url("/records/preview", again.items(), source=file["source"]),
    }
