"""Peak memory, in the same megabytes for every benchmark."""

import resource
import sys

_BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """Of this process, unless a child's `usage` is given."""
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * _BYTES_A_UNIT / 1e6
