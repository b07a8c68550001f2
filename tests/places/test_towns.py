"""The world's towns: telling a listing's country and city from all that it says."""

import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.model import Listing
from doorstep.places import Gazetteer, learn, locate
from doorstep.places.listed import place_with_key, possible_keys
from doorstep.places.towns import (
    Clues,
    country_at,
    country_of,
    country_of_url,
    postcodes,
    town_at,
    town_of,
    town_of_postcode,
    towns_named,
    world,
)
from doorstep.places.towns.pages import put_districts_in_their_town


def placed(gazetteer=None, **fields):
    gazetteer, listing = gazetteer or Gazetteer(), Listing(**fields)
    gazetteer.add(learn(listing, gazetteer))
    place = locate(listing, gazetteer)
    return place and place.key


@pytest.mark.parametrize(
    ("clues", "town"),
    [
        (Clues(city="München"), "Munich DE"),
        (Clues(city="Москва"), "Moscow RU"),
        (Clues(city="Stadthagen", country="DE"), "Stadthagen DE"),
        (Clues(city="Stadt Hagen", country="DE"), "Hagen DE"),
        (Clues(city="St Albans", country="GB"), "St Albans GB"),
        (Clues(city="Saint Louis", region="MO"), "St. Louis US"),
        (Clues(city="Washington", country="US"), "Washington US"),
        (Clues(address="1 Test St, Washington 20001", country="US"), "Washington US"),
        (Clues(address="12 Test St, Lebanon, PA 17042"), "Lebanon US"),
        (Clues(address="High St, Salford, Greater Manchester", country="GB"), "Salford GB"),
        (Clues(address="Calle Prueba 3, Chamberí", country="ES"), "Madrid ES"),
        (Clues(address="5 Test Rd, Albany, New York"), "Albany US"),
        (Clues(address="Sample Road, Luton, Bedfordshire, LU2 9ZZ"), "Luton GB"),
        (Clues(address="Example Avenue, Cambridge", currency="GBP"), "Cambridge GB"),
        (Clues(address="Wannsee, Berlin, Deutschland"), "Berlin DE"),
        (Clues(address="Calle Prueba 3, Alcalá de Henares, Madrid", country="ES"), "Alcalá de Henares ES"),
        (Clues(address="Campinas, São Paulo", country="BR"), "Campinas BR"),
        (Clues(address="Testgatan 1, Kaivoksela, Vantaa", country="FI"), "Vantaa FI"),
        (Clues(city="Levallois-Perret", postcode="92300", country="FR"), "Levallois-Perret FR"),
        (Clues(city="Holborn", postcode="WC1X", country="GB"), "London GB"),
        (Clues(city="Potsdam", postcode="04109", country="DE"), "Potsdam DE"),
        (Clues(postcode="1182 CD"), "Amstelveen NL"),
        (Clues(point=(41.65, -0.88)), "Zaragoza ES"),
        (Clues(point=(52.499, 13.403)), "Berlin DE"),
        (Clues(city="Kehl", point=(48.575, 7.79)), "Kehl DE"),
        (Clues(url="https://homes.example.nl/te-koop/zwolle/a1/kerkstraat"), "Zwolle NL"),
        (Clues(url="https://homes.example.pl/oferta/mieszkanie-2-pokoje-w-gdansk-123"), "Gdańsk PL"),
        (Clues(neighbourhood="Trindade", url="https://example.com.br/florianopolis/1"), "Florianópolis BR"),
    ],
)
def test_the_town_is_told_from_any_evidence(clues, town):
    found = town_of(clues)
    assert f"{found.name} {found.country}" == town
    assert country_of(clues) == found.country


@pytest.mark.parametrize(
    "clues",
    [
        Clues(city="Springfield", country="US"),
        Clues(city="Cambridge"),
        Clues(address="Noordeinde", country="NL"),
        Clues(address="London Road", country="GB"),
        Clues(url="https://example.co.uk/sale/home/123"),
        Clues(url="https://example.co.uk/flat/london-road-123"),
        Clues(url="https://example.fr/annonce/studio-rue-de-paris"),
        Clues(point=(30.0, -40.0)),
        Clues(),
    ],
)
def test_doubtful_evidence_gives_no_town(clues):
    assert town_of(clues) is None


