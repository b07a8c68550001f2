from tests.support.needs import score


def test_features_are_read_from_real_adverts():
    figures = score("terms")
    assert figures["recall"] >= 0.94
    assert figures["precision"] >= 0.96
    assert figures["opposite"] <= 0.01
