"""Doorstep from Python: open a home, and iterate over what it holds."""

from doorstep.library.access import Library, open_library
from doorstep.library.records import Event, Property, StoredListing
from doorstep.model.filters import Circle, Filters

__all__ = ["Circle", "Event", "Filters", "Library", "Property", "StoredListing", "open_library"]
