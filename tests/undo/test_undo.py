"""An undo gives the earlier exports back exactly, or refuses and loses nothing."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from doorstep.alerts.deliveries import delivery_page
from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.saved_pages import import_saved
from doorstep.collect.reparse import reparse
from doorstep.history.placement import PLACE_ROWS, PlaceRow, place_again
from doorstep.history.removals import mark_stale
from doorstep.installation import open_installation
from doorstep.jobs.prune import prune
from doorstep.market import update_market
from doorstep.market.rows import every_row
from doorstep.match.assign import match_stage
from doorstep.match.rulings import keep_apart, undo
from doorstep.model import DoorstepError, UsageError
from doorstep.search.marks import set_mark
from doorstep.settings import Settings
from doorstep.stage import work_once
from doorstep.store.copy import copy_rows, snapshot
from doorstep.store.rows import fetch
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.places import places
from doorstep.undo.runs import undo_run, undoable_runs
from tests.support.alerting import operator, plan, send_due, subscribe
from tests.support.files import exported, import_text, load_rows, match_all, refused, row
from tests.support.listings import rows, store
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.portal import crawl, detail_page, path_of, publish, search_page
from tests.support.properties import FACTS, grouped, prose
from tests.support.server import Reply


def flat(n, price=None, **values):
    """The same home for the same number, whoever advertises it."""
    own = {
        "address": f"Oude Delft {n}",
        "area_m2": 40.0 + 3 * n,
        "description": prose(n),
        "title": f"Flat {n}",
    }
    return row(str(n), price or 1000 + 50 * n, **FACTS | own | values)


def month(n):
    return datetime(2026, n, 1, tzinfo=UTC)


async def match(installation):
    while await work_once(installation, match_stage(installation, then=lambda *_: None)):
        pass


async def load(installation, flats, source="agency", **placing):
    run_id = load_rows(installation, flats, source, **placing).run_id
    await match(installation)
    return run_id


def take_back(installation, run_id):
    with installation.db.write() as connection:
        return undo_run(connection, installation, run_id)


def exports(installation):
    update_market(installation)
    with installation.db.read() as connection:
        market = [list(every_row(connection, span=span)) for span in ("week", "month")]
    names = ("listings", "properties", "events", "duplicates", "rejects")
    return {name: exported(installation, name) for name in names} | {"market": market}


def assert_refused(installation, run_id, words):
    before = exports(installation)
    with pytest.raises(UsageError, match=words):
        take_back(installation, run_id)
    assert exports(installation) == before


async def test_each_kind_of_import_is_undone_exactly(installation):
    steps = [
        ([flat(n) for n in range(1, 7)] + [refused(flat(7))], {"as_of": month(1)}),
        ([flat(1, 900), flat(2), flat(3), flat(4), flat(7)], {"as_of": month(3), "complete": True}),
        ([flat(1, 950), flat(2), flat(5), flat(6), flat(8)], {"as_of": month(2), "complete": True}),  # late
        ([flat(1, 900), flat(2), flat(9)], {"source": "rival"}),  # merges
        ([flat(2, address="Markt 80", area_m2=150.0, description=prose(99), rooms=7.0)], {}),  # splits
        ([flat(1, 700, city="Nergenshuizen"), flat(5), refused(flat(3))], {"complete": True, "force": True}),
    ]
    done, homes = [], []
    for flats, placing in steps:
        before = exports(installation), rows(installation, places)
        done.append((await load(installation, flats, **placing), before))
        homes.append(sum(len(group) > 1 for group in grouped(installation)))
        assert exports(installation) != before[0]
    assert homes[2:5] == [0, 2, 1]
    for run_id, before in reversed(done):
        take_back(installation, run_id)
        await match(installation)
        assert (exports(installation), rows(installation, places)) == before
    assert {run.outcome for run in rows(installation, runs)} == {"undone"}
    assert_refused(installation, done[0][0], "undone already")


@pytest.mark.parametrize("seed", range(3))
async def test_any_series_of_imports_and_undos_comes_back_exactly(installation, seed):
    chance, done = random.Random(seed), []
    for step in range(12):
        if done and chance.random() < 0.35:
            run_id, before = done.pop()
            take_back(installation, run_id)
            await match(installation)
            assert exports(installation) == before
            continue
        flats = [flat(n, chance.choice([None, 1200, 1250])) for n in chance.sample(range(1, 12), 6)]
        for one in chance.sample(flats, 2):  # look-alikes with no id
            one.external_id, one.address, one.area_m2, one.title = None, "Markt", 50.0, "Studio"
        flats[0].attributes = {"step": step}
        placing = {"as_of": chance.choice([None, month(1), month(2), month(3)]), "force": True}
        placing |= {"source": chance.choice(["agency", "rival"]), "complete": chance.random() < 0.5}
        before = exports(installation)
        done.append((await load(installation, flats, **placing), before))
    for run_id, before in reversed(done):
        take_back(installation, run_id)
        await match(installation)
        assert exports(installation) == before


async def test_another_reading_and_fixed_rejects_are_undone_and_a_file_can_then_come_again(installation):
    table = "id,title,price,bedrooms,size\n1,Flat,900,2,50\n2,Loft,950,900,60\n"
    import_text(installation, table)
    await match(installation)
    before, [reject] = exports(installation), exported(installation, "rejects")
    fixed = f"reject_id,values.bedrooms\n{reject['reject_id']},3\n"
    for again in ({"text": table, "mapping": ["size=floor"]}, {"text": fixed}) * 2:
        loaded = import_text(installation, **again)
        await match(installation)
        assert exports(installation) != before
        take_back(installation, loaded.run_id)
        assert exports(installation) == before


async def test_an_import_is_undone_before_it_is_matched_or_when_it_was_cut_short(installation):
    await load(installation, [flat(1), flat(2)])
    before = exports(installation)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_text(
            installation, "id,title,price\n1,Flat,500\n3,Loft,600\n", source="agency", report=interrupt
        )
    with installation.db.read() as connection:
        latest = undoable_runs(connection)[0]
    assert (latest.file, latest.outcome, len(rows(installation, listings))) == (
        "agency.csv",
        "interrupted",
        3,
    )
    take_back(installation, latest.id)
    await match(installation)
    assert exports(installation) == before


async def test_an_import_that_is_undone_while_it_runs_stops(installation):
    before = exports(installation)
    with pytest.raises(DoorstepError, match="has been undone"):
        import_text(
            installation, "id,title,price\n1,Flat,500\n", report=lambda *_: undo_elsewhere(installation)
        )
    assert (exports(installation), rows(installation, runs)[0].outcome) == (before, "undone")


def undo_elsewhere(installation):
    with ThreadPoolExecutor(1) as other:
        other.submit(take_back, installation, 1).result()


async def test_a_reparse_is_undone(installation, server, clock):
    with misreading("search", "listing", skipped=[2], price=Decimal(15)):
        await crawl(installation, publish(server, [1, 2, 3]))
    clock.advance(hours=1)
    before = exports(installation)
    run = reparse(installation)
    await match(installation)
    assert (run.counts["corrected"], run.counts["new"]) == (2, 1)
    take_back(installation, run.id)
    assert exports(installation) == before


async def test_saved_pages_are_undone_and_no_reparse_brings_them_back(installation):
    def saved(path, page):
        return File("page.html", page.encode(), ImportOptions(url=f"https://portal.co.uk{path}"))

    files = [saved("/search", search_page([1, 2, 3])), saved(path_of(1), detail_page(1))]
    before = exports(installation)
    take_back(installation, import_saved(installation, files).run_id)
    reparse(installation)
    assert exports(installation) == before
    assert import_saved(installation, files).counts["new"] == 3


async def test_a_later_file_of_the_source_has_to_be_undone_first(installation):
    await load(installation, [flat(1), flat(2), flat(3)])
    second = await load(installation, [flat(1), flat(2)], complete=True)
    third = await load(installation, [flat(4)])
    assert_refused(installation, second, f"Undo run {third} first")


async def test_what_a_check_has_found_since_is_never_lost(installation, server, clock):
    publish(server, [1])
    run_id = await load(installation, [flat(1, url=server.url + path_of(1))])
    clock.advance(hours=1)
    store(installation, flat(1, 800, source="agency"), via="check")
    assert_refused(installation, run_id, r"newer information .* 1 of its adverts \(agency 1\)")


async def test_peoples_notes_and_decisions_stand_in_the_way_until_they_are_taken_back(installation):
    run_id, owner = await load(installation, [flat(1), flat(2)]), operator(installation)
    with installation.db.write() as connection:
        set_mark(connection, owner, 1, note="Viewing on Friday")
        keep_apart(connection, installation, 1, 2, by="me")
    assert_refused(installation, run_id, "written a note")
    with installation.db.write() as connection:
        set_mark(connection, owner, 1, note="")
    assert_refused(installation, run_id, "merged or split")
    with installation.db.write() as connection:
        undo(connection, installation)
    take_back(installation, run_id)
    assert rows(installation, listings) == rows(installation, properties) == []


@pytest.mark.parametrize("by_stage", [True, False])
async def test_later_adverts_of_other_sources_keep_their_homes(installation, by_stage):
    await load(installation, [flat(1)], "first")
    run_id = load_rows(installation, [flat(1), flat(2)]).run_id
    await match(installation) if by_stage else match_all(installation)
    third = await load(installation, [flat(1), flat(2)], "third")
    assert grouped(installation) == [[1, 2, 4], [3, 5]]
    take_back(installation, run_id)
    await match(installation)
    assert grouped(installation) == [[1, 4], [5]]
    assert [one["listing_count"] for one in exported(installation, "properties")] == [2, 1]
    take_back(installation, third)
    await match(installation)
    assert [one["listing_count"] for one in exported(installation, "properties")] == [1]


async def test_going_stale_and_being_geocoded_are_no_later_data(installation, clock):
    await load(installation, [flat(1)], as_of=month(1))
    clock.advance(days=200)

    def lapse():
        with installation.db.write() as connection:
            return mark_stale(connection, installation)

    assert lapse() == 1
    before = exports(installation)
    run_id = await load(installation, [flat(1, address="Markt 3"), flat(2)], as_of=month(4))
    assert lapse() == 2
    with installation.db.write() as connection:
        pinned = dict.fromkeys([1, 2], (52.0116, 4.3591, "exact"))
        place_again(connection, installation, fetch(connection, PlaceRow, PLACE_ROWS), pinned)
    take_back(installation, run_id)
    await match(installation)
    assert exports(installation) == before


async def test_unsent_alerts_are_never_sent(installation, server, clock):
    subscribe(installation, server.on("/hook", Reply(status=204)))
    await load(installation, [flat(1)])
    clock.advance(hours=1)
    planned = await load(installation, [flat(1, 700), flat(2)])
    plan(installation)
    unplanned = await load(installation, [flat(3)])
    assert take_back(installation, unplanned).counts["cancelled"] == 0
    assert take_back(installation, planned).counts["cancelled"] == 2
    plan(installation)
    await send_due(installation)
    assert server.received == []
    assert {(one.status, one.error) for one in rows(installation, deliveries)} == {
        ("cancelled", "Its import was undone.")
    }


async def test_an_alert_that_was_sent_is_owned_up_to_and_its_link_leads_to_no_other_home(
    installation, server
):
    subscribe(installation, server.on("/hook", Reply(status=204)))
    await load(installation, [flat(1)])
    run_id = await load(installation, [flat(2)])
    plan(installation)
    await send_due(installation)
    assert "already been sent: 1" in take_back(installation, run_id).summary()
    await load(installation, [flat(3)])
    assert [one.id for one in rows(installation, properties)] == [1, 3]
    owner = operator(installation)
    with installation.db.read() as connection:
        [told] = delivery_page(connection, owner, installation.now()).items
    assert (told.about, told.property_id) == ("Flat 2", None)


async def test_a_journal_moves_with_its_installation(installation, tmp_path):
    await load(installation, [flat(1, available_from=month(4).date()), flat(2)])
    before = exports(installation)
    run_id = await load(
        installation, [flat(1, description=prose(7), available_from=month(5).date()), flat(3)]
    )
    with open_installation(tmp_path / "moved", settings=Settings(), clock=installation.now) as moved:
        with snapshot(installation.db) as source, moved.db.write() as target:
            copy_rows(source, target, lambda *_: None)
        take_back(moved, run_id)
        assert exports(moved) == before


@sqlite_only
async def test_a_journal_is_pruned_after_a_month(installation, clock):
    run_id = await load(installation, [flat(1)])
    clock.advance(days=31)
    prune(installation)
    assert_refused(installation, run_id, "for 30 days")
