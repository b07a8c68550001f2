from tests.support.needs import score


def test_real_sites_lists_are_found_in_their_navigation():
    assert score("homepages")["right"] >= 0.9
