"""Alerts test one home in memory; search, export and the API ask the database. They must never differ."""

import json
from dataclasses import fields

from hypothesis import given, settings
from sqlalchemy import select

from doorstep.search.filters import Filters
from doorstep.search.memory import match
from doorstep.search.sql import matching
from doorstep.store.schema.history import listings, properties
from tests.support.filters import VALUES, any_filters, fill


def test_every_filter_is_drawn():
    assert set(VALUES) == {field.name for field in fields(Filters)}


def test_alert_matching_and_the_query_agree(installation):
    tables = list(zip((listings, properties), fill(installation), strict=True))

    @settings(max_examples=200)
    @given(any_filters())
    def agree(filters):
        with installation.db.read() as connection:
            for table, rows in tables:
                by_query = set(connection.scalars(select(table.c.id).where(matching(filters, table))))
                assert by_query == {row["id"] for row, own in rows if match(filters, row, own) is not None}

    agree()


@given(any_filters())
def test_filters_survive_json(filters):
    assert Filters.from_json(json.loads(json.dumps(filters.to_json()))) == filters
