import pytest

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.generic import read_generic
from doorstep.model import Hints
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


@pytest.mark.parametrize("count", [2, 3, 12])
def test_an_advert_whose_id_is_round_stays_among_its_neighbours(count):
    urls = [f"https://portal.example/homes/bright-flat-{1425000 + step}" for step in range(count)]
    cards = "".join(
        f'<div><a href="{url}"><h3>Bright flat</h3>'
        f"<span>{50 + at} m²</span><span>€ {900 + at}</span></a></div>"
        for at, url in enumerate(urls)
    )
    content = f'<html lang="en"><h1>{count} flats to rent</h1><div>{cards}</div></html>'.encode()
    page = read_generic(open_document(content, "https://portal.example/rent"), Hints())
    assert [listing.url for listing in page.listings] == urls
