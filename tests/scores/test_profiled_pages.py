from tests.support.needs import score_pages

PORTALS = (
    "propertypro,privateproperty,nigeriapropertycentre,jiji,pararius,huurwoningen,funda,bayut,propertyfinder"
)


def test_real_pages_of_the_profiled_portals_are_read_right():
    figures = score_pages("pages", only=PORTALS.split(","))

    assert figures["kind_right"] == 1
    assert figures["results_recall"] >= 0.99
    assert figures["results_precision"] >= 0.99
    assert figures["next_right"] == 1
    assert figures["right"] >= 0.97
    assert figures["wrong"] <= 0.01
