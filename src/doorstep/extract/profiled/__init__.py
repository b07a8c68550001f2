"""Applies a portal's profile to a page."""

from doorstep.extract.profiled.reader import id_in, read_profiled

__all__ = ["id_in", "read_profiled"]