def test_the_country_is_told_where_the_town_is_not():
    assert country_of(Clues(address="1 Test Lane, Nowhereby, ZE2 9ZZ")) == "GB"
    assert country_of(Clues(address="1 Test Lane, Nowhereby, VT 05701")) == "US"
    assert country_of(Clues(address="Nowhereby", currency="USD")) is None
    assert country_of(Clues(city="Marbella", url="https://example.de/1")) == "ES"
    assert country_at((-41.29, 174.78)) == "NZ"
    assert [country_of_url(f"https://a.{ending}/") for ending in ("co.uk", "io", "com.co")] == [
        "GB",
        None,
        "CO",
    ]


def test_a_pin_at_a_citys_edge_is_not_given_to_the_city():
    assert town_at((48.894, 2.288)) is None  # Levallois-Perret


def test_towns_of_one_name_are_told_apart_by_state_postcode_or_pin():
    gazetteer = Gazetteer()
    for key, ways in {
        "us/portland-me": [
            {"address": "1 Test St, Portland, ME 04101"},
            {"city": "Portland", "country": "US", "postcode": "04102"},
            {"city": "Portland", "attributes": {"State": "Maine"}},
            {"city": "Portland", "latitude": 43.66, "longitude": -70.26},
        ],
        "us/portland": [{"address": "1 Test St, Portland, OR 97201"}, {"city": "Portland, OR"}],
        "us/nowhereby-ks": [{"address": "1 Test St, Nowhereby, KS 66002"}] * 2,
        "us/nowhereby-tx": [{"address": "1 Test St, Nowhereby, TX 75001"}] * 2,
    }.items():
        assert {placed(gazetteer, **way) for way in ways} == {key}


def test_a_town_is_one_place_under_all_its_names_and_keeps_the_first():
    gazetteer = Gazetteer()
    keys = {placed(gazetteer, city=name, country="DE") for name in ("München", "Munich", "MUENCHEN")}
    assert [gazetteer.get(key).name for key in keys] == ["München"]


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"url": "https://example.nl/te-koop/amsterdam/a1/straat"}, "nl/amsterdam/tuindorp"),
        ({"postcode": "1023 AB"}, "nl/amsterdam/tuindorp"),
        ({"latitude": 52.39, "longitude": 4.93}, "nl/amsterdam/tuindorp"),
        ({"postcode": "7551 AB"}, None),
    ],
)
def test_a_district_does_not_choose_the_city_against_other_evidence(fields, key):
    assert placed(neighbourhood="Tuindorp", country="NL", **fields) == key


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"address": "04229 Plagwitz"}, "de/leipzig/plagwitz"),
        ({"city": "Gohlis", "postcode": "04155"}, "de/leipzig/gohlis"),
        ({"city": "Plagwitz", "latitude": 51.33, "longitude": 12.33}, "de/leipzig/plagwitz"),
        ({"city": "Köln-Nippes"}, "de/koln/nippes"),
        ({"address": "04416 Markkleeberg"}, "de/markkleeberg"),
    ],
)
def test_a_district_that_is_written_as_the_town_goes_into_its_city(fields, key):
    assert placed(country="DE", **fields) == key


def test_a_page_puts_its_districts_in_its_town():
    given = [
        ("88212", "Ravensburg"),
        ("88214", "Südstadt-Ost"),
        ("88250", "Weingarten"),
        ("88287", "Weiler X"),
    ]
    cards = [Listing(postcode=code, city=city, country="DE") for code, city in given]
    put_districts_in_their_town(cards, "https://example.de/wohnungen/ravensburg")
    assert [card.city for card in cards] == ["Ravensburg", "Ravensburg", "Weingarten", "Weiler X"]
    assert cards[1].neighbourhood == "Südstadt-Ost"


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"city": "Chicago", "neighbourhood": "CHI - Uptown"}, "us/chicago/uptown"),
        ({"city": "New York", "neighbourhood": "NYC - Astoria"}, "us/new-york-city/astoria"),
        ({"city": "Chicago", "neighbourhood": "Chicago - Loop"}, "us/chicago/loop"),
        ({"city": "Denver", "neighbourhood": "LODO"}, "us/denver/lodo"),
        ({"neighbourhood": "Vzorová, Vysočany, Praha"}, "cz/prague/vysocany"),
        ({"city": "Amsterdam", "address": "PARK Amsterdam | Ruby (Bouwnr. 12)"}, "nl/amsterdam"),
        ({"city": "Amsterdam", "address": "The Park | Ruby, Amsterdam"}, "nl/amsterdam"),
        ({"city": "Amsterdam", "address": "The Park - Ruby"}, "nl/amsterdam"),
    ],
)
def test_a_neighbourhood_is_no_short_form_street_or_tower(fields, key):
    assert placed(**fields) == key


