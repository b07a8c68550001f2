"""Which adverts are the same home."""

from doorstep.match.assign import assign_properties
from doorstep.match.dry_run import Decision, decide

__all__ = ["Decision", "assign_properties", "decide"]
