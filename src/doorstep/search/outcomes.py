"""What every check is made of. A home passes, fails, or its value is unknown."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, Table, and_, literal, literal_column, select, true

from doorstep.model import Period
from doorstep.search.filters import Filters
from doorstep.store.rows import Facts, ListingRow
from doorstep.store.schema.history import listings

Condition = ColumnElement[bool]
Verdict = bool | None  # None: the home's value is unknown

_LISTINGS = listings.alias("advert")


class Outcomes(NamedTuple):
    """A verdict in SQL. Null counts as false."""

    passes: Condition
    unknown: Condition | None = None  # it may also hold where `passes` does


class Query(NamedTuple):
    table: Table
    currency: str | None  # the terms of the search's amounts
    period: Period | None
    owner_id: int | None  # whose saved places it names

    @property
    def members(self) -> FromClause:
        return listings if self.table is listings else _LISTINGS

    def any_listing(self, condition: Condition) -> Condition:
        """The condition that one of the row's adverts meets this one.

        For a property only its current adverts count: the live ones, while it has any.
        """
        if self.table is listings:
            return condition
        own = (_LISTINGS.c.property_id == self.table.c.id, _LISTINGS.c.status == self.table.c.status)
        # The offset keeps PostgreSQL, which can't estimate these conditions, from starting at every advert.
        return select(_LISTINGS.c.id).where(*own, condition).correlate_except(_LISTINGS).offset(0).exists()


class Candidate(NamedTuple):
    facts: Facts
    listings: Sequence[ListingRow]  # the current ones
    filters: Filters


def between_sql(
    value: ColumnElement[Any], low: Any, high: Any, least: Any = None, most: Any = None
) -> Outcomes:
    """The SQL conditions for a value to be in a range, or to be unknown.

    A value that is unknown still fails if the `least` or the `most` that it can be is out of range.
    """

    def bound(end: Any) -> Any:
        return literal(end) if isinstance(end, int) else end  # it may be too large for the column's type

    passes = and_(
        true() if low is None else value >= bound(low), true() if high is None else value <= bound(high)
    )
    unknown: Condition = value.is_(None)
    if least is not None and high is not None:
        unknown &= (least > bound(high)).is_not(True)
    if most is not None and low is not None:
        unknown &= (most < bound(low)).is_not(True)
    return Outcomes(passes, unknown)


def between(value: Any, low: Any, high: Any, least: Any = None, most: Any = None) -> Verdict:
    if value is not None:
        return (low is None or value >= low) and (high is None or value <= high)
    too_high = least is not None and high is not None and least > high
    too_low = most is not None and low is not None and most < low
    return False if too_high or too_low else None


def among_constants(value: ColumnElement[Any], constants: Iterable[str | int]) -> Condition:
    """An IN condition with its values written out.

    Only for our own codes and numbers. To bind hundreds of them takes longer than most queries do.
    """
    return value.bool_op("IN")(literal_column(f"({', '.join(map(repr, constants))})"))
