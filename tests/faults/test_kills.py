"""`kill -9` at seeded moments in each stage, then the same command again. KILL_SEEDS=30 tries more."""

import os
import random
import signal

import pytest

from doorstep import files
from doorstep.ops.backup import open_backup
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.records import parcels
from doorstep.store.schema.work import work
from tests.faults.conftest import RENTS, add_properties, assert_sound, outwait_leases, write_flats
from tests.faults.victim import Kill
from tests.support.alerting import subscribe
from tests.support.listings import rows
from tests.support.records import placed, table

CLAIM = "doorstep.store.work.claim"


@pytest.fixture(params=range(int(os.environ.get("KILL_SEEDS", 1))))
def kill(request, victim, installation):
    chance = random.Random(request.param)

    def kill(words, function, kind=None, within=0.03):
        victim(*words, fault=Kill(function, chance.uniform(0.001, within), kind), status=-signal.SIGKILL)
        assert_sound(installation)
        outwait_leases(installation)

    return kill


def test_from_a_crawl_to_its_alerts(victim, kill, installation, portals, receiver):
    crawl = ("crawl", portals["canalside"].search_url())
    known = add_properties(portals, 3)
    victim(*crawl)
    subscribe(installation, receiver.url)
    victim.environment["DOORSTEP_ALERTS__DIGEST_OVER"] = "100"
    new, in_flight = [], set()
    for kind in ("sweep", "detail", "match", "alert", "deliver"):
        new += add_properties(portals, 4)
        kill(crawl, CLAIM, kind, within=0.15 if kind == "sweep" else 0.02)
        in_flight |= {row.token for row in rows(installation, work, work.c.kind == "deliver") if row.token}
    victim(*crawl)
    victim(*crawl)  # the first may only have finished a sweep that began before the latest homes came

    truth = {one.url: one.price for one in map(portals.listing, known + new)}
    assert {
        row.url: row.price for row in rows(installation, listings) if row.description and row.property_id
    } == truth
    assert [event.kind for event in rows(installation, events)] == ["listed"] * len(truth)
    assert {body["url"] for body in receiver.bodies} == set(map(portals.url_of, new))
    assert len({body["id"] for body in receiver.bodies}) == len(new)
    assert len(receiver.bodies) <= len(new) + len(in_flight)
    assert_sound(installation)


def test_a_check(victim, kill, installation, portals):
    members = add_properties(portals, 12)
    victim("crawl", portals["canalside"].search_url(), "--no-details")
    for listing in members[::3]:
        portals.remove(listing)
    portals.reprice(members[1], 999)
    portals.advance(seconds=2)
    check = ("check", "--all", "--force")
    kill(check, CLAIM, "check", within=0.05)
    kill(check, "doorstep.collect.crawl.checks.keep_results", within=0.01)
    victim(*check)
    removed = {row.url for row in rows(installation, listings) if row.status == "removed"}
    assert removed == set(map(portals.url_of, members[::3]))
    assert (
        sorted(event.kind for event in rows(installation, events)[12:]) == ["price_changed"] + ["removed"] * 4
    )


def test_an_import_and_its_matching(victim, kill, installation, tmp_path):
    load = ("import", "--source", "agency", "--complete", *RENTS)
    first = (*load, write_flats(tmp_path / "first.csv", 300))
    kill(first, "doorstep.collect.files.load.store_rows", within=0.02)
    kill(first, CLAIM, "match")
    victim(*first)
    second = (*load, write_flats(tmp_path / "second.csv", 200))
    kill(second, "doorstep.collect.files.load.finish_dump", within=0.02)
    victim(*second)
    found = [(row.price, row.status) for row in rows(installation, listings) if row.property_id]
    assert found == [(900 + n, "active" if n <= 200 else "removed") for n in range(1, 301)]
    assert [event.kind for event in rows(installation, events)] == ["listed"] * 300 + ["removed"] * 100


def test_records(victim, kill, installation, tmp_path):
    houses = [(f"A01 {n:04}", f"{n} ALDER ST", f"OWNER {n}") for n in range(1, 301)]
    (roll := tmp_path / "roll.csv").write_text(table("PARID,SITUS,OWNER", *houses))
    cases = [(n, f"{n} Alder Street", "2026-01-05") for n in range(1, 101)]
    (sales := tmp_path / "sales.csv").write_text(table("signal_id,address,date", *cases))
    load = ("records", "roll", roll, "--county", "Elm")
    kill(load, CLAIM, "extract_records", within=0.08)
    victim(*load)
    add = ("records", "add", sales, "--county", "Elm", "--kind", "foreclosure")
    kill(add, CLAIM, "extract_records")
    kill(add, CLAIM, "match_signals")
    victim(*add)
    assert len(rows(installation, parcels)) == 300
    assert sorted(placed(installation)) == [parcel for parcel, _, _ in houses[:100]]


def test_an_export_or_a_backup_is_whole_or_absent(victim, kill, tmp_path):
    victim("import", write_flats(tmp_path / "flats.csv", 300), *RENTS)
    (out := tmp_path / "out").mkdir()
    export, backup = ("export", "listings", "-o", out / "flats.csv"), ("backup", out / "backup.zip")
    victim(*export)
    whole = (out / "flats.csv").read_bytes()
    kill(export, "doorstep.exports.formats.write_table", within=0.005)
    assert (out / "flats.csv").read_bytes() == whole
    kill(backup, "doorstep.ops.backup._fill", within=0.02)
    if (out / "backup.zip").exists():
        assert listings_in(out / "backup.zip") == 300
        (out / "backup.zip").unlink()

    for path in out.rglob("*"):
        os.utime(path, (0, path.stat().st_mtime - files.ABANDONED_AFTER_SECONDS))
    victim(*backup)
    assert sorted(path.name for path in out.iterdir()) == ["backup.zip", "flats.csv"]
    assert listings_in(out / "backup.zip") == 300


def listings_in(backup):
    with open_backup(backup) as (_, manifest):
        return manifest.rows["listings"]
