from benchmarks.checks import TABLE, flat, lives, simulate


def test_the_flat_peer_is_what_the_scheduler_does_with_one_row():
    market = lives(40, 20)
    real, peer = simulate(market, 20, intervals=[{"from_days": 0, "every_days": 2}]), flat(market, 20)
    assert (real.requests, sorted(real.delays)) == (peer.requests, sorted(peer.delays))


def test_the_table_saves_over_half_the_requests():
    market = lives(200, 90)
    assert simulate(market, 90).requests <= 0.45 * flat(market, 90).requests


def test_no_age_group_starves_under_a_cap_of_half_what_is_due():
    capped = simulate(lives(200, 90), 90, cap=20)
    assert capped.stale == 0
    assert all(0 < capped.longest_wait[n] <= 4 * row.every_days for n, row in enumerate(TABLE))
