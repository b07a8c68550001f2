"""Take erased people out of a county's file. Its other rows must stay, as an undo reads them again."""

import csv
import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from sqlalchemy import select

from doorstep.collect.documents import latest_document
from doorstep.collect.erased import holds_name
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.model.names import Name, blotted, is_named
from doorstep.records.read.filing_text import filing_text, is_filing
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.collect import documents
from doorstep.store.schema.records import record_files


def erase_once_read(installation: Installation, file_id: int) -> None:
    """Take erased people out of a file that has just been read.

    A file is read from the raw store, so until then it has to be there whole.
    """
    with installation.db.read() as connection:
        names = load_erased(connection).names
        digest = connection.scalar(
            select(documents.c.hash).join(record_files).where(record_files.c.id == file_id)
        )
    if names and digest:
        with suppress(DocumentLost):
            if file_holds_name(names, content := installation.raw.get(digest)):
                erase_from_file(installation, names, digest, content)


def file_holds_name(names: Sequence[Name], content: bytes) -> bool:
    if names and is_filing(content):
        with suppress(DoorstepError):
            return is_named(names, filing_text(content))
    return holds_name(names, content)


def erase_from_file(installation: Installation, names: Sequence[Name], digest: str, content: bytes) -> None:
    """Replace a stored plain-text file by a copy without these names, or erase any other file whole."""
    copy = _copy_without(installation, names, digest, content)
    if copy is not None and copy != content and not holds_name(names, copy):
        values = {"hash": installation.raw.put(copy), "size": len(copy)}
        with installation.db.write() as connection:
            lock_catalog(connection)
            connection.execute(documents.update().filter_by(hash=digest, role="filing").values(values))
    installation.raw.erase(digest)


def hash_of_kept_copy(installation: Installation, name: str, content: bytes) -> str | None:
    """The hash of the latest document of this name, if that is this content without the erased people."""
    with installation.db.read() as connection:
        names, latest = load_erased(connection).names, latest_document(connection, name)
    if (
        not (names and latest)
        or (copy := _copy_without(installation, names, latest["hash"], content)) is None
    ):
        return None
    return latest["hash"] if hashlib.sha256(copy).hexdigest() == latest["hash"] else None


def _copy_without(
    installation: Installation, names: Sequence[Name], digest: str, content: bytes
) -> bytes | None:
    """A copy of a plain-text file without these names, or None for any other file.

    It is taken to have the columns of the stored file with this hash.
    """
    if b"\0" in content[:10_000] or is_filing(content):
        return None
    with installation.db.read() as connection:
        known = select(record_files.c.columns).join(documents).where(documents.c.hash == digest)
        columns: dict[str, str] = next(filter(None, connection.scalars(known).all()), {})
    lines = content.decode(errors="surrogateescape").splitlines(keepends=True)
    return "".join(_without(names, lines, columns)).encode(errors="surrogateescape")


def _without(names: Sequence[Name], lines: Sequence[str], columns: Mapping[str, str]) -> Iterator[str]:
    """The lines with the names blotted out.

    In a delimited table, an owner's row also loses its mailing address and its unread cells.
    """
    top = max(islice(lines, 50), key=lambda line: sum(header in line for header in columns))
    separator = max(",;\t|", key=top.count)
    fields = [columns.get(header.strip("\ufeff ")) for header in _cells(top, separator)]
    owners = [n for n, field in enumerate(fields) if field and field.startswith(("owner", "mail"))]
    for batch in batches(lines, 200):
        is_here = is_named(names, "".join(batch))
        for line in batch:
            cells = _cells(line, separator) if is_here and owners else []
            if len(cells) == len(fields) and is_named(names, " ".join(cells[n] for n in owners)):
                kept = ["" if n in owners or not fields[n] else cell for n, cell in enumerate(cells)]
                ending = line[len(line.rstrip("\r\n")) :]
                csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerow(kept)
                line = text.getvalue()
            yield blotted(names, line) if is_here else line


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator), [])
    return []
