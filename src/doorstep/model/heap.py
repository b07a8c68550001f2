"""Keeping a process's memory small."""

import ctypes
import sys
from contextlib import suppress


def share_one_heap() -> None:
    """Make all threads share one glibc heap, so that what one frees is of use to the others."""
    if sys.platform == "linux":
        most_arenas = -8  # M_ARENA_MAX
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(most_arenas, 1)
