import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.model import Listing, UsageError
from doorstep.places import Gazetteer, learn, locate, new_place
from doorstep.places.lookup import find_place
from doorstep.places.words import is_generic, words


def chain(address=None, country="NG", gazetteer=None, **fields):
    listing = Listing(address=address, country=country, **fields)
    locate(listing, gazetteer)
    return " < ".join(listing.places)


@pytest.mark.parametrize(
    ("address", "places"),
    [
        # exact
        ("Lekki Phase 1, Lekki, Lagos", "Lekki Phase 1 < Lekki < Lagos"),
        ("off admiralty way lekki phase 1 lekki lagos", "Lekki Phase 1 < Lekki < Lagos"),
        ("Lagos, Lekki, Agungi", "Agungi < Lekki < Lagos"),
        ("Lekki Ph 1", "Lekki Phase 1 < Lekki < Lagos"),
        ("LEKKI PH.1, LAGOS STATE, NIGERIA", "Lekki Phase 1 < Lekki < Lagos"),
        ("Lekki phase one", "Lekki Phase 1 < Lekki < Lagos"),
        ("Phase I, Lekki", "Lekki Phase 1 < Lekki < Lagos"),
        ("Lekki, Phase1", "Lekki Phase 1 < Lekki < Lagos"),
        ("Adeola Odeku, V.I., Lagos", "Victoria Island < Lagos"),
        ("V/I", "Victoria Island < Lagos"),
        ("Okeira, Ogba", "Oke Ira < Ogba < Ikeja < Lagos"),
        ("Parkview, Ikoyi", "Parkview < Ikoyi < Lagos"),
        # without noise words
        ("Agungi axis", "Agungi < Lekki < Lagos"),
        ("Onipanu bus stop, Lagos", "Onipanu < Shomolu < Lagos"),
        ("Dolphin, Ikoyi", "Dolphin Estate < Ikoyi < Lagos"),
        ("Omole Estate Phase 2", "Omole Phase 2 < Omole < Ojodu < Lagos"),
        ("Opebi Road, Ikeja", "Opebi < Ikeja < Lagos"),
        # a misspelt part
        ("Gwarimpa", "Gwarinpa < Abuja"),
        ("Mabuchi", "Mabushi < Abuja"),
        ("Mabuchi District, Abuja", "Mabushi < Abuja"),
        ("Banana Islnad, Ikoyi", "Banana Island < Ikoyi < Lagos"),
        ("Ibejo Lekki, Lagos", "Ibeju Lekki < Lagos"),
        # a misspelt word
        ("Gwarimpa road", "Gwarinpa < Abuja"),
        ("3rd avenue gwarimpa abuja", "Gwarinpa < Abuja"),
        ("serviced flat leki phase 1 lagos", "Lekki Phase 1 < Lekki < Lagos"),
    ],
)
def test_the_cascade(address, places):
    assert chain(address) == places


@pytest.mark.parametrize(
    ("address", "places"),
    [
        ("Lekki Phase 2", "Lekki Phase 2 < Lekki < Lagos"),
        ("Lekki Ph II", "Lekki Phase 2 < Lekki < Lagos"),
        ("Leki Phase 2, Lagos", "Lekki Phase 2 < Lekki < Lagos"),
        ("Lekki Phase 3, Lagos", "Lekki < Lagos"),
        ("Lekki Gardens Phase 1, Lekki", "Lekki < Lagos"),
        ("Oral Estate, Phase 2, Lekki", "Lekki < Lagos"),
        ("Wuse 2", "Wuse 2 < Abuja"),
        ("wuse ii abuja", "Wuse 2 < Abuja"),
        ("Wuse2, Wuse, Abuja", "Wuse 2 < Abuja"),
        ("Wuse", "Wuse < Abuja"),
        ("Wuse Zone 2", "Wuse Zone 2 < Wuse < Abuja"),
        ("Wuse 2 bedroom flat, Abuja", "Wuse < Abuja"),
        ("Ikeja", "Ikeja < Lagos"),
        ("Ikota", "Ikota < Lekki < Lagos"),
        ("Ikoja, Lagos", "Lagos"),
        ("Jahi", "Jahi < Abuja"),
        ("Ikorodu Road, Yaba", "Yaba < Lagos"),
        ("Yaba, off Ikorodu Road", "Yaba < Lagos"),
        ("ikorodu rd yaba lagos", "Yaba < Lagos"),
        ("Sangotedo, Lekki-Epe Expressway", "Sangotedo < Ajah < Lagos"),
        ("Mowe, Lagos-Ibadan Expressway", "Mowe"),
        ("Ikoyi Crescent, Lagos", "Lagos"),
        ("Lagos Street, Garki", "Garki < Abuja"),
        ("Kano Lodge, Lekki", "Lekki < Lagos"),
        ("Close to Chevron, Lekki", "Lekki < Lagos"),
        ("Ajah, after VGC", "Ajah < Lagos"),
        ("Oniru, Lekki, Lagos", "Oniru < Victoria Island < Lagos"),
        ("Abijo, Lekki, Lagos", "Abijo < Ajah < Lagos"),
        ("Sabo, Ikorodu", "Ikorodu < Lagos"),
        ("Aguda, Ogba", "Aguda < Ogba < Ikeja < Lagos"),
        ("Aguda, Surulere", "Aguda < Surulere < Lagos"),
        ("Aguda, Lagos", "Lagos"),
    ],
)
def test_places_that_are_easily_confused(address, places):
    assert chain(address) == places


