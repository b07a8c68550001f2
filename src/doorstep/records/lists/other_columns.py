"""The columns of a roll that have no field of their own."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from doorstep.store.schema.records import counties, parcels

_SAMPLE = 200


class _LowerMember(FunctionElement[str]):
    """A member of a JSON object, with the whole object in lower case."""

    type = Text()
    inherit_cache = True


@compiles(_LowerMember)
def _on_sqlite(element: _LowerMember, compiler: SQLCompiler, **options: Any) -> str:
    whole, key = (compiler.process(one, **options) for one in element.clauses)
    return f"""json_extract(lower({whole}), '$."' || {key} || '"')"""


@compiles(_LowerMember, "postgresql")
def _on_postgresql(element: _LowerMember, compiler: SQLCompiler, **options: Any) -> str:
    whole, key = (compiler.process(one, **options) for one in element.clauses)
    return f"(lower({whole}::text)::json ->> {key})"


def cell_under(header: str) -> ColumnElement[str]:
    """A parcel's cell in lower case, by its header in lower case."""
    return func.nullif(_LowerMember(parcels.c.other_columns, header), "", type_=Text)


def other_headers(connection: Connection) -> list[str]:
    """The headers of rolls' other columns. They come from a sample, so a rarely filled one may be missing."""
    headers: set[str] = set()
    for county_id in connection.scalars(select(counties.c.id)).all():
        sample = select(parcels.c.other_columns).filter_by(county_id=county_id).limit(_SAMPLE)
        headers.update(header for cells in connection.scalars(sample) for header in cells or ())
    return sorted(headers)
