"""Alerts test one home in memory; search, export and the API ask the database. They must never differ."""

import json
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from doorstep.search.checks import in_doubt, match, matching, unknown_values
from doorstep.search.filters import FILTERS, Filters
from doorstep.store.schema.history import listings, properties
from tests.support.filters import VALUES, any_filters, fill


def test_alert_matching_and_the_query_agree(installation, monkeypatch):
    tables = list(zip((listings, properties), fill(installation), strict=True))

    def agree(filters):
        with installation.db.read() as connection:
            for table, rows in tables:
                found = select(table.c.id).where(matching(filters, table))
                verdicts = {row["id"]: match(filters, row, own) for row, own in rows}
                expected = {n: unknown for n, unknown in verdicts.items() if unknown is not None}
                assert unknown_values(connection, table, filters, connection.scalars(found).all()) == expected
                possible = connection.scalars(found.where(in_doubt(filters, table)))
                assert set(possible) == {n for n, unknown in expected.items() if unknown}

    @settings(max_examples=100)
    @given(any_filters())
    def together(filters):
        agree(filters)

    @settings(max_examples=3)
    @given(data=st.data())
    def each_alone(data):
        for (name, values), strict in product(VALUES.items(), (False, True)):
            agree(Filters(**{"strict": strict, name: data.draw(values)}))

    together()
    each_alone()
    for name, one in FILTERS.items():  # any rule may be declared as an exclusion
        if one.rule:
            monkeypatch.setitem(
                FILTERS, name, one._replace(rule=one.rule._replace(excludes=not one.rule.excludes))
            )
    each_alone()


@given(any_filters())
def test_filters_survive_json(filters):
    assert Filters.from_json(json.loads(json.dumps(filters.to_json()))) == filters


@given(any_filters())
def test_filters_survive_their_text_form(filters):
    texts = filters.to_texts()
    read = Filters.from_texts(lambda wanted: [text for name, text in texts if name == wanted])
    assert set(read.to_texts()) == set(texts)
    assert all(
        getattr(read, name) == getattr(filters, name) for name, one in FILTERS.items() if not one.value.many
    )
