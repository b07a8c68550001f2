"""A disk that is full, a database that is locked or damaged, and raw files that are damaged or gone."""

import asyncio
import errno
import io
import logging
import resource
import sqlite3
import sys
from contextlib import closing

import pytest

from doorstep.cli.shared.console import start_logging
from doorstep.records.stages import land_files
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.collect import documents
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.records import parcels
from doorstep.store.schema.work import work
from tests.faults.conftest import RENTS, add_properties, assert_sound, outwait_leases, write_flats
from tests.faults.room import little_room, meter_postgres, postgres_full
from tests.faults.victim import FullDisk, Patience
from tests.support import records
from tests.support.files import import_text
from tests.support.listings import make_listing, rows, store
from tests.support.marks import postgres_only, sqlite_only
from tests.support.portal import QUICK, crawl
from tests.support.waiting import eventually


def test_commands_stop_on_a_full_disk_and_go_on_once_there_is_room(victim, installation, portals, tmp_path):
    add_properties(portals, 12)
    flats = write_flats(tmp_path / "flats.csv", 300)
    for words in (("crawl", portals["canalside"].search_url()), ("import", flats, *RENTS)):
        before = rows(installation, events)
        with little_room(installation) as fault:
            assert "free some space" in victim(*words, fault=fault, status=1).lower()
        assert rows(installation, events)[: len(before)] == before
        assert_sound(installation)
        outwait_leases(installation)
        victim(*words)
    assert sum(bool(row.description and row.property_id) for row in rows(installation, listings)) == 312
    assert len(rows(installation, events)) == 312

    (out := tmp_path / "out").mkdir()
    (out / "flats.csv").write_text("yesterday's")
    for words in (("export", "listings", "-o", out / "flats.csv"), ("backup", out / "backup.zip")):
        assert str(words[-1]) in victim(*words, fault=FullDisk(50_000), status=1)
    victim("export", "listings", "-o", out / "flats.xlsx", fault=FullDisk(50_000), status=1)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("flats.csv", "yesterday's")]


@sqlite_only
def test_a_database_at_its_largest_keeps_what_it_has(installation, tmp_path):
    import_text(installation, write_flats(tmp_path / "few.csv", 3).read_text())
    before, many = rows(installation, listings), write_flats(tmp_path / "many.csv", 300).read_text()
    with installation.db.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(DatabaseUnavailable, match="Free some space"):
        import_text(installation, many)
    assert rows(installation, listings) == before
    installation.db.close()  # the limit was that connection's
    import_text(installation, many)
    assert len(rows(installation, events)) == 300


async def test_a_crawl_stops_asking_for_pages_that_it_cannot_keep(make_installation, portals, monkeypatch):
    installation, site = make_installation(**QUICK), portals["canalside"]
    add_properties(portals, 20)
    put = installation.raw.put

    def put_until_full(content, *args, **options):
        if any(visit.path.startswith("/property/") for visit in site.log):
            raise OSError(errno.ENOSPC, "No space left on device")
        return put(content, *args, **options)

    monkeypatch.setattr(installation.raw, "put", put_until_full)
    with pytest.raises(OSError, match="No space"):
        await crawl(installation, site.search_url(), details=True)
    assert sum(visit.path.startswith("/property/") for visit in site.log) <= 4
    monkeypatch.undo()
    outwait_leases(installation)
    await crawl(installation, site.search_url(), details=True)
    assert sum(bool(row.description) for row in rows(installation, listings)) == 20


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process")
@sqlite_only
def test_watch_outlasts_a_full_disk_and_a_locked_database(victim, installation, portals, receiver):
    victim.environment["DOORSTEP_SCHEDULE__LEASE"] = "1s"
    watch = ("watch", portals["canalside"].search_url(), "--every", "1s", "--notify", receiver.url)

    def told_of(new):
        asyncio.run(eventually(lambda: portals.url_of(new) in [body["url"] for body in receiver.bodies]))

    with (
        victim.start(*watch, fault=Patience(0.5)) as running,
        closing(sqlite3.connect(installation.db.sqlite_path, timeout=60)) as other,
    ):
        running.wait_for("Matches now")
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        running.wait_for("free some space")
        [while_full] = add_properties(portals, 1)
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        told_of(while_full)

        other.execute("BEGIN IMMEDIATE")
        running.wait_for("Close the program")
        [while_locked] = add_properties(portals, 1)
        other.rollback()
        told_of(while_locked)
    assert len({body["id"] for body in receiver.bodies}) == 2


