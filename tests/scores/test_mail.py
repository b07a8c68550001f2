from tests.support.needs import score


def test_alert_mails_give_their_homes_under_their_own_ids():
    figures = score("mail")
    assert min(figures["recall"], figures["precision"], figures["id_right"]) >= 0.95
    assert figures["wrong"] <= 0.01
