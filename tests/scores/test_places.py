from tests.support.needs import score


def test_real_lagos_addresses_land_in_the_area_that_their_advertisers_chose():
    assert score("places")["right"] >= 0.97
