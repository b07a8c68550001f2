"""What the first release stored opens whole: as a home, and from its backup on either database."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from zipfile import ZipFile

import pytest

from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import write_table
from doorstep.exports.lists import open_list
from doorstep.extract.saved import NEEDS_ADDRESS
from doorstep.installation import open_installation
from doorstep.jobs.pipeline import alert_stages
from doorstep.match.sketch import unpack
from doorstep.model import Listing
from doorstep.records.lists.batches import take_back
from doorstep.records.lists.saved import find_lists
from doorstep.records.read.signals import NAME_THE_KIND
from doorstep.store.schema.accounts import api_keys
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.collect import documents, rejects, runs
from doorstep.store.schema.history import events
from doorstep.store.schema.match import judgements, match_sketches
from doorstep.store.schema.records import parcels
from doorstep.store.schema.submissions import submissions
from doorstep.store.schema.work import work
from doorstep.store.work import NEWS, ROUTINE
from doorstep.submissions.decisions import gate_stage
from doorstep.submissions.intake import submit
from tests.store.first_release import inputs
from tests.store.first_release.reading import answers, exports
from tests.support.alerting import owed, run_due, subscribe
from tests.support.api import answer, open_site
from tests.support.files import import_text
from tests.support.listings import make_listing, rows, store
from tests.support.releases import WAYS, opened_release, without_additions

KEPT = Path(__file__).with_name("first_release")
EXPECTED = json.loads((KEPT / "expected.json").read_text("utf-8"))


@pytest.fixture(params=WAYS)
def old(request, folder):
    yield from opened_release(KEPT, request, folder)


async def test_it_opens_whole_and_goes_on_working(old):
    secrets, before = EXPECTED["secrets"], exports(old)
    assert all(EXPECTED["exports"].values()) and all(EXPECTED["answers"].values())
    assert without_additions(before, EXPECTED["exports"]) == EXPECTED["exports"]
    assert {len(old.raw.get(row.hash)) == row.size for row in rows(old, documents)} == {True}

    async with open_site(old) as site:
        found = await answers(site.client(secrets["session"]))
        found["by alias"].sort(key=EXPECTED["answers"]["by alias"].index)  # a sure match has moved up
        assert without_additions(found, EXPECTED["answers"]) == EXPECTED["answers"]
        credentials = {name: secrets[name] for name in ("email", "password")}
        assert answer(await site.anonymous.post("auth/sign-in", json=credentials))["user"]["role"] == "admin"
        twin = inputs.SUBMISSIONS[0] | {"external_id": "later"}
        verdict = answer(await site.client(secrets["key"]).post("submissions/dry-run", json=twin))
        assert verdict["outcome"] in ("duplicate", "review")

        # The same rows are the same listings, and an old search hears of a new home.
        import_text(old, inputs.FEBRUARY + "\n", source="agency")
        assert exports(old)["events"] == before["events"]
        told = owed(old)
        assert store(old, make_listing(price=777), via="detail", match=False) == [len(before["listings"]) + 1]
        match, alert, *_ = alert_stages(site.collector)  # nothing is sent: the old receiver is gone
        await run_due(old, [match, alert])
        assert owed(old) == [*told, ("new", 777)]

    subscribe(old, name="later")
    async with open_site(old) as site:  # the second was removed, and its number is not given out again
        listed = answer(await site.client(secrets["session"]).get("destinations"))["items"]
        assert [one["id"] > 2 for one in sorted(listed, key=lambda one: one["id"])] == [False, True]


def test_what_a_list_had_exported_is_a_batch_and_is_not_new(old):
    def exported(**options):
        with open_list(old, saved, owners=True, **options) as table, BytesIO() as file:
            write_table(table, "jsonl", file)
            kept = itemgetter("parcel_id", "owner", "mail_address", "value", "absentee", "joined_at")
            return sorted(kept(json.loads(line)) for line in file.getvalue().splitlines())

    with old.db.read() as connection:
        [saved] = find_lists(connection)
    whole = exported()
    assert whole and exported(only_new=True) == [] and exported(batch=1) == whole
    assert {row.public_body for row in rows(old, parcels, parcels.c.owner.is_not(None))} == {False}
    with old.db.write() as connection:
        take_back(connection, saved, 1, old.now())
    assert exported(only_new=True) == whole


@pytest.mark.parametrize("old", ["home"], indirect=True)
def test_its_export_columns_keep_their_places(old):
    for dataset, last in (("listings", "attributes"), ("properties", "over_estimate")):
        with open_dataset(old, dataset, flat=False) as table:
            assert set(table.names[: table.names.index(last) + 1]) == set(EXPECTED["exports"][dataset][0])
    with open_dataset(old, "listings", flat=True) as table:
        assert table.names[table.names.index("off_market_at") + 1].startswith("attributes.")


@pytest.mark.parametrize("old", ["home"], indirect=True)
def test_a_request_has_the_digest_that_it_had_then(old):
    flat = Listing(external_id="a", title="Flat", price=Decimal(900))
    with old.db.write() as connection:
        submit(connection, old, "market", rows(old, api_keys)[0].id, [flat], idempotency_key="k")
    digest = "87404e6e2c5264b75335c9e098cd31fb044f6046b1309e2e354c79ff14b36e64"  # as 0.1.0 computes it
    assert rows(old, submissions)[-1].request_digest == digest


async def test_its_listings_are_sketched_afresh_with_no_alert_and_the_same_rulings(old):
    def rulings():
        return rows(old, judgements, judgements.c.decision_id.is_not(None))

    def pages():
        return {bool(unpack(row.sketch).page) for row in rows(old, match_sketches)}

    before = owed(old), rulings(), rows(old, events)
    assert rulings() and pages() == {False}
    async with open_site(old) as site:
        match, alert, *_ = alert_stages(site.collector)
        await run_due(old, [match, alert, gate_stage(old, site.collector.client)])
    assert True in pages() and not rows(old, work, work.c.kind.in_(("match", "submission")))
    assert (owed(old), rulings(), rows(old, events)) == before


def test_its_pending_work_keeps_its_urgency_and_its_order(folder):
    with ZipFile(KEPT / "home.zip") as archive:
        archive.extractall(folder)
    with closing(sqlite3.connect(folder / "doorstep.db")) as raw, raw:
        first, last = (
            raw.execute(f"SELECT id, listing_id FROM events ORDER BY listing_id {way}").fetchone()
            for way in ("ASC", "DESC")
        )
        left = [("alert", first[0]), ("match", first[1]), ("alert", last[0]), ("match", 999)]
        left += [("fresh_detail", 1), ("detail", 1), ("detail", 2)]
        raw.execute("DELETE FROM work")
        raw.executemany("INSERT INTO work VALUES (?, ?, '', 0, NULL, 0, 0, 0, NULL)", left)
    with open_installation(folder) as installation:
        pending = {(row.kind, row.subject): row.priority for row in rows(installation, work)}
        carried = {
            key: priority
            for key, priority in pending.items()
            if key[0] not in ("match", "submission", "features") or key in left
        }
        assert carried == {
            ("held_alert", first[0]): ROUTINE,
            ("match", first[1]): NEWS,
            ("alert", last[0]): ROUTINE,
            ("match", 999): ROUTINE,
            ("detail", 1): NEWS,
            ("detail", 2): ROUTINE,
            ("place", 0): ROUTINE,
        }


def test_its_twin_labels_are_told_apart_and_its_runs_lose_their_advice(folder):
    with ZipFile(KEPT / "home.zip") as archive:
        archive.extractall(folder)
    seen = "the portal refused the request (HTTP status 403)."
    with closing(sqlite3.connect(folder / "doorstep.db")) as raw, raw:
        raw.execute("UPDATE runs SET message = ?", (f"{seen} Try a longer --delay, or later.",))
        for table, column, old in (
            ("runs", "message", "Say what it holds with --kind."),
            ("rejects", "reason", "the page doesn't say where it came from; give its address with --url"),
        ):
            raw.execute(f"UPDATE {table} SET {column} = ? WHERE id = (SELECT min(id) FROM {table})", (old,))
        rest = "secret, trusted, notices, memory, status, failures, rests_until, created_at"
        raw.execute(
            f"INSERT INTO destinations (id, url, owner_id, channel, label, {rest}) "
            f"SELECT 9, url || '/2', owner_id, channel, label, {rest} FROM destinations WHERE id = 1"
        )
    with open_installation(folder) as installation:
        labels = {row.id: row.label for row in rows(installation, destinations)}
        assert labels[9] == f"{labels[1]} #9"
        assert {row.message for row in rows(installation, runs)} == {seen, NAME_THE_KIND.words}
        assert rows(installation, rejects)[0].reason == NEEDS_ADDRESS
