import pytest

from doorstep.model import Listing
from doorstep.places import Gazetteer, learn, locate


@pytest.fixture
def gazetteer():
    return Gazetteer()


def taught(gazetteer, country, address=None, **fields):
    new = learn(Listing(country=country, address=address, **fields), gazetteer)
    gazetteer.add(new)
    return [place.key for place in new]


def test_a_portals_fields_and_coordinates_give_places_with_centres(gazetteer):
    at = {"latitude": 52.49871, "longitude": 13.41802}
    assert taught(gazetteer, "DE", city="Berlin", neighbourhood="Kreuzberg", **at) == [
        "de/berlin",
        "de/berlin/kreuzberg",
    ]
    later = Listing(address="Oranienstr. 5, Kreuzberg, 10999 Berlin", country="DE")
    locate(later, gazetteer)
    assert (later.places, later.latitude, later.geo_precision) == (
        ["Kreuzberg", "Berlin"],
        52.499,
        "neighbourhood",
    )


def test_a_place_gets_its_centre_from_the_first_listing_that_has_coordinates(gazetteer):
    taught(gazetteer, "PL", city="Wólka Próbna")
    assert taught(gazetteer, "PL", city="Wolka Probna", latitude=0, longitude=0) == []
    assert taught(gazetteer, "PL", city="Wolka Probna", latitude=51.6, longitude=17.03) == ["pl/wolka-probna"]
    assert (gazetteer.get("pl/wolka-probna").name, gazetteer.get("pl/wolka-probna").centre) == (
        "Wólka Próbna",
        (51.6, 17.03),
    )


@pytest.mark.parametrize(
    ("country", "address", "city", "last"),
    [
        ("NL", "6162 GE Geleen (Geleen-Noord)", None, "nl/geleen/geleen-noord"),
        ("BR", "Rua das Flores, 12 - Ponta Negra, Natal - RN", None, "br/natal/ponta-negra"),
        ("US", "12 Main St, Apt 4, Dayton, OH 45402", None, "us/dayton"),
        ("US", "1234 Maple Grove, St. Louis, MO", None, "us/st-louis"),
        ("FR", "3 rue Lecourbe, 75015 Paris 15e, France", None, "fr/paris"),
        ("DE", "Hauptstraße 3 10827 Berlin", None, "de/berlin"),
        ("FI", "Kauppakatu 2, Sauvosaari, Kemi", None, "fi/kemi/sauvosaari"),
        ("FI", "Kuja 9, Holvasti, Tampere", None, "fi/tampere/holvasti"),
        ("EE", "Koidu tn 11, Kassisaba, Kesklinn", "Tallinn", "ee/tallinn/kesklinn/kassisaba"),
        (
            "EE",
            "Harju maakond, Tallinn, Kesklinn, Kassisaba, Koidu tn 1",
            "Tallinn",
            "ee/tallinn/kesklinn/kassisaba",
        ),
        ("IN", "Tower 4, Sector 45, Gurgaon, India", "Gurgaon", "in/gurugram/sector-45"),
        ("JP", None, "東京", "jp/tokyo"),
        ("SG", None, "Singapore", "sg/singapore"),
        (None, None, "TARTU", "ee/tartu"),
        (None, None, "NOWHEREBY", "zz/nowhereby"),
    ],
)
def test_the_safe_parts_of_an_address_are_learned_once_and_then_matched(
    gazetteer, country, address, city, last
):
    assert taught(gazetteer, country, address, city=city)[-1] == last
    assert taught(gazetteer, country, address, city=city) == []
    assert locate(Listing(address=address, city=city, country=country), gazetteer).key == last


@pytest.mark.parametrize(
    ("country", "address"),
    [
        ("GB", "12 High Street, Nowhereby, Surrey"),
        ("US", "12345 Sunset Hollow"),
        ("ES", "Calle Mayor 3, Los Olmos Altos"),
        ("NL", "Damrak, Amsterdam"),
        ("NG", "5 Ade Street, Opposite Zenith Bank, Lagos"),
        ("NG", "5 Ade Street, Pearl Gardens, Lekki, Lagos"),
        ("AE", "Sama Tower, Electra Street, Abu Dhabi"),
    ],
)
def test_an_address_of_doubtful_shape_teaches_nothing(gazetteer, country, address):
    assert taught(gazetteer, country, address) == []


