"""Statements that take a whole batch as one parameter, so that their text is compiled and parsed once."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import is_, itemgetter
from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Dialect,
    FunctionElement,
    Insert,
    Integer,
    Numeric,
    Table,
    Text,
    TypeDecorator,
    Update,
    bindparam,
    cast,
    column,
    func,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine

Values = dict[str, Any]

_ROWS_A_STATEMENT = (100, 10, 1)  # few sizes, as the driver keeps each text that it has parsed

_Converter = Callable[[Any], Any]
_Writer = Callable[[Connection, Sequence[Values]], object]


class _JsonArray(TypeDecorator[Collection[Any]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Collection[Any] | None, dialect: Dialect) -> str:
        return orjson.dumps(list(value or ())).decode()


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True  # or SQLite is asked whether it equals 1, which no index can answer


def among(subject: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """Whether a column is one of the ids or texts in the parameter `name`, however many they are."""
    return _Among(subject, bindparam(name, type_=_JsonArray()))


@compiles(_Among)
def _among_sql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    subject, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{subject} IN (SELECT value FROM json_each({values}))"
    kind = "bigint" if isinstance(next(iter(element.clauses)).type, Integer) else "text"
    return f"{subject} = ANY(ARRAY(SELECT json_array_elements_text({values}::json)::{kind}))"


def execute_many(connection: Connection, statement: Insert | Update, rows: Sequence[Values]) -> None:
    """Run an INSERT or UPDATE for many rows, which have the same keys and are each a different table row.

    Build the statement only once. An UPDATE has no WHERE: it goes by each row's `row_id`.
    """
    if not rows:
        return
    if before_write := connection.info.get("before_write"):  # no event of SQLAlchemy's tells of this one
        before_write(statement, rows)
    _writer(connection.dialect, statement, tuple(rows[0]))(connection, rows)


@lru_cache(maxsize=512)
def _writer(dialect: Dialect, statement: Insert | Update, names: tuple[str, ...]) -> _Writer:
    return (_by_columns if dialect.name == "sqlite" else _as_one_set)(dialect, statement, names)


def _by_columns(dialect: Dialect, statement: Insert | Update, names: tuple[str, ...]) -> _Writer:
    """Build SQLite's writer for a statement, which converts the values a column at a time.

    SQLAlchemy converts them a row at a time, which takes longer than SQLite takes to store them.
    """
    if isinstance(statement, Update):
        statement = statement.where(statement.table.c.id == bindparam("row_id"))
    compiled = dialect.statement_compiler(dialect, statement, column_keys=list(names))
    constants = _constants(compiled)
    converters = [
        (name, compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect))
        for name in compiled.positiontup or ()
    ]

    def write(connection: Connection, rows: Sequence[Values]) -> None:
        columns = [
            _converted(
                list(map(itemgetter(name), rows)) if name in names else [constants[name]] * len(rows), how
            )
            for name, how in converters
        ]
        if type(statement) is Insert:
            _insert_together(connection, compiled.string, list(zip(*columns, strict=True)))
        else:
            connection.exec_driver_sql(compiled.string, list(zip(*columns, strict=True)))

    return write


def _insert_together(connection: Connection, text: str, rows: list[tuple[Any, ...]]) -> None:
    """Insert many rows with each statement, as SQLite writes out its word index after every one."""
    another_row, start = "," + text.rpartition(" VALUES")[2], 0
    for size in _ROWS_A_STATEMENT:
        if whole := (len(rows) - start) // size * size:
            parameters = [tuple(chain(*rows[at : at + size])) for at in range(start, start + whole, size)]
            connection.exec_driver_sql(text + another_row * (size - 1), parameters)
            start += whole


def _constants(compiled: SQLCompiler) -> Values:
    """What the statement itself gives, and the defaults of the columns that it leaves out."""
    defaults = {one.key: one.default.arg for one in compiled.insert_prefetch}  # type: ignore[union-attr]
    return {name: bind.value for bind, name in compiled.bind_names.items()} | defaults


def _converted(values: list[Any], convert: _Converter | None) -> Iterable[Any]:
    if convert is None:
        return values
    is_constant = all(map(is_, values, repeat(values[0])))
    return repeat(convert(values[0]), len(values)) if is_constant else map(convert, values)


def _as_one_set(dialect: Dialect, statement: Insert | Update, names: tuple[str, ...]) -> _Writer:
    """Build PostgreSQL's writer for a statement, which sends all the rows as one JSON text for one plan."""
    table = statement.table
    assert isinstance(table, Table)
    targets = {name: table.c[name] for name in names if name != "row_id"}
    sent = {name: _sent_as(dialect, target) for name, target in targets.items()}
    given = (
        func.json_to_recordset(cast(bindparam("given", type_=Text), JSON))
        .table_valued(column("row_id", BigInteger), *(column(name, kind) for name, (kind, _) in sent.items()))
        .render_derived("given", with_types=True)
    )
    values = {name: cast(given.c[name], target.type) for name, target in targets.items()}
    if isinstance(statement, Update):
        # Told the ids, the planner uses their index however small it takes the table to be.
        statement = statement.where(table.c.id == given.c.row_id, among(table.c.id, "row_ids")).values(values)
    else:
        statement = statement.from_select(list(values), select(*values.values()))
    compiled = dialect.statement_compiler(dialect, statement)
    constants = _constants(compiled)
    converters = [(name, convert) for name, (_, convert) in sent.items() if convert]

    def write(connection: Connection, rows: Sequence[Values]) -> None:
        stored = [
            row | {name: convert(value) for name, convert in converters if (value := row[name]) is not None}
            for row in rows
        ]
        parameters = {"given": _json(stored), "row_ids": _json([row.get("row_id") for row in rows])}
        connection.exec_driver_sql(compiled.string, constants | parameters)

    return write


def _sent_as(dialect: Dialect, target: Column[Any]) -> tuple[TypeEngine[Any], _Converter | None]:
    kind = target.type.dialect_impl(dialect)
    if isinstance(kind, TypeDecorator):
        return kind.impl_instance, lambda value: kind.process_bind_param(value, dialect)
    if isinstance(kind, JSON):
        return Text(), _json
    return Numeric() if isinstance(kind, Integer) else target.type, None  # a whole number may come as 2.0


def _json(value: object) -> str:
    return orjson.dumps(value, default=_literal, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _literal(value: object) -> str:
    return f"\\x{value.hex()}" if isinstance(value, bytes | memoryview) else str(value)
