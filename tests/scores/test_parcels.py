import csv
import io

from tests.support.marks import sqlite_only
from tests.support.needs import score, shared_data


def test_signals_find_their_parcels():
    figures = score("parcels")
    for county, least_recall in (("montgomery_oh", 0.975), ("nyc", 0.92)):
        assert figures[county]["precision"] >= 0.99
        assert figures[county]["recall"] >= least_recall


@sqlite_only
def test_no_unmatched_signal_is_on_the_list_of_absentee_owners_with_a_filing(doorstep):
    folder = shared_data("parcels") / "montgomery_oh"
    doorstep("records", "roll", folder / "roll.csv", "--county", "Montgomery")
    doorstep("records", "add", folder / "signals.csv", "--county", "Montgomery", "--kind", "foreclosure")
    doorstep("lists", "add", "leads", "absentee and foreclosure including closed")
    rows = list(csv.DictReader(io.StringIO(doorstep("lists", "export", "leads").stdout)))
    signals = doorstep.export("signals")

    def cited(signal):
        return f"foreclosure {signal['case_number']} of {signal['date']}"

    on_a_parcel = {(one["parcel_id"], cited(one)) for one in signals if one["parcel_id"]}
    grounds = {(row["parcel_id"], why) for row in rows for why in row["why"].split("; ")[1].split(", ")}
    assert len(rows) > 300
    assert sum(one["parcel_id"] is None for one in signals) > 200
    assert grounds <= on_a_parcel
    assert all(row["absentee"] == "true" and row["mail_address"] != row["address"] for row in rows)
    announced = {event["signal_id"] for event in doorstep.export("events")}
    assert announced == {one["signal_id"] for one in signals if one["parcel_id"]}
