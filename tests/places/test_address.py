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
        ("Mallitie 4 A5, Tapiola", "FI", "mallitie", "4", "a", "5"),
        ("Mallitie 4 C198", None, "mallitie", "4", "c", "198"),
        ("Mallitie 2e A 97", "FI", "mallitie", "2", "e", "a97"),
        ("Mallitie 4a B", "FI", "mallitie", "4", "ab", ""),
        ("Mallitie 9-11 B 7", "FI", "mallitie", "9", "-11", "b7"),
        ("Mallitie 5 as. 3", "FI", "mallitie", "5", "", "3"),
        ("Mallitie 5 B as D", "FI", "mallitie", "5", "b", "d"),
        ("Storgatan 5, lgh 1102", "SE", "storgatan", "5", "", "1102"),
        ("Nygade 5, 2. tv", "DK", "nygade", "5", "", "2tv"),
        ("Tulpstraat 12-2", "NL", "tulpstr", "12", "", "2"),
        ("Tulpstraat 12hs", "NL", "tulpstr", "12", "", "h"),
        ("Eikenlaan 2 M 5", "NL", "eikenlaan", "2", "m", "5"),
        ("Calle Mayor 5, 3º B, Madrid", "ES", "mayor calle", "5", "", "3b"),
        ("Calle Mayor 5 3.º izquierda", "ES", "mayor calle", "5", "", "3izq"),
        ("Calle Mayor 5, bajo A", "ES", "mayor calle", "5", "", "bajoa"),
        ("Calle Mayor, 5, 3º", "ES", "mayor calle", "5", "", ""),
        ("ul. Długa 8 m. 14", "PL", "dluga ul", "8", "", "14"),
        ("ul. Długa 8a m 14", "PL", "dluga ul", "8", "a", "14"),
        ("Hauptgasse 5 Top 7", "AT", "hauptgasse", "5", "", "7"),
        ("Hauptgasse 5/2/7", "AT", "hauptgasse", "5", "", "2/7"),
        ("123 Main St 4B, Dayton", "US", "main st", "123", "", "4b"),
        ("123 Main St, 4B", "US", "main st", "123", "", "4b"),
        ("2241 ST Wassenaar", "NL", "wassenaar", "", "", ""),
        ("Tulpstraat, 2241 RD Wassenaar", None, "tulpstr", "", "", ""),
        ("2241 St Johns Road", None, "saint johns rd", "2241", "", ""),
        (None, None, "", "", "", ""),
    ],
)
def test_addresses_of_many_countries(text, country, street, number, suffix, unit):
    parsed = parse_address(text, country)
    assert (parsed.street, parsed.number, parsed.suffix, parsed.unit) == (street, number, suffix, unit)


def test_a_known_place_is_not_a_street():
    assert parse_address("Woning, Markt in Delft", "NL", ["Delft"]) == Address("markt")
    assert parse_address("Oude Delft", "NL", ["Delft"]) == Address("oude delft")
    assert parse_address("Ikoyi, Lagos", "NG", ["Ikoyi", "Lagos"]) == Address()


@pytest.mark.parametrize(
    ("one", "other", "level"),
    [
        ("Kase tn 5", "Kase 5", "same building"),
        ("Goethestraße 5", "Goethestr. 5", "same building"),
        ("J. Poska 5", "Jaan Poska tn 5", "same building"),
        ("M. Tulplaan", "Martinus Tulplaan 4", "same street"),
        ("Maria Tulplaan", "Martinus Tulplaan 4", "other name"),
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


WRITTEN = {
    "FI": ["Koetie {} A {}", "Koetie {} A{}", "Koetie {} as. {}", "Koetie {}e B {}"],
    "NL": ["Tulpstraat {}-{}"],
    "ES": ["Calle Mayor {}, {}º B"],
    "PL": ["ul. Długa {} m. {}", "Długa {}/{}"],
    "AT": ["Hauptgasse {} Top {}", "Hauptgasse {}/2/{}"],
    "GB": ["Flat {1}, {0} High Street"],
    "US": ["{} Main St #{}B", "{} Main St, {}B"],
}


@given(
    st.sampled_from([(country, form) for country, forms in WRITTEN.items() for form in forms]),
    st.integers(1, 400),
    st.lists(st.integers(1, 99), min_size=2, max_size=2, unique=True),
)
def test_two_flats_of_one_building_are_told_apart_in_every_form(written, number, units):
    a, b = (parse_address(written[1].format(number, unit), written[0]) for unit in units)
    assert (a.number, address_level(a, a), address_level(a, b)) == (str(number), "same unit", "other unit")
