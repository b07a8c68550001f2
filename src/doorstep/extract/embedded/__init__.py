"""Data that a page carries for machines: JSON-LD, microdata and the state of its JavaScript app."""

from doorstep.extract.embedded.linked import json_ld, microdata, types_of
from doorstep.extract.embedded.literal import loose_json
from doorstep.extract.embedded.state import States

__all__ = ["States", "json_ld", "loose_json", "microdata", "types_of"]
