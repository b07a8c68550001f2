"""Write a backup while Doorstep goes on running."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection, Table

from doorstep.files import replacing
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.ops.backup.archive import (
    MANIFEST,
    PROFILE_MEMBER,
    SETTINGS,
    Contents,
    Manifest,
    row_line,
    table_member,
)
from doorstep.ops.parallel import document_sizes, side_by_side
from doorstep.store.copy import Report, counted, holds_data, last_ids, read_rows, snapshot, tables_in_order
from doorstep.store.migrate import revisions
from doorstep.store.raw import DocumentLost


@dataclass(frozen=True)
class Backup:
    path: Path
    contents: Contents
    lost: int  # documents whose bytes were missing or damaged in the raw store


def back_up(installation: Installation, target: Path, report: Report = lambda done, total: None) -> Backup:
    """`target` is a folder or a new ZIP file. The file appears whole or not at all, and is private."""
    is_file = target.suffix.lower() == ".zip" and not target.is_dir()
    path = target if is_file else target / f"doorstep-{installation.now():%Y%m%d-%H%M%S}.zip"
    if not path.parent.is_dir():  # not made here: it may be a drive that isn't mounted
        raise UsageError(
            f"There is no folder {path.parent}. Give one that exists, or a new .zip file in one."
        )
    if path.exists():
        raise UsageError(f"{path} exists already. Give another name, or a folder.")
    with installation.db.read() as connection:
        if not holds_data(connection):  # or cron, with other variables than a shell, saves nothing each night
            raise UsageError(f"There is nothing to back up in {installation.folder}. Is DOORSTEP_HOME right?")
    with (
        replacing(path, private=True) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive,
    ):
        manifest, lost = _fill(archive, installation, report)
    return Backup(path, Contents.of(manifest), lost)


def _fill(archive: ZipFile, installation: Installation, report: Report) -> tuple[Manifest, int]:
    made_at, tables = installation.now(), tables_in_order()
    with snapshot(installation.db) as connection:
        rows = {table.name: _add_table(archive, connection, table) for table in counted(tables, report)}
        last, sizes = last_ids(connection), document_sizes(connection)
    # Bytes land before their row, and outlast it by hours, so all of these are there to be read.
    saved = _add_documents(archive, installation, sizes, report)
    for path in [*installation.folder.glob(SETTINGS), *installation.folder.glob("profiles/*.toml")]:
        name = path.relative_to(installation.folder).as_posix()
        if name == SETTINGS or PROFILE_MEMBER.fullmatch(name):
            archive.write(path, name)
    manifest = Manifest(
        release=version("doorstep"),
        revision=revisions()[-1],
        made_at=made_at,
        columns={table.name: table.c.keys() for table in tables},
        rows=rows,
        last_ids=last,
        documents=saved,
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest, len(sizes) - saved


def _add_table(archive: ZipFile, connection: Connection, table: Table) -> int:
    count = 0
    with archive.open(table_member(table.name), "w", force_zip64=True) as member:
        for row in read_rows(connection, table):
            member.write(row_line(row))
            count += 1
    return count


def _add_documents(
    archive: ZipFile, installation: Installation, sizes: dict[str, int], report: Report
) -> int:
    def fetch(digest: str) -> tuple[str, bytes] | None:
        try:
            return f"raw/{digest}", installation.raw.get(digest)
        except DocumentLost:
            return None

    saved = 0
    for name, content in filter(None, side_by_side(fetch, sizes, report)):
        archive.writestr(name, content)
        saved += 1
    return saved
