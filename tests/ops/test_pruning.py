import os
from datetime import timedelta

import pytest

from doorstep.alerts.destinations import add_destination
from doorstep.alerts.outbox import owe
from doorstep.catalog.documents import keep_document
from doorstep.catalog.observing import Sighting
from doorstep.catalog.rejects import close_rejects, keep_rejects
from doorstep.catalog.removal import Proof, remove_listings
from doorstep.catalog.runs import end_run, start_run
from doorstep.jobs.pruning import prune
from doorstep.model import Reject
from doorstep.store import work
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collection import documents, rejects, runs
from doorstep.store.users import operator_id
from tests.support.listings import advert, rows, store
from tests.support.marks import sqlite_only

AT_ONCE = timedelta(seconds=-2)  # a bucket dates its files to the second


def land(home, url, role, content=None, **values):
    digest = home.raw.put(content or url.encode())
    document = {"hash": digest, "url": url, "role": role, "size": 1, "status": 200, **values}
    with home.db.write() as connection:
        return keep_document(connection, document, home.now())


def kept(home):
    return [row.url for row in rows(home, documents)]


def prune_fully(home):
    return prune(home, grace=AT_ONCE) + prune(home, grace=AT_ONCE)


def test_search_pages_go_after_two_days_other_pages_after_thirty_and_files_never(home, clock):
    for role in ("search", "detail", "file", "filing"):
        land(home, role, role)
    for days, left in [(1.9, 4), (0.2, 3), (27, 3), (1, 2), (4000, 2)]:
        clock.advance(days=days)
        prune_fully(home)
        assert kept(home) == ["search", "detail", "file", "filing"][-left:]
        assert {home.raw.get(digest).decode() for digest in home.raw.hashes()} == set(kept(home))


def test_a_page_with_an_open_reject_or_pending_work_stays_until_that_is_settled(home, clock):
    [listing_id] = store(home, advert())
    rejected = land(home, "search", "search")
    land(home, "detail", "detail", listing_id=listing_id)
    with home.db.write() as connection:
        found = [Reject(row=1, reason="no link")]
        keep_rejects(connection, found, home.now(), source_id=None, run_id=None, document_id=rejected)
        work.enqueue(connection, "detail", [listing_id], home.now())
    clock.advance(days=100)
    prune(home)
    assert kept(home) == ["search", "detail"]
    keys = [row.key for row in rows(home, rejects)]
    with home.db.write() as connection:
        close_rejects(connection, keys, home.now())
        work.take_over(connection, "detail", [listing_id])
    prune(home)
    assert kept(home) == []


@sqlite_only
@pytest.mark.parametrize("shelf", ["folder", "bucket"])
def test_shared_bytes_go_with_their_last_document(make_home, clock, shelf, request):
    home = make_home(clock=clock, raw_url=request.getfixturevalue(shelf) if shelf == "bucket" else None)
    land(home, "search", "search", b"same")
    land(home, "detail", "detail", b"same")
    clock.advance(days=3)
    assert prune_fully(home) == {"documents": 1}
    assert home.raw.get(rows(home, documents)[0].hash) == b"same"
    clock.advance(days=30)
    assert prune_fully(home)["files"] == 1
    assert list(home.raw.files()) == []


@sqlite_only
@pytest.mark.parametrize("shelf", ["folder", "bucket"])
def test_bytes_that_a_crawl_has_put_but_not_yet_recorded_survive(make_home, clock, shelf, request):
    home = make_home(clock=clock, raw_url=request.getfixturevalue(shelf) if shelf == "bucket" else None)
    digest = home.raw.put(b"page")
    prune(home, grace=AT_ONCE)
    assert home.raw.get(digest) == b"page"
    with home.db.write() as connection:
        document = {"hash": digest, "url": "late", "role": "search", "size": 4, "status": 200}
        keep_document(connection, document, home.now())
    prune_fully(home)
    assert list(home.raw.hashes()) == [digest]


@sqlite_only
def test_bytes_put_again_are_not_deleted_with_their_earlier_copy(home):
    home.raw.set_aside(home.raw.put(b"page"))
    digest = home.raw.put(b"page")
    prune(home, grace=AT_ONCE)
    assert home.raw.get(digest) == b"page"


@sqlite_only
def test_old_orphans_and_partial_files_go_but_fresh_ones_and_strangers_stay(home):
    orphan = home.raw.put(b"orphan")
    shelf = home.folder / "raw" / orphan[:2]
    for name in ("tmpold.partial", "notes.zst", "holiday.jpg"):
        (shelf / name).write_bytes(b"x")
    for path in shelf.iterdir():
        os.utime(path, (0, 0))
    (shelf / "tmpnew.partial").write_bytes(b"x")
    fresh = home.raw.put(b"fresh")
    assert prune(home) + prune(home) == {"files": 1, "bytes": 1}  # the orphan has its hours of grace
    os.utime(shelf / f"{orphan}.aside", (0, 0))
    prune(home)
    with pytest.raises(DocumentLost):
        home.raw.get(orphan)
    assert {file.name.name for file in home.raw.files()} == {
        *("tmpnew.partial", "notes.zst", "holiday.jpg", f"{fresh}.zst")
    }


def test_old_polls_go_unless_they_brought_news_or_are_the_latest(home, clock):
    def run(kind):
        clock.advance(minutes=2)
        with home.db.write() as connection:
            started = start_run(connection, kind, home.now())
            end_run(connection, started, home.now(), "partial")
        return started.id

    sweep, polls = run("sweep"), [run("poll") for _ in range(8)]
    store(home, advert(), run_id=polls[1])
    assert prune(home)["runs"] == 0
    clock.advance(days=8)
    prune(home)
    assert [row.id for row in rows(home, runs)] == [sweep, polls[1], *polls[-3:]]


def test_a_sent_delivery_stays_for_as_long_as_it_keeps_a_home_from_alerting_twice(home, clock):
    live, gone = store(home, advert("1"), advert("2", 3000))
    with home.db.write() as connection:
        now = home.now()
        [to] = add_destination(connection, operator_id(connection, now), "https://hooks.example/a", now)
        sent = {"destination_id": to, "kind": "new", "happened_at": now, "status": "sent", "sent_at": now}
        owed = [sent | {"listing_id": live}, sent | {"listing_id": gone}, sent | {"kind": "notice"}]
        owe(connection, [*owed, sent | {"status": "failed"}], now)
    clock.advance(days=20)
    with home.db.write() as connection:
        remove_listings(home, connection, {gone: Proof("let", "let")}, Sighting(via="check", at=home.now()))
    for days, left in [(20, [live, gone, None]), (20, [live, None])]:
        clock.advance(days=days)
        prune(home)
        assert [row.listing_id for row in rows(home, deliveries)] == left
    assert rows(home, deliveries)[-1].status == "failed"
