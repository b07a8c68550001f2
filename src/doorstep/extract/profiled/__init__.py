"""Applies a portal's profile to a page."""

from doorstep.extract.profiled.reader import id_in, read_profiled
from doorstep.extract.profiled.rules import is_ignored

__all__ = ["id_in", "is_ignored", "read_profiled"]
