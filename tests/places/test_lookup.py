"""What a user types for a place."""

import pytest

from doorstep.model import Listing, UsageError
from doorstep.places import Gazetteer, learn, locate, new_place
from doorstep.places.lookup import filter_keys, find_place, suggest_places


@pytest.mark.parametrize(
    ("typed", "fields"),
    [
        ("Munich", {"city": "München", "country": "DE"}),
        ("praha", {"address": "Vzorová, Praha 6", "country": "CZ"}),
        ("Portland, ME", {"address": "1 Test St, Portland, ME 04101"}),
        ("Portland, Oregon", {"address": "1 Test St, Portland, OR 97201"}),
        ("Cambridge, UK", {"city": "Cambridge", "country": "GB"}),
        ("Ontario, CA", {"address": "1 Test St, Ontario, CA 91761"}),
        ("Lagos, Portugal", {"city": "Lagos", "country": "PT"}),
        ("Kreuzberg, Berlin", {"city": "Berlin", "neighbourhood": "Kreuzberg", "country": "DE"}),
        ("Levallois-Perret", {"city": "Levallois-Perret", "country": "FR"}),
    ],
)
def test_a_place_that_is_asked_for_before_any_listing_is_where_they_then_go(typed, fields):
    gazetteer, listing = Gazetteer(), Listing(**fields)
    keys = filter_keys(gazetteer, typed)
    assert [filter_keys(gazetteer, key) for key in keys] == [[key] for key in keys]
    gazetteer.add(learn(listing, gazetteer))
    key = locate(listing, gazetteer).key
    assert key in keys
    assert filter_keys(gazetteer, typed) == [key]


def test_namesakes_are_refused_with_names_that_work():
    with pytest.raises(UsageError, match="Portland, OR; Portland, ME") as refusal:
        find_place(Gazetteer(), "Portland")
    choices = str(refusal.value).partition("one of: ")[2].rstrip(".").split("; ")
    assert len({find_place(Gazetteer(), choice).key for choice in choices}) == len(choices)


def test_a_name_is_looked_for_in_the_countries_in_use_first():
    assert find_place(Gazetteer([new_place("gb", "Luton")]), "Cambridge").key == "gb/cambridge"


@pytest.fixture
def krakow():
    names = ("Dzielnica XIII Podgórze", "Dzielnica XI Podgórze Duchackie", "Stare Podgórze")
    return Gazetteer([new_place("pl", "Kraków"), *(new_place("pl/krakow", name) for name in names)])


def test_a_place_is_found_or_suggested_by_a_part_of_its_name(krakow):
    assert find_place(krakow, "podgorze").name == "Dzielnica XIII Podgórze"
    with pytest.raises(UsageError, match="Did you mean: Dzielnica XI Podgórze Duchackie, Kraków"):
        find_place(krakow, "Duchackie")


def test_places_with_homes_are_suggested_first(krakow):
    assert suggest_places(krakow, "podg", {"pl/krakow/stare-podgorze": 2}, 9)[0] == "Stare Podgórze, Kraków"
    assert suggest_places(Gazetteer(), "ber", {}, 9)[0] == "Berlin"
    assert "Podgorica" in suggest_places(krakow, "podg", {}, 9)


def test_a_town_is_not_taken_for_a_known_place_that_is_spelt_like_it():
    assert find_place(Gazetteer([new_place("de", "Hamburg")]), "Homburg").name == "Homburg"
