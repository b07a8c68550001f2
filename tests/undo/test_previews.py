"""A preview says what the real thing then does, and stores nothing."""

from datetime import UTC, datetime
from decimal import Decimal

from doorstep.collect.rehearsal import rehearsal
from doorstep.collect.reparse import reparse
from doorstep.collect.run_events import events_of_run
from doorstep.erase.apply import erase
from doorstep.erase.find import find_person
from doorstep.store.copy import tables_in_order
from tests.support.files import import_text, match_all
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.portal import crawl, publish

HEADER = "id,title,price,city\n"


def everything(installation):
    return [rows(installation, table) for table in tables_in_order()], sorted(installation.raw.hashes())


def assert_foretold(installation, job):
    def outcome(target):
        run_id, counts = job(target)
        with target.db.read() as connection:
            return counts, events_of_run(connection, run_id)

    before = everything(installation)
    with rehearsal(installation) as scratch:
        foretold = outcome(scratch)
    assert everything(installation) == before
    assert outcome(installation) == foretold
    return foretold


def test_a_late_and_complete_dump_is_previewed(installation):
    def load(target, text, month):
        as_of = datetime(2026, month, 1, tzinfo=UTC)
        loaded = import_text(target, HEADER + text, source="agency", as_of=as_of, complete=True)
        return loaded.run_id, loaded.counts

    load(installation, "1,Flat,900,Delft\n2,Loft,950,Delft\n3,Attic,500,Delft\n", 1)
    load(installation, "1,Flat,800,Delft\n2,Loft,950,Delft\n3,Attic,500,Delft\n", 3)
    match_all(installation)
    late = "1,Flat,850,Delft\n2,Loft,950,Delft\n"
    counts, events = assert_foretold(installation, lambda target: load(target, late, 2))
    assert (counts["removed"], events.first[0]) == (1, "2026-02-01 1 (Flat) changed price: 900 to 850 EUR")


async def test_a_reparse_is_previewed(installation, server):
    def read_again(target):
        run = reparse(target)
        return run.id, run.counts

    with misreading("search", skipped=[2], price=Decimal(15)):
        await crawl(installation, publish(server, [1, 2]))
    counts, events = assert_foretold(installation, read_again)
    assert (counts["corrected"], counts["new"], events.news) == (1, 1, 0)


def test_a_preview_keeps_an_erased_advertiser_out_too(installation):
    def load(target):
        loaded = import_text(target, "id,title,price,agent\n1,Flat,900,Jane Quillfeather\n2,Loft,950,Acme\n")
        return loaded.run_id, loaded.counts

    erase(installation, find_person(installation, "Jane Quillfeather"))
    counts, _ = assert_foretold(installation, load)
    assert (counts["erased"], counts["new"]) == (1, 1)


@sqlite_only
def test_the_commands_preview_import_and_undo(doorstep, tmp_path):
    (good := tmp_path / "good.csv").write_text(HEADER + "1,Flat,900,Delft\n")
    (bad := tmp_path / "bad.csv").write_text("a,b\nx,y\n")
    assert "(Flat) listed: 900" in doorstep("import", good, "--preview").stdout
    done = doorstep("import", bad, good, status=1)
    assert "good.csv into good: 1 row, 1 read (1 new)" in done.stdout
    assert "doorstep undo 1" in done.stderr
    assert "1 of 2 files failed" in done.stderr
    assert "good.csv" in doorstep("undo").stdout
    assert "Adverts deleted: 1" in doorstep("undo", 1).stdout
