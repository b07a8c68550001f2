"""Exports as downloads. Each is written whole first, so that a failure is an error and not half a file."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryFile

from fastapi import Response
from fastapi.responses import StreamingResponse

from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import FORMATS, is_flat, write_table
from doorstep.exports.lists import open_list
from doorstep.exports.table import Format, Table
from doorstep.installation import Installation
from doorstep.records.lists.saved import SavedList
from doorstep.search.find import matching_ids
from doorstep.search.scope import Browse

_CHUNK = 1 << 16


def download_properties(installation: Installation, browse: Browse, format: Format) -> Response:
    """Just the homes that the list shows. Blocks."""
    with installation.db.read() as connection:
        shown = set(connection.scalars(matching_ids(connection, browse)))
    with open_dataset(installation, "properties", browse.filters, flat=is_flat(format)) as table:
        return download(
            replace(table, rows=(row for row in table.rows if row["property_id"] in shown)), format
        )


def download(table: Table, format: Format) -> Response:
    """Blocks."""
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
    headers = {"Content-Disposition": f'attachment; filename="{table.name}{traits.suffixes[0]}"'}
    return StreamingResponse(chunks(), headers=headers, media_type=traits.media_type)


def download_list(
    installation: Installation,
    saved: SavedList,
    format: Format,
    *,
    owners: bool,
    by_owner: bool,
    only_new: bool,
) -> Response:
    """Blocks."""
    with open_list(installation, saved, owners=owners, by_owner=by_owner, only_new=only_new) as table:
        return download(table, format)
