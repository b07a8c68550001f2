from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.alerts.index import SearchIndex
from doorstep.search.checks import match
from tests.support.filters import any_filters, fill
from tests.support.marks import sqlite_only


@sqlite_only
def test_the_index_finds_what_testing_each_search_finds(installation):
    properties, _ = fill(installation)
    edits = st.dictionaries(st.integers(1, 12), any_filters() | st.none(), min_size=8)

    @settings(max_examples=60)
    @given(edits, edits)
    def agree(first, second):
        index = SearchIndex()
        index.update(first)
        index.update(second)
        for one in properties:
            verdicts = {n: filters and match(filters, *one) for n, filters in (first | second).items()}
            expected = {n: unknown for n, unknown in verdicts.items() if unknown is not None}
            assert {n: list(unknown) for n, _, unknown in index.matches(*one)} == expected

    agree()
