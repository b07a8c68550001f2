"""Exports as downloads. Each is written whole first, so that a failure is an error and not half a file."""

import codecs
import pickle
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from tempfile import TemporaryFile
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import FORMATS, is_flat, write_table
from doorstep.exports.lists import open_list
from doorstep.exports.table import Format, Row, Table
from doorstep.installation import Installation
from doorstep.records.lists.saved import SavedList
from doorstep.search.find import Sort, ids_in_order
from doorstep.search.scope import Browse

_CHUNK = 1 << 16


def download_properties(installation: Installation, browse: Browse, sort: Sort, format: Format) -> Response:
    """A download of just the homes that the list shows, in its order. It blocks, so run it in a thread."""
    with installation.db.read() as connection:
        ids = ids_in_order(connection, browse, sort)
    with open_dataset(installation, "properties", browse.filters, flat=is_flat(format)) as table:
        return download(replace(table, rows=_picked(table.rows, ids)), format)


def _picked(rows: Iterable[Row], property_ids: Sequence[int]) -> Iterator[Row]:
    """Yield these properties' rows in this order. They wait on disk, as a million would not fit in memory."""
    wanted, starts = set(property_ids), {}
    with TemporaryFile() as waiting:
        for row in rows:
            if row["property_id"] in wanted:
                starts[row["property_id"]] = waiting.tell()
                pickle.dump(row, waiting)
        for property_id in filter(starts.__contains__, property_ids):
            waiting.seek(starts[property_id])
            yield pickle.load(waiting)


def download(table: Table, format: Format, name: str | None = None) -> Response:
    """A table as a download, named after the table unless given a name. It blocks, so run it in a thread."""
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    if format == "csv":
        file.write(codecs.BOM_UTF8)  # without it, Excel shows "m²" as "mÂ²"
    write_table(table, format, file)
    file.seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            while chunk := file.read(_CHUNK):
                yield chunk

    traits = FORMATS[format]
    name = re.sub(r"\W+", "-", name or table.name).strip("-") + traits.suffixes[0]
    named = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
    headers = {"Content-Disposition": f"attachment; {named}"}
    return StreamingResponse(chunks(), headers=headers, media_type=traits.media_type)


def download_list(
    installation: Installation,
    saved: SavedList,
    format: Format,
    *,
    owners: bool,
    by_owner: bool = False,
    only_new: bool = False,
    batch: int | None = None,
) -> Response:
    """A saved list, or one batch of it, as a download. It blocks, so run it in a thread."""
    with open_list(
        installation, saved, owners=owners, by_owner=by_owner, only_new=only_new, batch=batch
    ) as table:
        made_at = table.batch["made_at"] if table.batch else installation.now()
        number = f" batch {table.batch['number']}" if table.batch else ""
        response = download(table, format, f"{saved['name']}{number} {made_at.date()}")
    if table.batch:
        response.headers["Doorstep-Batch"] = str(table.batch["number"])
    if owners:
        response.headers["Doorstep-Undeliverable"] = str(table.tally.undeliverable)
        response.headers["Doorstep-Do-Not-Mail"] = str(table.tally.do_not_mail)
    return response
