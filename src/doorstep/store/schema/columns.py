"""The metadata that every table joins, and column types that behave alike on both databases."""

import zlib
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Dialect,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    event,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
NO_HEADER = -zlib.MAX_WBITS

Id = BigInteger().with_variant(Integer(), "sqlite")  # only INTEGER counts up by itself in SQLite
Json = JSON(none_as_null=True)
Key = Text().with_variant(Text(collation="C"), "postgresql")  # sorts by bytes, so a prefix is a range


class Moment(TypeDecorator[datetime]):
    """A time, stored as UTC microseconds since 1970, so that arithmetic on it is the same SQL everywhere."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - EPOCH) // MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else EPOCH + value * MICROSECOND


class StatedMoment(Moment):
    """A time that a portal or a person gave. A plain `Moment` was read off the clock, and can be rewound."""

    cache_ok = True


class Deadline(Moment):
    """When something is due or ends, which rightly lies in the future."""

    cache_ok = True


class Expiry(Deadline):
    """The end of a span that began by our clock, which `rewind` keeps at its length."""

    cache_ok = True


class Money(TypeDecorator[Decimal]):
    """Whole hundredths of the major unit, whatever the currency, which may itself be unknown."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else round(value * 100)

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value) / 100


class Deflated(TypeDecorator[Any]):
    """Compressed JSON. PostgreSQL's own compression gains next to nothing on a value of under a few kB."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(orjson.dumps(value), wbits=NO_HEADER)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(zlib.decompress(value, wbits=NO_HEADER))


# For what SQL never looks inside. Room is dear on a hosted PostgreSQL, and cheap in a SQLite file.
BulkyJson = Json.with_variant(Deflated(), "postgresql")


def primary_id() -> Column[int]:
    """An `id` column that never reuses an id, so an old tab, a link or queued work reaches no other row."""
    column = Column("id", Id, primary_key=True)
    event.listen(column, "after_parent_attach", _count_ids)
    return column


def _count_ids(column: Column[int], table: Table) -> None:
    table.dialect_options["sqlite"]["autoincrement"] = True  # a migration says `sqlite_autoincrement=True`


def refers_to(table: str, name: str, *, ondelete: str | None = None, **options: Any) -> Column[int]:
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete=ondelete), **options)
