import pytest

from doorstep.model import Listing
from doorstep.places import Gazetteer, locate
from doorstep.places.cities import SAME_CITY_KM
from doorstep.places.place import kilometres
from doorstep.places.starter import starter_countries


@pytest.mark.parametrize("country", starter_countries())
def test_every_name_and_alias_finds_its_own_place(country):
    gazetteer = Gazetteer()
    for place in gazetteer.within(country):
        around = [outer.name for outer in gazetteer.chain(place.key)[1:]]
        for name in (place.name, *place.aliases):
            listing = Listing(address=", ".join([name, *around]), country=place.country)
            assert locate(listing, gazetteer) == place, name
            assert locate(listing, gazetteer) == place, f"{name}, once it is filled in"


def test_every_centre_is_near_its_parents():
    gazetteer = Gazetteer()
    for place in gazetteer.within():
        if parent := gazetteer.get(place.parent_key):
            assert kilometres(place.centre, parent.centre) < (
                SAME_CITY_KM if parent.level == "city" else 20
            ), place.key
