from dataclasses import astuple
from random import Random

import pytest

from doorstep.market import SPANS, blocks, every_row, price_index, update_market
from tests.market.histories import History
from tests.market.replay import replay


def stored(installation, span):
    with installation.db.read() as connection:
        found = list(every_row(connection, span=span, by_rooms=True))
        places = {(row.place_key, row.terms) for row in found if row.median}
        return found, {place: price_index(connection, *place, span) for place in places}


def assert_as_replayed(installation, span):
    with installation.db.read() as connection:
        found = {
            (row.week, row.place_key, *row.terms, row.bedrooms, row.property_type): (
                *astuple(row)[7:17],
                row.median_days_on_market,
            )
            for row in every_row(connection, span=span)
        }
    expected = replay(installation, span)
    assert found.keys() == expected.keys()
    for key, figures in expected.items():
        pairs = zip(found[key], figures, [0.011] * 9 + [0.0001, 0.011], strict=True)
        assert all(a is b if None in (a, b) else abs(a - b) < error for a, b, error in pairs), (key, figures)


@pytest.mark.parametrize("seed", range(4))
def test_every_figure_equals_a_naive_replay_and_a_rebuild(installation, clock, seed, monkeypatch):
    monkeypatch.setattr(blocks, "SIZE", 8)  # so that a few homes fill several blocks
    history, dice = History(installation, clock, seed), Random(seed)
    for step in range(15):
        history.happen()
        span = dice.choice(["week", *SPANS])
        update_market(installation, [span])
        if step % 3 == 0:
            assert_as_replayed(installation, span)
    update_market(installation)
    updated = [stored(installation, span) for span in SPANS]
    for span in SPANS:
        assert_as_replayed(installation, span)
    assert sum(row.median is not None for row in updated[0][0]) > 20

    assert update_market(installation) == len(SPANS)  # the current periods alone
    update_market(installation, rebuild=True)
    assert [stored(installation, span) for span in SPANS] == updated
