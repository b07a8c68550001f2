"""A query's result as one array for each column.

The database joins each column into one text, which numpy reads about twice as fast as Python
makes rows. Within one statement, every column comes in the same order.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Text,
    cast,
    func,
    literal_column,
    select,
    type_coerce,
)

from doorstep.market.periods import Array

_VALUES, _WORDS = "\x1e", "\x1f"  # no stored text has control characters


class Loaded(NamedTuple):
    rows: Array
    words: list[list[Any]]  # what each code stands for


def whole(column: ColumnElement[Any], otherwise: int = 0) -> ColumnElement[int]:
    """A count, a moment or an amount, as the database has it."""
    return func.coalesce(type_coerce(column, BigInteger), literal_column(str(otherwise)))


def words(*columns: ColumnElement[Any]) -> ColumnElement[str]:
    """Several texts, to be given one code."""
    joined: ColumnElement[str] = func.coalesce(columns[0], "")
    for column in columns[1:]:
        joined += _WORDS + func.coalesce(column, "")
    return joined


def load_columns(
    connection: Connection,
    columns: Mapping[str, ColumnElement[Any]],
    source: FromClause,
    *conditions: ColumnElement[bool],
    coded: str | None = None,
    fractional: str | None = None,
) -> Loaded:
    """None of them may be null. They are integers, but for the `words` column and one of fractions."""
    needs_text = connection.dialect.name == "postgresql"
    texts = (
        func.aggregate_strings(
            cast(column, Text) if needs_text else column, _VALUES if name == coded else " "
        )
        for name, column in columns.items()
    )
    arrays, distinct = {}, []
    found = connection.execute(select(*texts).select_from(source).where(*conditions)).one()
    for name, text in zip(columns, found, strict=True):
        if name == coded:
            values = text.split(_VALUES) if text else []
            codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
            distinct = [[word or None for word in value.split(_WORDS)] for value in codes]
            arrays[name] = np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
        else:
            arrays[name] = np.fromstring(text or "", float if name == fractional else np.int64, sep=" ")
    rows = np.empty(len(arrays[name]), [(name, array.dtype) for name, array in arrays.items()])
    for name, array in arrays.items():
        rows[name] = array
    return Loaded(rows, distinct)
