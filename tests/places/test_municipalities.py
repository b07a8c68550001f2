"""A city's districts go into it, and its neighbours stay out of it."""

import random

import pytest

from doorstep.places import Gazetteer, new_place
from doorstep.places.lookup import filter_keys
from doorstep.places.towns import municipalities, towns_named
from doorstep.places.towns.municipalities_build import municipality_lines
from tests.places.test_towns import placed


@pytest.mark.parametrize(
    ("country", "fields", "key"),
    [
        ("ES", {"address": "Getafe, Madrid"}, "es/getafe"),
        (None, {"address": "Getafe, Madrid"}, "es/getafe"),
        ("ES", {"address": "Calle Prueba 3, El Bercial, Getafe, Madrid"}, "es/getafe/el-bercial"),
        ("ES", {"city": "Getafe, Madrid"}, "es/getafe"),
        ("ES", {"city": "Madrid", "neighbourhood": "Getafe"}, "es/getafe"),
        ("ES", {"address": "Getafe, Madrid", "latitude": 40.31, "longitude": -3.73}, "es/getafe"),
        ("ES", {"url": "https://example.es/alquiler/madrid/getafe/1"}, "es/getafe"),
        ("FR", {"address": "3 rue Exemple, Vincennes, Paris"}, "fr/vincennes"),
        ("DK", {"city": "Frederiksberg", "address": "Testvej 1, København"}, "dk/frederiksberg"),
        ("BR", {"address": "Osasco, São Paulo"}, "br/osasco"),
        ("FI", {"address": "Otaniemi, Helsinki"}, "fi/espoo/otaniemi"),
    ],
)
def test_a_town_beside_a_city_is_no_part_of_it(country, fields, key):
    gazetteer = Gazetteer()
    assert [placed(gazetteer, country=country, **fields) for _ in range(2)] == [key, key]


@pytest.mark.parametrize(
    ("country", "fields", "key"),
    [
        ("ES", {"address": "Chamberí, Madrid"}, "es/madrid/chamberi"),
        ("GB", {"address": "Brixton, London"}, "gb/london/brixton"),
        ("AU", {"address": "Fitzroy, Melbourne"}, "au/melbourne/fitzroy"),
        ("MX", {"address": "Coyoacán, Ciudad de México"}, "mx/mexico-city/coyoacan"),
        ("ES", {"address": "Calle de Getafe 3, Madrid"}, "es/madrid"),
        ("ES", {"address": "Getafe, Madrid", "postcode": "28010"}, "es/madrid/getafe"),
        ("ES", {"city": "Chamberí"}, "es/madrid/chamberi"),
        ("PL", {"city": "Mokotów"}, "pl/warsaw/mokotow"),
        ("US", {"address": "1 Test St, Van Nuys, CA 91401"}, "us/los-angeles/van-nuys"),
        ("DE", {"city": "Stadtmitte", "postcode": "40211"}, "de/dusseldorf/stadtmitte"),
        ("DE", {"city": "Mitte", "postcode": "40211"}, "de/dusseldorf/mitte"),
    ],
)
def test_a_district_is_in_its_city(country, fields, key):
    assert placed(country=country, **fields) == key


def test_a_village_in_a_towns_municipality_stays_a_place_of_its_own():
    assert placed(country="NL", city="Bennekom") == "nl/bennekom"


def test_a_district_that_the_user_imported_as_a_city_stays_one():
    gazetteer = Gazetteer([new_place("es", "Chamberí", centre=(40.434, -3.704))])
    assert placed(gazetteer, country="ES", city="Chamberí") == "es/chamberi"


def test_a_search_made_before_any_listing_finds_the_district_or_the_town():
    for name, country in [("Chamberí", "ES"), ("Getafe", "ES"), ("Otaniemi", "FI"), ("Mokotów", "PL")]:
        assert placed(country=country, city=name) in filter_keys(Gazetteer(), f"{name}, {country}")


def test_seeded_lines_name_listed_towns():
    lines = [line for line in municipalities.FILE.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    for line in random.Random(3).sample(lines, 40):
        head, _, rest = line.partition(":")
        country, name, _ = head.split()
        city = next(town for town in towns_named(name, country) if municipalities.heading(town) == head)
        for other in rest.replace("|", " ").split():
            assert any(map(city.may_hold, towns_named(other, country))), (head, other)


def test_a_dumps_codes_tell_districts_from_neighbours():
    def row(name, kind, municipality):
        north, east = towns_named(name, "ES")[0].centre
        return ["1", name, "", "", str(north), str(east), "P", kind, "ES", "", "29", "M", municipality, ""]

    rows = [
        row("Madrid", "PPLC", "28079"),
        row("Chamberí", "PPLX", "28079"),
        row("Chamartín", "PPL", "28079"),
        row("Coslada", "PPLA3", "28049"),
        row("Usera", "PPLX", "99999"),
    ]
    assert list(municipality_lines(rows)) == ["ES madrid 40.4,-3.7: chamartin chamberi | coslada"]
