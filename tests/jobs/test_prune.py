import os
from datetime import timedelta

import pytest

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.outbox import owe
from doorstep.collect.documents import keep_document
from doorstep.collect.rejects import close_rejects, keep_rejects
from doorstep.collect.runs import end_run, start_run
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.jobs.prune import prune
from doorstep.model import Reject
from doorstep.store import work
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import documents, rejects, runs
from doorstep.store.users import operator_id
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only

AT_ONCE = timedelta(seconds=-2)  # a bucket dates its files to the second


def land(installation, url, role, content=None, **values):
    digest = installation.raw.put(content or url.encode())
    document = {"hash": digest, "url": url, "role": role, "size": 1, "status": 200, **values}
    with installation.db.write() as connection:
        return keep_document(connection, document, installation.now())


def kept(installation):
    return [row.url for row in rows(installation, documents)]


def prune_fully(installation):
    return prune(installation, grace=AT_ONCE) + prune(installation, grace=AT_ONCE)


def test_search_pages_go_after_two_days_other_pages_after_thirty_and_files_never(installation, clock):
    for role in ("search", "detail", "file", "filing"):
        land(installation, role, role)
    for days, left in [(1.9, 4), (0.2, 3), (27, 3), (1, 2), (4000, 2)]:
        clock.advance(days=days)
        prune_fully(installation)
        assert kept(installation) == ["search", "detail", "file", "filing"][-left:]
        assert {installation.raw.get(digest).decode() for digest in installation.raw.hashes()} == set(
            kept(installation)
        )


def test_a_page_with_an_open_reject_or_pending_work_stays_until_that_is_settled(installation, clock):
    [listing_id] = store(installation, make_listing())
    rejected = land(installation, "search", "search")
    land(installation, "detail", "detail", listing_id=listing_id)
    with installation.db.write() as connection:
        found = [Reject(row=1, reason="no link")]
        keep_rejects(connection, found, installation.now(), source_id=None, run_id=None, document_id=rejected)
        work.enqueue(connection, "detail", [listing_id], installation.now())
    clock.advance(days=100)
    prune(installation)
    assert kept(installation) == ["search", "detail"]
    keys = [row.key for row in rows(installation, rejects)]
    with installation.db.write() as connection:
        close_rejects(connection, keys, installation.now())
        work.take_over(connection, "detail", [listing_id])
    prune(installation)
    assert kept(installation) == []


@sqlite_only
@pytest.mark.parametrize("shelf", ["folder", "bucket"])
def test_shared_bytes_go_with_their_last_document(make_installation, clock, shelf, request):
    installation = make_installation(
        clock=clock, raw_url=request.getfixturevalue(shelf) if shelf == "bucket" else None
    )
    land(installation, "search", "search", b"same")
    land(installation, "detail", "detail", b"same")
    clock.advance(days=3)
    assert prune_fully(installation) == {"documents": 1}
    assert installation.raw.get(rows(installation, documents)[0].hash) == b"same"
    clock.advance(days=30)
    assert prune_fully(installation)["files"] == 1
    assert list(installation.raw.files()) == []


@sqlite_only
@pytest.mark.parametrize("shelf", ["folder", "bucket"])
def test_bytes_that_a_crawl_has_put_but_not_yet_recorded_survive(make_installation, clock, shelf, request):
    installation = make_installation(
        clock=clock, raw_url=request.getfixturevalue(shelf) if shelf == "bucket" else None
    )
    digest = installation.raw.put(b"page")
    prune(installation, grace=AT_ONCE)
    assert installation.raw.get(digest) == b"page"
    with installation.db.write() as connection:
        document = {"hash": digest, "url": "late", "role": "search", "size": 4, "status": 200}
        keep_document(connection, document, installation.now())
    prune_fully(installation)
    assert list(installation.raw.hashes()) == [digest]


@sqlite_only
def test_bytes_put_again_are_not_deleted_with_their_earlier_copy(installation):
    installation.raw.set_aside(installation.raw.put(b"page"))
    digest = installation.raw.put(b"page")
    prune(installation, grace=AT_ONCE)
    assert installation.raw.get(digest) == b"page"


@sqlite_only
def test_old_orphans_and_partial_files_go_but_fresh_ones_and_strangers_stay(installation):
    orphan = installation.raw.put(b"orphan")
    shelf = installation.folder / "raw" / orphan[:2]
    for name in ("tmpold.partial", "notes.zst", "holiday.jpg"):
        (shelf / name).write_bytes(b"x")
    for path in shelf.iterdir():
        os.utime(path, (0, 0))
    (shelf / "tmpnew.partial").write_bytes(b"x")
    fresh = installation.raw.put(b"fresh")
    assert prune(installation) + prune(installation) == {
        "files": 1,
        "bytes": 1,
    }  # the orphan has its hours of grace
    os.utime(shelf / f"{orphan}.aside", (0, 0))
    prune(installation)
    with pytest.raises(DocumentLost):
        installation.raw.get(orphan)
    assert {file.name.name for file in installation.raw.files()} == {
        *("tmpnew.partial", "notes.zst", "holiday.jpg", f"{fresh}.zst")
    }


def test_old_polls_go_unless_they_brought_news_or_are_the_latest(installation, clock):
    def run(kind):
        clock.advance(minutes=2)
        with installation.db.write() as connection:
            started = start_run(connection, kind, installation.now())
            end_run(connection, started, installation.now(), "partial")
        return started.id

    sweep, polls = run("sweep"), [run("poll") for _ in range(8)]
    store(installation, make_listing(), run_id=polls[1])
    assert prune(installation)["runs"] == 0
    clock.advance(days=8)
    prune(installation)
    assert [row.id for row in rows(installation, runs)] == [sweep, polls[1], *polls[-3:]]


def test_a_sent_delivery_stays_for_as_long_as_it_keeps_a_home_from_alerting_twice(installation, clock):
    live, gone = store(installation, make_listing("1"), make_listing("2", 3000))
    with installation.db.write() as connection:
        now = installation.now()
        [to] = add_destination(connection, operator_id(connection, now), "https://hooks.example/a", now)
        sent = {"destination_id": to, "kind": "new", "happened_at": now, "status": "sent", "sent_at": now}
        owed = [sent | {"listing_id": live}, sent | {"listing_id": gone}, sent | {"kind": "notice"}]
        owe(connection, [*owed, sent | {"status": "failed"}], now)
    clock.advance(days=20)
    with installation.db.write() as connection:
        remove_listings(
            connection,
            installation,
            {gone: Proof("let", "let")},
            Sighting(via="check", at=installation.now()),
        )
    for days, left in [(20, [live, gone, None]), (20, [live, None])]:
        clock.advance(days=days)
        prune(installation)
        assert [row.listing_id for row in rows(installation, deliveries)] == left
    assert rows(installation, deliveries)[-1].status == "failed"
