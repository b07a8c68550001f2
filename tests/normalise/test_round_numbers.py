import pytest

from doorstep.extract.page.dom.links import link_target
from doorstep.normalise import external_id_of


@pytest.mark.parametrize(
    ("number", "is_id"), [("1234567", True), ("1234500", True), ("1250000", False), ("1425000", False)]
)
def test_ids_and_links_agree_on_which_number_in_a_slug_is_a_price(number, is_id):
    url = f"https://portal.example/homes/villa-{number}"
    assert external_id_of(url) == (number if is_id else f"homes/villa-{number}")
    assert link_target(url).has_id == is_id


def test_a_round_number_that_stands_alone_is_an_id():
    url = "https://portal.example/homes/1425000"
    assert external_id_of(url) == "1425000"
    assert link_target(url).has_id