@pytest.mark.parametrize(
    "junk",
    [
        *(
            "Hauptstraße",
            "Damrak 12",
            "Rua Augusta",
            "High St",
            "99999",
            "1012 AB",
            "SW1A 1AA",
            "N/A",
            "-",
            "unknown",
        ),
        *(
            "12 Main Street, Flat 2, Springfield",
            "near the station",
            "Germany",
            "<b>Mitte</b>",
            "=1+1",
            "x" * 500,
        ),
    ],
)
def test_junk_in_a_field_is_no_place(gazetteer, junk):
    assert taught(gazetteer, "DE", city=junk) == []
    assert taught(gazetteer, "DE", city="Berlin", neighbourhood=junk) == ["de/berlin"]


def test_another_spelling_is_no_new_place(gazetteer):
    taught(gazetteer, "DE", city="Düsseldorf", neighbourhood="Oberkassel")
    for city, neighbourhood in [
        ("DUSSELDORF", "oberkassel"),
        ("Duesseldorf", "Oberkasel"),
        ("40545 Düsseldorf", "Oberkassel Düsseldorf"),
        ("Düsseldorf", "Düsseldorf"),
    ]:
        assert taught(gazetteer, "DE", city=city, neighbourhood=neighbourhood) == []
    assert taught(gazetteer, "NG", city="Abuja", neighbourhood="Gwarimpa") == []
    assert taught(gazetteer, "NG", city="Lekki", neighbourhood="Lekki Ph 1") == []


def test_different_places_with_like_names_stay_apart(gazetteer):
    taught(gazetteer, "DE", city="Hamburg", neighbourhood="Barmbek-Nord")
    assert taught(gazetteer, "DE", city="Homburg") == ["de/homburg"]
    assert taught(gazetteer, "DE", city="Hamburg", neighbourhood="Barmbek-Süd") == ["de/hamburg/barmbek-sud"]
    taught(gazetteer, "IN", city="Noida", neighbourhood="Sector 45")
    assert taught(gazetteer, "IN", city="Noida", neighbourhood="Sector 46") == ["in/noida/sector-46"]


def test_coordinates_tell_two_towns_of_one_name_apart(gazetteer):
    oregon, maine = {"latitude": 45.5, "longitude": -122.7}, {"latitude": 43.7, "longitude": -70.3}
    assert taught(gazetteer, "US", city="Portland", **oregon) == ["us/portland"]
    assert taught(gazetteer, "US", city="Portland", **maine) == ["us/portland-me"]
    assert locate(Listing(city="Portland", country="US", **maine), gazetteer).key == "us/portland-me"
    assert locate(Listing(city="Portland", country="US", **oregon), gazetteer).key == "us/portland"


def test_a_misplaced_pin_makes_no_second_starter_city(gazetteer):
    assert taught(gazetteer, "NG", city="Lagos", latitude=9.06, longitude=7.49) == []


@pytest.mark.parametrize("field", ["address", "neighbourhood"])
@pytest.mark.parametrize(
    ("country", "city", "region"),
    [("PL", "Wrocław", "dolnośląskie"), ("FR", "Nantes", "Pays de la Loire"), ("DE", "Kassel", "Hessen")],
)
def test_a_towns_region_is_no_area_of_it(gazetteer, country, city, region, field):
    assert [
        key for key in taught(gazetteer, country, city=city, **{field: region}) if key.count("/") > 1
    ] == []


def test_a_town_is_not_its_own_neighbourhood(gazetteer):
    listing = Listing(country="NG", neighbourhood="Ibadan", attributes={"State": "Oyo"})
    locate(listing, gazetteer)
    assert (listing.city, listing.neighbourhood) == ("Ibadan", None)