@pytest.mark.parametrize(
    ("country", "address", "places"),
    [
        ("NG", "GRA, Ikeja", "Ikeja GRA < Ikeja < Lagos"),
        ("NG", "GRA, Enugu", "GRA < Enugu"),
        ("NG", "GRA", ""),
        ("NG", "Surulere, Ilorin", "Ilorin"),
        ("NG", "lekki gardens phase 2 port harcourt rivers", "Port Harcourt"),
        ("NG", "Zaria, Kaduna", "Zaria"),
        ("NL", "1094 LV Amsterdam (Indische Buurt West)", "Indische Buurt < Oost < Amsterdam"),
        ("NL", "Amsterdam-Noord", "Noord < Amsterdam"),
        ("NL", "Noord, Rotterdam", "Noord < Rotterdam"),
        ("NL", "Centrum, Utrecht", "Binnenstad < Utrecht"),
        ("NL", "Centrum, Amsterdm", "Centrum < Amsterdam"),
        ("NL", "Amsterdamse Straatweg 5, Utrecht", "Utrecht"),
        ("NL", "Statenkwartier, 's-Gravenhage", "Statenkwartier < Scheveningen < Den Haag"),
        ("NL", "Statenkwartier", ""),
        ("NL", "7833 AA Nieuw-Amsterdam", "Nieuw-Amsterdam"),
        ("NL", "6162 GE Geleen (Jordaan)", "Geleen"),
        ("NL", "Bloemenbuurt, Den Haag", "Den Haag"),
        ("NL", "Westelijk Havengebied, Amsterdam", "Amsterdam"),
        ("FI", "Sammonkatu 28, Kaleva, Tampere", "Kaleva < Tampere"),
        ("FI", "Kauppakatu 2, Kaleva, Kemi", "Kemi"),
        ("FI", "Taka-Toolo, Helsingfors", "Taka-Töölö < Töölö < Helsinki"),
        ("AE", "Al Nahda, Sharjah", "Al Nahda < Sharjah"),
        ("AE", "Binghatti Corner, JVC, Dubai, UAE", "Jumeirah Village Circle < Dubai"),
        ("AE", "Marina Residences, Palm Jumeirah, Dubai", "Palm Jumeirah < Dubai"),
        ("PT", "Marina, Lagos", "Lagos"),
        (None, "Ikate, Lekki", "Ikate < Lekki < Lagos"),
        (None, "Damrak 1, Amsterdam, Netherlands", "Amsterdam"),
        (None, "Baltimore, Maryland", "Baltimore"),
        (None, "Lagos, Algarve", ""),
    ],
)
def test_a_place_is_looked_for_in_the_right_city(country, address, places):
    assert chain(address, country) == places


def test_the_portals_own_fields_come_first():
    assert chain("Agungi Road", neighbourhood="Osapa London", city="Lagos") == "Osapa < Lekki < Lagos"
    assert chain("Ikate", city="Lekki") == "Ikate < Lekki < Lagos"
    assert chain("Ikate, Lekki, Lagos", city="Eti-Osa") == "Ikate < Lekki < Lagos"
    assert chain("Dorpsweg 1, Utrecht", "NL", city="Maarssen") == "Maarssen"


def test_seeded_typos_find_their_place_and_hardly_ever_another():
    gazetteer, rng, outcomes = Gazetteer(), random.Random(4), []
    for place in gazetteer.within():
        spots = [n for n, letter in enumerate(place.name) if letter.islower()]
        if place.level == "city" or len("".join(words(place.name))) < 7 or is_generic(words(place.name)):
            continue
        at, letter = rng.choice(spots), rng.choice("aeioumnrst")
        slip = rng.choice(["", letter, place.name[at] * 2])
        city = gazetteer.chain(place.key)[-1]
        address = f"{place.name[:at]}{slip}{place.name[at + 1 :]}, {city.name}"
        found = locate(Listing(address=address, country=place.country), gazetteer)
        outcomes.append("right" if found == place else "vague" if found.holds(place) else "wrong")
    assert len(outcomes) > 500
    assert outcomes.count("right") / len(outcomes) > 0.95
    assert outcomes.count("wrong") / len(outcomes) < 0.005


