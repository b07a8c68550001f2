import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.match.location import address_level
from doorstep.places.address.parser import Address, parse_address


@pytest.mark.parametrize(
    ("text", "country", "street", "number", "suffix", "unit"),
    [
        ("123 North Main Street Apt 4B, Dayton, OH 45402", "US", "n main st", "123", "", "4b"),
        ("123 N. Main St. #4-B", "US", "n main st", "123", "", "4b"),
        ("1200 NW 5th Avenue", "US", "nw 5 ave", "1200", "", ""),
        ("1600 Pennsylvania Ave NW", "US", "nw pennsylvania ave", "1600", "", ""),
        ("10455 Fifth Ave, Unit 12", None, "5 ave", "10455", "", "12"),
        ("45 West St", "US", "west st", "45", "", ""),
        ("45 Avenue N", "US", "n ave", "45", "", ""),
        ("37-15 82nd Street", "US", "82 st", "37", "-15", ""),
        ("Flat 3, 12b High Street, London SW1A 1AA", "GB", "high st", "12", "b", "3"),
        ("7 St John's Road", "GB", "saint johns rd", "7", "", ""),
        ("2 bedroom flat, Mill Lane", "GB", "mill ln", "", "", ""),
        ("3/12 Smith Street, Fitzroy", "AU", "smith st", "12", "", "3"),
        ("12 bis, rue de la Paix, 75002 Paris", "FR", "paix rue", "12", "bis", ""),
        ("92300 Levallois-Perret", "FR", "", "", "", ""),
        ("Paris 11", "FR", "paris 11", "", "", ""),
        ("Tulpstraat 33, 2611 KS Delft", "NL", "tulpstr", "33", "", ""),
        ("Tulpstraat 33-II", "NL", "tulpstr", "33", "", "2"),
        ("Eikenlaan 2 F 11", "NL", "eikenlaan", "2", "f", "11"),
        ("1e Dwarsstraat 4 hs", "NL", "1e dwarsstr", "4", "", "h"),
        ("Plein 1940 12", "NL", "plein 1940", "12", "", ""),
        ("Tulpstraat, 2611 KS Delft (Centrum)", "NL", "tulpstr", "", "", ""),
        ("Goethestraße 5a, 10625 Berlin", "DE", "goethestr", "5", "a", ""),
        ("Goethestr. 5-7", "DE", "goethestr", "5", "-7", ""),
        ("Tallinn, Kesklinn, Kase tn 8/2-14", "EE", "kase tn", "8", "/2", "14"),
        ("Mannerheimintie 5 A 12", "FI", "mannerheimintie", "5", "a", "12"),
        ("ul. Długa 8/12, 00-238 Warszawa", "PL", "dluga ul", "8", "", "12"),
        ("Calle Mayor, 5, 3ºB", "ES", "mayor calle", "5", "", "3b"),
        ("Off Admiralty Way, Lekki Phase 1", "NG", "admiralty way", "", "", ""),
        ("Marina Gate 2, Dubai Marina", "AE", "marina gate 2", "", "", ""),
        (None, None, "", "", "", ""),
    ],
)
def test_addresses_of_many_countries(text, country, street, number, suffix, unit):
    parsed = parse_address(text, country)
    assert (parsed.street, parsed.number, parsed.suffix, parsed.unit) == (street, number, suffix, unit)


def test_a_known_place_is_not_a_street():
    assert parse_address("Ikoyi, Lagos", "NG", ["Ikoyi", "Lagos"]) == Address()


@pytest.mark.parametrize(
    ("one", "other", "level"),
    [
        ("Kase tn 5", "Kase 5", "same building"),
        ("Goethestraße 5", "Goethestr. 5", "same building"),
        ("J. Poska 5", "Jaan Poska tn 5", "same building"),
        ("Tulpstraat 33-A", "Tulpstraat 33 A", "same unit"),
        ("Tulpstraat 33", "Tulpstraat", "same street"),
        ("Tulpstraat 33", "Tulpstraat 33 A", "same number"),
        ("Tulpstraat 33", "Tulpstraat 35", "other building"),
        ("Tulpstraat 33 A", "Tulpstraat 33 B", "other building"),
        ("Tulpstraat 33-A", "Tulpstraat 33 B", "other unit"),
        ("Tulpstraat 33-1", "Tulpstraat 33-2", "other unit"),
        ("5 Park Road", "5 Park Avenue", "other street, same number"),
        ("5 East 21st Street", "5 West 21st Street", "other street, same number"),
        ("Flat 1, Rose Court", "Flat 2, Rose Court", "other unit"),
    ],
)
def test_how_two_addresses_compare(one, other, level):
    a, b = parse_address(one, "NL"), parse_address(other, "NL")
    assert address_level(a, b) == address_level(b, a) == level


@given(st.text() | st.text("ab 12,./-#()"), st.sampled_from([None, "US", "NL", "AU", "PL"]))
def test_any_text_parses_and_never_contradicts_itself(text, country):
    parsed = parse_address(text, country)
    assert "|" not in "".join(parsed)  # which separates the parts when stored
    assert not (address_level(parsed, parsed) or "").startswith("other")


@given(st.text("bdgkmo", min_size=4, max_size=12), st.integers(1, 999), st.integers(1, 99))
def test_the_number_may_come_first_or_last(name, number, unit):
    first = parse_address(f"{number} {name} Street, Apt {unit}", "US")
    last = parse_address(f"{name} tn {number}-{unit}", "EE")
    for parsed in (first, last):
        assert (parsed.name, parsed.number, parsed.unit) == (name, str(number), str(unit))
