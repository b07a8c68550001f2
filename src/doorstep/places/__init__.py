"""Messy addresses to a hierarchy of canonical places. Pure: no network, database or clock."""

from doorstep.places.gazetteer import Gazetteer
from doorstep.places.learned import learn
from doorstep.places.location import locate
from doorstep.places.place import Place, new_place

__all__ = ["Gazetteer", "Place", "learn", "locate", "new_place"]
