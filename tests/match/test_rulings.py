"""People correct the model."""

import pytest

from doorstep.match import decide, rulings
from doorstep.match.queries import review_count
from doorstep.match.rematch import rematch
from doorstep.match.training import forget_training, train
from doorstep.model import DoorstepError, UsageError
from tests.support.homes import flat, grouped, property_ids
from tests.support.listings import store
from tests.support.marks import sqlite_only

AT = {"address": "Tulpstraat 33"}


def rule(home, ruling, *arguments):
    with home.db.write() as connection:
        return ruling(home, connection, *arguments, by="Sam")


def undo(home, decision=None):
    with home.db.write() as connection:
        return rulings.undo(home, connection, decision)


def test_a_merge_outranks_a_contradiction_survives_reruns_and_is_undone(home):
    store(home, flat("a", **AT), flat("b", **AT), flat("c", address="Tulpstraat 35"))
    rule(home, rulings.merge, [3, 2])
    store(home, flat("c", address="Tulpstraat 35", price=900))
    rematch(home)
    assert property_ids(home) == [1, 1, 1]
    undo(home)
    assert property_ids(home) == [1, 1, 2]


def test_a_split_holds_for_the_whole_property_and_is_undone(home):
    store(home, *(flat(source, **AT) for source in "abc"))
    decision = rule(home, rulings.split, [3])
    assert property_ids(home) == [1, 1, 2]
    store(home, flat("d", **AT))
    rematch(home)
    assert property_ids(home)[:3] == [1, 1, 2]
    assert undo(home, decision) == decision
    assert property_ids(home) == [1, 1, 1, 1]


@sqlite_only
def test_the_latest_word_counts_and_undoing_it_restores_the_one_before(home):
    store(home, flat("a", **AT), flat("b", **AT))
    rule(home, rulings.keep_apart, 1, 2)
    rule(home, rulings.merge, [1, 2])
    assert property_ids(home) == [1, 1]
    undo(home)
    assert property_ids(home) == [1, 2]
    undo(home)
    assert property_ids(home) == [1, 1]
    with pytest.raises(UsageError, match="no decision to undo"):
        undo(home)


@sqlite_only
def test_to_rule_out_one_of_two_equal_candidates_settles_the_other(home):
    store(home, flat("a", **AT), flat("b", "1", floor=1, **AT), flat("b", "2", floor=2, **AT))
    rule(home, rulings.keep_apart, 1, 2)
    assert grouped(home) == [[1, 3], [2]]
    with home.db.read() as connection:
        assert review_count(connection) == 0


@sqlite_only
@pytest.mark.parametrize(
    ("ruling", "ids", "message"),
    [
        (rulings.merge, [1, 3], "for rent and one for sale"),
        (rulings.merge, [1, 1], "needs two"),
        (rulings.merge, [1, 9], "no listing 9"),
        (rulings.split, [1, 2], "leave nothing"),
        (rulings.split, [1, 3], "of one property"),
    ],
)
def test_a_ruling_that_makes_no_sense_changes_nothing(home, ruling, ids, message):
    store(home, flat("a", **AT), flat("b", **AT), flat("c", transaction="sale", **AT))
    with pytest.raises(UsageError, match=message):
        rule(home, ruling, ids)
    assert grouped(home) == [[1, 2], [3]]


def test_training_learns_what_this_market_is_like(home):
    def pair(number, **second):
        at = {"address": f"Tulpstraat {number}"}
        return store(home, flat("a", number, bathrooms=1, **at), flat("b", number, **at | second))

    def score():
        with home.db.read() as connection:
            return decide(home, connection, flat("b", "new", bathrooms=2, address="Eikenlaan 1")).score

    store(home, flat("a", "old", bathrooms=1, address="Eikenlaan 1"))
    before = score()
    with home.db.write() as connection, pytest.raises(DoorstepError, match="there are 0 and 0"):
        train(connection)
    for number in range(1, 9):
        rule(home, rulings.merge, pair(number, bathrooms=1))
        rule(home, rulings.keep_apart, *pair(100 + number, bathrooms=2))
    with home.db.write() as connection:
        training = train(connection)
    assert (training.same, training.different) == (8, 8)
    assert score() < home.settings.matching.duplicate < before
    with home.db.write() as connection:
        forget_training(connection)
    assert score() == before
