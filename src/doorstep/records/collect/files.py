"""The files in a folder or a ZIP go to the raw store, and their reading becomes work."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from sqlalchemy import select

from doorstep.collect.documents import latest_document
from doorstep.files import read_file
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.records.collect.erased import hash_of_kept_copy
from doorstep.records.counties import EXTRACT
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import documents
from doorstep.store.schema.records import record_files

File = tuple[str, bytes]  # its name, and what is in it

SUFFIXES = (".csv", ".tsv", ".psv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".geojson", ".zip")
FILING_SUFFIXES = (".pdf", ".tif", ".tiff")
_OTHER_SUFFIXES = (".shp", ".html", ".htm", ".png", ".jpg", ".jpeg", ".dat", ".tab", ".ndjson")
_SIDECARS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_DEEPEST = 2

ROLL = "roll"
ANY_KIND = "signals"


def table_of(holds: str) -> str:
    """The key of the county's corrections that apply: one for its rolls, and one for all its signals."""
    return ROLL if holds == ROLL else ANY_KIND


def files_at(path: Path, limit: int) -> Iterator[File]:
    if path.is_dir():
        inside = sorted(one for one in path.rglob("*") if one.is_file())
        readers = {one.relative_to(path).as_posix(): partial(_read, one, limit) for one in inside}
        found = _records_among(readers)
    elif path.suffix.lower() == ".shp" and path.exists():
        readers = {one.name: partial(_read, one, limit) for one in path.parent.iterdir()}
        found = iter([(path.name, _shapefile(path.name, readers))])
    else:
        found = iter([(path.name, _read(path, limit))])
    for name, content in found:
        yield from unpacked(name, content, limit)


def unpacked(name: str, content: bytes, limit: int, depth: int = 0) -> Iterator[File]:
    if not content.startswith(b"PK\x03\x04") or name.lower().endswith(".shp"):
        yield name, content
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # a workbook
            yield name, content
            return
        total = sum(member.file_size for member in archive.infolist())
        if depth == _DEEPEST or total > limit:
            raise DoorstepError(
                f"{name} is nested too deeply, or unpacks to more than records.max_bytes allows. "
                "Unpack it, and load the files one by one."
            )
        readers = {member: partial(archive.read, member) for member in archive.namelist()}
        for member, inner in _records_among(readers):
            share = limit * len(inner) // (total or 1)  # ZIPs in a ZIP share one limit
            yield from unpacked(f"{name}/{member}", inner, share, depth + 1)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError) as error:
        raise DoorstepError(
            f"{name} cannot be unpacked: {error}. Download it again, and use the new copy."
        ) from None


def _records_among(readers: Mapping[str, Callable[[], bytes]]) -> Iterator[File]:
    for name, read in readers.items():
        path = PurePath(name.lower())
        is_clutter = any(part.startswith((".", "~$", "__macosx", "readme")) for part in path.parts)
        if not is_clutter and path.suffix in (*SUFFIXES, *FILING_SUFFIXES, *_OTHER_SUFFIXES):
            yield name, _shapefile(name, readers) if path.suffix == ".shp" else read()


def _shapefile(name: str, readers: Mapping[str, Callable[[], bytes]]) -> bytes:
    """Pack a shapefile and its sidecars as a ZIP. It has no dates, so the same files give the same bytes."""
    stem = name.lower().removesuffix(".shp")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for other in sorted(readers):
            if (suffix := other.lower().removeprefix(stem)) in _SIDECARS:
                archive.writestr(zipfile.ZipInfo(f"roll{suffix}"), readers[other]())
    return packed.getvalue()


def _read(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise DoorstepError(
            f"{path.name} is larger than records.max_bytes ({limit:,}). Split it, or raise that setting."
        )
    return read_file(path, limit)


class Origin(NamedTuple):
    source_id: int
    county_id: int
    holds: str  # ROLL, a kind of signal, or ANY_KIND


class Landed(NamedTuple):
    file_id: int
    is_new: bool


def land_file(
    installation: Installation,
    origin: Origin,
    name: str,
    content: bytes,
    *,
    by_hand: bool,
    complete: bool | None = None,
) -> Landed:
    """Store a county's file as a load.

    A file that is as it was last time keeps its row, and only a new one is read. One that a person gives
    `by_hand` is a new load if it was undone, and the caller asks for its reading.
    """
    was_erased = installation.raw.is_erased(hashlib.sha256(content).hexdigest())
    digest, now = installation.raw.put(content), installation.now()
    name = name.encode(errors="replace").decode()
    kept_copy = hash_of_kept_copy(installation, name, content) if was_erased and not by_hand else None
    with installation.db.write() as connection:
        lock_catalog(connection)
        latest = latest_document(connection, name)
        document_id = latest["id"] if latest and latest["hash"] in (digest, kept_copy) else None
        loads = select(*record_files.c["id", "undone_at"]).filter_by(
            **origin._asdict(), document_id=document_id
        )
        known = connection.execute(loads).first()
        if known and known.undone_at and by_hand:
            known = document_id = None
        if document_id is None:
            values = {"hash": digest, "url": name, "size": len(content), "landed_at": now, "role": "filing"}
            [document_id] = insert_rows(connection, documents, [values | {"source_id": origin.source_id}])
        file = origin._asdict() | {"document_id": document_id}
        file_id = known.id if known else insert_rows(connection, record_files, [file])[0]
        if complete is not None:
            connection.execute(record_files.update().filter_by(id=file_id).values(complete=complete))
        if not known and not by_hand:
            work.enqueue(connection, EXTRACT, [file_id], now)
    if was_erased and known and not by_hand:  # no reading follows, after which it would be erased again
        installation.raw.erase(digest)
    return Landed(file_id, not known)
