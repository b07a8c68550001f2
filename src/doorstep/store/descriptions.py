"""A listing's description, stored as little more than how it differs from the listing's search words.

The words hold the same text without capitals, accents or punctuation, so they are its ideal dictionary.
"""

import zlib
from typing import Any

from sqlalchemy import Dialect, FunctionElement, LargeBinary, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from doorstep.store.schema.columns import NO_HEADER
from doorstep.store.schema.history import listings

_BETWEEN = b"\xff"  # never part of UTF-8


def packed_description(description: str | None, words: str) -> bytes | None:
    if description is None:
        return None
    stream = zlib.compressobj(wbits=NO_HEADER, memLevel=4, zdict=words.encode())
    return stream.compress(description.encode()) + stream.flush()


class _Unpacked(TypeDecorator[str]):
    impl = LargeBinary
    cache_ok = True

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        packed, _, words = value.rpartition(_BETWEEN)
        return zlib.decompressobj(NO_HEADER, words).decompress(packed).decode()


class _Joined(FunctionElement[str]):
    type = _Unpacked()
    inherit_cache = True


@compiles(_Joined)
def _joined_sql(element: _Joined, compiler: SQLCompiler, **options: Any) -> str:
    packed, words = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"CAST({packed} || x'{_BETWEEN.hex()}' || {words} AS BLOB)"
    return f"({packed} || decode('{_BETWEEN.hex()}', 'hex') || convert_to({words}, 'UTF8'))"


DESCRIPTION = _Joined(listings.c.packed_description, listings.c.words).label("description")
