"""Exports as downloads. Each is written whole first, so that a failure is an error and not half a file."""

from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryFile

from fastapi import Response
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from doorstep.catalog.browsing_scope import Browse, scope_of
from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import FORMATS, is_flat, write_table
from doorstep.exports.table import Format, Table
from doorstep.store.home import Home
from doorstep.store.schema.catalog import properties

_CHUNK = 1 << 16


def download_homes(home: Home, browse: Browse, format: Format) -> Response:
    """Just the homes that the list shows. Blocks."""
    with home.db.read() as connection:
        condition, few = scope_of(connection, properties, browse)
        among = properties.c.status.in_(browse.statuses) if few is None else few
        shown = set(connection.scalars(select(properties.c.id).where(among, condition)))
    with open_dataset(home, "properties", browse.filters, flat=is_flat(format)) as table:
        return download(
            replace(table, rows=(row for row in table.rows if row["property_id"] in shown)), format
        )


def download(table: Table, format: Format) -> Response:
    """Blocks."""
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_table(table, format, file)
    file.seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            while chunk := file.read(_CHUNK):
                yield chunk

    traits = FORMATS[format]
    headers = {"Content-Disposition": f'attachment; filename="{table.name}{traits.suffixes[0]}"'}
    return StreamingResponse(chunks(), headers=headers, media_type=traits.media_type)