@pytest.mark.parametrize("address", ["Obadore, Lagos", "Oke Agba, Lagos", "Aketu, Lagos"])
def test_a_name_with_another_first_letter_is_no_slip(address):
    assert chain(address) == "Lagos"


def test_a_pin_tells_a_slip_from_another_place():
    far, near = {"latitude": 60.54, "longitude": 22.0}, {"latitude": 60.42, "longitude": 22.29}
    assert chain("Iskoinen, Turku", "FI", **far) == "Turku"
    assert chain("Iskoinen, Turku", "FI", **near) == "Ispoinen < Turku"
    assert chain("Iskoinen, Turku", "FI", geo_precision="city", **far) == "Ispoinen < Turku"
    assert chain("Ispoinen, Turku", "FI", **far) == "Ispoinen < Turku"


def test_a_listing_without_coordinates_gets_its_places_centre():
    district, city = Listing(address="Gwarimpa", country="NG"), Listing(city="abuja", neighbourhood="Zzyzx")
    assert locate(district).key == "ng/abuja/gwarinpa"
    assert (district.neighbourhood, district.city, district.address) == ("Gwarinpa", "Abuja", "Gwarimpa")
    assert (district.latitude, district.longitude, district.geo_precision) == (9.107, 7.405, "neighbourhood")
    locate(city)
    assert (city.places, city.neighbourhood, city.geo_precision) == (["Abuja"], "Zzyzx", "city")


def test_the_portals_coordinates_are_kept():
    listing = Listing(address="Yaba", country="NG", latitude=6.5, longitude=3.37)
    locate(listing)
    assert (listing.latitude, listing.longitude, listing.geo_precision) == (6.5, 3.37, "exact")


def test_unmatched_text_is_kept():
    listing = Listing(address="1 Some Street", neighbourhood="Nowhere", city="Elsewhere", country="NG")
    assert locate(listing) is None
    assert listing == Listing(
        address="1 Some Street", neighbourhood="Nowhere", city="Elsewhere", country="NG"
    )


def test_an_added_alias_counts_at_once():
    gazetteer = Gazetteer()
    assert chain("12 Admiralty Way, Lagos", gazetteer=gazetteer) == "Lagos"
    gazetteer.add([new_place("ng/lagos/lekki", "Lekki Phase 1", aliases=("Admiralty Way",))])
    assert chain("12 Admiralty Way, Lagos", gazetteer=gazetteer) == "Lekki Phase 1 < Lekki < Lagos"
    assert gazetteer.get("ng/lagos/lekki/lekki-phase-1").centre is not None
    assert chain("12 Admiralty Way, Lagos") == "Lagos"


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("lekki ph 1", "ng/lagos/lekki/lekki-phase-1"),
        ("ng/lagos/lekki", "ng/lagos/lekki"),
        ("Gwarimpa", "ng/abuja/gwarinpa"),
        ("Centrum, Rotterdam", "nl/rotterdam/centrum"),
        ("Amsterdam Centrum", "nl/amsterdam/centrum"),
        ("The Hague", "nl/den-haag"),
    ],
)
def test_a_name_that_a_user_types_is_found(typed, key):
    assert find_place(Gazetteer(), typed).key == key


def test_a_typed_name_that_is_unknown_or_shared_is_refused():
    with pytest.raises(UsageError, match="No place"):
        find_place(Gazetteer(), "Lekki Phase 9")
    with pytest.raises(UsageError, match="Al Nahda, Dubai; Al Nahda, Sharjah"):
        find_place(Gazetteer(), "Al Nahda")


PIECES = st.sampled_from(
    ["Lekki", "phase", "2", "road", "Rua", "Wuse", "near", "(", ", ", " ", " - ", "1011 AB"]
)
TEXT = st.none() | st.lists(PIECES | st.text(max_size=6), max_size=8).map("".join)


@given(TEXT, TEXT, TEXT, st.sampled_from(["NG", "NL", "US", "XK", None]))
def test_any_text_gives_one_chain_or_none(address, neighbourhood, city, country):
    gazetteer = Gazetteer()
    listing = Listing(address=address, neighbourhood=neighbourhood, city=city, country=country)
    gazetteer.add(learn(listing, gazetteer))
    place = locate(listing, gazetteer)
    assert listing.address == address
    assert len(listing.places) == (place.key.count("/") if place else 0)


def test_locating_imports_nothing_heavy():
    code = (
        "import sys; from doorstep.places import locate; from doorstep.model import Listing;"
        "locate(Listing(address='Yaba, Lagos', country='NG'));"
        "print(sorted({'shapely', 'numpy', 'sqlalchemy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
