from datetime import UTC, datetime
from types import NoneType
from typing import get_args, get_type_hints

import pytest
from sqlalchemy import create_engine, select

from doorstep.store import rows
from doorstep.store.schema import all_tables

TABLES = all_tables().tables
# Each type, its table, and the keys that its query joins to the table's.
SHAPES = [
    (rows.ListingRow, "listings", {"source", "description"}),
    (rows.PropertyRow, "properties", {"source", "url"}),
    (rows.EventRow, "events", set()),
    (rows.DeliveryRow, "deliveries", set()),
]


@pytest.mark.parametrize(("shape", "table", "joined"), SHAPES, ids=[table for _, table, _ in SHAPES])
def test_a_row_type_has_its_tables_columns_and_allows_none_where_they_do(shape, table, joined):
    hints = get_type_hints(shape)
    declared = {name: NoneType in get_args(hints[name]) for name in shape.__required_keys__ - joined}
    assert declared == {column.name: column.nullable for column in TABLES[table].c}


def test_fetched_rows_are_plain_dicts_of_converted_values():
    users, moment = TABLES["users"], datetime(2026, 1, 1, tzinfo=UTC)
    with create_engine("sqlite://").begin() as connection:
        users.create(connection)
        query = select(users.c.role, users.c.created_at)
        assert rows.fetch_one(connection, dict, query) is None
        connection.execute(users.insert().values(role="admin", created_at=moment))
        (row,) = rows.fetch(connection, dict, query)
    assert row | {"id": 1} == {"role": "admin", "created_at": moment, "id": 1}
    assert {type(key) for key in row} == {str}
