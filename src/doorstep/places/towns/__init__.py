"""The world's towns, derived from GeoNames (CC BY 4.0). Pure: no network, database or clock.

>>> town_of(Clues(city="Portland", postcode="04101", country="US")).region
'ME'
>>> country_of(Clues(address="Sample Road, Luton, LU2 9ZZ"))
'GB'
"""

from doorstep.places.towns.clues import Clues, clues_of
from doorstep.places.towns.evidence import country_of, town_of
from doorstep.places.towns.postcodes import country_of_postcode, town_of_postcode
from doorstep.places.towns.urls import country_of_url, towns_in_url
from doorstep.places.towns.world import Town, country_at, town_at, towns_named

__all__ = [
    "Clues",
    "Town",
    "clues_of",
    "country_at",
    "country_of",
    "country_of_postcode",
    "country_of_url",
    "town_at",
    "town_of",
    "town_of_postcode",
    "towns_in_url",
    "towns_named",
]
