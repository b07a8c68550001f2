from doorstep.cli.market.tables import sparkline


def test_a_trend_fills_the_height_and_a_flat_market_looks_flat():
    assert sparkline([1000, 1100, None, 1700]) == "▁▂ █"
    assert sparkline([1000, 1001, 1000]) == "▄▅▄"
    assert sparkline([None, 1000]) == ""