@postgres_only
def test_watch_outlasts_a_full_postgresql(victim, installation, portals, receiver):
    victim.environment["DOORSTEP_SCHEDULE__LEASE"] = "1s"
    meter_postgres(installation)
    watch = ("watch", portals["canalside"].search_url(), "--every", "1s", "--notify", receiver.url)
    with victim.start(*watch, fault=Patience(0.5)) as running:
        running.wait_for("Matches now")
        with postgres_full(installation):
            running.wait_for("Free some space")
            [new] = add_properties(portals, 1)
        asyncio.run(eventually(lambda: receiver.bodies))
    assert {body["url"] for body in receiver.bodies} == {portals.url_of(new)}
    assert_sound(installation)


@sqlite_only
def test_a_locked_database_is_waited_for_and_keeps_nobody_from_reading_or_stopping(
    victim, installation, tmp_path
):
    store(installation, make_listing())
    load = ("import", write_flats(tmp_path / "flats.csv", 3), *RENTS)
    with closing(sqlite3.connect(installation.db.sqlite_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Close the program" in victim(*load, fault=Patience(0.3), status=1)
        victim("backup", tmp_path)
        with victim.start("run", fault=Patience(3600)) as running:
            running.wait_for("has the database locked")
            running.process.terminate()
            assert running.finish()[0] in (1, 130)
        with victim.start(*load, fault=Patience(3600)) as running:
            running.wait_for("has the database locked")
            other.rollback()
            assert running.finish()[0] == 0
    assert len(rows(installation, listings)) == 4


def test_a_log_that_cannot_be_written_stops_nothing(monkeypatch):
    class Full(io.StringIO):
        def flush(self):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sys, "stderr", full := Full())
    for name in ("doorstep", None):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])
    start_logging(debug=False)
    logging.getLogger("doorstep").warning("The disk is full.")
    assert "The disk is full." in full.getvalue()


@sqlite_only
def test_a_damaged_database_names_the_command_that_mends_it(victim, installation, tmp_path):
    victim("import", write_flats(tmp_path / "flats.csv", 3), *RENTS)
    victim("backup", tmp_path / "backup.zip")
    installation.db.close()
    installation.db.sqlite_path.write_bytes(installation.db.sqlite_path.read_bytes()[:20_000])
    assert "doorstep restore --force" in victim("status", status=1)
    victim("restore", "--force", tmp_path / "backup.zip")
    assert len(rows(installation, listings)) == 3


def raw_files(installation):
    return sorted(installation.folder.glob("raw/*/*"))


DAMAGE = [
    lambda path: path.unlink(),
    lambda path: path.write_bytes(b""),
    lambda path: path.write_bytes(path.read_bytes()[:40]),
    lambda path: path.write_bytes(b"\x28\xb5\x2f\xfd\xc0\x00" + (2**50).to_bytes(8, "little") + bytes(20)),
]


@sqlite_only
def test_damaged_raw_files_are_counted_and_mended_by_landing_them_again(
    victim, installation, portals, tmp_path
):
    add_properties(portals, 3)
    search, flats = portals["canalside"].search_url(), write_flats(tmp_path / "flats.csv", 3)
    landings = [("import", flats, *RENTS), ("crawl", search), ("check", "--all", "--force")]
    for words in landings[:2]:
        victim(*words)
    before, kept = rows(installation, events), raw_files(installation)
    for number, path in enumerate(kept):
        DAMAGE[number % len(DAMAGE)](path)
    assert "damaged" in victim("reparse")
    assert f"damaged in the raw store: {len(kept)}" in victim("backup", tmp_path)
    for words in landings:
        victim(*words)
    assert rows(installation, events) == before
    latest = {one.url: one.hash for one in rows(installation, documents)}
    assert len(latest) == len(kept) and all(map(installation.raw.get, latest.values()))


@sqlite_only
def test_work_that_waits_on_a_lost_file_says_so_and_is_done_once_it_lands_again(make_installation, clock):
    installation, roll = make_installation(clock=clock), ("roll.csv", records.ROLL.encode())
    land_files(installation, [roll], county="Elm", holds="roll", source="roll.csv", corrections={})
    raw_files(installation)[0].write_bytes(b"noise")
    with pytest.raises(DocumentLost):
        installation.raw.get(rows(installation, documents)[0].hash)
    with installation.db.write() as connection:
        connection.execute(work.update().values(attempts=5))
    records.settle(installation)
    [dead] = rows(installation, work, work.c.dead)
    assert "import it again" in dead.error
    records.load(installation, records.ROLL, "roll")
    assert len(rows(installation, parcels)) == 5
    assert_sound(installation)
