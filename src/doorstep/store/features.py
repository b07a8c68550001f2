"""A listing's features, stored as one integer: a bit for each that is stated true, and one for false."""

from collections.abc import Mapping
from functools import lru_cache

from sqlalchemy import BigInteger, ColumnElement, Dialect, TypeDecorator, and_, type_coerce

from doorstep.model import FEATURES
from doorstep.model.listing import NOT_ON_OFFER

_BITS: dict[tuple[str, bool], int] = {
    (name, value): 1 << (2 * place + (not value))
    for place, name in enumerate(FEATURES)
    for value in (True, False)
}


class Features(TypeDecorator[dict[str, bool]]):
    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Mapping[str, bool] | None, dialect: Dialect) -> int | None:
        return None if value is None else sum(map(_BITS.__getitem__, value.items()))

    def process_result_value(self, value: int | None, dialect: Dialect) -> dict[str, bool] | None:
        return None if value is None else dict(_stated(value))


def states(features: ColumnElement[dict[str, bool]], name: str, value: bool) -> ColumnElement[bool]:
    """Whether a row states a feature to have this value. It is never null.

    PostgreSQL takes an equality for rare and its opposite for usual, which is so here.
    """
    return type_coerce(features, BigInteger).bitwise_and(_BITS[name, value]) == _BITS[name, value]


def is_on_offer(features: ColumnElement[dict[str, bool]]) -> ColumnElement[bool]:
    """Whether a row is neither a swap nor a wanted advert."""
    return and_(*(~states(features, name, True) for name in NOT_ON_OFFER))


@lru_cache(maxsize=4096)
def _stated(bits: int) -> tuple[tuple[str, bool], ...]:
    return tuple(statement for statement, bit in _BITS.items() if bits & bit)
