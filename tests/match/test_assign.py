"""Listings become properties as they arrive."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from threading import Barrier

import pytest
from sqlalchemy import event

from doorstep.collect.photos import ask_for_photos
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.match import assign_properties, decide
from doorstep.match.assign import rematch
from doorstep.match.review import judgements_about, review_queue
from doorstep.model import UsageError
from doorstep.settings import load_settings
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.match import judgements, match_blocks
from tests.support.listings import rows, store
from tests.support.marks import postgres_only, sqlite_only
from tests.support.properties import flat, grouped, property_ids, prose

AT = {"address": "Tulpstraat 33"}
TEXT = {"description": prose(1)}


def remove(installation, listing_id):
    with installation.db.write() as connection:
        proof = {listing_id: Proof("let", "marked as let")}
        remove_listings(connection, installation, proof, Sighting(via="check", at=installation.now()))


def test_a_property_has_the_best_of_its_listings_and_lives_while_any_does(installation, clock):
    store(installation, flat("a", floor=2, **AT), flat("b", energy_class="B", **AT))
    clock.advance(days=1)
    remove(installation, 1)
    [property_row] = rows(installation, properties)
    assert (property_row.floor, property_row.energy_class, property_row.price, property_row.status) == (
        2,
        "B",
        1500,
        "active",
    )


def test_only_links_and_doubts_are_stored_each_with_its_evidence(installation):
    store(installation, flat("a", **AT), flat("b", **AT), flat("c", address="Tulpstraat 35"))
    with installation.db.read() as connection:
        [judgement] = judgements_about(connection, [1, 2, 3])
    assert (judgement.listing_a, judgement.listing_b, judgement.verdict) == (1, 2, "same")
    assert (judgement.decided_by, judgement.score > 0.9) == ("model", True)
    assert {"address": "same building", "price": "same"}.items() <= {f[:2] for f in judgement.evidence}


def test_matching_twice_changes_nothing(installation, clock):
    store(installation, flat("a", **AT), flat("b", **AT), flat("c", **TEXT))
    tables = (properties, listings, judgements, match_blocks)
    before = [rows(installation, table) for table in tables]
    clock.advance(days=1)
    assert rematch(installation) == 3
    assert [rows(installation, table) for table in tables] == before


@sqlite_only
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_vague_advert_never_chains_two_units(installation, order):
    members = [
        flat(source, address=f"Tulpstraat 33{unit}") for source, unit in (("a", "-1"), ("b", "-2"), ("c", ""))
    ]
    for n in order:
        store(installation, members[n])
    assert grouped(installation) == [[1], [2], [3]]
    with installation.db.read() as connection:
        assert len(review_queue(connection, limit=9)) == 2


@sqlite_only
def test_adverts_with_nothing_in_common_are_joined_by_one_that_has_both(installation):
    store(installation, flat("a", **AT), flat("b", **TEXT))
    assert property_ids(installation) == [1, 2]
    store(installation, flat("c", **AT | TEXT))
    assert property_ids(installation) == [1, 1, 1]
    assert [(row.status, row.merged_into) for row in rows(installation, properties)] == [
        ("active", None),
        ("merged", 1),
    ]


def test_a_better_rival_takes_the_match(installation):
    store(installation, flat("a", price=1487, agent="Gable", **AT))
    store(installation, flat("b", "near", price=1450, floor=1, agent="Gable", **AT))
    assert grouped(installation) == [[1, 2]]
    store(installation, flat("b", "exact", price=1487, floor=3, agent="Gable", **AT))
    assert property_ids(installation) == [1, 2, 1]
    assert [(row.listing_a, row.listing_b) for row in rows(installation, judgements)] == [(1, 3)]


def test_details_make_a_match_and_unmake_it_and_each_keeps_its_id(installation):
    store(installation, flat("a", **TEXT | AT), flat("b"))
    store(installation, flat("b", **TEXT), via="detail")
    assert property_ids(installation) == [1, 1]
    store(installation, flat("b", address="Tulpstraat 35", **TEXT), via="detail")
    assert property_ids(installation) == [1, 2]
    assert [(row.status, row.listing_count) for row in rows(installation, properties)] == [("active", 1)] * 2


@sqlite_only
def test_price_cuts_on_one_portal_undo_no_match(installation, clock):
    store(installation, flat("a", address="Tulpstraat"), flat("b", address="Tulpstraat"))
    for price in (1400, 1300, 1200, 1100, 1000):
        clock.advance(days=7)
        store(installation, flat("b", address="Tulpstraat", price=price))
        assert grouped(installation) == [[1, 2]]


@sqlite_only
def test_a_repost_continues_the_spell_and_a_much_later_one_starts_another(installation, clock):
    first_day = clock()
    store(installation, flat("a", "1", **TEXT))
    clock.advance(days=20)
    remove(installation, 1)
    clock.advance(days=2)
    store(installation, flat("a", "2", price=1450, **TEXT))
    assert [row.on_market_since for row in rows(installation, properties)] == [first_day]
    clock.advance(days=20)
    remove(installation, 2)
    clock.advance(days=150)
    store(installation, flat("a", "3", price=1550, **TEXT))
    assert [(row.on_market_since, row.listing_count) for row in rows(installation, properties)] == [
        (clock(), 3)
    ]


@sqlite_only
def test_a_home_reposted_until_its_text_and_price_are_commonplace_stays_one_property(installation):
    for batch in range(6):
        store(installation, *(flat("a", 10 * batch + n, **AT | TEXT) for n in range(10)))
    assert set(property_ids(installation)) == {1}


def test_a_property_outlives_the_listing_that_it_was_made_for(installation):
    store(installation, flat("a", **AT), flat("b", **AT))
    with installation.db.write() as connection:
        connection.execute(events.delete().where(events.c.listing_id == 1))
        connection.execute(listings.delete().where(listings.c.id == 1))
    store(installation, flat("c", **AT))
    assert property_ids(installation) == [1, 1]


def statements_of(installation, action):
    seen = []
    with installation.db.write() as connection:
        event.listen(connection, "before_cursor_execute", lambda *call: seen.append(call[2]))
        result = action(connection)
    return result, seen


def test_a_dry_run_writes_nothing_and_can_overlook_a_listing(installation):
    store(installation, flat("a", neighbourhood="Nieuwbuurt", **AT))
    unstored = flat("b", neighbourhood="Never Seen Before", **AT)
    decision, statements = statements_of(
        installation, lambda connection: decide(connection, installation, unstored)
    )
    assert (decision.outcome, decision.matched_listing_id, decision.matched_property_id) == (
        "duplicate",
        1,
        1,
    )
    assert {statement.split()[0] for statement in statements} == {"SELECT"}
    with installation.db.read() as connection:
        assert decide(connection, installation, unstored, excluding=[1]).outcome == "approved"


@sqlite_only
def test_a_batch_takes_few_statements_and_scans_no_table(installation):
    def street_of_flats(source):
        return [flat(source, n, address=f"Tulpstraat {n}") for n in range(1, 101)]

    store(installation, *street_of_flats("a"))
    ids = store(installation, *street_of_flats("b"), match=False)

    def match(connection):
        assign_properties(connection, installation, ids)
        ask_for_photos(connection, installation, ids)

    _, statements = statements_of(installation, match)
    assert len(grouped(installation)) == 100
    assert len(statements) < 30
    with installation.db.read() as connection:
        steps = [
            step.detail
            for query in statements
            if query.startswith("SELECT")
            for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", (1,) * query.count("?"))
        ]
    tiny = {"SCAN trained_models", "SCAN sqlite_sequence"}  # of one row, and of one for each table
    assert {step for step in steps if step.startswith("SCAN") and "json_each" not in step} == tiny
    assert not [step for step in steps if "(status=?" in step]  # which reads every active listing


@postgres_only
def test_two_workers_with_two_adverts_of_one_home_make_one_property(installation):
    start = Barrier(2)

    def match(listing_id):
        with installation.db.write() as connection:
            start.wait()
            assign_properties(connection, installation, [listing_id])

    with ThreadPoolExecutor(2) as workers:
        for n in range(1, 9):
            pair = store(
                installation, *(flat(source, n, address=f"Tulpstraat {n}") for source in "ab"), match=False
            )
            list(workers.map(match, pair))
    assert grouped(installation) == [[n, n + 1] for n in range(1, 17, 2)]


@sqlite_only
def test_the_thresholds_are_settings(make_installation):
    installation = make_installation(matching={"duplicate": 0.9999})
    store(installation, flat("a", **AT), flat("b", **AT))
    assert (grouped(installation), [row.verdict for row in rows(installation, judgements)]) == (
        [[1], [2]],
        ["unsure"],
    )
    (installation.folder / "doorstep.toml").write_text("[matching]\nduplicate = 0.5\nreview = 0.6\n")
    with pytest.raises(UsageError, match="review must not be above duplicate"):
        load_settings(installation.folder)