@pytest.mark.parametrize(
    ("first", "second"), [("Kensington", "Kennington"), ("Northwold", "Northwood"), ("Westerby", "Westerly")]
)
def test_a_name_is_not_bent_into_a_learned_one_by_its_spelling(first, second):
    gazetteer = Gazetteer()
    for name in (first, second):
        assert (
            placed(gazetteer, city="London", neighbourhood=name, country="GB") == f"gb/london/{name.lower()}"
        )
    assert placed(gazetteer, address=f"Flat near the park in {second}, London", country="GB").endswith(
        second.lower()
    )


def test_an_address_gives_its_town_postcode_and_country():
    listing = Listing(address="Sample Road, Luton, Bedfordshire, LU2 9ZZ")
    locate(listing)
    assert (listing.city, listing.postcode, listing.country) == ("Luton", "LU2 9ZZ", "GB")


def test_every_town_of_the_postcode_table_is_listed_and_found_by_its_starts():
    for country in postcodes._file()["towns"]:
        for name in set(postcodes._starts("towns", country).values()):
            assert towns_named(name, country)[0].population > 20_000, (country, name)
    found = [town_of_postcode(code, "GB") for code in ("N1 9GU", "n10", "E1W 1AA", "EH1 1AA", "B40 1NT")]
    assert [town and town.name for town in found] == ["London", "London", "London", "Edinburgh", None]


@pytest.mark.parametrize("country", ["US", "DE", "BR", "JP", "NG"])
def test_seeded_towns_are_found_again_by_their_keys(country):
    for line in random.Random(7).sample(world._content(country).splitlines(), 150):
        town = world._town(line, country)
        key = possible_keys(town)[0]
        assert place_with_key(key).key == key


TEXT = st.none() | st.lists(
    st.sampled_from(["Portland", "ME", "04101", ", ", " ", "-", "/", "Köln", "N1", "Road", "|"])
    | st.text(max_size=4),
    max_size=7,
).map("".join)
POINT = st.none() | st.tuples(st.floats(-90, 90), st.floats(-180, 180))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXT, TEXT, TEXT, TEXT, TEXT, st.sampled_from(["US", "DE", "GB", "XX", None]), POINT, TEXT)
def test_any_clues_give_a_town_of_their_country_or_none(
    address, area, city, region, code, country, point, path
):
    clues = Clues(address, area, city, region, code, country, point, f"https://example.com/{path}")
    town = town_of(clues)
    assert town is None or town.country == country_of(clues) == (country or town.country)


def test_only_the_country_that_is_asked_about_is_read():
    code = (
        "from doorstep.places.towns import Clues, town_of, world;"
        "before = world._content.cache_info().currsize; town_of(Clues(city='Tartu', country='EE'));"
        "print(before, world._content.cache_info().currsize)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "0 1\n"


def test_a_bare_name_goes_to_the_only_namesake_with_listings_and_else_to_none():
    gazetteer = Gazetteer()
    placed(gazetteer, address="1 Test St, Springfield, IL 62701", neighbourhood="Enos Park")
    assert placed(gazetteer, city="Springfield", country="US") == "us/springfield-il"
    placed(gazetteer, address="1 Test St, Springfield, MO 65801")
    assert placed(gazetteer, city="Springfield", country="US") is None
    assert gazetteer.get("us/springfield") is None
    with_area = placed(gazetteer, city="Springfield", neighbourhood="Enos Park", country="US")
    assert with_area == "us/springfield-il/enos-park"


def test_a_small_namesake_with_listings_does_not_unplace_a_city():
    gazetteer = Gazetteer()
    for address in ("1 Test St, Dallas, OR 97338", "1 Test St, Dallas, TX 75201"):
        placed(gazetteer, address=address)
    assert placed(gazetteer, city="Dallas", country="US") == "us/dallas"


def test_a_postcode_rules_out_the_larger_namesake():
    assert town_of(Clues(city="Halle", postcode="33790", country="DE")).region == "NW"
    assert town_of(Clues(city="Halle", postcode="06108", country="DE")).region == "ST"
