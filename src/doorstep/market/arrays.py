"""Query results as arrays, and steps over sorted arrays that hold many groups, one after another."""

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
    """Select a count, a moment or an amount as its stored integer, with `otherwise` for null."""
    return func.coalesce(type_coerce(column, BigInteger), literal_column(str(otherwise)))


def words(*columns: ColumnElement[Any]) -> ColumnElement[str]:
    """Join text columns into one, so that `load_columns` gives each combination one code."""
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
    """Load a query's columns as arrays.

    None of them may be null. They are integers, but for the `words` column and one of fractions.
    """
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


def changes(values: Array) -> Array:
    """True at the first element of each run of equal ones."""
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def before(values: Array) -> Array:
    """Each element's predecessor. What the first of a group gets is meaningless."""
    return np.roll(values, 1)


def following(values: Array, groups: Array, otherwise: int) -> Array:
    """Each element's successor in its group."""
    return np.where(np.roll(changes(groups), -1), otherwise, np.roll(values, -1))


def latest(marked: Array) -> Array:
    """The position of the last marked element at or before each one."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def running_max(values: Array, restarts: Array) -> Array:
    distinct, ranks = np.unique(values, return_inverse=True)
    lift = np.cumsum(restarts) * len(distinct)  # each group stands above all the earlier ones
    highest: Array = distinct[np.maximum.accumulate(ranks + lift) - lift]
    return highest


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Expand ranges into two arrays: the number of each position's range, and the position itself."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def runs(values: Array) -> list[tuple[int, slice]]:
    """Each run of equal values, with where it lies."""
    starts = np.flatnonzero(changes(values)).tolist()
    stops = [*starts[1:], len(values)] if starts else []
    return list(zip(values[starts].tolist(), map(slice, starts, stops), strict=True))
