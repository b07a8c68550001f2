from tests.support.needs import score


def test_real_exports_are_read():
    figures = score("tables")
    assert figures["lost"] == 0
    assert figures["read"] >= 0.98
    assert figures["right"] >= 0.97
    assert figures["wrong"] == 0
