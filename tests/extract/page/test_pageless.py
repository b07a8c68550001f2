"""The ids of homes that have no page of their own."""

import random

import pytest

from doorstep.extract.page.reader import read_page

URL = "https://www.example.com/the-elms/availability"
DESIGNS = {
    "units": "<li><b>Apt {n}B</b><p>2 beds, 800 sq ft</p><p>${price}</p><p>Available {day}/1/2027</p></li>",
    "plans": "<li>{badge}<p>{name}</p><p>2 beds, 800 sq ft</p><p>From ${price}</p><p>{day} left</p></li>",
    "streets": "<li>{badge}<p>{n} Oak Street</p><p>2 beds</p><p>${price} a month</p></li>",
}
NAMES = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel"]


def homes(design, numbers, chance, url=URL):
    rows = "".join(
        design.format(
            n=n + 1,
            name=NAMES[n],
            price=chance.randrange(900, 2000),
            day=chance.randrange(1, 12),
            badge=chance.choice(["", '<span class="badge">Just in</span>', "<span>Available</span>"]),
        )
        for n in numbers
    )
    page = read_page(f"<h1>Apartments for rent</h1><ul>{rows}</ul>".encode(), url, profiles=None)
    assert (page.kind, page.rejects) == ("search", [])
    return dict(zip(numbers, page.listings, strict=True))


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_an_id_outlasts_new_prices_badges_order_and_neighbours(design):
    chance = random.Random(7)
    first = homes(design, range(6), chance)
    assert len({home.external_id for home in first.values()}) == 6
    for _ in range(8):
        numbers = chance.sample(range(6), chance.randint(2, 6))
        later = homes(design, numbers, chance, f"{URL}?sort=price&page=2")
        assert [home.external_id for home in later.values()] == [first[n].external_id for n in numbers]


def test_a_row_has_its_lists_link_and_no_page():
    home = homes(DESIGNS["units"], [0, 1], random.Random(1))[0]
    assert (home.url, home.has_page, home.source) == (URL, False, "example.com")
    assert home.attributes["Unit"] == "1B"


def test_the_same_unit_of_two_buildings_is_two_homes():
    chance = random.Random(1)
    elms = homes(DESIGNS["units"], [0, 1], chance)
    oaks = homes(DESIGNS["units"], [0, 1], chance, URL.replace("elms", "oaks"))
    assert elms[0].external_id != oaks[0].external_id


def test_rows_that_nothing_tells_apart_are_all_kept():
    listed = homes("<li><p>2 beds, 800 sq ft</p><p>${price}</p></li>", range(3), random.Random(1))
    assert len({home.external_id for home in listed.values()}) == 3
