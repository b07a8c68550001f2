"""People correct the model."""

import pytest

from doorstep.match import decide, rulings
from doorstep.match.assign import rematch
from doorstep.match.model.training import forget_training, train
from doorstep.match.review import review_count
from doorstep.model import DoorstepError, UsageError
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import flat, grouped, property_ids

AT = {"address": "Tulpstraat 33"}


def rule(installation, ruling, *arguments):
    with installation.db.write() as connection:
        return ruling(connection, installation, *arguments, by="Sam")


def undo(installation, decision=None):
    with installation.db.write() as connection:
        return rulings.undo(connection, installation, decision)


def test_a_merge_outranks_a_contradiction_survives_reruns_and_is_undone(installation):
    store(installation, flat("a", **AT), flat("b", **AT), flat("c", address="Tulpstraat 35"))
    rule(installation, rulings.merge, [3, 2])
    store(installation, flat("c", address="Tulpstraat 35", price=900))
    rematch(installation)
    assert property_ids(installation) == [1, 1, 1]
    undo(installation)
    assert property_ids(installation) == [1, 1, 2]


def test_a_split_holds_for_the_whole_property_and_is_undone(installation):
    store(installation, *(flat(source, **AT) for source in "abc"))
    decision = rule(installation, rulings.split, [3])
    assert property_ids(installation) == [1, 1, 2]
    store(installation, flat("d", **AT))
    rematch(installation)
    assert property_ids(installation)[:3] == [1, 1, 2]
    assert undo(installation, decision) == decision
    assert property_ids(installation) == [1, 1, 1, 1]


@sqlite_only
def test_the_latest_word_counts_and_undoing_it_restores_the_one_before(installation):
    store(installation, flat("a", **AT), flat("b", **AT))
    rule(installation, rulings.keep_apart, 1, 2)
    rule(installation, rulings.merge, [1, 2])
    assert property_ids(installation) == [1, 1]
    undo(installation)
    assert property_ids(installation) == [1, 2]
    undo(installation)
    assert property_ids(installation) == [1, 1]
    with pytest.raises(UsageError, match="no decision to undo"):
        undo(installation)


@sqlite_only
def test_to_rule_out_one_of_two_equal_candidates_settles_the_other(installation):
    store(installation, flat("a", **AT), flat("b", "1", floor=1, **AT), flat("b", "2", floor=2, **AT))
    rule(installation, rulings.keep_apart, 1, 2)
    assert grouped(installation) == [[1, 3], [2]]
    with installation.db.read() as connection:
        assert review_count(connection) == 0


@sqlite_only
@pytest.mark.parametrize(
    ("ruling", "ids", "message"),
    [
        (rulings.merge, [1, 3], "for rent and one for sale"),
        (rulings.merge, [1, 1], "needs two"),
        (rulings.merge, [1, 9], "no advert 9"),
        (rulings.split, [1, 2], "leave nothing"),
        (rulings.split, [1, 3], "of one home"),
    ],
)
def test_a_ruling_that_makes_no_sense_changes_nothing(installation, ruling, ids, message):
    store(installation, flat("a", **AT), flat("b", **AT), flat("c", transaction="sale", **AT))
    with pytest.raises(UsageError, match=message):
        rule(installation, ruling, ids)
    assert grouped(installation) == [[1, 2], [3]]


def test_training_learns_what_this_market_is_like(installation):
    def pair(number, **second):
        at = {"address": f"Tulpstraat {number}"}
        return store(installation, flat("a", number, bathrooms=1, **at), flat("b", number, **at | second))

    def score():
        with installation.db.read() as connection:
            return decide(
                connection, installation, flat("b", "new", bathrooms=2, address="Eikenlaan 1")
            ).score

    store(installation, flat("a", "old", bathrooms=1, address="Eikenlaan 1"))
    before = score()
    with installation.db.write() as connection, pytest.raises(DoorstepError, match="there are 0 and 0"):
        train(connection)
    for number in range(1, 9):
        rule(installation, rulings.merge, pair(number, bathrooms=1))
        rule(installation, rulings.keep_apart, *pair(100 + number, bathrooms=2))
    with installation.db.write() as connection:
        training = train(connection)
    assert (training.same, training.different) == (8, 8)
    assert score() < installation.settings.matching.duplicate < before
    with installation.db.write() as connection:
        forget_training(connection)
    assert score() == before
