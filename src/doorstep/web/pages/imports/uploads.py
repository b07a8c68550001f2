"""Uploaded files wait in a folder of their own, between their preview and their import."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from fastapi import UploadFile
from pydantic import BaseModel, ValidationError

from doorstep.collect.files.dating import as_series
from doorstep.collect.files.importer import stands_alone
from doorstep.collect.files.options import File
from doorstep.collect.files.upload_folders import upload_folder
from doorstep.collect.rehearsal import rehearsal
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.web.pages.imports.choices import Choices, with_corrections
from doorstep.web.pages.imports.outcomes import Outcome, import_pages, import_table, told_in


class Part(BaseModel):
    """One part of an upload: a table, or all the saved pages and mail."""

    files: dict[int, str]  # their names, by the numbers that they are kept under
    choices: Choices
    is_pages: bool = False
    series: str | None = None
    named_day: datetime | None = None
    outcome: Outcome = Outcome()


class Upload(BaseModel):
    token: str
    parts: list[Part]
    revision: int = 0  # of the preview, which a second tab may not have seen
    is_imported: bool = False


def receive(
    installation: Installation, files: Sequence[UploadFile], dates: Sequence[str], choices: Choices
) -> Upload:
    """Keep the files and preview them. `dates` are their own, in Unix seconds: an old page is not today's."""
    token, names = secrets.token_hex(16), {}
    (folder := upload_folder(installation, token)).mkdir(parents=True)
    for number, file in enumerate(files):
        with (folder / str(number)).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        if len(dates) == len(files):
            os.utime(copy.name, (int(dates[number]),) * 2)
        names[number] = PureWindowsPath(file.filename or "upload").name  # knows both kinds of slash
    return _try(installation, Upload(token=token, parts=list(_parts(folder, names, choices))), for_real=False)


def _parts(folder: Path, names: Mapping[int, str], choices: Choices) -> Iterator[Part]:
    placing, reading = choices.placing(), choices.reading()
    pages = {
        n: name for n, name in names.items() if stands_alone(File(name, folder / str(n), reading), placing)
    }
    tables = {
        Path(str(n), "upload", PurePosixPath(name).name): n for n, name in names.items() if n not in pages
    }
    for path, own in as_series(list(tables), placing):
        files = {tables[path]: names[tables[path]]}
        yield Part(files=files, choices=choices, series=own.series, named_day=own.named_day)
    if pages:
        yield Part(files=pages, choices=choices, is_pages=True)


def read_upload(installation: Installation, token: str) -> Upload:
    try:
        return Upload.model_validate_json((upload_folder(installation, token) / "upload.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        raise NotFound("This upload is no longer kept. Choose the files again.") from None


def go_on(installation: Installation, token: str, form: Mapping[str, str], *, for_real: bool) -> Upload:
    """Preview an upload again or import it, with the form's choices. One that is imported stays as it is."""
    upload = read_upload(installation, token)
    if upload.is_imported:
        return upload
    if form.get("revision") != str(upload.revision):
        raise UsageError("This preview has been changed in another tab. Reload the page.")
    for number, part in enumerate(upload.parts):
        own = {name.partition(".")[2]: value for name, value in form.items() if name.startswith(f"{number}.")}
        _choose(part, own)
    return _try(installation, upload, for_real=for_real)


def _choose(part: Part, form: Mapping[str, str]) -> None:
    corrected = {
        column.header: field
        for at, column in enumerate(part.outcome.columns)
        if (field := form.get(f"column.{at}", column.field)) != column.field
    }
    has_same_headers = form.get("columns", "") == part.choices.columns
    mapping = with_corrections(part.choices.mapping, corrected) if has_same_headers else {}
    try:
        part.choices = Choices.model_validate(
            {name: one for name, one in form.items() if one} | {"mapping": mapping}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{str(first['loc'][0]).replace('_', ' ').capitalize()}: {first['msg']}.") from None


def _try(installation: Installation, upload: Upload, *, for_real: bool) -> Upload:
    folder = upload_folder(installation, upload.token)
    with nullcontext(installation) if for_real else rehearsal(installation) as target:
        for part in upload.parts:
            part.outcome = Outcome()
            with told_in(part.outcome, target):
                files = [
                    File(name, folder / str(n), part.choices.reading()) for n, name in part.files.items()
                ]
                placing = replace(part.choices.placing(), series=part.series, named_day=part.named_day)
                if part.is_pages:
                    import_pages(part.outcome, target, files, placing)
                else:
                    import_table(part.outcome, target, files[0], placing)
    upload.revision, upload.is_imported = upload.revision + 1, for_real
    (folder / "next.json").write_text(upload.model_dump_json(), "utf-8")
    (folder / "next.json").replace(folder / "upload.json")
    for number in (n for part in upload.parts for n in part.files if for_real):
        (folder / str(number)).unlink()
    return upload
