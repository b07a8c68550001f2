import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.extract.page.fields.addresses import postcode_and_town
from doorstep.normalise import country_code, currency_of, locale_for
from doorstep.places.address.parser import parse_address, street_in
from doorstep.places.address.postcodes import after_postcode, find_postcodes
from doorstep.places.countries import COUNTRIES
from doorstep.places.locality import read_locality

BEFORE_TOWN = [
    (code, shape) for code, facts in COUNTRIES.items() if facts.postcode_first for shape in facts.postcodes
]


@pytest.mark.parametrize(
    ("address", "country", "code", "town"),
    [
        ("Goethestraße 5, 10625 Berlin", "DE", "10625", "Berlin"),
        ("Goethestraße 5, D-10625 Berlin", "DE", "10625", "Berlin"),
        ("Tulpstraat 3, 1243 JX 's-Graveland", "NL", "1243 JX", "'s-Graveland"),
        ("Rue Haute 4, 1004 Lausanne", "CH", "1004", "Lausanne"),
        ("12 Main St, Dayton, OH 45402", "US", "45402", "Dayton"),
        ("3 Smith Street, Fitzroy, VIC 3065", "AU", "3065", "Fitzroy"),
        ("1004 Estate, Victoria Island", "NG", None, None),
        ("Baujahr 1998 Altbau", "DE", None, None),
    ],
)
def test_pages_and_places_read_the_same_town(address, country, code, town):
    assert postcode_and_town(address, locale_for(None, country)) == (code, town)
    assert read_locality(address, country).town == town


@given(st.sampled_from(BEFORE_TOWN), st.data())
def test_every_shape_of_postcode_gives_its_town_and_no_house_number(known, data):
    country, shape = known
    code = data.draw(st.from_regex(re.compile(shape, re.ASCII), fullmatch=True))
    address = f"Lindenweg 7, {code} Neustadt"
    assert next(find_postcodes(address, country))[:2] == (code, "Neustadt")
    assert read_locality(address, country).town == "Neustadt"
    assert parse_address(address, country).number != code


@given(st.text() | st.text("Ab 12,./-#()"), st.sampled_from([None, *COUNTRIES]))
def test_what_is_read_is_part_of_the_text(text, country):
    for found in find_postcodes(text, country, "fr"):
        assert found.code in text
        assert found.town in text
    assert text.endswith(after_postcode(text, country) or "")
    assert set(street_in(text, country) or "") <= {*text, " "}


def test_the_file_of_countries_holds_only_values_that_are_understood():
    for code, facts in COUNTRIES.items():
        assert currency_of(code)
        assert all(country_code(name) == code for name in facts.nicknames)
        assert facts.rent_period in ("week", "month", "year", "mixed")
        assert facts.area_unit in ("m2", "ft2")
        assert facts.unit_after in (None, "/", "-")
        assert facts.ends_with in (None, "town", "state")
