from datetime import UTC, datetime
from types import NoneType
from typing import get_args, get_type_hints

import pytest
from sqlalchemy import create_engine, select

from doorstep.alerts.planner import FeedSighting, Route
from doorstep.collect.crawl.sitemaps import EntryRow
from doorstep.collect.documents import DocumentRow
from doorstep.collect.rejects import RejectRow
from doorstep.collect.runs import RunRow, SourceRow
from doorstep.history.listings import LISTING_ROWS
from doorstep.history.placement import PlaceRow
from doorstep.history.properties import ListingFacts
from doorstep.records.collect.sources import RecordSourceRow
from doorstep.records.counties import CountyRow
from doorstep.records.lists.saved import SavedList
from doorstep.records.queries import FileRow, SignalRow
from doorstep.records.signals import StoredSignal
from doorstep.search.properties import PROPERTY_ROWS
from doorstep.store import rows
from doorstep.store.schema import all_tables

TABLES = all_tables().tables
# Each type, its table, and the keys that its query adds to the table's columns.
WHOLE = [
    (rows.ListingRow, "listings", "source description"),
    (rows.PropertyRow, "properties", "source external_id url over_estimate"),
    (rows.EventRow, "events", ""),
    (rows.DeliveryRow, "deliveries", ""),
    (rows.DestinationRow, "destinations", "time_zone"),
]
PARTS = [
    (rows.ListingEventRow, "events", "source external_id property_id"),
    (ListingFacts, "listings", ""),
    (PlaceRow, "listings", ""),
    (DocumentRow, "documents", ""),
    (SourceRow, "sources", ""),
    (RunRow, "runs", "source"),
    (RejectRow, "rejects", "source"),
    (EntryRow, "sitemap_entries", ""),
    (CountyRow, "counties", ""),
    (RecordSourceRow, "record_sources", "name county ended_at outcome message"),
    (FileRow, "record_files", "source landed_at is_due url hash county corrections outcome message counts"),
    (SignalRow, "signals", "signal_id source county closed parcel_id document"),
    (StoredSignal, "signals", ""),
    (Route, "searches", "time_zone destination_id status error"),
    (FeedSighting, "feed_listings", ""),
    (SavedList, "parcel_lists", "county size"),
]


@pytest.mark.parametrize(("shape", "table", "added"), WHOLE + PARTS)
def test_a_row_type_names_its_tables_columns_and_allows_none_where_they_do(shape, table, added):
    hints, columns = get_type_hints(shape), TABLES[table].c
    own = shape.__required_keys__ - set(added.split())
    assert {name: NoneType in get_args(hints[name]) for name in own} == {
        name: columns[name].nullable for name in own
    }
    if (shape, table, added) in WHOLE:
        assert own == set(columns.keys())


def test_the_shared_queries_give_every_key_of_their_types():
    assert set(LISTING_ROWS.selected_columns.keys()) == rows.ListingRow.__required_keys__
    assert set(PROPERTY_ROWS.selected_columns.keys()) == rows.PropertyRow.__annotations__.keys() - {
        "commutes"
    }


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
