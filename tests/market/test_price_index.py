import pytest

from doorstep.market import PriceTerms, price_index
from tests.support.listings import make_listing

RENT = PriceTerms("rent", "EUR", "month")
RATES = {"Jordaan": 90, "Osdorp": 45}


def flats(week, level, **areas):
    return [
        make_listing(
            f"{week}-{place}-{area}",
            round(level * RATES[place] * area**0.85, 2),
            country="NL",
            city="Amsterdam",
            neighbourhood=place,
            area_m2=area,
        )
        for place, sizes in areas.items()
        for area in sizes
    ]


def index_after(town, clock, weeks, place="nl/amsterdam"):
    for listings in weeks:
        town.show(listings)
        clock.advance(days=7)
        town.remove(*(one.external_id for one in listings))
    medians = [row.median for row in town.series(place) if row.median]
    with town.installation.db.read() as connection:
        return medians, [point.price_index for point in price_index(connection, place, RENT)]


@pytest.mark.parametrize("place", ["nl", "nl/amsterdam"])
def test_prices_move_the_index_and_the_mix_of_homes_does_not(town, clock, place):
    weeks = [
        flats(1, 1.0, Jordaan=[40], Osdorp=range(30, 60, 5)),
        flats(2, 1.0, Jordaan=range(80, 140, 10), Osdorp=[90]),
        flats(3, 1.1, Jordaan=[35], Osdorp=range(25, 50, 5)),
    ]
    medians, index = index_after(town, clock, weeks, place)
    assert medians[1] > 3 * medians[0] > 3 * medians[2]
    assert index == pytest.approx([100, 100, 110], abs=0.5)


def test_a_typing_error_does_not_move_the_index(town, clock):
    mistyped = flats(2, 100, Osdorp=[47])
    weeks = [flats(1, 1, Osdorp=range(30, 60, 5)), flats(2, 1, Osdorp=range(30, 60, 5)) + mistyped]
    assert index_after(town, clock, weeks)[1] == pytest.approx([100, 100], abs=0.01)


def test_a_period_with_nothing_comparable_or_too_few_homes_is_left_out(town, clock):
    weeks = [
        flats(1, 1.0, Jordaan=range(30, 60, 5)),
        flats(2, 1.0, Osdorp=range(30, 60, 5)),
        flats(3, 1.3, Jordaan=[40]),
        flats(4, 1.2, Jordaan=range(30, 60, 5)),
    ]
    assert index_after(town, clock, weeks)[1] == pytest.approx([100, 120], abs=0.01)
